/* Labels the blocks of ext2 and ext4, and of their journal. */
#include <linux/fs.h>
#include <linux/jbd2.h>
#include <linux/magic.h>

#include "labels.h"

#define TYPE(name) (IS_ENABLED(CONFIG_EXT4_FS) ? "ext4_" name : "ext2_" name)

#define SUPER_START 1024
#define SUPER_SIZE 1024
#define FEATURE_META_BG 0x10
#define FEATURE_64BIT 0x80
#define EXTENT_MAGIC 0xf30a

/* What the superblock says. The disks are too small for the high halves of block numbers. */
struct layout {
    unsigned long block_size;
    unsigned long first_descriptor; /* A block. */
    unsigned long descriptor_size;
    unsigned long groups;
    unsigned long inodes_per_group;
    unsigned long inode_size;
    unsigned long journal_start; /* Of its first extent, in blocks. */
    unsigned long journal_length;
};

struct description {
    char name[48];
    const char *type;
    unsigned long first; /* The number of the first inode or group that it holds, */
    unsigned long step;  /* and the size of each, or 0. */
    const char *item;
};

static bool read_layout(struct block_device *disk, struct layout *layout)
{
    const u8 *super = cached_bytes(disk, SUPER_START);
    u64 features;

    if (!super || number_at(super, 0x38, 2) != EXT4_SUPER_MAGIC || number_at(super, 0x18, 4) > 2)
        return false;
    features = number_at(super, 0x60, 4);
    *layout = (struct layout){
        .block_size = 1024UL << number_at(super, 0x18, 4),
        .first_descriptor = number_at(super, 0x14, 4) + 1,
        .descriptor_size = features & FEATURE_64BIT ? number_at(super, 0xfe, 2) : 32,
        .inodes_per_group = number_at(super, 0x28, 4),
        .inode_size = number_at(super, 0x4c, 4) ? number_at(super, 0x58, 2) : 128};
    if (!layout->inodes_per_group || !is_power_of_2(layout->inode_size) ||
        layout->descriptor_size < 32 || !is_power_of_2(layout->descriptor_size))
        return false;
    layout->groups = number_at(super, 0, 4) / layout->inodes_per_group;
    if (features & FEATURE_META_BG)
        layout->groups = min(layout->groups, layout->block_size / layout->descriptor_size);
    /* s_jnl_blocks, if it holds extents and no index. */
    if (number_at(super, 0x10c, 2) == EXTENT_MAGIC && number_at(super, 0x112, 2) == 0) {
        layout->journal_length = number_at(super, 0x11c, 2);
        layout->journal_start = number_at(super, 0x120, 4);
    }
    return true;
}

static bool describe_in_group(const struct layout *layout, const u8 *descriptor,
                              unsigned long group, unsigned long block, struct description *found)
{
    unsigned long per_block = layout->block_size / layout->inode_size;
    unsigned long index = block - number_at(descriptor, 8, 4);

    if (block == number_at(descriptor, 0, 4) || block == number_at(descriptor, 4, 4)) {
        scnprintf(found->name, sizeof found->name, "%s bitmap of group %lu",
                  block == number_at(descriptor, 0, 4) ? "block" : "inode", group);
        return true;
    }
    if (per_block == 0 || index >= layout->inodes_per_group / per_block)
        return false;
    *found = (struct description){.type = TYPE("inode"),
                                  .first = group * layout->inodes_per_group + index * per_block + 1,
                                  .step = layout->inode_size,
                                  .item = "inode"};
    scnprintf(found->name, sizeof found->name, "inodes %lu-%lu", found->first,
              found->first + per_block - 1);
    return true;
}

/* The first block of a directory begins with "." and "..". */
static bool begins_directory(const u8 *data)
{
    return number_at(data, 4, 3) == 0x1000c && number_at(data, 8, 2) == '.' && data[18] == 2 &&
           !memcmp(data + 20, "..", 2);
}

/* By where the block belongs, which for a copy in the journal is not where it is written. */
static struct description describe(const struct written *written, const struct layout *layout)
{
    struct description found = {.name = "metadata"};
    unsigned long block = written->origin / layout->block_size;
    unsigned long per_block = layout->block_size / layout->descriptor_size;

    if (block == SUPER_START / layout->block_size)
        return (struct description){.name = "superblock", .type = TYPE("super_block")};
    if (block - layout->first_descriptor < DIV_ROUND_UP(layout->groups, per_block))
        return (struct description){.name = "group descriptors",
                                    .type = TYPE("group_desc"),
                                    .first = (block - layout->first_descriptor) * per_block,
                                    .step = layout->descriptor_size,
                                    .item = "group"};
    for (unsigned long group = 0; group < layout->groups; group++) {
        const u8 *descriptor =
            cached_bytes(written->disk, layout->first_descriptor * layout->block_size +
                                            group * layout->descriptor_size);

        if (descriptor && describe_in_group(layout, descriptor, group, block, &found))
            return found;
    }
    if (begins_directory(written->data))
        scnprintf(found.name, sizeof found.name, "entries of directory %llu",
                  number_at(written->data, 0, 4));
    return found;
}

static bool label_journal(const struct written *written)
{
    const journal_header_t *header = (const void *)written->data;
    unsigned int sequence = be32_to_cpu(header->h_sequence);

    if (be32_to_cpu(header->h_magic) != JBD2_MAGIC_NUMBER)
        return false;
    switch (be32_to_cpu(header->h_blocktype)) {
    case JBD2_DESCRIPTOR_BLOCK:
        label_all(written, NULL, "journal: descriptor of transaction %u", sequence);
        return true;
    case JBD2_COMMIT_BLOCK:
        label_all(written, NULL, "journal: commit block of transaction %u", sequence);
        return true;
    case JBD2_REVOKE_BLOCK:
        label_all(written, NULL, "journal: revoke records of transaction %u", sequence);
        return true;
    default:
        label_all(written, NULL, "journal: superblock");
        label_part(written, 0, SUPER_SIZE, "journal_superblock_s", "journal: superblock");
        return true;
    }
}

static void label_in_place(const struct written *written, const struct description *found)
{
    /* A label with room for two structures would be taken for an array. */
    unsigned long size = min(found->step, IS_ENABLED(CONFIG_EXT4_FS) ? 256UL : 128UL);

    label_all(written, NULL, "%s", found->name);
    if (found->type && !found->step)
        label_part(written, SUPER_START - written->offset, SUPER_SIZE, found->type, "%s",
                   found->name);
    for (unsigned long i = 0; found->step && (i + 1) * found->step <= written->size; i++)
        label_part(written, i * found->step, size, found->type, "%s %lu", found->item,
                   found->first + i);
}

bool label_ext(const struct written *written)
{
    bool is_cached = written->owner && S_ISBLK(written->owner->i_mode);
    struct description found;
    struct layout layout;

    if (!read_layout(written->disk, &layout) || written->offset % layout.block_size ||
        written->size != layout.block_size)
        return false;
    if (is_cached && written->origin != written->offset) {
        label_all(written, NULL, "journal: copy of %s", describe(written, &layout).name);
        return true;
    }
    if (is_cached && label_journal(written))
        return true;
    if (written->offset / layout.block_size - layout.journal_start < layout.journal_length) {
        label_all(written, NULL, "journal");
        return true;
    }
    if (!is_cached)
        return false;
    found = describe(written, &layout);
    label_in_place(written, &found);
    return true;
}
