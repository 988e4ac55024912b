/* subjects/app/vacuity.h: whether a search of a recording could prove anything. */
#ifndef SD_SUBJECTS_APP_VACUITY_H
#define SD_SUBJECTS_APP_VACUITY_H

#include "sim/record/program/tracer.h"

/* Sets *why if the recording cannot stand for the run that left the real folder as it is, or if no
 * crash could be a finding. A check command that cannot pass, or cannot fail, is an error. */
enum sd_status sd_program_vet(const struct sd_program *program, const struct sd_doubts *doubts,
                              struct sd_arena *arena, const char **why, struct sd_error *err);

#endif
