/* base/thread_set.h: a set of the numbers of simulated threads. */
#ifndef SD_BASE_THREAD_SET_H
#define SD_BASE_THREAD_SET_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum {
    SD_THREAD_LIMIT = 256 /* Thread 0 is the one that Sundew calls the port on. */
};

/* A zeroed one is empty. */
struct sd_thread_set {
    uint64_t words[SD_THREAD_LIMIT / 64];
};

static inline bool sd_has_thread(const struct sd_thread_set *set, unsigned thread)
{
    return set->words[thread / 64] >> thread % 64 & 1;
}

static inline void sd_set_thread(struct sd_thread_set *set, unsigned thread, bool is_member)
{
    uint64_t *word = &set->words[thread / 64];
    *word = (*word & ~(UINT64_C(1) << thread % 64)) | (uint64_t)is_member << thread % 64;
}

/* The lowest member from `first` on, or SD_THREAD_LIMIT. */
static inline unsigned sd_next_thread(const struct sd_thread_set *set, unsigned first)
{
    for (; first < SD_THREAD_LIMIT; first += 64 - first % 64) {
        uint64_t rest = set->words[first / 64] >> first % 64;
        if (rest)
            return first + (unsigned)__builtin_ctzll(rest);
    }
    return SD_THREAD_LIMIT;
}

static inline bool sd_has_any_thread(const struct sd_thread_set *set)
{
    return sd_next_thread(set, 0) < SD_THREAD_LIMIT;
}

static inline bool sd_has_other_thread(const struct sd_thread_set *set, unsigned thread)
{
    return sd_next_thread(set, 0) < thread || sd_next_thread(set, thread + 1) < SD_THREAD_LIMIT;
}

static inline bool sd_are_same_threads(const struct sd_thread_set *a, const struct sd_thread_set *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

#endif
