/* subjects/app/outputs.h: what a recorded program may have printed at a crash. */
#ifndef SD_SUBJECTS_APP_OUTPUTS_H
#define SD_SUBJECTS_APP_OUTPUTS_H

#include "models/reference/program.h"

/* Between one call and the next, the output has `first` bytes, and then each print's size. */
struct sd_outputs {
    uint64_t first;
    const struct sd_print *items;
    size_t count;
};

/* Once so many calls have ended. Only a check command sees output, so without one there is none. */
struct sd_outputs sd_outputs_after(const struct sd_program *program, size_t call_count);

/* The same, up to the call that follows `most` others. */
struct sd_outputs sd_outputs_between(const struct sd_program *program, size_t least, size_t most);

#endif
