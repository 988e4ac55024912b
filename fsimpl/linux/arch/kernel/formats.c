/* The structures that labels name. The kernel is compiled without the descriptions of its types,
 * which would double the time of a build, so this one file asks for those few. */
#define DESCRIBE(type) struct type *described_##type

#include <linux/btrfs_tree.h>
#include <linux/fs.h>

#include <linux/f2fs_fs.h>
#include <linux/jbd2.h>

#if IS_ENABLED(CONFIG_EXT4_FS)
#include <ext4/ext4.h>
DESCRIBE(ext4_super_block);
DESCRIBE(ext4_group_desc);
DESCRIBE(ext4_inode);
#elif IS_ENABLED(CONFIG_EXT2_FS)
#include <ext2/ext2.h>
DESCRIBE(ext2_super_block);
DESCRIBE(ext2_group_desc);
DESCRIBE(ext2_inode);
#endif

DESCRIBE(journal_superblock_s);
DESCRIBE(btrfs_super_block);
DESCRIBE(f2fs_super_block);
DESCRIBE(f2fs_checkpoint);
DESCRIBE(f2fs_nat_block);
DESCRIBE(f2fs_sit_block);
DESCRIBE(f2fs_inode);
DESCRIBE(node_footer);
