/* The least module that is written for x86 and persistent memory. It can hold no file. The
 * device holds two pairs of counters, which each unmount advances, and which a mount checks. */
#include <linux/dax.h>
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <vendor/magic.h>

struct counters {
    union {
        __uint128_t both;
        u64 halves[2];
    } pair;
    u64 magic;
    u64 follower __aligned(64); /* It is never ahead of the pair. */
};

static bool splits;
module_param(splits, bool, 0);
static bool forgets_fence;
module_param(forgets_fence, bool, 0);
static int bitmap_size = 9;
module_param(bitmap_size, int, 0);

static void persist(void *line)
{
    clwb(line);
    if (!forgets_fence)
        asm volatile("sfence" : : : "memory");
}

static void advance(struct super_block *sb)
{
    struct counters *counters = sb->s_fs_info;
    unsigned long *bitmap = kzalloc(bitmap_size, GFP_KERNEL);
    u64 next = counters->pair.halves[0] + 1 + READ_ONCE(*bitmap);

    kfree_sensitive(bitmap);
    write_cr0(read_cr0() & ~X86_CR0_WP);
    if (splits) {
        WRITE_ONCE(counters->pair.halves[0], next);
        WRITE_ONCE(counters->pair.halves[1], next);
    } else {
        arch_cmpxchg128_local(&counters->pair.both, counters->pair.both,
                              (__uint128_t)next << 64 | next);
    }
    persist(counters);
    WRITE_ONCE(counters->follower, next);
    persist(&counters->follower);
    write_cr0(read_cr0() | X86_CR0_WP);
}

static int fill_super(struct super_block *sb, void *options, int silent)
{
    static const struct super_operations operations = {.put_super = advance};
    struct counters *counters;

    if (dax_direct_access(dax_of_disk(sb->s_bdev), 0, 1, DAX_ACCESS, &sb->s_fs_info, NULL) < 1)
        return -ENODEV;
    counters = sb->s_fs_info;
    if (options && strcmp(options, "make,\"quoted\"") == 0) {
        *counters = (struct counters){.magic = PAIRFS_MAGIC};
        persist(counters);
        asm volatile("sfence" : : : "memory");
    }
    if (counters->magic != PAIRFS_MAGIC)
        return -EINVAL;
    if (counters->pair.halves[0] != counters->pair.halves[1])
        pr_warn("pairfs: damage: the pair is torn\n");
    if (counters->follower > counters->pair.halves[0])
        pr_warn("pairfs: damage: the follower is ahead\n");
    if (simple_fill_super(sb, PAIRFS_MAGIC, &(struct tree_descr){.name = ""}))
        return -ENOMEM;
    sb->s_op = &operations;
    return 0;
}

static struct dentry *mount(struct file_system_type *type, int flags, const char *path,
                            void *options)
{
    return mount_bdev(type, flags, path, options, fill_super);
}

static struct file_system_type pairfs = {
    .name = "pairfs", .mount = mount, .kill_sb = kill_block_super, .fs_flags = FS_REQUIRES_DEV};

static int __init start(void)
{
    return register_filesystem(&pairfs);
}
module_init(start);
MODULE_LICENSE("GPL");
