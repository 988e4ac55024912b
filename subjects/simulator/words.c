/* subjects/simulator/words.c: words a witness's failure. */
#include "subjects/simulator/parts.h"

#include "sim/machine/injection.h"
#include "subjects/simulator/lanes.h"

#include <inttypes.h>
#include <string.h>

enum {
    ALLOCATOR_LIMIT = 3 /* Frames. A port often has a wrapper or two around malloc. */
};

static const struct sd_frame *top(const struct sd_witness *witness)
{
    return &SD_LAST(witness->session->stack.frames);
}

const char *sd_witness_call(const struct sd_witness *witness, struct sd_arena *arena)
{
    const struct sd_call *call = &top(witness)->call;
    if (witness->session->stack.frames.count == 1)
        return witness->session->target->subject->start_call;
    if (call->op == SD_BACKGROUND && sd_is_plain_name(call->target))
        return sd_arena_format(arena, "background-%s", call->target);
    if (call->op == SD_THREAD)
        return "threads";
    return sd_call_name(call);
}

static bool has_crashed(const struct sd_witness *witness)
{
    SD_EACH(frame, witness->session->stack.frames) {
        if (frame->cut)
            return true;
    }
    return false;
}

static const char *describe_further_crashes(const struct sd_witness *witness,
                                            struct sd_arena *arena)
{
    const struct sd_struck_step *struck = &witness->session->explorer.crasher.struck;
    size_t count = witness->reproduction.cut_count;
    if (count == 1)
        return "";
    if (!struck->step)
        return count == 2 ? " and another in recovery" : " and more in recovery";
    return sd_arena_format(arena, " and %s %s a later %s", count == 2 ? "another" : "more, one",
                           struck->has_returned ? "after" : "in",
                           sd_call_name(&struck->step->call));
}

static const char *summarise_threads(const struct sd_witness *witness, struct sd_arena *arena)
{
    const char *text = witness->problem.text;
    if (witness->reproduction.cut_count == 0 && witness->problem.kind >= SD_RACE)
        return text;
    if (witness->reproduction.cut_count == 0)
        return sd_arena_format(arena, "with threads and no crash: %s", text);
    const char *running = sd_calls_in_progress(witness, arena);
    const char *more = describe_further_crashes(witness, arena);
    if (running)
        return sd_arena_format(arena, "after a crash in %s%s, %s", running, more, text);
    return sd_arena_format(arena, "after a crash between the threads' calls%s, %s", more, text);
}

static const char *summarise_without_crash(const struct sd_witness *witness, const char *call,
                                           struct sd_arena *arena)
{
    enum sd_kind kind = witness->problem.kind;
    bool in_call = top(witness)->result == SD_FAULTED || witness->session->stack.frames.count == 1;
    if (kind == SD_RESULT || (in_call && kind == SD_UNMOUNTABLE))
        return witness->problem.text;
    return sd_arena_format(arena, "%s %s, with no %scrash: %s", in_call ? "in" : "after", call,
                           has_crashed(witness) ? "further " : "", witness->problem.text);
}

static const char *summarise(const struct sd_witness *witness, const char *call,
                             struct sd_arena *arena)
{
    const struct sd_reproduction *reproduction = &witness->reproduction;
    const char *text = witness->problem.text;
    if (sd_has_threads(witness))
        return summarise_threads(witness, arena);
    if (reproduction->cut_count == 0)
        return summarise_without_crash(witness, call, arena);
    const char *more = describe_further_crashes(witness, arena);
    if (reproduction->cuts[0].at_end)
        return sd_arena_format(arena, "after a crash once %s has returned%s, %s", call, more, text);
    return sd_arena_format(arena, "after a crash in %s%s, %s", call, more, text);
}

void sd_witness_describe(const struct sd_witness *witness, struct sd_arena *arena,
                         struct sd_finding *finding)
{
    finding->summary = sd_printable(arena, summarise(witness, finding->call, arena));
    sd_witness_show(witness, arena, finding);
}

/* The workload is shrunk, so the finding needs its error. */
static const char *describe_error(void *context, struct sd_arena *arena)
{
    const struct sd_call_site site = sd_simulator_own_frames(context, &sd_last_strike.site, NULL);
    struct sd_text text = {0};
    sd_text_add(&text, "it takes an error: see what follows when the %s at ",
                sd_fallible_names[sd_last_strike.kind]);
    for (size_t i = 0; i < SD_SITE_DEPTH && site.frames[i]; i++)
        sd_text_add(&text, "%s%s", i == 0 ? "" : " from ",
                    sd_simulator_locate(context, site.frames[i], arena).name);
    sd_text_add(&text, " fails");
    return sd_text_finish(&text, arena);
}

static void note_error(struct sd_clues *clues)
{
    const uint32_t *frames = sd_last_strike.site.frames;
    clues->error_site = XXH3_64bits(frames, sizeof sd_last_strike.site.frames);
    if (sd_last_strike.swallowing_depth > 0)
        clues->error_swallower =
            XXH3_64bits(frames, sd_last_strike.swallowing_depth * sizeof *frames);
}

/* Says which heap block a refused access is in or near. */
static void note_stray_access(struct sd_simulator *simulator, struct sd_arena *arena,
                              struct sd_finding *finding)
{
    const struct sd_witness *witness = &simulator->witness;
    const struct sd_stray_access *stray = &witness->stray;
    const struct sd_allocation *block = &stray->nearest;
    if (witness->problem.kind != SD_MEMORY || !block->site.frames[0] ||
        memcmp(&stray->site, &witness->problem.site, sizeof stray->site) != 0)
        return;
    struct sd_text text = {0};
    if (finding->note)
        sd_text_add(&text, "%s; ", finding->note);
    sd_text_add(&text, "the access reaches byte %" PRId64 " of a block of %zu byte%s, allocated",
                (int64_t)(stray->offset - block->start), block->size, sd_plural(block->size));
    const struct sd_call_site site = sd_simulator_own_frames(simulator, &block->site, NULL);
    for (size_t i = 0; i < ALLOCATOR_LIMIT && site.frames[i]; i++) {
        struct sd_location place = sd_simulator_locate(simulator, site.frames[i], arena);
        sd_text_add(&text, " %s %s", i == 0 ? "at" : "from", place.name);
        if (place.function)
            sd_text_add(&text, " (%s)", place.function);
    }
    finding->note = sd_text_finish(&text, arena);
}

void sd_simulator_describe(void *context, struct sd_evidence *evidence, struct sd_arena *arena,
                           struct sd_finding *finding)
{
    struct sd_simulator *simulator = context;
    const struct sd_witness *witness = &simulator->witness;
    simulator->has_hung = simulator->has_hung || finding->kind == SD_HANG;
    bool takes_error = sd_last_strike.site.frames[0] != 0;
    /* An added barrier would move the error to another one, and so seem to cure. */
    simulator->has_crashed = evidence->cut != NULL && !takes_error;
    sd_witness_describe(witness, arena, finding);
    note_stray_access(simulator, arena, finding);
    if (takes_error)
        note_error(&finding->clues);
    if (takes_error)
        finding->suggestion = describe_error(context, arena);
    else if (evidence->cut)
        sd_remedies_list(witness, arena, &simulator->remedies);
    else if (finding->kind != SD_NONDETERMINISM && !has_crashed(witness) &&
             finding->lanes.count == 0)
        finding->suggestion = "it is a logic bug: it takes no crash";
}

const char *sd_simulator_suggest(void *context, const struct sd_workload *workload,
                                 struct sd_finding *finding, struct sd_arena *arena)
{
    struct sd_simulator *simulator = context;
    if (!simulator->has_crashed)
        return finding->suggestion;
    return sd_remedies_try(&simulator->session, workload, &simulator->remedies,
                           &finding->clues.cure, arena);
}
