/* fsimpl/pmfs/super.c: making, mounting and unmounting the file system. */
#include "design.h"

enum {
    ROOT_PERMISSIONS = 0755
};

struct first_block *device;

static struct vfs_operations operations = {
    .name_max = NAME_LENGTH_MAX,
    .size_max = FILE_SIZE_MAX,
    .load = inode_load,
    .evict = inode_evict,
    .chmod = inode_chmod,
    .lookup = names_lookup,
    .readdir = names_readdir,
    .create = names_create,
    .link = names_link,
    .unlink = names_unlink,
    .rmdir = names_rmdir,
    .rename = names_rename,
    .read = file_read,
    .fallocate = file_fallocate,
    .fsync = file_fsync,
    .release = file_release,
    .truncate = truncate_file,
};

uint32_t super_reserved_blocks(void)
{
    return 1 + design.cpus * RING_BLOCKS;
}

/* ---- The superblock ---- */

static uint16_t checksum(const struct superblock *super)
{
    size_t size = offsetof(struct superblock, mount_times) - offsetof(struct superblock, magic);
    return (uint16_t)sundew_crc32c(~0U, &super->magic, size);
}

static bool is_intact(const struct superblock *super)
{
    return super->magic == design.magic && super->checksum == checksum(super);
}

static int verify_superblock(void)
{
    if (is_intact(&device->super))
        return 0;
    if (!is_intact(&device->super_copy))
        return -EINVAL;
    device->super = device->super_copy;
    sundew_persist(&device->super, sizeof device->super);
    return 0;
}

/* ---- mkfs, which need not survive a crash ---- */

static void label_regions(void)
{
    sundew_label(&device->super, sizeof device->super, "superblock");
    sundew_label(device->table_heads, sizeof device->table_heads, "inode table heads");
    sundew_label(&device->table, sizeof device->table, "inode of the inode table");
    sundew_label(&device->table.item, sizeof device->table.item, "truncate list head");
    sundew_label(device->journals, sizeof device->journals, "journal header");
    sundew_label(&device->super_copy, sizeof device->super_copy, "superblock copy");
    sundew_label(address_of(BLOCK_SIZE), design.cpus * RING_BLOCKS * BLOCK_SIZE, "journal");
}

static void make_root(void)
{
    struct inode *root = table_find(design.root_number);
    inode_format(root, SUNDEW_DIRECTORY, ROOT_PERMISSIONS);
    root->root = (uint64_t)blocks_take(1).start * BLOCK_SIZE;
    root->size = BLOCK_SIZE;
    root->links = 2;
    root->block_count = 1;
    flush_core(root);
    directory_format(address_of(root->root), design.root_number, design.root_number);
}

int super_mkfs(void *start, size_t size)
{
    if (size != DEVICE_BLOCKS * BLOCK_SIZE)
        return -EINVAL;
    device = start;
    label_regions();

    sundew_set_nt(device, 0, BLOCK_SIZE);
    struct superblock *super = &device->super;
    super->magic = design.magic;
    super->block_size = BLOCK_SIZE;
    super->size = size;
    super->journal_offset = pointer_to(device->journals);
    super->table_offset = pointer_to(&device->table);
    journal_format();
    blocks_format();
    table_format();
    super->checksum = checksum(super);
    device->super_copy = *super;
    sundew_flush(device, sizeof *device);

    make_root();
    sundew_fence();
    blocks_unmount();
    journal_unmount();
    return 0;
}

/* ---- Mounting ---- */

int super_mount(void *start, size_t size)
{
    device = start;
    int error = verify_superblock();
    if (error || device->super.size != size)
        return -EINVAL;

    /* Each step relies on the one before: the scan follows pointers that the journal puts right,
     * and the truncate list frees blocks into the allocator. */
    journal_recover();
    table_mount();
    if (bugs.replay_before_rebuild)
        truncate_list_replay();
    blocks_mount();
    truncate_list_replay();

    device->super.mount_times = both_times(sundew_now());
    sundew_persist(&device->super, sizeof device->super);

    operations.write = design.write;
    return vfs_mount(&operations, design.root_number);
}

int super_unmount(void)
{
    vfs_unmount();
    blocks_unmount();
    journal_unmount();
    return 0;
}

int super_space(struct sundew_space *result)
{
    struct survey root = scan_tree(table_find(design.root_number), NULL);
    result->free = (uint64_t)blocks_available() * BLOCK_SIZE;
    result->retained = (root.data_blocks + root.nodes + table_scan(NULL)) * BLOCK_SIZE;
    return 0;
}
