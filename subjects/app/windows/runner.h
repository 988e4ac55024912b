/* subjects/app/windows/runner.h: has a port replay a large recording window by window.
 *
 * A workload is then a window's recorded calls, of which those of WIN2 are its set-up. Checking it
 * runs each replay (amplify.h) of its slice. */
#ifndef SD_SUBJECTS_APP_WINDOWS_RUNNER_H
#define SD_SUBJECTS_APP_WINDOWS_RUNNER_H

#include "explore/subject/subject.h"
#include "sim/machine/port.h"
#include "subjects/app/windows/slice.h"

struct sd_windowing {
    struct sd_slicer slicer;
    struct sd_windows windows;
    uint64_t scale;
    uint64_t needed_bytes; /* The most of any slice. */
    uint64_t needed_files;

    struct sd_plan replays; /* Of the slice. */
    struct sd_runner inner; /* Which runs those. */
    struct sd_arena arena;
};

/* Sets program->windowing, unless the program fits a port whole. Unless NULL, `only` is the one
 * window. It refuses a window that no port could hold. Close it whatever the result. */
enum sd_status sd_windowing_open(struct sd_program *program, const struct sd_settings *settings,
                                 const struct sd_call_window *only, struct sd_error *err);
void sd_windowing_close(struct sd_program *program);

/* Cuts the window's slice, and plans its replays. No session may still hold the last one's calls.
 */
void sd_windowing_enter(struct sd_windowing *windowing, struct sd_call_window window,
                        const struct sd_port *port);

/* The subject is bound to the simulator. */
void sd_windowing_adapt(struct sd_windowing *windowing, struct sd_subject *subject);

/* False for a replay of the whole program. */
bool sd_is_window(const struct sd_program *program, const struct sd_workload *workload);
struct sd_call_window sd_window_of(const struct sd_workload *workload);

/* What a verdict rests on. */
void sd_windowing_conclude(const struct sd_windowing *windowing, struct sd_arena *arena,
                           struct sd_report *report);

#endif
