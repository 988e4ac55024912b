/* subjects/app/assumptions.h: what a verdict on a recorded program rests on, on any file system. */
#ifndef SD_SUBJECTS_APP_ASSUMPTIONS_H
#define SD_SUBJECTS_APP_ASSUMPTIONS_H

#include "models/reference/program.h"

void sd_state_program_assumptions(const struct sd_program *program, struct sd_arena *arena,
                                  struct sd_words *words);

#endif
