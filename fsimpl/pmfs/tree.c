/* fsimpl/pmfs/tree.c: a file's radix tree of blocks, which PMFS calls its B-tree.
 *
 * T1  A slot is logged before it changes, unless undoing the transaction cuts its node off.
 * T2  Every node has a data block somewhere below it.
 * T3  Block indices given to a subtree count from that subtree's first block. */
#include "design.h"

/* An allocation backs or replaces every block in its range, so it runs out of space after at most
 * DEVICE_BLOCKS / NODE_SLOTS + 2 leaves and the 4 nodes above them. */
enum {
    SLOTS_PER_ENTRY = ENTRY_DATA / sizeof(uint64_t),
    ENTRIES_PER_NODE = (NODE_SLOTS + SLOTS_PER_ENTRY - 1) / SLOTS_PER_ENTRY,
    LOG_ROOM_MAX = (DEVICE_BLOCKS / NODE_SLOTS + 2 + 4) * ENTRIES_PER_NODE,
};

static unsigned height_for(uint64_t last_index)
{
    unsigned height = 0;
    while (last_index >= tree_capacity(height))
        height++;
    return height;
}

char *tree_find(const struct inode *inode, uint64_t index)
{
    unsigned shift = NODE_BITS * inode->height;
    if (index >> shift)
        return NULL;

    uint64_t pointer = inode->root;
    while (pointer && shift) {
        shift -= NODE_BITS;
        const uint64_t *node = address_of(pointer);
        pointer = node[(index >> shift) % NODE_SLOTS];
    }
    return pointer ? address_of(pointer) : NULL;
}

/* ---- Growing ---- */

struct request {
    struct transaction *transaction;
    struct inode *inode;
    enum allocation allocation;
};

unsigned tree_log_room(uint64_t first, uint64_t last)
{
    uint64_t entries = 0;
    for (unsigned level = 0; level < HEIGHT_MAX; level++) {
        uint64_t slots = last - first + 1;
        first >>= NODE_BITS;
        last >>= NODE_BITS;
        entries += (slots + (last - first + 1) * (SLOTS_PER_ENTRY - 1)) / SLOTS_PER_ENTRY;
    }
    return (unsigned)MIN(entries, (uint64_t)LOG_ROOM_MAX);
}

static struct range take(const struct request *request, uint32_t wanted)
{
    struct range run = blocks_take(wanted);
    if (run.start < run.end)
        ranges_add(&request->transaction->taken, run);
    return run;
}

static struct range block_at(uint64_t pointer)
{
    uint32_t block = (uint32_t)(pointer / BLOCK_SIZE);
    return (struct range){block, block + 1};
}

/* NULL if the device is full. */
static uint64_t *new_node(const struct request *request)
{
    struct range run = take(request, 1);
    if (run.start == run.end)
        return NULL;
    uint64_t *node = address_of((uint64_t)run.start * BLOCK_SIZE);
    sundew_label(node, BLOCK_SIZE, "tree node");
    sundew_set_nt(node, 0, NODE_SLOTS * sizeof *node);
    return node;
}

static void attach_block(const struct request *request, uint64_t *slot, uint64_t block)
{
    void *data = address_of(block * BLOCK_SIZE);
    sundew_label(data, BLOCK_SIZE, "file data");
    if (request->allocation == FILL_HOLES_ZEROED)
        sundew_set_nt(data, 0, BLOCK_SIZE);

    if (*slot)
        ranges_add(&request->transaction->retired, block_at(*slot));
    else
        request->inode->block_count++;
    *slot = pointer_to(data);
}

/* Gives data blocks to the slots up to `end`. `covered` says that they need no undo entry (T1). */
static int fill_slots(const struct request *request, uint64_t *slot, const uint64_t *end,
                      bool covered)
{
    while (slot < end) {
        uint32_t wanted = 0;
        while (slot + wanted < end && (!slot[wanted] || request->allocation == REPLACE_ALL))
            wanted++;
        if (wanted == 0) {
            slot++;
            continue;
        }
        if (!covered)
            journal_log(request->transaction, slot, (size_t)(end - slot) * sizeof *slot);
        covered = true;

        struct range run = take(request, wanted);
        if (run.start == run.end)
            return -ENOSPC;
        for (uint32_t block = run.start; block < run.end; block++)
            attach_block(request, slot++, block);
    }
    return 0;
}

static int fill_node(const struct request *request, uint64_t *node, unsigned height, uint64_t first,
                     uint64_t last, bool is_new)
{
    if (height == 1) {
        int error = fill_slots(request, node + first, node + last + 1, is_new);
        if (is_new)
            sundew_flush(node + first, (last - first + 1) * sizeof *node);
        return error;
    }

    uint64_t span = tree_capacity(height - 1);
    bool covered = is_new || bugs.interior_pointer_not_logged;
    for (uint64_t slot = first / span; slot <= last / span; slot++) {
        bool missing = !node[slot];
        if (missing) {
            if (!covered)
                journal_log(request->transaction, node + slot,
                            (last / span - slot + 1) * sizeof *node);
            covered = true;

            uint64_t *child = new_node(request);
            if (!child)
                return -ENOSPC;
            node[slot] = pointer_to(child);
            sundew_flush(node + slot, sizeof *node);
        }

        uint64_t base = slot * span;
        int error = fill_node(request, address_of(node[slot]), height - 1,
                              first > base ? first - base : 0, MIN(last - base, span - 1), missing);
        if (error)
            return error;
    }
    return 0;
}

/* Stacks new roots on the old one. An empty tree needs only the topmost (T2). */
static int grow_taller(const struct request *request, unsigned height)
{
    struct inode *inode = request->inode;
    uint64_t root = inode->root;
    for (unsigned level = root ? inode->height : height - 1; level < height; level++) {
        uint64_t *node = new_node(request);
        if (!node)
            return -ENOSPC;
        node[0] = root;
        sundew_flush(node, sizeof *node);
        root = pointer_to(node);
    }
    inode->root = root;
    inode->height = (uint8_t)height;
    return 0;
}

int tree_allocate(struct transaction *transaction, struct inode *inode, uint64_t first,
                  uint64_t last, enum allocation allocation)
{
    const struct request request = {transaction, inode, allocation};
    bool was_empty = !inode->root;
    unsigned height = height_for(last);
    assert(height <= HEIGHT_MAX); /* The VFS enforces FILE_SIZE_MAX. */
    if (height > inode->height) {
        int error = grow_taller(&request, height);
        if (error)
            return error;
    }
    if (inode->height > 0)
        return fill_node(&request, address_of(inode->root), inode->height, first, last, was_empty);

    /* The only slot is the root, which the logged core covers. */
    if (!was_empty && bugs.single_block_in_place)
        return 0;
    return fill_slots(&request, &inode->root, &inode->root + 1, true);
}

/* ---- Shrinking ---- */

/* Adds the subtree's blocks from first up to end to `cut`, and counts those with data in *freed.
 * Returns whether anything is left. A node that empties goes unchanged: its parent lets go of it.
 */
static bool prune(uint64_t pointer, unsigned height, uint64_t first, uint64_t end,
                  struct range_set *cut, uint64_t *freed)
{
    if (height == 0) {
        ranges_add(cut, block_at(pointer));
        ++*freed;
        return false;
    }

    uint64_t *node = address_of(pointer);
    uint64_t span = tree_capacity(height - 1);
    bool survives = false;
    uint64_t *dead_first = NULL;
    uint64_t *dead_end = NULL;
    for (uint64_t slot = 0; slot < NODE_SLOTS; slot++) {
        if (!node[slot])
            continue;
        uint64_t base = slot * span;
        if (base + span <= first || base >= end ||
            prune(node[slot], height - 1, first > base ? first - base : 0, end - base, cut,
                  freed)) {
            survives = true;
        } else {
            dead_first = dead_first ? dead_first : node + slot;
            dead_end = node + slot + 1;
        }
    }

    if (!survives) {
        ranges_add(cut, block_at(pointer));
    } else if (dead_first) {
        for (uint64_t *slot = dead_first; slot < dead_end; slot++)
            *slot = 0;
        sundew_flush(dead_first, (size_t)(dead_end - dead_first) * sizeof *node);
    }
    return survives;
}

void tree_truncate(struct inode *inode, uint64_t first, uint64_t end, struct range_set *cut)
{
    uint64_t root = inode->root;
    unsigned height = inode->height;
    uint64_t freed = 0;
    if (!prune(root, height, first, end, cut, &freed)) {
        root = 0;
        height = 0;
    }
    inode->block_count -= freed;

    /* While all that is left lies under slot 0, that child can be the root. */
    while (height > 0 && first <= tree_capacity(height - 1)) {
        ranges_add(cut, block_at(root));
        root = *(const uint64_t *)address_of(root);
        height--;
    }
    if (root != inode->root)
        store_height_and_root(inode, height, root);
}

void tree_release(uint64_t root, unsigned height)
{
    uint64_t freed = 0;
    struct range_set cut;
    cut.count = 0;
    if (root)
        prune(root, height, 0, tree_capacity(height), &cut, &freed);
    blocks_release_all(&cut);
}
