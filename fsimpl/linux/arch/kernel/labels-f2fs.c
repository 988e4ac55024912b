/* Labels the blocks of f2fs. */
#include <linux/fs.h>
#include <linux/magic.h>

#include <linux/f2fs_fs.h>

#include "labels.h"

static void label_node(const struct written *written)
{
    const struct node_footer *footer = &((const struct f2fs_node *)written->data)->footer;
    unsigned int size = offsetof(struct f2fs_node, footer);
    unsigned int ino = le32_to_cpu(footer->ino);
    unsigned int flag = le32_to_cpu(footer->flag);
    const char *fsync = flag >> FSYNC_BIT_SHIFT & 1 ? ", fsync mark" : "";
    const char *dentry = flag >> DENT_BIT_SHIFT & 1 ? ", dentry mark" : "";

    if (footer->nid == footer->ino)
        label_all(written, "f2fs_inode", "inode %u%s%s", ino, fsync, dentry);
    else
        label_all(written, NULL, "node %u of inode %u%s", le32_to_cpu(footer->nid), ino, fsync);
    label_part(written, size, sizeof *footer, "node_footer", "footer");
}

/* A pack begins and ends with a copy of the checkpoint. */
static void label_checkpoint(const struct written *written, const struct f2fs_super_block *super,
                             unsigned long index)
{
    const struct f2fs_checkpoint *checkpoint = (const void *)written->data;
    unsigned int shift = le32_to_cpu(super->log_blocks_per_seg) % 32;
    unsigned long pack = (index >> shift) + 1;

    index &= (1UL << shift) - 1;
    if (index == 0 || index + 1 == le32_to_cpu(checkpoint->cp_pack_total_block_count)) {
        label_all(written, NULL, "checkpoint pack %lu: %s block", pack, index ? "last" : "first");
        label_part(written, 0, sizeof *checkpoint, "f2fs_checkpoint", "%s", "");
    } else {
        label_all(written, NULL, "checkpoint pack %lu: block %lu", pack, index);
    }
}

static bool label_meta(const struct written *written, const struct f2fs_super_block *super)
{
    unsigned long block = written->offset / F2FS_BLKSIZE;

    if (block >= le32_to_cpu(super->main_blkaddr) || block < le32_to_cpu(super->cp_blkaddr))
        return false;
    if (block >= le32_to_cpu(super->ssa_blkaddr))
        label_all(written, NULL, "segment summaries (SSA)");
    else if (block >= le32_to_cpu(super->nat_blkaddr))
        label_all(written, "f2fs_nat_block", "node address table (NAT)");
    else if (block >= le32_to_cpu(super->sit_blkaddr))
        label_all(written, "f2fs_sit_block", "segment information (SIT)");
    else
        label_checkpoint(written, super, block - le32_to_cpu(super->cp_blkaddr));
    return true;
}

bool label_f2fs(const struct written *written)
{
    const struct f2fs_super_block *super =
        (const void *)cached_bytes(written->disk, F2FS_SUPER_OFFSET);

    if (!super || le32_to_cpu(super->magic) != F2FS_SUPER_MAGIC || written->size != F2FS_BLKSIZE)
        return false;
    if (written->offset < 2 * F2FS_BLKSIZE) {
        label_all(written, NULL, "superblock");
        label_part(written, F2FS_SUPER_OFFSET, sizeof *super, "f2fs_super_block", "superblock");
        return true;
    }
    if (label_meta(written, super))
        return true;
    if (!written->owner || written->owner->i_ino != le32_to_cpu(super->node_ino))
        return false;
    label_node(written);
    return true;
}
