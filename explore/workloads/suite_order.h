/* explore/workloads/suite_order.h: numbers a suite's workloads, and puts their batches in order.
 *
 * Workloads are numbered part by part and search by search. Within a search, the last stage changes
 * fastest, so that neighbours share their first calls.
 *
 * ORD1  The order depends on the suite alone, and never on a clock. So shards, resumed runs and any
 *       number of workers agree on it.
 * ORD2  By estimated cost, the parts advance at the rates of their shares, and the searches of a
 *       part at equal rates. So whatever is cheap is done early.
 * ORD3  A search's batches are taken in a scattered order, so that its first few sample all of it.
 */
#ifndef SD_EXPLORE_WORKLOADS_SUITE_ORDER_H
#define SD_EXPLORE_WORKLOADS_SUITE_ORDER_H

#include "models/formats/suite.h"

struct sd_numbered_search {
    uint64_t first; /* The number of its first workload. */
    uint64_t size;
    size_t part;
    size_t search; /* Within the part. */
};

struct sd_suite_batch {
    uint64_t first;
    uint64_t count;
    size_t part;
    uint64_t cost;
    uint64_t due; /* Batches are sorted by this. */
};

struct sd_suite_order {
    SD_VEC(struct sd_numbered_search) searches;
    SD_VEC(struct sd_suite_batch) batches; /* Of all shards. */
    uint64_t size;
};

/* `fill_bytes` is about what a fill line writes, and `action_count` how many background actions the
 * port has. Free the order whatever the result. */
enum sd_status sd_suite_order_make(struct sd_suite_order *order, const struct sd_suite *suite,
                                   uint64_t fill_bytes, size_t action_count, struct sd_error *err);
void sd_suite_order_free(struct sd_suite_order *order);

/* The search that has this workload. */
const struct sd_numbered_search *sd_suite_order_find(const struct sd_suite_order *order,
                                                     uint64_t number);

/* Appends to the workload, which holds at most a set-up. Returns what sd_generate does. */
size_t sd_suite_workload(const struct sd_suite *suite, const struct sd_numbered_search *search,
                         uint64_t number, struct sd_arena *arena, struct sd_workload *workload);

#endif
