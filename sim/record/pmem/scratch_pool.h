/* sim/record/pmem/scratch_pool.h: where one process runs the program and its checker on copies of
 * the pool.
 *
 * All copies take turns at one path, so that output which names it can be compared. */
#ifndef SD_SIM_RECORD_PMEM_SCRATCH_POOL_H
#define SD_SIM_RECORD_PMEM_SCRATCH_POOL_H

#include "base/keeper.h"
#include "sim/record/pmem/copy.h"
#include "sim/record/pmem/process.h"

enum {
    SD_CRASH_FREE_SECONDS = 60,
    SD_NONSENSE = '~'
};

struct sd_scratch_pool {
    const struct sd_pmem_program *program;
    const char *preload;
    struct sd_arena arena;
    struct sd_halt halt;
    struct sd_kept_folder own_folder; /* A worker has none. */
    const char *folder;
    const char *path;
    int64_t time;   /* What the program's `time` returned first. */
    double timeout; /* Seconds that a recovery, or a run that may hang, is given. */
    bool is_named;  /* The pool is among the program's arguments, so it can be given a copy. */
    struct sd_text promises; /* What a check command is to find in SUNDEW_OUTPUT. */
    struct sd_launcher runner;
    struct sd_launcher checker;
    struct sd_code_locations locations;
};

/* Set `program` and `preload`. Its folder lies in `parent`, or if that is NULL under $TMPDIR. Close
 * the scratch pool whatever the result. Closing a zeroed one does nothing. */
enum sd_status sd_scratch_pool_open(struct sd_scratch_pool *scratch_pool, const char *parent,
                                    struct sd_error *err);
void sd_scratch_pool_close(struct sd_scratch_pool *scratch_pool);

/* In a forked child: replaces everything but the locations with its own. */
enum sd_status sd_scratch_pool_fork(struct sd_scratch_pool *scratch_pool, struct sd_error *err);

/* Fails unless the program can be given a copy. */
enum sd_status sd_scratch_pool_require_name(const struct sd_scratch_pool *scratch_pool,
                                            struct sd_error *err);

/* Runs the program on a copy of `start`, which may be NULL, and leaves the copy at `path`. */
enum sd_status sd_scratch_pool_run(struct sd_scratch_pool *scratch_pool, const char *start,
                                   struct sd_words commands, enum sd_wire_mode mode,
                                   struct sd_exit *ending, struct sd_error *err);

/* Runs the check command, or else the program with the observing input, on whatever is at `path`.
 */
enum sd_status sd_scratch_pool_recover(struct sd_scratch_pool *scratch_pool, enum sd_wire_mode mode,
                                       struct sd_exit *ending, struct sd_error *err);

/* Turns all of the observing input but its blanks into SD_NONSENSE, or back. */
void sd_scratch_pool_garble_input(struct sd_scratch_pool *scratch_pool, bool garbles);

/* Whether the library has seen every mapping of the image that the last recovery made. */
bool sd_scratch_pool_saw_all(const struct sd_scratch_pool *scratch_pool);

/* The last line that the launcher's run printed, an error before anything else. */
const char *sd_scratch_pool_last_words(const struct sd_scratch_pool *scratch_pool,
                                       const struct sd_launcher *launcher, struct sd_arena *arena);

/* ---- Recording: recorder.c ---- */

struct sd_recorded_run {
    struct sd_recording recording;
    struct sd_pool_image image; /* Afterwards it shows the final state. */
    struct sd_exit ending;
    uint64_t missed; /* An offset whose change the recording lacks, or UINT64_MAX. */
};

void sd_recorded_run_free(struct sd_recorded_run *recorded);

/* These fill in a zeroed run. If the program fails, it has only its ending. */

/* On the user's pool, of which program->start is a copy. */
enum sd_status sd_record_for_real(struct sd_scratch_pool *scratch_pool, enum sd_streams streams,
                                  struct sd_recorded_run *recorded, struct sd_error *err);
enum sd_status sd_record_on_copy(struct sd_scratch_pool *scratch_pool, const char *start,
                                 struct sd_words commands, struct sd_recorded_run *recorded,
                                 struct sd_error *err);
enum sd_status sd_record_from_log(struct sd_scratch_pool *scratch_pool,
                                  struct sd_recorded_run *recorded, struct sd_error *err);

/* Runs the checker on the image, which stays as it is. The run gets no image of its own. */
enum sd_status sd_record_recovery(struct sd_scratch_pool *scratch_pool, struct sd_pool_image *image,
                                  struct sd_recorded_run *recorded, struct sd_error *err);

/* Gives each location its source line, where its module has debugging information. */
void sd_code_locations_resolve(struct sd_code_locations *locations);

#endif
