/* sundew/pm.h: flushes, fences and non-temporal stores.
 *
 * Plain assignments, memcpy and memset are cached stores and need nothing from here.
 * The Intel intrinsics, libpmem's names and inline assembly work as well. */
#ifndef SUNDEW_PM_H
#define SUNDEW_PM_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SUNDEW_CACHE_LINE 64

/* Marks a small wrapper. Its stores, flushes and fences are reported at the line that calls it. */
#ifdef __clang__
#define SUNDEW_HELPER static inline __attribute__((always_inline, nodebug))
#else
#define SUNDEW_HELPER static inline
#endif

/* clwb on every line of the range. Guarantees nothing until the next fence. */
void sundew_flush(const void *address, size_t size);

/* clflush on every line of the range, in ascending order. Needs no fence. */
void sundew_clflush(const void *address, size_t size);

/* sfence: earlier flushes and non-temporal stores are durable once it completes. */
void sundew_fence(void);

/* sundew_flush, then sundew_fence. */
void sundew_persist(const void *address, size_t size);

/* Non-temporal stores, one for each aligned word that the range touches. No fence follows. */
void sundew_copy_nt(void *destination, const void *source, size_t size);
void sundew_set_nt(void *destination, int byte, size_t size);

/* lock cmpxchg16b on a 16-aligned address: acts as a fence, then makes one cached store of both
 * words, which still needs flushing. */
void sundew_store16(void *destination, uint64_t low, uint64_t high);

#ifdef __cplusplus
}
#endif

#endif
