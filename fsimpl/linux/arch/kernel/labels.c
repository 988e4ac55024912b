#include <linux/blkdev.h>
#include <linux/dcache.h>
#include <linux/fs.h>
#include <linux/pagemap.h>

#include "labels.h"
#include "machine.h"

#define LABEL_SIZE 65

void label_part(const struct written *written, unsigned int start, unsigned int size,
                const char *type, const char *format, ...)
{
    char name[LABEL_SIZE];
    va_list arguments;

    va_start(arguments, format);
    vscnprintf(name, sizeof name, format, arguments);
    va_end(arguments);
    sundew_label_struct(written->offset + start, size, name, type);
}

const u8 *cached_bytes(struct block_device *disk, unsigned long offset)
{
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 10, 0)
    struct address_space *cache = disk->bd_mapping;
#else
    struct address_space *cache = disk->bd_inode->i_mapping;
#endif
    struct folio *folio = xa_load(&cache->i_pages, offset >> PAGE_SHIFT);

    if (!folio || xa_is_value(folio))
        return NULL;
    return folio_address(folio) + (offset - folio_pos(folio));
}

u64 number_at(const u8 *bytes, unsigned int offset, unsigned int size)
{
    u64 number = 0;

    while (size-- > 0)
        number = number << 8 | bytes[offset + size];
    return number;
}

static void label_file(const struct written *written)
{
    struct inode *inode = written->owner;
    struct dentry *name = hlist_entry_safe(inode->i_dentry.first, struct dentry, d_u.d_alias);
    const char *kind = S_ISDIR(inode->i_mode) ? "entries" : "data";
    char buffer[LABEL_SIZE / 2];
    const char *path = name ? dentry_path_raw(name, buffer, sizeof buffer) : NULL;

    if (IS_ERR_OR_NULL(path))
        label_all(written, NULL, "%s of inode %lu, from byte %lu", kind, inode->i_ino,
                  written->origin);
    else
        label_all(written, NULL, "%s of %s (inode %lu), from byte %lu", kind, path, inode->i_ino,
                  written->origin);
}

/* Every write gets a label, if only an empty one, since its blocks may have had another use. */
static void label_page(const struct written *written)
{
    umode_t mode = written->owner ? written->owner->i_mode : 0;

    if (S_ISREG(mode) || S_ISDIR(mode) || S_ISLNK(mode))
        label_file(written);
    else if (!label_btrfs(written) && !label_f2fs(written) && !label_ext(written))
        label_all(written, NULL, "%s", written->owner ? "metadata" : "");
}

void label_write(struct block_device *disk, unsigned long offset, const void *data,
                 unsigned int size)
{
    while (size > 0) {
        struct folio *folio = virt_to_folio(data);
        struct address_space *mapping = folio_mapping(folio);
        struct written written = {
            .disk = disk,
            .offset = offset,
            .data = data,
            .size = min_t(unsigned int, size, PAGE_SIZE - offset_in_page(data)),
            .owner = mapping ? mapping->host : NULL,
            .origin = mapping ? folio_pos(folio) + (data - folio_address(folio)) : 0};

        label_page(&written);
        offset += written.size;
        data += written.size;
        size -= written.size;
    }
}
