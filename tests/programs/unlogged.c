/* unlogged POOL create|check|early|lost: a transaction with a store that it does not log, and that
 * the check never reads. With `lost`, a second such store matters. */
#include <libpmemobj.h>
#include <stdint.h>
#include <string.h>

struct root {
    uint64_t first;
    char gap[256];
    uint64_t second;
    char other_gap[256];
    uint64_t statistics;
};

int main(int argc, char **argv)
{
    const char *mode = argv[argc - 1];
    PMEMobjpool *pool = strcmp(mode, "create") == 0
                            ? pmemobj_create(argv[1], "", PMEMOBJ_MIN_POOL, 0600)
                            : pmemobj_open(argv[1], "");
    if (!pool)
        return 3;
    struct root *root = pmemobj_direct(pmemobj_root(pool, sizeof *root));
    if (strcmp(mode, "create") == 0 || strcmp(mode, "check") == 0)
        return root->first != root->second;
    pmemobj_tx_begin(pool, NULL, TX_PARAM_NONE);
    if (pmemobj_tx_stage() != TX_STAGE_WORK)
        return 3;
    root->statistics++; /* The bystander. */
    pmemobj_tx_add_range_direct(&root->first, sizeof root->first);
    root->first = 1;
    if (strcmp(mode, "lost") == 0)
        root->second = 1; /* Never added. */
    pmemobj_tx_commit();
    pmemobj_tx_end();
    root->second = 1;
    pmemobj_persist(pool, &root->second, sizeof root->second);
    return 0;
}
