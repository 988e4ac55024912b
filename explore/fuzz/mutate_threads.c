#include "explore/fuzz/mutate_threads.h"

#include <string.h>

enum {
    SETUP_LIMIT = 24,
    THREAD_LIMIT = 8 /* Calls. The orders that the oracle must follow multiply with them. */
};

struct strand {
    struct sd_call items[SETUP_LIMIT];
    size_t count;
};

struct braid {
    struct strand strands[1 + SD_STRAND_LIMIT]; /* The first is the set-up. */
    unsigned threads;
    uint64_t delays;
};

enum edit {
    KEEP,
    DELAY,
    INSERT,
    CHANGE,
    DELETE,
    SHUFFLE,
    PRIMITIVE,
    MERGE
};

/* An edit that needs the tree as it is at one call. */
struct spot {
    enum edit edit;
    size_t strand;
    size_t position;
};

static void insert(struct strand *strand, size_t position, struct sd_call call)
{
    if (strand->count == SETUP_LIMIT)
        return;
    memmove(&strand->items[position + 1], &strand->items[position],
            (strand->count++ - position) * sizeof call);
    strand->items[position] = call;
}

static struct sd_call take(struct strand *strand, size_t position)
{
    struct sd_call call = strand->items[position];
    memmove(&strand->items[position], &strand->items[position + 1],
            (--strand->count - position) * sizeof call);
    return call;
}

static void unravel(struct braid *braid, const struct sd_calls *calls, unsigned threads)
{
    size_t current = 0;
    *braid = (struct braid){.threads = threads};
    SD_EACH(call, *calls) {
        if (call->op == SD_THREAD)
            current = current % threads + 1;
        else if (call->op == SD_DELAYS)
            braid->delays = call->offset;
        else
            insert(&braid->strands[current], braid->strands[current].count, *call);
    }
}

/* A few calls that succeed on an empty tree, make all that they need, and leave nothing open. */
static void invent_primitive(const struct sd_inventor *model, struct strand *strand)
{
    struct sd_workload workload = {0};
    struct sd_inventor inventor = *model;
    inventor.workload = &workload;
    inventor.must_succeed = true;
    sd_inventor_start(&inventor);
    inventor.is_filled = true;
    sd_workload_add(&workload, (struct sd_call){.op = SD_THREAD});
    while (workload.calls.count == 1)
        sd_invent(&inventor, sd_invent_op(&inventor));
    for (size_t left = inventor.tree.descriptor_count; left > 0; left--)
        sd_invent(&inventor, SD_CLOSE);
    strand->count = 0;
    for (size_t i = 1; i < workload.calls.count; i++)
        insert(strand, strand->count, workload.calls.items[i]);
    free(workload.calls.items);
}

/* The calls of each keep their order. */
static void interleave(struct strand *into, const struct strand *other, struct sd_random *random)
{
    size_t position = 0;
    for (size_t next = 0; next < other->count && position <= into->count; position++) {
        size_t left = other->count - next;
        if (sd_random_below(random, left + into->count - position) < left)
            insert(into, position, other->items[next++]);
    }
}

/* Calls that no longer fit, such as one on another thread's descriptor, drop out here. */
static void weave(struct sd_inventor *inventor, const struct braid *braid, struct spot spot)
{
    struct sd_workload *workload = inventor->workload;
    sd_inventor_start(inventor);
    inventor->is_filled = true; /* Threads cannot follow a fill. */
    for (size_t number = 0; number <= braid->threads; number++) {
        const struct strand *strand = &braid->strands[number];
        if (number > 0)
            sd_workload_add(workload, (struct sd_call){.op = SD_THREAD});
        size_t end = workload->calls.count + (number ? THREAD_LIMIT : SETUP_LIMIT);
        for (size_t i = 0; i <= strand->count && workload->calls.count < end; i++) {
            bool is_here = number == spot.strand && i == spot.position;
            if (is_here && spot.edit == INSERT)
                sd_invent(inventor, sd_invent_op(inventor));
            if (i < strand->count && is_here && spot.edit == CHANGE)
                sd_inventor_add(inventor, sd_inventor_vary(inventor, strand->items[i]));
            else if (i < strand->count)
                sd_inventor_keep(inventor, strand->items[i]);
        }
    }
    sd_workload_add(workload,
                    (struct sd_call){.op = SD_DELAYS, .offset = braid->delays, .length = 1});
}

/* Returns what is left for the weaving to do. */
static struct spot edit(struct sd_inventor *inventor, struct sd_braiding braiding,
                        struct braid *braid, const struct braid *other)
{
    static const enum edit edits[] = {DELAY,  DELAY,  DELAY,  INSERT,  INSERT,  INSERT,    INSERT,
                                      CHANGE, CHANGE, DELETE, SHUFFLE, SHUFFLE, PRIMITIVE, MERGE};
    struct sd_random *random = inventor->random;
    struct spot spot = {KEEP, sd_random_below(random, 1 + braid->threads), 0};
    while (spot.edit == KEEP || (spot.edit == DELAY && !braiding.has_delays) ||
           (spot.edit == MERGE && !braiding.merges))
        spot.edit = SD_PICK(random, edits);
    struct strand *strand = &braid->strands[spot.strand];
    spot.position =
        sd_random_below(random, strand->count + (spot.edit == INSERT || !strand->count));
    if (spot.edit == DELAY || sd_one_in(random, 2))
        braid->delays = 1 + sd_random_below(random, UINT32_MAX);
    if (spot.edit == DELETE && strand->count > 0)
        take(strand, spot.position);
    if (spot.edit == SHUFFLE && strand->count > 0) {
        size_t number = sd_random_below(random, 1 + braid->threads);
        struct strand *to = &braid->strands[number];
        struct sd_call call = take(strand, number ? spot.position : 0);
        insert(to, number ? sd_random_below(random, to->count + 1) : to->count, call);
    }
    for (size_t number = 0; number <= braid->threads; number++) {
        struct strand primitive;
        if (spot.edit == MERGE)
            interleave(&braid->strands[number], &other->strands[number], random);
        if ((spot.edit != PRIMITIVE || number != spot.strand) &&
            (number == 0 || braid->strands[number].count > 0))
            continue;
        invent_primitive(inventor, &primitive);
        interleave(&braid->strands[number], &primitive, random);
    }
    braid->delays = braiding.has_delays ? braid->delays : 0;
    return spot;
}

void sd_braid_mutate(struct sd_inventor *inventor, struct sd_braiding braiding,
                     const struct sd_calls *parent, const struct sd_calls *other)
{
    struct braid *braid = SD_NEW(inventor->arena, struct braid, 2);
    unravel(&braid[1], other, braiding.threads);
    do {
        unravel(braid, parent, braiding.threads);
        weave(inventor, braid, edit(inventor, braiding, braid, &braid[1]));
        parent = &inventor->workload->calls;
    } while (sd_one_in(inventor->random, 3));
}
