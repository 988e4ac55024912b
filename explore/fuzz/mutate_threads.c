#include "explore/fuzz/mutate_threads.h"

#include <string.h>

enum {
    SETUP_LIMIT = 24,
    THREAD_LIMIT = 8 /* Calls. The orders that the oracle must follow multiply with them. */
};

struct client {
    struct sd_call items[SETUP_LIMIT];
    size_t count;
};

struct threaded {
    struct client clients[1 + SD_CLIENT_LIMIT]; /* The first is the set-up. */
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
    size_t client;
    size_t position;
};

static void insert(struct client *client, size_t position, struct sd_call call)
{
    if (client->count == SETUP_LIMIT)
        return;
    memmove(&client->items[position + 1], &client->items[position],
            (client->count++ - position) * sizeof call);
    client->items[position] = call;
}

static struct sd_call take(struct client *client, size_t position)
{
    struct sd_call call = client->items[position];
    memmove(&client->items[position], &client->items[position + 1],
            (--client->count - position) * sizeof call);
    return call;
}

static void split_by_thread(struct threaded *threaded, const struct sd_calls *calls,
                            unsigned threads)
{
    size_t current = 0;
    *threaded = (struct threaded){.threads = threads};
    SD_EACH(call, *calls) {
        if (call->op == SD_THREAD)
            current = current % threads + 1;
        else if (call->op == SD_DELAYS)
            threaded->delays = call->offset;
        else
            insert(&threaded->clients[current], threaded->clients[current].count, *call);
    }
}

/* A few calls that succeed on an empty tree, make all that they need, and leave nothing open. */
static void make_primitive(const struct sd_call_mutator *model, struct client *client)
{
    struct sd_workload workload = {0};
    struct sd_call_mutator mutator = *model;
    mutator.workload = &workload;
    mutator.must_succeed = true;
    sd_call_mutator_start(&mutator);
    mutator.is_filled = true;
    sd_workload_add(&workload, (struct sd_call){.op = SD_THREAD});
    while (workload.calls.count == 1)
        sd_add_random_call(&mutator, sd_choose_op(&mutator));
    for (size_t left = mutator.tree.descriptor_count; left > 0; left--)
        sd_add_random_call(&mutator, SD_CLOSE);
    client->count = 0;
    for (size_t i = 1; i < workload.calls.count; i++)
        insert(client, client->count, workload.calls.items[i]);
    free(workload.calls.items);
}

/* The calls of each keep their order. */
static void interleave(struct client *into, const struct client *other, struct sd_random *random)
{
    size_t position = 0;
    for (size_t next = 0; next < other->count && position <= into->count; position++) {
        size_t left = other->count - next;
        if (sd_random_below(random, left + into->count - position) < left)
            insert(into, position, other->items[next++]);
    }
}

/* Calls that no longer fit, such as one on another thread's descriptor, drop out here. */
static void assemble(struct sd_call_mutator *mutator, const struct threaded *threaded,
                     struct spot spot)
{
    struct sd_workload *workload = mutator->workload;
    sd_call_mutator_start(mutator);
    mutator->is_filled = true; /* Threads cannot follow a fill. */
    for (size_t number = 0; number <= threaded->threads; number++) {
        const struct client *client = &threaded->clients[number];
        if (number > 0)
            sd_workload_add(workload, (struct sd_call){.op = SD_THREAD});
        size_t end = workload->calls.count + (number ? THREAD_LIMIT : SETUP_LIMIT);
        for (size_t i = 0; i <= client->count && workload->calls.count < end; i++) {
            bool is_here = number == spot.client && i == spot.position;
            if (is_here && spot.edit == INSERT)
                sd_add_random_call(mutator, sd_choose_op(mutator));
            if (i < client->count && is_here && spot.edit == CHANGE)
                sd_call_mutator_add(mutator, sd_call_mutator_vary(mutator, client->items[i]));
            else if (i < client->count)
                sd_call_mutator_keep(mutator, client->items[i]);
        }
    }
    sd_workload_add(workload,
                    (struct sd_call){.op = SD_DELAYS, .offset = threaded->delays, .length = 1});
}

/* Returns what is left for `assemble` to do. */
static struct spot edit(struct sd_call_mutator *mutator, struct sd_thread_mutation mutation,
                        struct threaded *threaded, const struct threaded *other)
{
    static const enum edit edits[] = {DELAY,  DELAY,  DELAY,  INSERT,  INSERT,  INSERT,    INSERT,
                                      CHANGE, CHANGE, DELETE, SHUFFLE, SHUFFLE, PRIMITIVE, MERGE};
    struct sd_random *random = mutator->random;
    struct spot spot = {KEEP, sd_random_below(random, 1 + threaded->threads), 0};
    while (spot.edit == KEEP || (spot.edit == DELAY && !mutation.has_delays) ||
           (spot.edit == MERGE && !mutation.merges))
        spot.edit = SD_PICK(random, edits);
    struct client *client = &threaded->clients[spot.client];
    spot.position =
        sd_random_below(random, client->count + (spot.edit == INSERT || !client->count));
    if (spot.edit == DELAY || sd_one_in(random, 2))
        threaded->delays = 1 + sd_random_below(random, UINT32_MAX);
    if (spot.edit == DELETE && client->count > 0)
        take(client, spot.position);
    if (spot.edit == SHUFFLE && client->count > 0) {
        size_t number = sd_random_below(random, 1 + threaded->threads);
        struct client *to = &threaded->clients[number];
        struct sd_call call = take(client, number ? spot.position : 0);
        insert(to, number ? sd_random_below(random, to->count + 1) : to->count, call);
    }
    for (size_t number = 0; number <= threaded->threads; number++) {
        struct client primitive;
        if (spot.edit == MERGE)
            interleave(&threaded->clients[number], &other->clients[number], random);
        if ((spot.edit != PRIMITIVE || number != spot.client) &&
            (number == 0 || threaded->clients[number].count > 0))
            continue;
        make_primitive(mutator, &primitive);
        interleave(&threaded->clients[number], &primitive, random);
    }
    threaded->delays = mutation.has_delays ? threaded->delays : 0;
    return spot;
}

void sd_mutate_threads(struct sd_call_mutator *mutator, struct sd_thread_mutation mutation,
                       const struct sd_calls *parent, const struct sd_calls *other)
{
    struct threaded *threaded = SD_NEW(mutator->arena, struct threaded, 2);
    split_by_thread(&threaded[1], other, mutation.threads);
    struct sd_calls own = *parent;
    do {
        split_by_thread(threaded, &own, mutation.threads);
        assemble(mutator, threaded, edit(mutator, mutation, threaded, &threaded[1]));
        own = sd_past_setup(mutator->workload, &mutator->scope.setup);
    } while (sd_one_in(mutator->random, 3));
}
