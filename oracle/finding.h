/* oracle/finding.h: a counterexample as plain data. It needs no port to be shown or stored.
 * Strings are printable UTF-8, except for those that are passed back to Sundew on replay. */
#ifndef SD_ORACLE_FINDING_H
#define SD_ORACLE_FINDING_H

#include "models/devices/pending.h"
#include "models/formats/contract.h"
#include "models/reference/call.h"
#include "oracle/problem.h"
#include "oracle/profile.h"

enum sd_strategy {
    SD_LAZY,
    SD_BRUTE,
    SD_FLYTRAP,
    SD_DROPS,
    SD_STRATEGY_COUNT
};
extern const char *const sd_strategy_names[SD_STRATEGY_COUNT];

/* What can be turned off, to measure it or to rule it out. */
enum sd_technique {
    SD_DELAY_INJECTION,
    SD_SEED_MERGING,
    SD_SCHEDULE_REDUCTION,
    SD_READ_PRUNING,
    SD_RECOVERY_MEMO,
    SD_PREFIX_SHARING,
    SD_IDLE_SKIPPING,
    SD_CHECKSUM_CHOICES,
    SD_TECHNIQUE_COUNT
};
extern const char *const sd_technique_names[SD_TECHNIQUE_COUNT];

/* Everything besides the workload that decides what a run finds. */
struct sd_settings {
    const struct sd_profile *profile;
    const char *target;    /* A built-in port's name, or a path. */
    const char *path;      /* Of a port that is not built in: absolute. Otherwise NULL. */
    const char *symbol;    /* Which of the things that the target defines, or NULL. */
    const void *recording; /* The subject's own, as profile.h has it. Or NULL. */
    const char *port_name;
    struct sd_words options;
    struct sd_words bugs;
    const char *start;        /* The file that --start names, or NULL. */
    const char *start_digest; /* Of what that or a mkfs command puts on the device, or NULL. */
    bool runs_fsck;
    const char *model; /* NULL asks for the port's default. */
    const char *model_description;
    const struct sd_model *device; /* As the table has it. */
    const struct sd_terms *terms;
    uint64_t place_size; /* Of a sector or an erase block. */
    struct sd_contract contract;
    enum sd_strategy strategy;
    uint64_t cap;        /* The most writes that flytrap keeps or drops loses; 0 for any number. */
    uint64_t budget;     /* Classes of states at one crash point. */
    uint64_t crashes;    /* In a row: all but the first strike during recovery. */
    uint64_t background; /* The most background actions to insert into a workload. */
    uint64_t faults;     /* Likewise, the most errors to inject. */
    unsigned infallible; /* The kinds of operation that those spare, as sd_fallible_bit has them. */
    uint64_t preemptions; /* The most in a schedule of threads. */
    enum sd_tear tear;    /* Never SD_TEAR_DEFAULT once there is a device. */
    bool split_cas16;
    bool has_checksum_choices; /* explore/crashes/tears.h */
    const char *checksums;     /* The functions that --checksum names, or NULL. */
    bool is_stored; /* It was read from a trace or a ledger, which may lack newer options. */

    /* Traces do not keep these, since no finding depends on them. */
    bool distrusts_options;   /* They are a stored file's, so their text goes into no command. */
    const char *start_folder; /* Where the image of `start_digest` may lie, or NULL. */
    const char *start_file;   /* Where it was read from. */
    unsigned without;         /* A bit a technique. */
    uint64_t memory;          /* Megabytes a worker; 0 for the default. */
    uint64_t default_memory;  /* The subject's, or 0 for SD_DEFAULT_MEMORY. */
};

static inline bool sd_uses(const struct sd_settings *settings, enum sd_technique technique)
{
    return !(settings->without >> technique & 1);
}

enum {
    SD_DEFAULT_MEMORY = 512
};

static inline uint64_t sd_worker_megabytes(const struct sd_settings *settings)
{
    if (settings->memory)
        return settings->memory;
    return settings->default_memory ? settings->default_memory : SD_DEFAULT_MEMORY;
}

/* The bytes that each of a worker's few caches may take. */
static inline size_t sd_cache_size(const struct sd_settings *settings)
{
    return (settings->memory ? settings->memory : SD_DEFAULT_MEMORY) * (1000 * 1000 / 12);
}

struct sd_tuning sd_tuning_of(const struct sd_settings *settings);

/* Tunes a run's copy of its device, and notes the device in the settings. */
enum sd_status sd_settings_take_device(struct sd_settings *settings, struct sd_model *model,
                                       struct sd_error *err);

/* A copy that outlives the target. */
const struct sd_settings *sd_settings_keep(const struct sd_settings *settings,
                                           struct sd_arena *arena);

/* A line of the port. Absent parts are "". */
struct sd_location {
    const char *name; /* "file.c:12" */
    const char *path;
    uint64_t line;
    const char *code;
    const char *function; /* The one that holds the line, or NULL. */
};

enum sd_fate {
    SD_NO_FATE,
    SD_PERSISTED,
    SD_LOST,
    SD_TORN,
    SD_FATE_COUNT
};
extern const char *const sd_fate_names[SD_FATE_COUNT];

/* A field, or a run of bytes, that a store changes. */
struct sd_shown_change {
    const char *name; /* Such as "log_tail" or "bytes 16-23". */
    uint64_t offset;  /* On the device. */
    uint64_t size;
    const char *before; /* Both are "" if they are too long to show. */
    const char *after;
    bool is_lost; /* The crash loses some of it. */
};

/* An event, or with `output` something that the port printed. */
struct sd_shown_event {
    uint64_t number; /* From 1. */
    const struct sd_event_kind *kind;
    uint64_t offset;
    uint64_t size;
    struct sd_location source;
    const char *caller; /* Of a culprit: the lines that led to `source`, innermost first. */
    const char *writer; /* If `source` is where the data was dirtied: the write's line. Or NULL. */
    const char *label;
    const char *change;  /* Of a store: "0 → 1", or its size. */
    uint64_t durable_at; /* Of a store: the event that made it durable before the crash, or 0. */
    enum sd_fate fate;
    bool culprit;
    const char *note; /* What a torn store leaves, and what a culprit alone changes. */
    const char *output;

    const char *target; /* What a store writes to, such as "inode->log_tail", or NULL. */
    struct sd_shown_changes {
        struct sd_shown_change *items;
        size_t count;
        uint64_t unlisted; /* How many more there are. */
    } changes;             /* None if `change` says it all. */
};

/* What a crash finds of a store. */
enum sd_standing {
    SD_STANDS_DURABLE, /* An event has made it so. */
    SD_STANDS_PENDING, /* None has, but it has arrived. */
    SD_STANDS_TORN,    /* Neither old nor new. */
    SD_STANDS_LOST,
    SD_STANDING_COUNT
};
extern const char *const sd_standing_names[SD_STANDING_COUNT];

/* Bytes of the device that one store wrote, and that fare alike. */
struct sd_shown_extent {
    uint64_t offset;
    uint64_t size;
    uint64_t event; /* Its number. */
    enum sd_standing standing;
    bool culprit;
};

/* One or more whole cache lines, sectors or erase blocks in a row. Its extents lie within it, in
 * ascending order, and do not overlap. */
struct sd_region {
    uint64_t offset;
    uint64_t size;
    const char *label; /* Or "". */
    struct sd_shown_extent *items;
    size_t count;
};

/* The parts of the device that a crash concerns, in ascending order. */
struct sd_device_map {
    struct sd_region *items;
    size_t count;
    uint64_t unlisted; /* How many more regions there are. */
};

/* mkfs, a call or a recovery. One that holds nothing of interest lists no events. */
struct sd_segment {
    const char *title;
    const char *status;
    uint64_t first; /* The number of its first event. */
    uint64_t stores;
    uint64_t flushes;
    uint64_t fences;
    uint64_t lost;     /* Stores, in whole or in part. */
    const char *crash; /* If a crash follows: when it strikes. Otherwise "". */
    struct sd_shown_event *items;
    size_t count;
    struct sd_device_map map; /* At its crash. Empty without one, or without a device. */
    struct {
        struct sd_shown_event *items;
        size_t count;
    } folded; /* If it lists no events: those that the page can unfold, which may be none. */
};

struct sd_shown_entry {
    const char *path;
    const char *detail;
    bool differs;
};

/* The same stretch of a file in an allowed tree and in the port's, two hex digits a byte. Each
 * stops where its file ends. */
struct sd_shown_bytes {
    const char *path;
    uint64_t offset;
    uint64_t differing; /* In the whole file, with those that only one of the two has. */
    const char *allowed;
    const char *found;
};

struct sd_shown_tree {
    const char *title;
    const char *difference; /* Of an allowed tree: how the port's differs. */
    struct sd_shown_entry *items;
    size_t count;
    struct {
        struct sd_shown_bytes *items;
        size_t count;
    } bytes; /* Of an allowed tree. */
};

/* One step of a failing schedule. Absent parts are "". */
struct sd_lane_row {
    uint64_t lane;
    const char *text;
    struct sd_location source;
    const char *stack; /* Of a culprit: its lines, innermost first, joined by ", ". */
    const char *locks; /* Likewise, where those that it holds were taken. */
    uint64_t after;    /* 1 + the row of another lane that happens before it, or 0. */
    bool is_call;      /* Or a return. */
    bool is_culprit;
};

/* What the states next to the failing one have shown. */
enum sd_cause_kind {
    SD_UNTESTED_CAUSE,
    SD_UNENFORCED_ORDER,
    SD_UNATOMIC_UPDATE,
    SD_MISHANDLED_STATE,
    SD_OMITTED_UPDATE,
    SD_CAUSE_KIND_COUNT
};
extern const char *const sd_cause_kind_names[SD_CAUSE_KIND_COUNT];   /* Such as "order". */
extern const char *const sd_cause_kind_phrases[SD_CAUSE_KIND_COUNT]; /* For a sentence. */

enum sd_recovery_action {
    SD_RECOVERY_LOADS,
    SD_RECOVERY_BRANCHES,
    SD_RECOVERY_RUNS, /* Functions that only one of the two recoveries enters. */
    SD_RECOVERY_STORES,
    SD_RECOVERY_IGNORES, /* It never loads what a store has left. */
    SD_RECOVERY_ACTION_COUNT
};
extern const char *const sd_recovery_action_names[SD_RECOVERY_ACTION_COUNT];

/* One thing that a recovery does. Absent parts are "" or 0. */
struct sd_recovery_row {
    enum sd_recovery_action action;
    const char *phase; /* Such as "recovery: mount". Neighbours that share it go under one head. */
    struct sd_location source;
    const char *callers; /* The functions that led to `source`, innermost first, joined by ", ". */
    const char *text;    /* What this recovery does. */
    const char *other;   /* What the one that it is compared with does instead. */
    uint64_t offset;     /* On the device. */
    uint64_t size;
    uint64_t event;    /* The store that made the bytes, or would have. */
    enum sd_fate fate; /* Of that store, in these bytes. */
    bool is_parting;   /* Up to this branch, the two recoveries take one path. */
};

/* The recovery lane that follows one crash. */
struct sd_shown_recovery {
    const char *title;
    const char *other; /* The state whose recovery it is compared with, or "". */
    bool other_passes;
    struct sd_recovery_row *items;
    size_t count;
};

/* A store that is to blame, or another of a finding's sources. */
struct sd_suspect {
    enum sd_fate fate; /* SD_LOST, SD_PERSISTED if it came too early, or SD_NO_FATE. */
    bool lacks_flush;  /* No fence alone would make it durable in time. */

    /* Its line, and then its callers' as far as they set it apart from the other stores. */
    struct sd_location *items;
    size_t count;
};

/* One way in which a finding shows. */
struct sd_sign {
    const char *name; /* As sd_problem_sign gives it. */
    uint32_t shape;   /* Which some baselines list in its place. */
    const char *problem;
};

/* What came of the search for a flush or fence that ends a failure. A zeroed one is no result. */
struct sd_cure {
    bool is_impossible;       /* It is a logic bug. */
    bool is_found;            /* One line's edit ends it. */
    bool adds_flush;          /* Otherwise only a fence. */
    struct sd_call_site site; /* Of the event that it follows. */
    struct sd_suspect place;  /* That event's line, and the callers that set it apart in its run. */
};

/* How the tree that was found first differs from the newest that is allowed. */
struct sd_flaw {
    unsigned kind; /* 0: it does not, or there is no tree. */
    uint64_t offset;
    uint64_t found;
};

/* What the failure that a finding shows says of its cause. A suspect that is absent has no lines.
 */
struct sd_clues {
    uint32_t shape;
    struct sd_suspect first; /* Its oldest culprit. */
    struct sd_suspect place; /* That or else its last store, with the callers that set it apart. */
    struct sd_suspect early; /* The culprit that comes too early. */
    struct sd_suspect lost;  /* The newest that is lost. */
    bool is_flushed_late;    /* The call does flush its oldest culprit, but after the early one. */
    bool is_later;           /* As in its problem. */
    bool follows_crash;      /* Its workload has a crash line, which shrinking has not dropped. */
    uint64_t earlier_key;    /* Of a failure like it once an earlier call has returned, or 0. */
    uint32_t repair; /* Of a fault: the call in which recovery was mending the device, or 0. */
    struct sd_words needs;    /* If it blames no line: as explore/subject/needs.h has them. */
    struct sd_words errors;   /* The kinds of operation that its workload makes fail, sorted. */
    uint64_t error_site;      /* A hash of the stack at which the last of those has struck, or 0. */
    uint64_t error_swallower; /* The same, up to the function that went on after it, or 0. */
    struct sd_flaw flaw;
    struct sd_cure cure;
};

/* The failures of a finding that look alike. */
struct sd_shown_symptom {
    enum sd_kind kind;
    const char *summary;
    struct sd_words calls;
    const struct sd_finding *example; /* NULL if it was read from a trace. */
    bool accepted;
};

struct sd_finding {
    const struct sd_settings *settings;
    enum sd_kind kind;
    const char *call;      /* The name of the call that fails. */
    struct sd_words calls; /* Of every call that fails for this cause, sorted. */
    const char *summary;   /* The headline. */
    const char *problem;   /* The oracle's words. */
    uint64_t key;          /* Selects the same failure again, while the port is unchanged. */
    uint64_t count;        /* How many workloads show it. */
    struct sd_workload workload;
    struct {
        struct sd_location *items;
        size_t count;
    } sources; /* The culprits, most telling first. */
    struct {
        struct sd_location *items;
        size_t count;
    } stack; /* Of a fault, innermost first. */
    struct {
        struct sd_segment *items;
        size_t count;
    } segments;
    struct {
        struct sd_shown_tree *items;
        size_t count;
    } allowed;
    struct {
        const char **items;
        size_t count;
    } lanes; /* The threads' names, if it takes threads. */
    struct {
        struct sd_lane_row *items;
        size_t count;
    } lane_rows;
    struct sd_shown_tree recovered; /* Without entries if there is no tree to show. */
    struct {
        struct sd_shown_recovery *items;
        size_t count;
    } recoveries; /* Oldest first. None if the runner cannot follow a recovery. */
    enum sd_cause_kind cause_kind;
    const char *note; /* What was tested, to tell the kind of cause. */
    const char *suggestion;

    /* A mutant's finding: the flushes or fences of this line were dropped. Otherwise NULL. */
    const char *dropped;
    struct sd_location dropped_at;

    const char *trace; /* Where it is saved and drawn, or NULL. */
    const char *picture;
    bool accepted;      /* By a baseline. */
    const char *reason; /* What the baseline gives for that, or NULL. */

    /* Of all the failures that it stands for. Traces do not keep them. */
    struct {
        struct sd_suspect *items;
        size_t count;
    } suspects;
    struct {
        struct sd_sign *items;
        size_t count;
    } signs; /* Where no line is to blame, or only a commit, these tell two bugs of one call apart.
              */
    bool is_further; /* It lies behind another finding, or looks just like one. */
    bool is_behind;  /* The former: a failure that outlasts its call comes first. */
    bool is_extra;   /* But for a baseline, --first would have stopped before it. */

    /* See parts.h. Of these, traces keep only the symptoms. */
    struct sd_clues clues;
    size_t cause; /* Equal for the parts of one finding. */
    struct {
        struct sd_finding *items;
        size_t count;
    } parts; /* None if it is its own one part. */
    struct {
        struct sd_shown_symptom *items;
        size_t count;
    } symptoms; /* The one that it shows comes first. */
};

/* Such as "store", "barrier" or "erase". */
const char *sd_event_term(const struct sd_settings *settings, const struct sd_event_kind *kind);

/* What a sentence calls a store of this kind. */
const char *sd_store_noun(const struct sd_settings *settings, const struct sd_event_kind *kind);

/* Of a cache line, a sector or an erase block. */
static inline uint64_t sd_place_size(const struct sd_settings *settings)
{
    return settings->place_size ? settings->place_size : SD_LINE;
}

/* How much it tells: culprits come first, then by standing, and then the newest. */
uint64_t sd_extent_weight(const struct sd_shown_extent *extent);
const struct sd_shown_extent *sd_chief_extent(const struct sd_region *region); /* The weightiest. */

/* The number of events in the segment. */
static inline uint64_t sd_segment_events(const struct sd_segment *segment)
{
    return segment->stores + segment->flushes + segment->fences;
}

#endif
