/* subjects/pmem/explain.c: makes a finding of one failing image. */
#include "subjects/pmem/findings.h"

#include "explore/explain/blame.h"
#include "explore/explain/suspects.h"
#include "explore/explain/timeline_events.h"
#include "sim/record/pmem/unseen.h"

#include <string.h>

enum {
    LISTED_LIMIT = 400, /* A longer chapter lists only the events near a culprit or its end. */
    NEAR = 50,
    CALLER_LIMIT = 3,
    TITLE_LIMIT = 60
};

struct teller {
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
    struct teller *teller = context;
    struct sd_problem problem = sd_pmem_try(teller->run, cut, &teller->scratch);
    return sd_problems_alike(&problem, &teller->problem);
}

static bool is_cured(void *context, const struct sd_cut *cut, const char *lead, bool insists,
                     const char **note)
{
    (void)insists;
    struct teller *teller = context;
    struct sd_cut trial = *cut;
    trial.at_end = cut->at_end && cut->point == teller->cut->point;
    bool passes = !sd_pmem_try(teller->run, &trial, &teller->scratch).kind;
    *note = passes ? sd_arena_format(&teller->scratch, "%s, %s", lead, teller->problem.text) : NULL;
    return passes;
}

static struct sd_location locate(const struct teller *teller, uint32_t frame)
{
    const struct sd_spot *spot = frame ? &teller->run->stage.spots.all.items[frame - 1] : NULL;
    struct sd_location location = sd_location_of(
        spot ? (struct sd_source_line){spot->path, spot->line} : (struct sd_source_line){0},
        teller->arena);
    if (spot && !spot->line && spot->module)
        location.name =
            sd_printable(teller->arena, sd_arena_format(teller->arena, "%s+0x%x",
                                                        basename(spot->module), spot->address));
    return location;
}

static const char *callers_of(const struct teller *teller, const struct sd_call_site *site)
{
    struct sd_text text = {0};
    for (size_t i = 1; i <= CALLER_LIMIT && site->frames[i]; i++)
        sd_text_add(&text, "%s%s", i > 1 ? ", " : "", locate(teller, site->frames[i]).name);
    return sd_text_finish(&text, teller->arena);
}

static struct sd_shown_event describe_event(const struct teller *teller, size_t index)
{
    const struct sd_event *event = &teller->events[index];
    const struct sd_culprit *culprit = sd_culprit_within(&teller->culprits, index, index + 1);
    unsigned marks = teller->run->take.recording.marks.items[index];
    struct sd_shown_event shown_event = sd_shown_event_of(
        teller->events, index, 1, teller->destinies[index], culprit, teller->arena);
    shown_event.source = locate(teller, event->site.frames[0]);
    shown_event.caller = culprit ? callers_of(teller, &event->site) : "";
    shown_event.label = !sd_is_store(event)     ? ""
                        : marks & SD_UNLOGGED   ? "never added to the transaction"
                        : marks & SD_INFERRED   ? "found changed here"
                        : marks & SD_BY_LIBRARY ? "by the library"
                                                : "";
    return shown_event;
}

static struct sd_segment describe_chapter(const struct teller *teller, size_t chapter)
{
    const struct sd_recording *recording = &teller->run->take.recording;
    const struct sd_cut *cut = teller->cut;
    bool is_last = chapter == teller->run->chapter;
    size_t first = recording->chapters.items[chapter].first;
    size_t end = is_last ? cut->point : sd_chapter_end(recording, chapter);
    bool is_listed = is_last || sd_culprit_within(&teller->culprits, first, end);
    const char *title = recording->chapters.items[chapter].title;
    struct sd_segment segment = {
        .title = sd_printable(teller->arena, sd_arena_substring(&teller->run->scratch, title,
                                                                strnlen(title, TITLE_LIMIT))),
        .status = is_last && !cut->at_end ? "in progress" : "",
        .first = first + 1,
        .crash = is_last ? "once it has finished" : ""};
    SD_VEC(struct sd_shown_event) shown_events = {0};
    for (size_t i = first; i < end; i++) {
        sd_segment_count(&segment, &teller->events[i], teller->destinies[i].fate);
        if (is_listed &&
            (end - first <= LISTED_LIMIT || end - i <= NEAR ||
             sd_culprit_within(&teller->culprits, i - SD_MIN(i, (size_t)NEAR), i + NEAR)))
            SD_PUSH(shown_events, describe_event(teller, i));
    }
    segment.items = SD_KEEP(teller->arena, shown_events);
    segment.count = shown_events.count;
    free(shown_events.items);
    if (is_last && !cut->at_end) {
        const char *place = locate(teller, teller->events[end].site.frames[0]).name;
        segment.crash =
            sd_arena_format(teller->arena, "before the %s%s%s",
                            sd_event_term(&teller->run->settings, teller->events[end].kind, false),
                            *place ? " at " : "", place);
    }
    return segment;
}

/* Whether the failure goes if these stores are taken back, but for those of the spared frame. */
static bool is_cured_by_undoing(struct teller *teller, uint32_t spared)
{
    struct sd_pmem_run *run = teller->run;
    const struct sd_cut *cut = teller->cut;
    SD_VEC(struct sd_piece) pieces = {0};
    sd_pmem_show(run, cut);
    SD_EACH(index, teller->unlogged) {
        const struct sd_event *event = &teller->events[*index];
        for (size_t i = 0; i < event->size && event->site.frames[0] != spared; i++) {
            sd_atom shown = run->take.canvas.bytes[event->offset + i];
            SD_PUSH(pieces, (struct sd_piece){
                                .offset = event->offset + i,
                                .before = event->before + i,
                                .after = sd_arena_copy(&teller->scratch, &shown, sizeof shown),
                                .size = 1});
        }
    }
    /* They pass for the oldest losses, so that they are undone last. */
    struct sd_cut trial = *cut;
    trial.persisted = SD_NEW(&teller->scratch, bool, pieces.count + cut->count);
    for (size_t i = 0; i < cut->count; i++) {
        trial.persisted[pieces.count] = cut->persisted[i];
        SD_PUSH(pieces, cut->pieces[i]);
    }
    trial.pieces = pieces.items;
    trial.count = pieces.count;
    bool is_cured = !sd_pmem_try(run, &trial, &teller->scratch).kind;
    free(pieces.items);
    return is_cured;
}

static void drop_bystanders(struct teller *teller)
{
    struct sd_map tried = {0};
    for (size_t i = 0; i < teller->unlogged.count;) {
        uint32_t frame = teller->events[teller->unlogged.items[i]].site.frames[0];
        if (sd_map_put(&tried, frame, 1) || !is_cured_by_undoing(teller, frame)) {
            i++;
            continue;
        }
        size_t kept = 0;
        SD_EACH(index, teller->unlogged) {
            if (teller->events[*index].site.frames[0] != frame)
                teller->unlogged.items[kept++] = *index;
        }
        teller->unlogged.count = kept;
    }
    sd_map_free(&tried);
}

/* A transaction neither flushes such a store nor undoes it. So it matters if it is a culprit, or
 * else if undoing it cures the failure. */
static void find_unlogged(struct teller *teller)
{
    const struct sd_recording *recording = &teller->run->take.recording;
    SD_EACH(culprit, teller->culprits) {
        if (recording->marks.items[culprit->event] & SD_UNLOGGED)
            SD_PUSH(teller->unlogged, culprit->event);
    }
    if (teller->unlogged.count > 0)
        return;
    for (size_t i = recording->chapters.items[teller->run->chapter].first; i < teller->cut->point;
         i++) {
        if (recording->marks.items[i] & SD_UNLOGGED)
            SD_PUSH(teller->unlogged, i);
    }
    if (teller->unlogged.count > 0 && is_cured_by_undoing(teller, UINT32_MAX))
        drop_bystanders(teller);
    else
        teller->unlogged.count = 0;
}

static const char *name_unlogged(const struct teller *teller, struct sd_finding *finding)
{
    struct sd_text text = {0};
    SD_EACH(index, teller->unlogged)
        sd_add_source(finding, locate(teller, teller->events[*index].site.frames[0]),
                      teller->arena);
    SD_EACH(source, finding->sources)
        sd_text_add(&text, "%s%s", text.count ? ", " : "", source->name);
    const char *lines = sd_text_finish(&text, teller->arena);
    return *lines
               ? sd_arena_format(
                     teller->arena,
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

static void add_suspect(const struct teller *teller, const struct sd_culprit *culprit, size_t end,
                        struct sd_finding *finding)
{
    const struct sd_call_site *site = &teller->events[culprit->event].site;
    size_t depth = sd_pmem_culprit_depth(teller->run, &teller->culprits, culprit);
    struct sd_suspect suspect = {
        .fate = culprit->lost ? SD_LOST : SD_PERSISTED,
        .lacks_flush =
            culprit->event < end &&
            !sd_lacks_only_fence(&teller->run->settings, teller->events, culprit->event, end),
        .items = SD_NEW(teller->arena, struct sd_location, depth)};
    for (size_t i = 0; i < depth; i++) {
        suspect.items[suspect.count] = locate(teller, site->frames[i]);
        suspect.count += suspect.items[suspect.count].line != 0;
    }
    if (suspect.count > 0)
        sd_suspects_merge(finding, &(struct sd_finding){.suspects = {&suspect, 1}}, teller->arena);
}

static void name_culprits(const struct teller *teller, struct sd_finding *finding)
{
    size_t end = teller->cut->point; /* By when the lost stores had to be durable. */
    SD_EACH(culprit, teller->culprits)
        end = culprit->lost ? end : culprit->event;
    SD_EACH(culprit, teller->culprits) {
        sd_add_source(finding, locate(teller, teller->events[culprit->event].site.frames[0]),
                      teller->arena);
        add_suspect(teller, culprit, end, finding);
    }
}

/* For want of a culprit. */
static void name_crash_point(const struct teller *teller, struct sd_finding *finding)
{
    if (finding->sources.count == 0 && !teller->cut->at_end)
        sd_add_source(finding, locate(teller, teller->events[teller->cut->point].site.frames[0]),
                      teller->arena);
}

static void tell(struct teller *teller, struct sd_finding *finding)
{
    const struct sd_pmem_run *run = teller->run;
    struct sd_arena *arena = teller->arena;
    teller->destinies = SD_NEW(&teller->scratch, struct sd_destiny, teller->cut->point);
    sd_settle_fates(run->pending.model, teller->events, 0, teller->cut, teller->destinies);
    finding->segments.items = SD_NEW(arena, struct sd_segment, run->chapter + 1);
    while (finding->segments.count <= run->chapter) {
        finding->segments.items[finding->segments.count] =
            describe_chapter(teller, finding->segments.count);
        finding->segments.count++;
    }
    const char *title = SD_LAST(finding->segments).title;
    title = run->chapter > 0 && run->stage.program->is_fed ? sd_arena_format(arena, "`%s`", title)
                                                           : title;
    finding->summary = sd_arena_format(
        arena,
        teller->cut->at_end ? "after a crash once %s has finished, %s" : "after a crash in %s, %s",
        title, finding->problem);
    finding->note = sd_conclude(&teller->culprits, &run->settings, teller->events, 1,
                                teller->cut->at_end ? title : NULL, arena);
    if (!finding->note && run->chapter == 0 && !run->start)
        finding->note =
            "no one store is to blame: the crash leaves a half-made pool. Create it first to check the rest";
    finding->suggestion = name_unlogged(teller, finding);
    if (!finding->suggestion)
        name_culprits(teller, finding);
    name_crash_point(teller, finding);
}

/* Then the run is not to blame, unless it has ended and lost its work. */
static bool fails_from_the_start(struct teller *teller)
{
    const struct sd_pmem_run *run = teller->run;
    SD_EACH(culprit, teller->culprits) {
        if (!culprit->lost || teller->cut->at_end)
            return false;
    }
    return run->stage.program->check && run->start && run->earlier == 0 &&
           fails_alike(teller, &(struct sd_cut){0});
}

static void tell_of_start(struct teller *teller, struct sd_finding *finding)
{
    struct sd_segment *segment = SD_NEW(teller->arena, struct sd_segment, 1);
    *segment =
        (struct sd_segment){.title = sd_arena_string(
                                teller->arena, teller->run->take.recording.chapters.items[0].title),
                            .status = "",
                            .first = 1,
                            .crash = "before its first store"};
    finding->segments.items = segment;
    finding->segments.count = 1;
    finding->summary = sd_arena_format(
        teller->arena, "already on the pool as it was before the run, %s", finding->problem);
    finding->note =
        "no store is to blame: the check fails before the program has changed anything. It must accept every state that a crash may leave, the first included";
    name_crash_point(teller, finding);
}

/* The file that holds instructions which may have made a lost culprit durable, or NULL. */
static const char *find_doubt(const struct teller *teller)
{
    const struct sd_cut *cut = teller->cut;
    bool loses = false;
    bool awaits_fence = false;
    for (size_t i = 0; i < cut->count; i++) {
        const struct sd_piece *piece = &cut->pieces[i];
        if (cut->persisted[i] ||
            (teller->culprits.count > 0 &&
             !sd_culprit_within(&teller->culprits, piece->event, piece->event + 1)))
            continue;
        loses = true;
        awaits_fence = awaits_fence || piece->owed;
    }
    struct sd_unseen unseen =
        loses ? sd_find_unseen(&teller->run->stage.spots) : (struct sd_unseen){0};
    if (unseen.flush)
        return unseen.flush;
    return awaits_fence ? unseen.fence : NULL;
}

static void inquire(struct teller *teller, struct sd_reproduction *reproduction)
{
    struct sd_pmem_run *run = teller->run;
    struct sd_cut *cut = &reproduction->cuts[0];
    struct sd_pending pending = {.model = run->pending.model};
    /* A check command judges all chapters alike, so a failure may be traced into earlier ones. */
    size_t first =
        run->stage.program->check ? 0 : run->take.recording.chapters.items[run->chapter].first;
    struct sd_inquiry inquiry = {.context = teller,
                                 .fails_alike = fails_alike,
                                 .is_cured = is_cured,
                                 .events = teller->events,
                                 .first = first,
                                 .trial_limit =
                                     teller->problem.kind == SD_HANG ? 2 : SD_PMEM_TRIAL_LIMIT,
                                 .pending = &pending,
                                 .arena = &reproduction->arena};
    sd_lose_less(&inquiry, cut);
    struct sd_problem least = sd_pmem_try(run, cut, &teller->scratch);
    teller->problem = least.kind ? least : teller->problem;
    sd_blame(&inquiry, cut, &teller->culprits);
    sd_pending_free(&pending);
    teller->is_from_start = fails_from_the_start(teller);
    if (!teller->is_from_start)
        find_unlogged(teller);
    /* A trial that did not run has passed for a cure. */
    if (*run->trouble.message)
        teller->culprits.count = teller->unlogged.count = 0;
}

struct sd_pmem_account sd_pmem_explain(struct sd_pmem_run *run,
                                       struct sd_reproduction *reproduction, struct sd_words script,
                                       struct sd_arena *arena, struct sd_finding *finding)
{
    struct sd_cut *cut = &reproduction->cuts[0];
    struct teller teller = {
        .run = run, .events = run->take.recording.events.items, .cut = cut, .arena = arena};
    teller.problem = sd_pmem_try(run, cut, &teller.scratch);
    struct sd_pmem_account account = {
        .recurs = sd_problems_alike(&teller.problem, &reproduction->failure.problem)};
    if (account.recurs) {
        sd_pmem_allow_overtime(run, SD_PMEM_BLAME_SECONDS);
        inquire(&teller, reproduction);
        account.is_blamed = !*run->trouble.message;
        account.is_from_start = teller.is_from_start;
        account.doubt = teller.is_from_start ? NULL : find_doubt(&teller);
        sd_spots_resolve(&run->stage.spots);
        *finding = begin_finding(run, script, teller.problem, arena);
        finding->key = reproduction->failure.key;
        (teller.is_from_start ? tell_of_start : tell)(&teller, finding);
        if (!account.is_blamed) {
            finding->sources.count = 0;
            finding->note =
                sd_printable(arena, sd_arena_format(arena, "the stores to blame were not found: %s",
                                                    run->trouble.message));
        }
        sd_pmem_show(run, teller.is_from_start ? &(struct sd_cut){0} : cut);
    }
    free(teller.culprits.items);
    free(teller.unlogged.items);
    sd_arena_free(&teller.scratch);
    return account;
}

void sd_pmem_explain_exit(struct sd_pmem_run *run, struct sd_words script, struct sd_arena *arena,
                          struct sd_finding *finding)
{
    const char *words = sd_stage_last_words(&run->stage, &run->stage.runner, arena);
    const char *text =
        sd_arena_format(arena, "the program %s%s%s", sd_exit_text(run->take.ending, arena),
                        *words ? ": " : "", words);
    *finding =
        begin_finding(run, script, (struct sd_problem){.kind = SD_FAULT, .text = text}, arena);
    finding->key = SD_CRASH_FREE_KEY;
    finding->summary = sd_arena_format(arena, "with no %scrash, %s", run->earlier ? "further " : "",
                                       finding->problem);
}
