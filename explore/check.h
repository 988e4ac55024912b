/* explore/check.h: checks every workload of a plan, and gives the verdict. */
#ifndef SD_EXPLORE_CHECK_H
#define SD_EXPLORE_CHECK_H

#include "base/clock.h"
#include "explore/plan.h"
#include "explore/remarks.h"

#include <signal.h>

struct sd_progress {
    uint64_t workloads;
    uint64_t planned;
    uint64_t failing;
    uint64_t recoveries;
    double seconds;
};

struct sd_check {
    const struct sd_plan *plan;
    unsigned jobs;
    double seconds;                                       /* 0: no limit. */
    bool first;                                           /* Stop at the first finding. */
    const volatile sig_atomic_t *interrupted;             /* Optional. */
    void (*progress)(const struct sd_progress *progress); /* Optional. */
    struct sd_remarks *survey; /* Optional: receives every flush and fence that ran. */
    struct sd_crash_tuning tuning;
    const char *unseen; /* Optional: what the workloads are known to miss. */

    /* For replay: report one finding, unshrunk. It is the one with this key, or else of this kind,
     * or else any. */
    const struct sd_finding *replayed;
};

/* The report borrows from the arena and the target. Free it whatever the result. */
enum sd_status sd_check_run(struct sd_target *target, const struct sd_check *check,
                            struct sd_arena *arena, struct sd_report *report, struct sd_error *err);

/* Why, after so many seconds, or NULL. */
const char *sd_check_must_stop(const struct sd_check *check, double seconds);

/* Appends what a verdict under this setup takes for granted. */
void sd_state_assumptions(const struct sd_setup *setup, const char *threads, struct sd_arena *arena,
                          struct sd_words *words);
const char *sd_describe_one_thread(const struct sd_target *target);

#endif
