/* explore/run/check.h: checks every workload of a subject, and gives the verdict. */
#ifndef SD_EXPLORE_RUN_CHECK_H
#define SD_EXPLORE_RUN_CHECK_H

#include "base/clock.h"
#include "explore/explain/findings.h"
#include "explore/run/ledger.h"

#include <signal.h>

struct sd_progress {
    uint64_t workloads;
    uint64_t planned;
    uint64_t failing;
    uint64_t recoveries;
    double seconds;
};

/* The run goes on from the ledger, and keeps its file up to date. */
struct sd_saving {
    struct sd_ledger ledger;
    const char *path;
    enum sd_status status; /* Of the last attempt. */
    struct sd_error err;
};

struct sd_check {
    unsigned jobs;
    double seconds;                                       /* 0: no limit. */
    double began;                                         /* When those started. 0: now. */
    bool first;                                           /* Stop at the first finding. */
    const volatile sig_atomic_t *interrupted;             /* Optional. */
    void (*progress)(const struct sd_progress *progress); /* Optional. */
    void (*estimate)(const struct sd_progress *progress,
                     unsigned jobs); /* Optional: once, early on. */
    struct sd_saving *saving;        /* Optional. */
    struct sd_diagnostics *survey;   /* Optional: receives every flush and fence that ran. */
    struct sd_crash_tuning tuning;
    bool has_baseline; /* So even with `first`, each failure that was met is explained. */

    /* Optional, in place of `first`: failures are explained as they come, and the run stops at the
     * first that this does not pass. sd_check_run keeps them in `screened`. */
    struct sd_screen screen;
    struct sd_gathering *screened;

    /* For replay: report one finding, unshrunk. It is the one with this key, or else of this kind
     * and these lines, or else of this kind, or else any. */
    const struct sd_finding *replayed;
};

/* The report borrows from the arena and the subject's settings. Free it whatever the result. */
enum sd_status sd_check_run(const struct sd_subject *subject, const struct sd_check *check,
                            struct sd_arena *arena, struct sd_report *report, struct sd_error *err);

/* Its first half, which adds to the ledger. The report gets only gaps. */
enum sd_status sd_check_search(const struct sd_subject *subject, const struct sd_check *check,
                               struct sd_ledger *ledger, struct sd_arena *arena,
                               struct sd_report *report, struct sd_error *err);

/* Its second half. `cut_short` says why work is undone, or is NULL. The report must be zeroed but
 * for its gaps, and whether it is unfinished. */
enum sd_status sd_check_conclude(const struct sd_subject *subject, const struct sd_check *check,
                                 const struct sd_ledger *ledger, const char *cut_short,
                                 struct sd_arena *arena, struct sd_report *report,
                                 struct sd_error *err);

/* For when a search under these flags is over. */
struct sd_gathering sd_check_gathering(const struct sd_subject *subject,
                                       const struct sd_check *check, struct sd_arena *arena,
                                       struct sd_report *report);

/* Why, after so many seconds, or NULL. */
const char *sd_check_must_stop(const struct sd_check *check, double seconds);

/* Notes the largest worker, and says so if it has exceeded its memory. */
void sd_report_memory(struct sd_report *report, uint64_t kilobytes, struct sd_arena *arena);

#endif
