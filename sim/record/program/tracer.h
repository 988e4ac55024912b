/* sim/record/program/tracer.h: runs a real program under ptrace, and records what it does to one
 * folder.
 */
#ifndef SD_SIM_RECORD_PROGRAM_TRACER_H
#define SD_SIM_RECORD_PROGRAM_TRACER_H

#include "models/reference/program.h"
#include "sim/record/program/tracees.h"

struct sd_launch {
    const char *folder;
    const char *const *arguments; /* Ends with NULL. */
    bool output_to_error;
    struct sd_time_limit time_limit;

    /* Once the program itself has exited, the processes that it left are killed when they have not
     * changed the folder for so many seconds. 0: never. */
    double idle_seconds;
};

/* Why a recording may not be the whole truth. Each text is NULL if it does not apply. */
struct sd_doubts {
    struct sd_words hidden;    /* Ways in which the program may have written unseen. */
    const char *stopped;       /* Why the program was ended early. */
    const char *straggler;     /* The name of a process that was left behind, and killed. */
    const char *linked_change; /* What it changed behind a symlink that leads out of the folder. */
    const char *old_data;      /* A file outside the folder whose data it removed or changed. */
};

/* Fills in the program's calls and bystanders. No process that the program starts is left
 * afterwards. A program that fails is an error. */
enum sd_status sd_record_program(const struct sd_launch *launch, struct sd_arena *arena,
                                 struct sd_program *program, struct sd_doubts *doubts,
                                 struct sd_error *err);

#endif
