/* subjects/app/windows/windows.h: divides a large recording, so that a port can replay it in parts
 * whose cost does not depend on what lies before them.
 *
 * WIN1  A *window* starts from the tree that the calls before it leave, written back. The kernel
 *       may do that at any time, so a window has no state that the whole run lacks.
 * WIN2  Its first calls, which also end the window before, run without crashes.
 * WIN3  In a long run of appends with nothing printed, those to one page are one write, except near
 *       the ends of the run.
 * WIN4  If that writes back what the program had left unsynced, a last window, the *survey*, spans
 *       the whole of a run that is not too large. It has only the replays with no writeback. */
#ifndef SD_SUBJECTS_APP_WINDOWS_WINDOWS_H
#define SD_SUBJECTS_APP_WINDOWS_WINDOWS_H

#include "models/reference/changes.h"

/* In indexes of calls. */
struct sd_call_window {
    size_t start;
    size_t first; /* That is crashed. */
    size_t end;
};

struct sd_windows {
    struct sd_call_window *items;
    size_t count;
    size_t capacity;
};

/* Whether the calls, and the files that they touch, are few and small enough to need no windows.
 * `scale` is at least 1, and multiplies that size, as it does a window's. */
bool sd_fits_port(const struct sd_changes *changes, uint64_t scale);

/* By call: whether it is one write with the next (WIN3). */
const bool *sd_list_joined_writes(const struct sd_changes *changes, uint64_t scale,
                                  struct sd_arena *arena);

/* Whether the windows call for a survey (WIN4). */
bool sd_needs_survey(const struct sd_changes *changes, const struct sd_windows *windows,
                     uint64_t scale);

bool sd_is_survey(const struct sd_program *program, struct sd_call_window window, uint64_t scale);

/* There is at least one. The caller frees the items. */
struct sd_windows sd_list_windows(const struct sd_changes *changes, const bool *joins,
                                  uint64_t scale);

#endif
