/* oracle/orders.h: the sequential orders that explain a history of concurrent steps.
 *
 * O1  An order holds every step that has returned, with the result that it had.
 * O2  It may hold any of those in progress. If such a step may tear, its effect may be partial.
 * O3  A step that returned before another began comes before it.
 *
 * A history without an order is not linearizable. A crash must leave what some order allows. */
#ifndef SD_ORACLE_ORDERS_H
#define SD_ORACLE_ORDERS_H

#include "base/digest.h"
#include "oracle/thread_history.h"

enum {
    SD_ORDER_LIMIT = 512
};

/* What a client's step in progress has done in an order. */
struct sd_ahead {
    int64_t result;
    XXH128_hash_t data;
    uint32_t torn; /* 1 + the node that it may have torn, or 0. */
    const struct sd_node *before;
};

struct sd_order {
    struct sd_reference reference;
    XXH128_hash_t tree_hash;
    XXH128_hash_t
        past;         /* A hash of the older trees that a crash may leave, and of what is synced. */
    uint32_t applied; /* The clients whose step in progress it holds. */
    struct sd_ahead ahead[SD_CLIENT_LIMIT];
    XXH128_hash_t hash;
};

/* Immutable, but for the cached `allowed`. Orders with the same consequences count once. */
struct sd_orders {
    struct sd_order *items;
    size_t count;
    const struct sd_client_step *running[SD_CLIENT_LIMIT];
    bool is_out_of_scope; /* The contract is silent on a step, or there are too many orders. */
    XXH128_hash_t hash;   /* Of what they allow a crash to leave. */
    struct sd_allowed allowed;
};

/* Remembers the orders of each history. A zeroed one is empty. */
struct sd_orderer {
    const struct sd_oracle *oracle;
    struct sd_arena *arena;
    SD_VEC(struct sd_orders *) known;
    struct sd_digest_map by_history;
    SD_VEC(XXH128_hash_t) content_hashes;
    struct sd_digest_map by_pages;
    SD_VEC(struct sd_order) found;
};

/* Forgets everything, and returns the orders of the empty history. */
struct sd_orders *sd_orders_start(struct sd_orderer *orderer, const struct sd_oracle *oracle,
                                  const struct sd_reference *start, struct sd_arena *arena);
void sd_orderer_free(struct sd_orderer *orderer);

struct sd_orders *sd_orders_after(struct sd_orderer *orderer, const struct sd_orders *before,
                                  const struct sd_history_entry *history_entry);

/* Every tree that a crash may leave. Under an unordered contract, the first order's history. */
struct sd_allowed sd_orders_allowed(struct sd_orderer *orderer, struct sd_orders *orders);

/* As sd_oracle_judge. Sets *is_partial if it could judge only some of the live states. */
struct sd_problem sd_orders_judge(struct sd_orderer *orderer, struct sd_orders *orders,
                                  const struct sd_outcome *outcome, struct sd_space *space,
                                  bool *is_partial, struct sd_arena *arena);

#endif
