/* subjects/app/program.h: a recorded program as a source of workloads. */
#ifndef SD_SUBJECTS_APP_PROGRAM_H
#define SD_SUBJECTS_APP_PROGRAM_H

#include "explore/session/target.h"
#include "models/reference/program.h"
#include "subjects/app/amplify.h"

enum {
    SD_PROGRAM_BUDGET = 128
};

/* Compares the recording's final state with the real folder. If they differ, *mismatch says how.
 * A check command that objects to that state is an error. */
enum sd_status sd_program_verify(const struct sd_program *program, const char *folder,
                                 struct sd_arena *arena, const char **mismatch,
                                 struct sd_error *err);

/* Names a place where one more fsync makes every replay pass, or says that none was found. */
const char *sd_program_suggest(struct sd_target *target, struct sd_arena *arena);

#endif
