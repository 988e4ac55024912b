/* sim/record/program/output.h: the recorded program's standard output, in order with its calls.
 *
 * It is a pipe, so that every way of writing to it is seen, and nothing else is taken for it. The
 * pipe is emptied at each stop of any thread, before that stop adds a call. So a print comes after
 * every call that had returned before it, and before every call that began after it. */
#ifndef SD_SIM_RECORD_PROGRAM_OUTPUT_H
#define SD_SIM_RECORD_PROGRAM_OUTPUT_H

#include "models/reference/program.h"

#include <sys/stat.h>

/* A zeroed one records nothing. */
struct sd_printing {
    bool is_open;
    int ends[2];
    int relay; /* Where the output goes on to. */
    struct stat status;
    const char *site; /* Of the latest call that wrote to it. */
    struct sd_text text;
};

enum sd_status sd_printing_open(struct sd_printing *output, int relay, struct sd_error *err);
bool sd_printing_is(const struct sd_printing *output, const struct stat *status);
void sd_printing_catch_up(struct sd_printing *output, struct sd_program *program);

/* Moves the output and the prints to the arena. */
void sd_printing_close(struct sd_printing *output, struct sd_program *program,
                       struct sd_arena *arena);

#endif
