/* Stores to one cache line persist in order, so these are right as written. But clang -O2 merges,
 * moves or removes one of their stores, unless -DFIXED puts a barrier in its way. */
#include "units.h"

#include <string.h>

#ifdef FIXED
#define BARRIER() __asm__ volatile("" ::: "memory")
#else
#define BARRIER() ((void)0)
#endif

struct record {
    uint16_t kind, valid;
    uint64_t value;
};

static volatile uint64_t answer = 42;

static void check(const struct record *record, bool has_returned)
{
    assert(record->valid ? record->value == 42 : !has_returned);
}

#define SHIPPED(name, ...)                                                                         \
    __attribute__((noinline)) void store_##name(struct record *record, uint64_t value);            \
    void store_##name(struct record *record, uint64_t value)                                       \
    {                                                                                              \
        __VA_ARGS__;                                                                               \
    }                                                                                              \
    static void name(struct record *record)                                                        \
    {                                                                                              \
        store_##name(record, answer);                                                              \
        sundew_persist(record, sizeof *record);                                                    \
    }                                                                                              \
    UNIT(name, 64, check)

SHIPPED(merged, record->kind = 2; record->value = value; BARRIER(); record->valid = 1)
SHIPPED(past_volatile, record->kind = 2; *(volatile uint64_t *)&record->value = value; BARRIER();
        record->valid = 1)
SHIPPED(inlined_copy, record->kind = 2; memcpy(&record->value, &value, sizeof value); BARRIER();
        record->valid = 1)
SHIPPED(removed, *(volatile uint64_t *)&record->value = value;
        *(volatile uint16_t *)&record->valid = 1; __asm__ volatile("" ::
                                                                       : "memory");
        record->valid = 0; BARRIER(); __atomic_store_n(&record->value, 7, __ATOMIC_RELAXED);
        __atomic_store_n(&record->value, value, __ATOMIC_RELAXED); BARRIER(); record->valid = 1)
