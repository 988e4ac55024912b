/* Labels the blocks of btrfs. Its header and its items are read by their offsets, since not every
 * release shows their structures. */
#include <linux/btrfs_tree.h>
#include <linux/fs.h>
#include <linux/magic.h>

#include "labels.h"

#define SUPER_MAGIC_AT 64
#define HEADER_ADDRESS_AT 48
#define HEADER_OWNER_AT 88
#define HEADER_COUNT_AT 96
#define HEADER_LEVEL_AT 100
#define HEADER_SIZE 101
#define ITEM_TYPE_AT 8
#define ITEM_SIZE 25

static const char *name_tree(u64 owner)
{
    static const char *const names[] = {[BTRFS_ROOT_TREE_OBJECTID] = "root",
                                        [BTRFS_EXTENT_TREE_OBJECTID] = "extent",
                                        [BTRFS_CHUNK_TREE_OBJECTID] = "chunk",
                                        [BTRFS_DEV_TREE_OBJECTID] = "device",
                                        [BTRFS_FS_TREE_OBJECTID] = "fs",
                                        [BTRFS_CSUM_TREE_OBJECTID] = "checksum",
                                        [BTRFS_QUOTA_TREE_OBJECTID] = "quota",
                                        [BTRFS_UUID_TREE_OBJECTID] = "UUID",
                                        [BTRFS_FREE_SPACE_TREE_OBJECTID] = "free space"};

    if (owner == BTRFS_TREE_LOG_OBJECTID)
        return "log";
    return owner < ARRAY_SIZE(names) && names[owner] ? names[owner] : "a";
}

static const char *name_key(u8 type)
{
    static const char *const names[U8_MAX + 1] = {
        [BTRFS_INODE_ITEM_KEY] = "INODE_ITEM",       [BTRFS_INODE_REF_KEY] = "INODE_REF",
        [BTRFS_INODE_EXTREF_KEY] = "INODE_EXTREF",   [BTRFS_XATTR_ITEM_KEY] = "XATTR_ITEM",
        [BTRFS_DIR_LOG_INDEX_KEY] = "DIR_LOG_INDEX", [BTRFS_DIR_ITEM_KEY] = "DIR_ITEM",
        [BTRFS_DIR_INDEX_KEY] = "DIR_INDEX",         [BTRFS_EXTENT_DATA_KEY] = "EXTENT_DATA"};

    return names[type];
}

/* One label for each inode's items, as far as they lie in this page. */
static void label_items(const struct written *written)
{
    unsigned int count = min_t(u64, number_at(written->data, HEADER_COUNT_AT, 4),
                               (written->size - HEADER_SIZE) / ITEM_SIZE);
    const u8 *items = written->data + HEADER_SIZE;

    for (unsigned int first = 0, end; first < count; first = end) {
        u64 inode = number_at(items, first * ITEM_SIZE, 8);
        char list[64] = "";
        size_t length = 0;

        for (end = first; end < count && number_at(items, end * ITEM_SIZE, 8) == inode; end++) {
            const char *name = name_key(items[end * ITEM_SIZE + ITEM_TYPE_AT]);

            if (name && !strstr(list, name))
                length += scnprintf(list + length, sizeof list - length, " %s", name);
        }
        if (length > 0)
            label_part(written, HEADER_SIZE + first * ITEM_SIZE, (end - first) * ITEM_SIZE, NULL,
                       "inode %llu:%s", inode, list);
    }
}

bool label_btrfs(const struct written *written)
{
    const struct inode *owner = written->owner;
    bool is_leaf;

    if (!owner || written->size != PAGE_SIZE)
        return false;
    if (S_ISBLK(owner->i_mode) && !memcmp(written->data + SUPER_MAGIC_AT, "_BHRfS_M", 8)) {
        label_all(written, "btrfs_super_block", "superblock");
        return true;
    }
    if (owner->i_sb->s_magic != BTRFS_SUPER_MAGIC || owner->i_ino != BTRFS_BTREE_INODE_OBJECTID)
        return false;
    if (number_at(written->data, HEADER_ADDRESS_AT, 8) != written->origin) {
        label_all(written, NULL, "%s", ""); /* A later page of a block. */
        return true;
    }
    is_leaf = written->data[HEADER_LEVEL_AT] == 0;
    label_all(written, NULL, "%s of %s tree, at %lu", is_leaf ? "leaf" : "node",
              name_tree(number_at(written->data, HEADER_OWNER_AT, 8)), written->origin);
    if (is_leaf)
        label_items(written);
    return true;
}
