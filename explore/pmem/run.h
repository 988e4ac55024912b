/* explore/pmem/run.h: one recorded process of a real program, crashed chapter by chapter. */
#ifndef SD_EXPLORE_PMEM_RUN_H
#define SD_EXPLORE_PMEM_RUN_H

#include "explore/session.h"
#include "oracle/pmem.h"

enum {
    SD_SNAPSHOT_LIMIT = 32
};

/* Some bytes of a watched line that a recovery has read, and what they held. */
struct sd_reading {
    uint32_t line;
    bool is_coarse; /* They merely lie in a page that it has touched, which it was not followed in.
                     */
    uint64_t mask;
    uint8_t bytes[SD_LINE];
};

struct sd_known_recovery {
    struct sd_observation observation;
    struct sd_reading *items;
    size_t count;
};

struct sd_pmem_guide {
    void *context;
    bool (*recovered)(void *context, const struct sd_wire *wire); /* True if it took a new path. */
    void (*offer)(void *context, const char *crash_line);
};

struct sd_pmem_run {
    struct sd_setup setup;
    struct sd_stage stage;
    const volatile sig_atomic_t *stop; /* Optional, as is the next. */
    const struct sd_pmem_guide *guide;

    /* These only grow, until their owner clears them. */
    struct sd_totals totals;
    struct sd_remarks remarks; /* An address is within a module, and `op` is that module's hash. */
    struct sd_error trouble;   /* Unless empty: why some state went unjudged. */

    /* Of the process. */
    struct sd_take take;
    const char *start;
    struct sd_words commands;     /* Borrowed. */
    size_t earlier;               /* Lines of the script that precede them. */
    size_t shown;                 /* How many events the canvas shows, */
    SD_VEC(struct sd_piece) lost; /* but for these. */
    struct sd_pending pending;
    size_t passed; /* The events that `pending` is after. */
    struct sd_arena arena;

    /* Of the chapter. */
    size_t chapter;
    size_t allowed_for; /* The chapter that `allowed` belongs to, or SIZE_MAX. */
    struct sd_observation allowed[2];
    struct sd_failures failures;
    struct sd_hunt *hunt;
    struct sd_crasher crasher;
    struct sd_space *space;
    struct sd_crash point; /* Only its place and what is pending. */
    uint64_t point_images; /* A lower bound, or 0 if the point is not covered in full. */
    bool took_new_path;
    SD_VEC(struct sd_known_recovery) known;
    struct sd_arena scratch;

    bool is_untracked;         /* The checker behaves differently on guarded pages. */
    unsigned confirmations[2]; /* That it does not: of passes, and of failures. */
    bool is_mute;              /* What is observed of the final pool is empty. */
    uint64_t snapshots[SD_SNAPSHOT_LIMIT];
    size_t snapshot_count;
};

/* ---- Processes: run.c ---- */

/* `setup` names the program. The run must not move. Close it whatever the result. */
enum sd_status sd_pmem_open(struct sd_pmem_run *run, const struct sd_setup *setup,
                            const char *preload, struct sd_error *err);
void sd_pmem_close(struct sd_pmem_run *run);

/* In a worker, before anything else. */
enum sd_status sd_pmem_fork(struct sd_pmem_run *run, struct sd_error *err);

/* Once `take` is filled in. */
void sd_pmem_adopt(struct sd_pmem_run *run, const char *start, struct sd_words commands,
                   size_t earlier);

/* Records the script's last process, on a copy. The images that the others leave are kept as
 * snapshots. If the last one fails, the take has only its ending. */
enum sd_status sd_pmem_play(struct sd_pmem_run *run, struct sd_words script, struct sd_error *err);

/* Fails unless the final image passes, and is like that of another crash-free run. */
enum sd_status sd_pmem_verify(struct sd_pmem_run *run, struct sd_error *err);

/* Makes the canvas show the crash state. */
void sd_pmem_show(struct sd_pmem_run *run, const struct sd_cut *cut);

/* Makes `pending` what it is before the event. */
void sd_pmem_pass_to(struct sd_pmem_run *run, size_t event);

/* Notes what is wasted, and the stores that their transactions lack. */
void sd_pmem_remark(struct sd_pmem_run *run);

uint16_t sd_module_hash(const char *module);
uint32_t sd_site_hash(const struct sd_pmem_run *run, const struct sd_site *site, size_t depth);

/* ---- Crashes: chapter.c ---- */

/* Replaces `failures`. A hunt's key also selects the crash points. */
void sd_pmem_crash(struct sd_pmem_run *run, size_t chapter);

/* Recovers one state of the chapter that was crashed last, plainly. */
struct sd_problem sd_pmem_try(struct sd_pmem_run *run, const struct sd_cut *cut,
                              struct sd_arena *arena);

/* ---- Recovery by another process: images.c ---- */

/* The `run` of a struct sd_recovery. It returns a struct sd_observation. */
const void *sd_pmem_recover(void *context, struct sd_space *settled, struct sd_decider decider,
                            struct sd_log *log, struct sd_arena *arena);

#endif
