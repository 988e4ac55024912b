/* subjects/pmem/explain.c: makes a finding of one failing image. */
#include "subjects/pmem/findings.h"

#include "explore/explain/blame.h"
#include "explore/explain/suspects.h"
#include "explore/explain/timeline_events.h"
#include "sim/record/pmem/unseen.h"

#include <string.h>

enum {
    LISTED_LIMIT = 400, /* A longer step lists only the events near a culprit or its end. */
    NEAR = 50,
    CALLER_LIMIT = 3,
    TITLE_LIMIT = 60
};

struct explainer {
    struct sd_pmem_run *run;
    const struct sd_event *events;
    const struct sd_cut *cut;
    struct sd_problem problem;
    struct sd_culprits culprits;
    SD_VEC(size_t) unlogged; /* The stores outside their transaction's log that matter. */
    bool is_from_start;
    struct sd_destiny *destinies;
    struct sd_arena *arena;
    struct sd_arena scratch;
};

static bool fails_alike(void *context, const struct sd_cut *cut)
{
    struct explainer *explainer = context;
    struct sd_problem problem = sd_pmem_try(explainer->run, cut, &explainer->scratch);
    return sd_problems_alike(&problem, &explainer->problem);
}

static bool is_cured(void *context, const struct sd_cut *cut, const char *lead, bool insists,
                     const char **note)
{
    (void)insists;
    struct explainer *explainer = context;
    struct sd_cut trial = *cut;
    trial.at_end = cut->at_end && cut->point == explainer->cut->point;
    bool passes = !sd_pmem_try(explainer->run, &trial, &explainer->scratch).kind;
    *note = passes ? sd_arena_format(&explainer->scratch, "%s, %s", lead, explainer->problem.text)
                   : NULL;
    return passes;
}

static struct sd_location locate(const struct explainer *explainer, uint32_t frame)
{
    const struct sd_code_location *code =
        frame ? &explainer->run->scratch_pool.locations.all.items[frame - 1] : NULL;
    struct sd_location location = sd_location_of(
        code ? (struct sd_source_line){code->path, code->line} : (struct sd_source_line){0},
        explainer->arena);
    if (code && !code->line && code->module)
        location.name =
            sd_printable(explainer->arena, sd_arena_format(explainer->arena, "%s+0x%x",
                                                           basename(code->module), code->address));
    return location;
}

static const char *callers_of(const struct explainer *explainer, const struct sd_call_site *site)
{
    struct sd_text text = {0};
    for (size_t i = 1; i <= CALLER_LIMIT && site->frames[i]; i++)
        sd_text_add(&text, "%s%s", i > 1 ? ", " : "", locate(explainer, site->frames[i]).name);
    return sd_text_finish(&text, explainer->arena);
}

static struct sd_shown_event describe_event(const struct explainer *explainer, size_t index)
{
    const struct sd_event *event = &explainer->events[index];
    const struct sd_culprit *culprit = sd_culprit_within(&explainer->culprits, index, index + 1);
    unsigned marks = explainer->run->recorded.recording.marks.items[index];
    struct sd_shown_event shown_event = sd_shown_event_of(
        explainer->events, index, 1, explainer->destinies[index], culprit, explainer->arena);
    shown_event.source = locate(explainer, event->site.frames[0]);
    shown_event.caller = culprit ? callers_of(explainer, &event->site) : "";
    shown_event.label = !sd_is_store(event)     ? ""
                        : marks & SD_UNLOGGED   ? "never added to the transaction"
                        : marks & SD_INFERRED   ? "found changed here"
                        : marks & SD_BY_LIBRARY ? "by the library"
                                                : "";
    return shown_event;
}

static struct sd_segment describe_step(const struct explainer *explainer, size_t step)
{
    const struct sd_recording *recording = &explainer->run->recorded.recording;
    const struct sd_cut *cut = explainer->cut;
    bool is_last = step == explainer->run->step;
    size_t first = recording->steps.items[step].first;
    size_t end = is_last ? cut->point : sd_step_end(recording, step);
    bool is_listed = is_last || sd_culprit_within(&explainer->culprits, first, end);
    const char *title = recording->steps.items[step].title;
    struct sd_segment segment = {
        .title = sd_printable(explainer->arena, sd_arena_substring(&explainer->run->scratch, title,
                                                                   strnlen(title, TITLE_LIMIT))),
        .status = is_last && !cut->at_end ? "in progress" : "",
        .first = first + 1,
        .crash = is_last ? "once it has finished" : ""};
    SD_VEC(struct sd_shown_event) shown_events = {0};
    for (size_t i = first; i < end; i++) {
        sd_segment_count(&segment, &explainer->events[i], explainer->destinies[i].fate);
        if (is_listed &&
            (end - first <= LISTED_LIMIT || end - i <= NEAR ||
             sd_culprit_within(&explainer->culprits, i - SD_MIN(i, (size_t)NEAR), i + NEAR)))
            SD_PUSH(shown_events, describe_event(explainer, i));
    }
    segment.items = SD_KEEP(explainer->arena, shown_events);
    segment.count = shown_events.count;
    free(shown_events.items);
    if (is_last && !cut->at_end) {
        const char *place = locate(explainer, explainer->events[end].site.frames[0]).name;
        segment.crash =
            sd_arena_format(explainer->arena, "before the %s%s%s",
                            sd_event_term(&explainer->run->settings, explainer->events[end].kind),
                            *place ? " at " : "", place);
    }
    return segment;
}

/* Whether the failure goes if these stores are taken back, but for those of the spared frame. */
static bool is_cured_by_undoing(struct explainer *explainer, uint32_t spared)
{
    struct sd_pmem_run *run = explainer->run;
    const struct sd_cut *cut = explainer->cut;
    SD_VEC(struct sd_piece) pieces = {0};
    sd_pmem_show(run, cut);
    SD_EACH(index, explainer->unlogged) {
        const struct sd_event *event = &explainer->events[*index];
        for (size_t i = 0; i < event->size && event->site.frames[0] != spared; i++) {
            sd_atom shown = run->recorded.image.bytes[event->offset + i];
            SD_PUSH(pieces, (struct sd_piece){
                                .offset = event->offset + i,
                                .before = event->before + i,
                                .after = sd_arena_copy(&explainer->scratch, &shown, sizeof shown),
                                .size = 1});
        }
    }
    /* They pass for the oldest losses, so that they are undone last. */
    struct sd_cut trial = *cut;
    trial.persisted = SD_NEW(&explainer->scratch, bool, pieces.count + cut->count);
    for (size_t i = 0; i < cut->count; i++) {
        trial.persisted[pieces.count] = cut->persisted[i];
        SD_PUSH(pieces, cut->pieces[i]);
    }
    trial.pieces = pieces.items;
    trial.count = pieces.count;
    bool is_cured = !sd_pmem_try(run, &trial, &explainer->scratch).kind;
    free(pieces.items);
    return is_cured;
}

static void drop_bystanders(struct explainer *explainer)
{
    struct sd_map tried = {0};
    for (size_t i = 0; i < explainer->unlogged.count;) {
        uint32_t frame = explainer->events[explainer->unlogged.items[i]].site.frames[0];
        if (sd_map_put(&tried, frame, 1) || !is_cured_by_undoing(explainer, frame)) {
            i++;
            continue;
        }
        size_t kept = 0;
        SD_EACH(index, explainer->unlogged) {
            if (explainer->events[*index].site.frames[0] != frame)
                explainer->unlogged.items[kept++] = *index;
        }
        explainer->unlogged.count = kept;
    }
    sd_map_free(&tried);
}

/* A transaction neither flushes such a store nor undoes it. So it matters if it is a culprit, or
 * else if undoing it cures the failure. */
static void find_unlogged(struct explainer *explainer)
{
    const struct sd_recording *recording = &explainer->run->recorded.recording;
    SD_EACH(culprit, explainer->culprits) {
        if (recording->marks.items[culprit->event] & SD_UNLOGGED)
            SD_PUSH(explainer->unlogged, culprit->event);
    }
    if (explainer->unlogged.count > 0)
        return;
    for (size_t i = recording->steps.items[explainer->run->step].first; i < explainer->cut->point;
         i++) {
        if (recording->marks.items[i] & SD_UNLOGGED)
            SD_PUSH(explainer->unlogged, i);
    }
    if (explainer->unlogged.count > 0 && is_cured_by_undoing(explainer, UINT32_MAX))
        drop_bystanders(explainer);
    else
        explainer->unlogged.count = 0;
}

static const char *name_unlogged(const struct explainer *explainer, struct sd_finding *finding)
{
    struct sd_text text = {0};
    SD_EACH(index, explainer->unlogged)
        sd_add_source(finding, locate(explainer, explainer->events[*index].site.frames[0]),
                      explainer->arena);
    SD_EACH(source, finding->sources)
        sd_text_add(&text, "%s%s", text.count ? ", " : "", source->name);
    const char *lines = sd_text_finish(&text, explainer->arena);
    return *lines
               ? sd_arena_format(
                     explainer->arena,
                     "the store at %s lies within a transaction, to which its range was never added",
                     lines)
               : NULL;
}

static struct sd_finding begin_finding(const struct sd_pmem_run *run, struct sd_words script,
                                       struct sd_problem problem, struct sd_arena *arena)
{
    struct sd_settings *settings = sd_arena_copy(arena, &run->settings, sizeof *settings);
    struct sd_pmem_program *program = sd_arena_copy(arena, settings->pmem, sizeof *program);
    program->commands = (struct sd_words){SD_KEEP(arena, script), script.count, 0};
    SD_EACH(command, program->commands)
        *command = sd_arena_string(arena, *command);
    settings->pmem = program;
    return (struct sd_finding){.settings = settings,
                               .kind = problem.kind,
                               .call = "pmem",
                               .problem = sd_printable(arena, problem.text)};
}

static void add_suspect(const struct explainer *explainer, const struct sd_culprit *culprit,
                        size_t end, struct sd_finding *finding)
{
    const struct sd_call_site *site = &explainer->events[culprit->event].site;
    size_t depth = sd_pmem_culprit_depth(explainer->run, &explainer->culprits, culprit);
    struct sd_suspect suspect = {.fate = culprit->lost ? SD_LOST : SD_PERSISTED,
                                 .lacks_flush =
                                     culprit->event < end &&
                                     !sd_lacks_only_fence(explainer->events, culprit->event, end),
                                 .items = SD_NEW(explainer->arena, struct sd_location, depth)};
    for (size_t i = 0; i < depth; i++) {
        suspect.items[suspect.count] = locate(explainer, site->frames[i]);
        suspect.count += suspect.items[suspect.count].line != 0;
    }
    if (suspect.count > 0)
        sd_suspects_merge(finding, &(struct sd_finding){.suspects = {&suspect, 1}},
                          explainer->arena);
}

static void name_culprits(const struct explainer *explainer, struct sd_finding *finding)
{
    size_t end = explainer->cut->point; /* By when the lost stores had to be durable. */
    SD_EACH(culprit, explainer->culprits)
        end = culprit->lost ? end : culprit->event;
    SD_EACH(culprit, explainer->culprits) {
        sd_add_source(finding, locate(explainer, explainer->events[culprit->event].site.frames[0]),
                      explainer->arena);
        add_suspect(explainer, culprit, end, finding);
    }
}

/* For want of a culprit. */
static void name_crash_point(const struct explainer *explainer, struct sd_finding *finding)
{
    if (finding->sources.count == 0 && !explainer->cut->at_end)
        sd_add_source(finding,
                      locate(explainer, explainer->events[explainer->cut->point].site.frames[0]),
                      explainer->arena);
}

static void tell(struct explainer *explainer, struct sd_finding *finding)
{
    const struct sd_pmem_run *run = explainer->run;
    struct sd_arena *arena = explainer->arena;
    explainer->destinies = SD_NEW(&explainer->scratch, struct sd_destiny, explainer->cut->point);
    sd_settle_fates(run->pending.model, explainer->events, 0, explainer->cut, explainer->destinies);
    finding->segments.items = SD_NEW(arena, struct sd_segment, run->step + 1);
    while (finding->segments.count <= run->step) {
        finding->segments.items[finding->segments.count] =
            describe_step(explainer, finding->segments.count);
        finding->segments.count++;
    }
    const char *title = SD_LAST(finding->segments).title;
    title = run->step > 0 && run->scratch_pool.program->is_fed
                ? sd_arena_format(arena, "`%s`", title)
                : title;
    finding->summary =
        sd_arena_format(arena,
                        explainer->cut->at_end ? "after a crash once %s has finished, %s"
                                               : "after a crash in %s, %s",
                        title, finding->problem);
    finding->note = sd_conclude(&explainer->culprits, &run->settings, explainer->events, 1,
                                explainer->cut->at_end ? title : NULL, arena);
    if (!finding->note && run->step == 0 && !run->start)
        finding->note =
            "no one store is to blame: the crash leaves a half-made pool. Create it first to check the rest";
    finding->suggestion = name_unlogged(explainer, finding);
    if (!finding->suggestion)
        name_culprits(explainer, finding);
    name_crash_point(explainer, finding);
}

/* Then the run is not to blame, unless it has ended and lost its work. */
static bool fails_from_the_start(struct explainer *explainer)
{
    const struct sd_pmem_run *run = explainer->run;
    SD_EACH(culprit, explainer->culprits) {
        if (!culprit->lost || explainer->cut->at_end)
            return false;
    }
    return run->scratch_pool.program->check && run->start && run->earlier == 0 &&
           fails_alike(explainer, &(struct sd_cut){0});
}

static void tell_of_start(struct explainer *explainer, struct sd_finding *finding)
{
    struct sd_segment *segment = SD_NEW(explainer->arena, struct sd_segment, 1);
    *segment = (struct sd_segment){
        .title = sd_arena_string(explainer->arena,
                                 explainer->run->recorded.recording.steps.items[0].title),
        .status = "",
        .first = 1,
        .crash = "before its first store"};
    finding->segments.items = segment;
    finding->segments.count = 1;
    finding->summary = sd_arena_format(
        explainer->arena, "already on the pool as it was before the run, %s", finding->problem);
    finding->note =
        "no store is to blame: the check fails before the program has changed anything. It must accept every state that a crash may leave, the first included";
    name_crash_point(explainer, finding);
}

/* The file that holds instructions which may have made a lost culprit durable, or NULL. */
static const char *find_doubt(const struct explainer *explainer)
{
    const struct sd_cut *cut = explainer->cut;
    bool loses = false;
    bool awaits_fence = false;
    for (size_t i = 0; i < cut->count; i++) {
        const struct sd_piece *piece = &cut->pieces[i];
        if (cut->persisted[i] ||
            (explainer->culprits.count > 0 &&
             !sd_culprit_within(&explainer->culprits, piece->event, piece->event + 1)))
            continue;
        loses = true;
        awaits_fence = awaits_fence || piece->owed;
    }
    struct sd_unseen unseen =
        loses ? sd_find_unseen(&explainer->run->scratch_pool.locations) : (struct sd_unseen){0};
    if (unseen.flush)
        return unseen.flush;
    return awaits_fence ? unseen.fence : NULL;
}

static void inquire(struct explainer *explainer, struct sd_reproduction *reproduction)
{
    struct sd_pmem_run *run = explainer->run;
    struct sd_cut *cut = &reproduction->cuts[0];
    struct sd_pending pending = {.model = run->pending.model};
    /* A check command judges all steps alike, so a failure may be traced into earlier ones. */
    size_t first =
        run->scratch_pool.program->check ? 0 : run->recorded.recording.steps.items[run->step].first;
    struct sd_inquiry inquiry = {.context = explainer,
                                 .fails_alike = fails_alike,
                                 .is_cured = is_cured,
                                 .events = explainer->events,
                                 .first = first,
                                 .trial_limit =
                                     explainer->problem.kind == SD_HANG ? 2 : SD_PMEM_TRIAL_LIMIT,
                                 .pending = &pending,
                                 .arena = &reproduction->arena};
    sd_lose_less(&inquiry, cut);
    struct sd_problem least = sd_pmem_try(run, cut, &explainer->scratch);
    explainer->problem = least.kind ? least : explainer->problem;
    sd_blame(&inquiry, cut, &explainer->culprits);
    sd_pending_free(&pending);
    explainer->is_from_start = fails_from_the_start(explainer);
    if (!explainer->is_from_start)
        find_unlogged(explainer);
    /* A trial that did not run has passed for a cure. */
    if (*run->trouble.message)
        explainer->culprits.count = explainer->unlogged.count = 0;
}

struct sd_pmem_account sd_pmem_explain(struct sd_pmem_run *run,
                                       struct sd_reproduction *reproduction, struct sd_words script,
                                       struct sd_arena *arena, struct sd_finding *finding)
{
    struct sd_cut *cut = &reproduction->cuts[0];
    struct explainer explainer = {
        .run = run, .events = run->recorded.recording.events.items, .cut = cut, .arena = arena};
    explainer.problem = sd_pmem_try(run, cut, &explainer.scratch);
    struct sd_pmem_account account = {
        .recurs = sd_problems_alike(&explainer.problem, &reproduction->failure.problem)};
    if (account.recurs) {
        sd_pmem_allow_overtime(run, SD_PMEM_BLAME_SECONDS);
        inquire(&explainer, reproduction);
        account.is_blamed = !*run->trouble.message;
        account.is_from_start = explainer.is_from_start;
        account.doubt = explainer.is_from_start ? NULL : find_doubt(&explainer);
        sd_code_locations_resolve(&run->scratch_pool.locations);
        *finding = begin_finding(run, script, explainer.problem, arena);
        finding->key = reproduction->failure.key;
        (explainer.is_from_start ? tell_of_start : tell)(&explainer, finding);
        if (!account.is_blamed) {
            finding->sources.count = 0;
            finding->note =
                sd_printable(arena, sd_arena_format(arena, "the stores to blame were not found: %s",
                                                    run->trouble.message));
        }
        sd_pmem_show(run, explainer.is_from_start ? &(struct sd_cut){0} : cut);
    }
    free(explainer.culprits.items);
    free(explainer.unlogged.items);
    sd_arena_free(&explainer.scratch);
    return account;
}

void sd_pmem_explain_exit(struct sd_pmem_run *run, struct sd_words script, struct sd_arena *arena,
                          struct sd_finding *finding)
{
    const char *words =
        sd_scratch_pool_last_words(&run->scratch_pool, &run->scratch_pool.runner, arena);
    const char *text =
        sd_arena_format(arena, "the program %s%s%s", sd_exit_text(run->recorded.ending, arena),
                        *words ? ": " : "", words);
    *finding =
        begin_finding(run, script, (struct sd_problem){.kind = SD_FAULT, .text = text}, arena);
    finding->key = SD_CRASH_FREE_KEY;
    finding->summary = sd_arena_format(arena, "with no %scrash, %s", run->earlier ? "further " : "",
                                       finding->problem);
}
