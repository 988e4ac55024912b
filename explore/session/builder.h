/* explore/session/builder.h: programs that build a port on demand.
 *
 * Builder NAME is the program fsimpl/NAME/build-port in Sundew's home, and fsimpl/NAME/summary says
 * what it does. It serves the command `sundew NAME ARGUMENT...` and the target NAME:ARGUMENT. It
 * finds SUNDEW and SUNDEW_HOME in its environment, and shows its progress on standard error. On
 * standard output it prints the port's path or, if its exit code is not 0, what is wrong.
 *
 * A builder whose ports depend on the user's flags also has the program choose-port. That receives
 * ARGUMENT and settings such as model=x86, threads=2 and option=mount=dax, and prints the ARGUMENT
 * to use. What is stored has that one, so nothing is chosen again. */
#ifndef SD_EXPLORE_SESSION_BUILDER_H
#define SD_EXPLORE_SESSION_BUILDER_H

#include "base/text.h"

/* Appends their names. */
void sd_builder_names(const char *home, struct sd_arena *arena, struct sd_words *names);

/* One line, or "" if it has none. */
const char *sd_builder_summary(const char *home, const char *name, struct sd_arena *arena);

/* *printed lacks the last line end. The builder ends with Sundew, even if that is killed. */
enum sd_status sd_builder_run(const char *home, const char *name, const struct sd_words *arguments,
                              struct sd_arena *arena, const char **printed, struct sd_error *err);

/* The path of target NAME:ARGUMENT. ARGUMENT never reaches the builder as a flag or as a path,
 * since a target may come from somebody else's trace. */
enum sd_status sd_builder_find(const char *target, const char *home, struct sd_arena *arena,
                               const char **path, struct sd_error *err);

/* Replaces *target, a NAME:ARGUMENT, by the one that suits the settings. */
enum sd_status sd_builder_choose(const char **target, const struct sd_words *settings,
                                 const char *home, struct sd_arena *arena, struct sd_error *err);

#endif
