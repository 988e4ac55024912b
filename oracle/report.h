/* oracle/report.h: the result of a whole run, as plain data. */
#ifndef SD_ORACLE_REPORT_H
#define SD_ORACLE_REPORT_H

#include "oracle/finding.h"

enum sd_verdict {
    SD_CLEAN,
    SD_BOUNDED,
    SD_VIOLATED,
    SD_INCOMPLETE,
    SD_VERDICT_COUNT
};
extern const char *const sd_verdict_names[SD_VERDICT_COUNT];

struct sd_warning {
    const char *kind;
    const char *summary;
    struct sd_location source;
    bool always; /* The line never did anything useful. */
};

struct sd_covered_line {
    unsigned line;
    bool reached;
};

/* The lines of one source file that hold code, in order. */
struct sd_covered_file {
    const char *path;
    struct sd_covered_line *items;
    size_t count;
    size_t reached;
};

struct sd_coverage_sample {
    double seconds;
    uint64_t branches;
    uint64_t paths;
};

/* Where a fuzzer stands. */
struct sd_fuzzing {
    uint64_t seed;
    const char *feedback;
    const char *corpus; /* NULL if it is not kept. */
    bool minimized;
    uint64_t runs;
    uint64_t seeds;
    uint64_t removed;
    uint64_t alias_pairs;
    uint64_t failing; /* Distinct ways, before they are grouped by cause. */
    double last_discovery;
    double cpu_seconds; /* Before failures are shrunk and explained. */
    struct sd_coverage_sample now;
    struct {
        struct sd_coverage_sample *items;
        size_t count;
    } samples;
};

/* What one part of a suite has covered. */
struct sd_report_part {
    const char *name;
    const char *summary;
    uint64_t crashes; /* These three are as in the settings. */
    uint64_t background;
    uint64_t budget;
    uint64_t workloads;
    uint64_t workloads_skipped;
    uint64_t workloads_planned;
    uint64_t workloads_failing;
    uint64_t crash_points;
    uint64_t bounded_points;
    uint64_t recoveries;
    double cpu_seconds;
    struct sd_words lacking; /* That for want of which some of it was never planned. */
};

struct sd_report {
    const struct sd_settings *settings;
    struct sd_fuzzing *fuzzing; /* NULL for a run of another kind. */
    const char *bounds;         /* Which workloads were planned. */
    uint64_t scope; /* With findings or not, equal for runs that search alike; 0 if unknown. */
    uint64_t workloads;
    uint64_t workloads_skipped;
    uint64_t workloads_planned;
    uint64_t crash_points;
    uint64_t bounded_points;
    uint64_t recoveries;
    uint64_t checker_runs; /* These two are as in struct sd_counts. */
    uint64_t images;
    uint64_t schedules;
    bool has_sampled_threads; /* Some threads were covered only in part. */
    const char *crash_states; /* Decimal. */
    const char *crash_states_covered;
    double cpu_seconds;
    uint64_t worker_kilobytes; /* The peak resident size of the largest worker. */
    SD_VEC(struct sd_finding) findings;
    uint64_t cut_short;    /* Workloads whose later calls did not run, because of a failure. */
    bool unfinished;       /* Planned work is undone, or failures are unexplained. */
    bool has_newer_source; /* Than the compiled port, so that quoted lines may be wrong. */
    const char *page;      /* Where it is saved as HTML, or NULL. */
    SD_VEC(struct sd_warning) warnings;
    SD_VEC(struct sd_covered_file) coverage;
    struct sd_words assumptions;
    struct sd_words limits; /* Where coverage was bounded, and by what. */
    struct sd_words gaps;   /* What was left out or undone, and why. */
    struct sd_words stale;  /* Entries of the baseline that no finding matches. */

    /* These lists are borrowed. */
    struct {
        struct sd_report_part *items;
        size_t count;
    } parts;
    struct sd_words lacking; /* The calls for want of which workloads were skipped. */
    struct sd_words excused; /* Those that the user says are lacking. */
    bool must_be_exhaustive;
    const char *hidden_calls; /* Those that lasting failures keep from ever running, or NULL. */
    bool has_own_workloads;   /* The user chose them, so that no other makes their calls. */
};

void sd_report_free(struct sd_report *report);

/* How many findings a baseline accepts. */
size_t sd_report_accepted(const struct sd_report *report);

/* One flush or fence of the port, dropped. */
struct sd_mutant {
    const char *dropped; /* "flush" or "fence" */
    struct sd_location source;
    enum sd_verdict verdict;
    struct sd_finding *finding; /* If it is violated. */
};

/* "needed", "not needed" or "unknown". */
const char *sd_mutant_status(const struct sd_mutant *mutant);

struct sd_mutants {
    struct sd_mutant *items;
    size_t count;
    size_t capacity;
};

#endif
