/* subjects/unit/readiness.h: finds out whether a unit's operations can go on after its recovery.
 *
 * A unit without `resume` has promised nothing of the kind. Its `recover` may only assert, and its
 * operations may count on each other and on what set-up has left in memory. So Sundew first tries
 * *stops*: stop k is the device after k operations, with nothing lost. A failure there is never a
 * finding. It only tells what the unit does not support. */
#ifndef SD_SUBJECTS_UNIT_READINESS_H
#define SD_SUBJECTS_UNIT_READINESS_H

#include "sim/machine/driver.h"

enum {
    SD_LATER_OPERATION_LIMIT = 8 /* How many run after one recovery. */
};

enum sd_readiness_kind {
    SD_HAS_RESUME,

    /* From every stop, recovery and the next operations pass, and those store what they did without
     * the stop. With the first they need what `recover` derives from the device, so it is a real
     * recovery. With the second, it is known to be one only where it repairs the device. */
    SD_REBUILDS_MEMORY,
    SD_MAY_ONLY_ASSERT,

    SD_NOT_READY,
    SD_STARTS_THREADS
};

/* What becomes of a stop that is passed off as its neighbour. */
enum sd_miscount {
    SD_MISCOUNT_BREAKS,   /* `recover` accepts it, but what follows fails. */
    SD_MISCOUNT_REJECTED, /* So a state that `recover` accepts is no such state. */
    SD_MISCOUNT_HARMLESS
};

struct sd_operation_traits {
    enum sd_miscount if_left_out;
    enum sd_miscount if_repeated;
};

struct sd_readiness {
    enum sd_readiness_kind kind;
    size_t count; /* Of the operations. */
    struct sd_operation_traits
        *traits;       /* By operation, if the kind is one of the two that go on. */
    size_t sure_count; /* None of the first so many breaks anything if a crash undoes it. */
    bool starts_over;  /* The operations pass a second time, after the last stop. */
};

/* Leaves the machine as it was, which must be before set-up. free(traits) releases the result. */
struct sd_readiness sd_unit_readiness(const struct sd_port *port);

/* Whether `recover` accepts the device as that of a stop. Leaves the machine as it was. */
bool sd_unit_accepts(const struct sd_port *port, size_t stop);

/* What runs after a recovery. */
struct sd_operation_range {
    size_t first;
    size_t end;
    bool is_second_pass; /* No count describes what they leave, so `recover` cannot judge it. */
};

struct sd_operation_range sd_operations_after(const struct sd_readiness *readiness, size_t stop);

/* By its index, and at the time that the workload gives it. */
int64_t sd_unit_run(const struct sd_port *port, size_t index);

#endif
