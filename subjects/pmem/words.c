/* subjects/pmem/words.c: what a finding says of a real program. */
#include "subjects/pmem/runner.h"

#include <string.h>

enum {
    CALLER_LIMIT = 3,
    TITLE_LIMIT = 60
};

static struct sd_location locate(void *context, uint32_t frame, struct sd_arena *arena)
{
    const struct sd_pmem_run *run = ((const struct sd_pmem_runner *)context)->run;
    if (!frame)
        return sd_location_of((struct sd_source_line){0}, arena);
    const struct sd_code_location *code = &run->scratch_pool.locations.all.items[frame - 1];
    struct sd_location location =
        sd_location_of((struct sd_source_line){.path = code->path, .line = code->line}, arena);
    if (!code->line && code->module)
        location.name = sd_printable(
            arena, sd_arena_format(arena, "%s+0x%x", basename(code->module), code->address));
    return location;
}

static void attribute(void *context, const struct sd_evidence *evidence, const struct sd_span *span,
                      size_t event, struct sd_arena *arena, struct sd_shown_event *shown)
{
    (void)evidence;
    const struct sd_call_site *site = &span->events[event].site;
    struct sd_text text = {0};
    for (size_t i = 1; shown->culprit && i <= CALLER_LIMIT && site->frames[i]; i++)
        sd_text_add(&text, "%s%s", i > 1 ? ", " : "", locate(context, site->frames[i], arena).name);
    shown->caller = sd_text_finish(&text, arena);
}

static const char *label(void *context, const struct sd_span *span, size_t event,
                         struct sd_arena *arena)
{
    (void)arena;
    const struct sd_pmem_runner *runner = context;
    unsigned depth = 0;
    while (runner->witness.state.events[depth] != span->events)
        depth++;
    unsigned marks = sd_pmem_recording(runner, depth)->marks.items[event];

    if (marks & SD_UNLOGGED)
        return "never added to the transaction";
    if (marks & SD_INFERRED)
        return "found changed here";
    return marks & SD_BY_LIBRARY ? "by the library" : "";
}

static const char *title_of(const struct sd_pmem_run *run, size_t step, struct sd_arena *arena)
{
    const char *title = run->recorded.recording.steps.items[step].title;
    return sd_printable(arena, sd_arena_substring(arena, title, strnlen(title, TITLE_LIMIT)));
}

const char *sd_pmem_quote_step(const struct sd_pmem_run *run, struct sd_arena *arena)
{
    const char *title = title_of(run, run->step, arena);
    bool is_command = run->step > 0 && run->scratch_pool.program->is_fed;
    return is_command ? sd_arena_format(arena, "`%s`", title) : title;
}

static void end_with_crash(struct sd_span *span, const struct sd_cut *cut, const char *at_end)
{
    span->status = cut->at_end ? NULL : "in progress";
    span->is_listed = true;
    span->end = cut->point;
    span->cut = cut;
    span->at_end = at_end;
}

static void outline(void *context, const struct sd_evidence *evidence, struct sd_arena *arena,
                    struct sd_spans *spans)
{
    static const struct sd_cut at_start = {.at_end = true};
    const struct sd_pmem_runner *runner = context;
    const struct sd_pmem_run *run = runner->run;
    const struct sd_recording *recording = &run->recorded.recording;
    const struct sd_pmem_state *state = &runner->witness.state;
    if (!evidence->cut)
        return;
    for (size_t step = 0; step <= (runner->is_from_start ? 0 : run->step); step++)
        SD_PUSH(*spans, (struct sd_span){.title = title_of(run, step, arena),
                                         .events = recording->events.items,
                                         .first = recording->steps.items[step].first,
                                         .end = sd_step_end(recording, step),
                                         .first_number = 1});
    if (runner->is_from_start)
        end_with_crash(&SD_LAST(*spans), &at_start, "before its first store");
    else
        end_with_crash(&SD_LAST(*spans), &state->cuts[0], "once it has finished");
    for (unsigned depth = 1; depth <= state->depth; depth++) {
        struct sd_span span = {.title = "recovery",
                               .events = state->events[depth],
                               .first_number = SD_LAST(*spans).first_number + SD_LAST(*spans).end};
        end_with_crash(&span, &state->cuts[depth], "after recovery has finished");
        SD_PUSH(*spans, span);
    }
}

/* An unlogged store stands in for the culprits, and the crash point for want of either. */
static void blame(void *context, struct sd_evidence *evidence, struct sd_arena *arena,
                  struct sd_finding *finding)
{
    const struct sd_pmem_runner *runner = context;
    const struct sd_event *events = evidence->events;
    if (runner->unlogged.count > 0)
        finding->sources.count = finding->suspects.count = 0;
    SD_EACH(event, runner->unlogged)
        sd_add_source(finding, locate(context, events[*event].site.frames[0], arena), arena);
    if (finding->sources.count == 0 && evidence->cut && !evidence->cut->at_end &&
        !runner->is_unblamed)
        sd_add_source(finding, locate(context, events[evidence->cut->point].site.frames[0], arena),
                      arena);
}

static const char *summarise(const struct sd_pmem_runner *runner, const char *problem,
                             struct sd_arena *arena)
{
    static const char *const further[] = {"", " and another in recovery", " and more in recovery"};
    const struct sd_pmem_run *run = runner->run;
    const struct sd_pmem_state *state = &runner->witness.state;
    if (!runner->evidence->cut)
        return sd_arena_format(arena, "with no %scrash, %s", run->earlier ? "further " : "",
                               problem);
    if (runner->is_from_start)
        return sd_arena_format(arena, "already on the pool as it was before the run, %s", problem);
    const char *step = sd_pmem_quote_step(run, arena);
    const char *more = further[SD_MIN(state->depth, 2U)];
    if (state->cuts[0].at_end)
        return sd_arena_format(arena, "after a crash once %s has finished%s, %s", step, more,
                               problem);
    return sd_arena_format(arena, "after a crash in %s%s, %s", step, more, problem);
}

static const char *note_of(const struct sd_pmem_runner *runner, const char *conclusion,
                           struct sd_arena *arena)
{
    const struct sd_pmem_run *run = runner->run;
    if (runner->is_unblamed)
        return sd_printable(arena, sd_arena_format(arena, "the stores to blame were not found: %s",
                                                   run->trouble.message));
    if (runner->is_from_start)
        return "no store is to blame: the check fails before the program has changed anything. It must accept every state that a crash may leave, the first included";
    if (!conclusion && runner->evidence->cut && run->step == 0 && !run->start)
        return "no one store is to blame: the crash leaves a half-made pool. Create it first to check the rest";
    return conclusion;
}

static const char *name_unlogged(const struct sd_finding *finding, struct sd_arena *arena)
{
    struct sd_text text = {0};
    SD_EACH(source, finding->sources)
        sd_text_add(&text, "%s%s", text.count ? ", " : "", source->name);
    return sd_arena_format(
        arena, "the store at %s lies within a transaction, to which its range was never added",
        sd_text_finish(&text, arena));
}

/* A trace keeps the script as the program's input, and no workload. */
static const struct sd_settings *with_script(const struct sd_pmem_runner *runner,
                                             struct sd_arena *arena)
{
    const struct sd_pmem_run *run = runner->run;
    struct sd_settings *settings = sd_arena_copy(arena, &run->settings, sizeof *settings);
    struct sd_pmem_program *program =
        sd_arena_copy(arena, run->scratch_pool.program, sizeof *program);
    program->commands =
        (struct sd_words){.items = SD_KEEP(arena, runner->script), .count = runner->script.count};
    SD_EACH(command, program->commands)
        *command = sd_arena_string(arena, *command);
    settings->recording = program;
    return settings;
}

static void describe(void *context, struct sd_evidence *evidence, struct sd_arena *arena,
                     struct sd_finding *finding)
{
    (void)evidence;
    const struct sd_pmem_runner *runner = context;
    finding->settings = with_script(runner, arena);
    finding->workload = (struct sd_workload){0};
    finding->summary = summarise(runner, finding->problem, arena);
    finding->note = note_of(runner, finding->note, arena);
    if (runner->unlogged.count > 0 && finding->sources.count > 0)
        finding->suggestion = name_unlogged(finding, arena);
    /* A further failure may share its cure with the one before. If not, it stands by itself. */
    finding->is_further = runner->witness.is_further;
}

void sd_pmem_add_words(struct sd_runner *runner)
{
    runner->locate = locate;
    runner->attribute = attribute;
    runner->label = label;
    runner->outline = outline;
    runner->blame = blame;
    runner->describe = describe;
}
