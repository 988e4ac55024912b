/* sim/record/exit.h: how a real process has ended. */
#ifndef SD_SIM_RECORD_EXIT_H
#define SD_SIM_RECORD_EXIT_H

#include "base/text.h"

struct sd_exit {
    int status; /* As from wait. */
    bool has_hung;
    double seconds;
};

static inline bool sd_has_succeeded(struct sd_exit ending)
{
    return ending.status == 0 && !ending.has_hung;
}

/* Such as "exits 1". */
const char *sd_exit_text(struct sd_exit ending, struct sd_arena *arena);

#endif
