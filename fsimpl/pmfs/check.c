/* fsimpl/pmfs/check.c: invariants of the format that no call reveals. Sundew asks after each
 * recovery. */
#include "design.h"

static const char *problem_with(uint64_t number, const struct inode *inode)
{
    struct survey tree = scan_tree(inode, NULL);
    if (tree.end > blocks_below(inode->size) && !(inode->flags & INODE_EOFBLOCKS))
        return "a file has blocks past its end, but not the EOFBLOCKS flag";
    if (tree.data_blocks != inode->block_count)
        return "an inode's block count disagrees with its tree";

    if (inode_type(inode) == SUNDEW_DIRECTORY && number != design.root_number && inode->root) {
        const struct inode *parent = table_find(directory_dotdot(inode)->inode);
        if (!parent || !directory_contains(parent, number))
            return "a directory's \"..\" is not its parent";
    }
    return NULL;
}

static void check_inode(uint64_t number, const struct inode *inode, void *context)
{
    const char **problem = context;
    if (!*problem)
        *problem = problem_with(number, inode);
}

const char *check_inodes(void)
{
    const char *problem = NULL;
    table_each(check_inode, &problem);
    return problem;
}
