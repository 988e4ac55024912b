#include "subjects/app/assumptions.h"

#include "oracle/check_memo.h"

#include <inttypes.h>

void sd_state_program_assumptions(const struct sd_program *program, struct sd_arena *arena,
                                  struct sd_words *words)
{
    SD_PUSH(*words, "calls in the order recorded");
    if (!program->check)
        SD_PUSH(*words,
                sd_arena_format(arena, "a loss is %" PRIu64 " byte%s or more, counted by value",
                                program->threshold, sd_plural(program->threshold)));
    else if (sd_check_memo_prunes(program->memo))
        SD_PUSH(*words, "the check command judges, by what it reads alone");
    else
        SD_PUSH(*words, "the check command judges");
    SD_EACH(pattern, program->ignored)
        SD_PUSH(*words, sd_arena_format(arena, "%s is ignored", sd_quoted(arena, *pattern)));
    SD_PUSH(*words, program->durable ? "the final state must be durable"
                                     : "the final state need not be durable");
}
