/* fsimpl/nova/super.c: the options, the superblock, mkfs, mount and unmount. */
#include "fortis.h"

#include <errno.h>

enum {
    SMALLEST_LOG_PAGE = 384, /* The fewest cache lines that hold the longest dentry. */
    ROOT_MODE = 0755,
};

struct nova_state nova;
struct nova_bugs nova_bugs;
struct nova_settings nova_settings = {
    .cpus = 2,
    .data = NOVA_IN_PLACE,
    .log_page_size = SMALLEST_LOG_PAGE,
    .save_allocators = true,
};

const struct sundew_option nova_options[] = {
    {"cpus", "CPUs, each with an allocator, an inode table and a journal", &nova_settings.cpus,
     NULL, 1, NOVA_CPU_MAX, "1|2|3|8"},
    {"data", "Whether a write changes mapped blocks or takes new ones", &nova_settings.data,
     "in-place|cow", 0, 0, "in-place|cow"},
    {"log-page-size", "Bytes in a log page, a multiple of 64; NOVA's own is 4096",
     &nova_settings.log_page_size, NULL, SMALLEST_LOG_PAGE, NOVA_BLOCK, "384|512|4096"},
    {"save-allocators", "Whether unmount saves the allocators; if not, every mount scans",
     &nova_settings.save_allocators, "off|on", 0, 0, "off|on"},
    {0},
};

int nova_configure(struct sundew_config *config)
{
    config->contract = nova_settings.data == NOVA_IN_PLACE ? "torn-data" : "atomic-data";
    return nova_settings.log_page_size % SUNDEW_CACHE_LINE == 0 ? 0 : -EINVAL;
}

/* Every call is durable when it returns, so a sync has nothing to write. */
static int fence_file(struct vfs_inode *inode, bool data_only)
{
    (void)inode;
    (void)data_only;
    sundew_fence();
    return 0;
}

static void fence_at_close(struct vfs_inode *inode, unsigned flags)
{
    (void)inode;
    (void)flags;
    sundew_fence();
}

static const struct vfs_operations operations = {
    .name_max = NOVA_NAME_MAX,
    .load = nova_load,
    .evict = nova_evict,
    .lookup = nova_lookup,
    .readdir = nova_readdir,
    .create = nova_create,
    .link = nova_link,
    .unlink = nova_unlink,
    .rmdir = nova_rmdir,
    .rename = nova_rename,
    .read = nova_read,
    .write = nova_write,
    .fallocate = nova_fallocate,
    .truncate = nova_truncate,
    .chmod = nova_chmod,
    .fsync = fence_file,
    .release = fence_at_close,
};

static uint32_t super_checksum(const struct nova_super *super)
{
    return sundew_crc32c(~0U, &super->magic, sizeof *super - sizeof super->checksum);
}

static uint8_t *replica_super(void)
{
    return nova.device + (nova.blocks - 1) * NOVA_BLOCK;
}

/* One after the other, so that a crash tears at most one. */
static void write_supers(struct nova_super *super)
{
    super->checksum = super_checksum(super);
    nova_copy(nova.device, super, sizeof *super);
    nova_copy(replica_super(), super, sizeof *super);
}

static bool read_super(struct nova_super *super, const void *source)
{
    memcpy(super, source, sizeof *super);
    return super->magic == NOVA_MAGIC && super->checksum == super_checksum(super);
}

static void take_geometry(const struct nova_super *super)
{
    nova.cpus = super->cpus;
    nova.region_blocks = (nova.blocks - NOVA_LEADING_BLOCKS - NOVA_TRAILING_BLOCKS) / nova.cpus;
    nova.log_body = super->log_page_size - sizeof(struct nova_trailer);
}

static void label_fixed_blocks(void)
{
    sundew_label(nova.device, NOVA_BLOCK, "superblock");
    sundew_label(nova_at(NOVA_RESERVED_INODES), NOVA_BLOCK, "reserved inodes");
    sundew_label(nova_find_inode(NOVA_ROOT, false), sizeof(struct nova_slot), "root inode");
    sundew_label(nova_at(NOVA_TABLE_ROOTS), NOVA_BLOCK, "table pointers");
    sundew_label(nova_at(NOVA_JOURNALS), NOVA_BLOCK, "journal pointers");
    sundew_label(nova_find_inode(NOVA_ROOT, true), sizeof(struct nova_slot), "replica root inode");
    sundew_label(replica_super(), NOVA_BLOCK, "replica superblock");
}

static int make_root(void)
{
    struct vfs_inode root = {
        .stat = {.type = SUNDEW_DIRECTORY, .inode = NOVA_ROOT, .mode = ROOT_MODE}};
    struct nova_node *node = nova_attach(&root);
    nova_init_inode(node);
    node->inode->valid = 1;
    sundew_flush(node->inode, sizeof *node->inode);
    int error = nova_start_directory(node, NOVA_ROOT);
    sundew_fence();
    nova_evict(&root);
    return error;
}

/* Leaves the device as a clean unmount would. */
int nova_mkfs(void *device, size_t size)
{
    struct nova_super super = {
        .magic = NOVA_MAGIC,
        .size = size,
        .cpus = (uint32_t)nova_settings.cpus,
        .log_page_size = (uint32_t)nova_settings.log_page_size,
        .fortis = fortis_enabled,
    };
    nova.device = device;
    nova.blocks = size / NOVA_BLOCK;
    take_geometry(&super);
    label_fixed_blocks();

    sundew_set_nt(device, 0, NOVA_LEADING_BLOCKS * NOVA_BLOCK);
    for (unsigned cpu = 0; cpu < nova.cpus; cpu++) {
        struct nova_range pool = nova_pool(cpu);
        nova_free(pool.first * NOVA_BLOCK, pool.end - pool.first);
        fortis_label_region(cpu);
    }

    /* A journal and a table chunk for each CPU. */
    if (!nova_claim_blocks((uint64_t)nova.cpus * (1 + FORTIS_COPIES), NOVA_ORDINARY))
        return -ENOSPC;
    nova_format_journals();
    nova_format_tables();
    write_supers(&super);
    int error = make_root();
    if (!error)
        nova_save_allocators();
    return error;
}

int nova_mount(void *device, size_t size)
{
    nova.device = device;
    nova.blocks = size / NOVA_BLOCK;

    struct nova_super super;
    bool found = read_super(&super, device) || read_super(&super, replica_super());
    if (!found || super.size != size || super.fortis != fortis_enabled)
        return -EINVAL;
    take_geometry(&super);
    write_supers(&super);

    int error = nova_undo_transactions();
    if (error)
        return error;
    if (!nova_load_allocators())
        nova_scan();

    error = vfs_mount(&operations, NOVA_ROOT);
    super.mount_time = sundew_now();
    if (!error)
        write_supers(&super);
    return error;
}

int nova_unmount(void)
{
    vfs_unmount();
    nova_save_allocators();
    return 0;
}

/* No other call runs meanwhile. */
int nova_space(struct sundew_space *result)
{
    result->free = nova_room() * NOVA_BLOCK;
    result->retained = (nova.root->log_pages * FORTIS_COPIES + nova_table_blocks()) * NOVA_BLOCK;
    return 0;
}
