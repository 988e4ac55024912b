#include "sim/record/exit.h"

#include <string.h>
#include <sys/wait.h>

const char *sd_exit_text(struct sd_exit ending, struct sd_arena *arena)
{
    if (ending.has_hung)
        return "hangs";
    if (WIFEXITED(ending.status))
        return sd_arena_format(arena, "exits %d", WEXITSTATUS(ending.status));
    return sd_arena_format(arena, "is killed by signal %d (%s)", WTERMSIG(ending.status),
                           strsignal(WTERMSIG(ending.status)));
}
