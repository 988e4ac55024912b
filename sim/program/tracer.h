/* sim/program/tracer.h: runs a real program under ptrace, and records what it does to one folder.
 */
#ifndef SD_SIM_PROGRAM_TRACER_H
#define SD_SIM_PROGRAM_TRACER_H

#include "models/program.h"

struct sd_launch {
    const char *folder;
    const char *const *arguments; /* Ends with NULL. */
    bool output_to_error;
};

/* Fills in the program's calls and bystanders. `hidden` receives the ways in which it may have
 * written unseen. It waits for every process that the program starts, and for no other: the caller
 * may have no children. A program that fails is an error. */
enum sd_status sd_record_program(const struct sd_launch *launch, struct sd_arena *arena,
                                 struct sd_program *program, struct sd_words *hidden,
                                 struct sd_error *err);

#endif
