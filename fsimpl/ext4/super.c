/* fsimpl/ext4/super.c: the regions of the device, mkfs, mount and unmount. */
#include "ext4.h"

enum {
    BLOCKS_PER_INODE = 2,
    BLOCKS_PER_COPY = 16,
    FEWEST_COPIES = 64,
    MOST_COPIES = 4096,
    /* Enough even if every transaction has one copy, and every copy is revoked. */
    RECORD_SECTORS_PER_COPY = 3,
    ROOT_MODE = 0755,
};

struct layout layout;

static struct buffer *super_buffer;
static const struct disk_inode *root;

static const struct vfs_operations operations = {
    .name_max = NAME_LIMIT,
    .size_max = FILE_SIZE_LIMIT,
    .load = inode_load,
    .evict = inode_evict,
    .lookup = directory_lookup,
    .readdir = directory_list,
    .create = names_create,
    .link = names_link,
    .unlink = names_remove,
    .rmdir = names_remove,
    .rename = names_rename,
    .read = file_read,
    .write = file_write,
    .fallocate = file_fallocate,
    .truncate = file_truncate,
    .chmod = inode_chmod,
    .fsync = writeback_fsync,
    .sync = writeback_sync,
    .release = file_release,
    .sync_range = writeback_sync_range,
    .write_back = writeback_range,
    .remap = file_remap,
};

struct layout layout_for(uint64_t device_size)
{
    uint32_t blocks = (uint32_t)(device_size / BLOCK_SIZE);
    uint32_t copies = MIN(MAX(blocks / BLOCKS_PER_COPY, FEWEST_COPIES), MOST_COPIES);
    struct layout result = {.journal = 1, .records = 2, .end = blocks};
    result.inode_count = blocks / BLOCKS_PER_INODE;
    result.copies =
        result.records + DIVIDE_UP(copies * RECORD_SECTORS_PER_COPY * SECTOR_SIZE, BLOCK_SIZE);
    result.bitmap = result.copies + copies;
    result.table = result.bitmap + DIVIDE_UP(blocks, BITS_PER_BLOCK);
    result.data = result.table + DIVIDE_UP(result.inode_count, INODES_PER_BLOCK);
    return result;
}

const struct superblock *super_read(void)
{
    return (const struct superblock *)super_buffer->bytes;
}

struct superblock *super_change(void)
{
    journal_dirty(super_buffer);
    return (struct superblock *)super_buffer->bytes;
}

static void label(uint32_t first, uint32_t end, const char *name)
{
    sundew_label_range(BYTES(first), BYTES(end - first), name);
}

static void label_regions(void)
{
    label(0, layout.journal, "superblock");
    label(layout.journal, layout.records, "journal header");
    label(layout.records, layout.copies, "journal records");
    label(layout.copies, layout.bitmap, "journal copies");
    label(layout.bitmap, layout.table, "block bitmap");
    label(layout.table, layout.data, "inode table");
    label(layout.data, layout.data + 1, "directory");
}

/* Writes a block that starts with these bytes, and is zero after them. */
static void format_block(uint32_t block, const void *start, size_t size)
{
    void *bytes = calloc(1, BLOCK_SIZE);
    if (size > 0)
        memcpy(bytes, start, size);
    sundew_write(BYTES(block), bytes, BLOCK_SIZE);
    free(bytes);
}

int super_mkfs(void *device, size_t size)
{
    (void)device;
    layout = layout_for(size);
    label_regions();

    const struct superblock super = {
        .magic = SUPER_MAGIC,
        .free_blocks = layout.end - layout.data - 1,
        .free_inodes = layout.inode_count - 1,
        .last_inode = ROOT_INODE,
    };
    const struct record header = {HEADER_MAGIC, 1};
    const uint64_t root_block_bit = 1;
    const struct disk_inode first_inode = {
        .type = SUNDEW_DIRECTORY,
        .mode = ROOT_MODE,
        .links = 2,
        .disksize = BLOCK_SIZE,
        .mtime = sundew_now(),
        .ctime = sundew_now(),
        .blocks = 1,
        .direct = {layout.data},
    };
    format_block(0, &super, sizeof super);
    format_block(layout.journal, &header, sizeof header);
    format_block(layout.records, NULL, 0);
    format_block(layout.bitmap, &root_block_bit, sizeof root_block_bit);
    for (uint32_t block = layout.bitmap + 1; block < layout.table; block++)
        format_block(block, NULL, 0);
    format_block(layout.table, &first_inode, sizeof first_inode);
    format_block(layout.data, NULL, 0);
    sundew_barrier();
    return 0;
}

int super_mount(void *device, size_t size)
{
    (void)device;
    layout = layout_for(size);
    buffers_start();
    journal_recover();

    super_buffer = buffer_read(0);
    if (super_read()->magic != SUPER_MAGIC)
        return -EINVAL;
    root = (const struct disk_inode *)buffer_read(layout.table)->bytes;
    int error = orphans_recover();
    return error ? error : vfs_mount(&operations, ROOT_INODE);
}

int super_unmount(void)
{
    writeback_start_all();
    writeback_finish_all();
    journal_destroy();
    vfs_unmount();
    return 0;
}

/* The table's empty slots count as retained, so that the leak of an empty file shows too. */
int super_space(struct sundew_space *result)
{
    result->free = BYTES(blocks_unreserved());
    result->retained = BYTES(root->blocks) + inodes_free() * sizeof(struct disk_inode);
    return 0;
}
