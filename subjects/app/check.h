/* subjects/app/check.h: the verdict on a program that has been recorded. */
#ifndef SD_SUBJECTS_APP_CHECK_H
#define SD_SUBJECTS_APP_CHECK_H

#include "explore/run/check.h"
#include "explore/session/target.h"
#include "sim/record/program/tracer.h"
#include "subjects/app/profile.h"

struct sd_app_check {
    const struct sd_subject *subject; /* Replays on the target, or the weak model. */
    struct sd_target *target;         /* NULL for that model. */
    struct sd_program *program;       /* The target's. Its check command is open. */
    const struct sd_doubts *doubts;
    bool keeps_whole_folder; /* For traces. */
};

/* Searches the replays, unless the recording is wrong or no crash could be a finding. Afterwards
 * the program holds only what its traces are to. */
enum sd_status sd_app_check(const struct sd_app_check *app, const struct sd_check *check,
                            struct sd_arena *arena, struct sd_report *report, struct sd_error *err);

/* For a program that has a check command. Close it whatever the result. */
enum sd_status sd_app_open_checker(struct sd_program *program, const struct sd_settings *settings,
                                   const struct sd_time_limit *time_limit, struct sd_error *err);
void sd_app_close_checker(struct sd_program *program);

/* After a search: an error if the check command has failed to run, and a gap if it was cut short.
 */
enum sd_status sd_app_heed_checker(const struct sd_program *program, struct sd_arena *arena,
                                   struct sd_report *report, struct sd_error *err);

#endif
