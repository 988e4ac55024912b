/* base/command.h: runs a program without a shell, and keeps what it prints. */
#ifndef SD_BASE_COMMAND_H
#define SD_BASE_COMMAND_H

#include "base/text.h"

/* The words lie in an arena. */
struct sd_command {
    struct sd_words environment; /* NAME=VALUE, ahead of Sundew's own. */
    struct sd_words arguments;   /* The first is the program's path. */
};

struct sd_command_result {
    int status;     /* Its exit status, or -1 if it did not exit. */
    int signal;     /* What ended it otherwise. */
    bool timed_out; /* It was killed for that. */
    char *output;   /* The start of both streams, as they were written. */
};

/* Searches PATH, and then the folders of system programs, which an ordinary user's PATH lacks. A
 * name with a slash is a path already. NULL if there is no such program. */
const char *sd_find_program(const char *name, struct sd_arena *arena);

/* Fails only if it cannot be run. Its input is empty, and its locale is C. */
enum sd_status sd_command_run(const struct sd_command *command, unsigned seconds,
                              struct sd_arena *arena, struct sd_command_result *result,
                              struct sd_error *err);

/* Such as "exits with 4". */
const char *sd_command_ending(const struct sd_command_result *result, struct sd_arena *arena);

#endif
