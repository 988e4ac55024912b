/* sim/record/program/checker.h: runs a program's check command on copies of crash trees, and learns
 * what the command looks at. One checker serves a whole run: workers inherit it, and share what it
 * learns with their parent. */
#ifndef SD_SIM_RECORD_PROGRAM_CHECKER_H
#define SD_SIM_RECORD_PROGRAM_CHECKER_H

#include "models/reference/looks.h"
#include "models/reference/program.h"
#include "sim/record/program/tracees.h"

/* Sets program->checker. Close it whatever the result. */
enum sd_status sd_checker_open(struct sd_program *program, const struct sd_time_limit *time_limit,
                               struct sd_error *err);
void sd_checker_close(struct sd_program *program);

/* Returns the command's objection to the tree, or NULL. It finds the first `printed` bytes of the
 * program's output in SUNDEW_OUTPUT. *looks, in the arena, is what it has learnt of the two. In a
 * worker, `stop` takes the place of the parent's interrupt.
 *
 * Once the time limit is reached or a run has failed, no command is run, and the looks are void. */
const char *sd_checker_ask(struct sd_checker *checker, const struct sd_view *tree, uint64_t printed,
                           const volatile sig_atomic_t *stop, struct sd_arena *arena,
                           struct sd_looks *looks);

/* The first run that trespassed, or could not be made. */
enum sd_status sd_checker_status(const struct sd_checker *checker, struct sd_error *err);

/* Why some tree went unjudged, or NULL. */
const char *sd_checker_shortfall(const struct sd_checker *checker);

/* Whether any run has looked at something that a crash could have left otherwise. */
bool sd_checker_saw_a_change(const struct sd_checker *checker);

/* Whether any run has looked at SUNDEW_OUTPUT. */
bool sd_checker_saw_the_output(const struct sd_checker *checker);

/* Drops the bystanders that no run has looked at, and withholds the contents that none has read,
 * those of idle files and the chunks of large ones too. No run may follow. */
void sd_checker_trim(struct sd_program *program, struct sd_arena *arena);

#endif
