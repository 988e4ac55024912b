/* models/devices/errors.h: the errors that can be injected into a program. */
#ifndef SD_MODELS_DEVICES_ERRORS_H
#define SD_MODELS_DEVICES_ERRORS_H

#include <stdbool.h>
#include <stdint.h>

enum {
    SD_INJECTION_LIMIT = 3 /* In one call, and in one variant of a workload. */
};

/* The operations that can fail. A flash device's writes are programs. */
enum sd_fallible {
    SD_FAILED_READ,
    SD_FAILED_WRITE,
    SD_FAILED_PROGRAM,
    SD_FAILED_ERASE,
    SD_FAILED_BARRIER,
    SD_FAILED_ALLOCATION,
    SD_FALLIBLE_COUNT
};
extern const char *const sd_fallible_names[SD_FALLIBLE_COUNT];

/* How much a write, a program or an erase has done when it reports an error. */
enum sd_amount_done {
    SD_NOTHING_DONE,
    SD_HALF_DONE,
    SD_ALL_DONE,
    SD_PROGRESS_COUNT
};

/* One error in a call. */
struct sd_injection {
    enum sd_fallible kind;
    enum sd_amount_done progress;
    uint32_t ordinal; /* Among the call's operations of that kind, from 1. 0 strikes none. */
};

/* Its bit in a set of kinds. Writes and programs share one, so that a workload means the same on a
 * block and on a flash device. */
static inline unsigned sd_fallible_bit(enum sd_fallible kind)
{
    return 1U << (kind == SD_FAILED_PROGRAM ? SD_FAILED_WRITE : kind);
}

static inline bool sd_can_be_partly_done(enum sd_fallible kind)
{
    return kind == SD_FAILED_WRITE || kind == SD_FAILED_PROGRAM || kind == SD_FAILED_ERASE;
}

/* A call's operations of each kind. */
struct sd_fallible_counts {
    uint32_t all[SD_FALLIBLE_COUNT];
    uint32_t past[SD_FALLIBLE_COUNT]; /* Those up to its last error. */
};

#endif
