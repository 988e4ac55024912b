/* explore/pmem/explain.c: makes a finding of one failing image. */
#include "explore/pmem/findings.h"

#include "explore/blame.h"
#include "explore/moments.h"

#include <string.h>

enum {
    TRIAL_LIMIT = 300,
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

static const char *callers_of(const struct teller *teller, const struct sd_site *site)
{
    struct sd_text text = {0};
    for (size_t i = 1; i <= CALLER_LIMIT && site->frames[i]; i++)
        sd_text_add(&text, "%s%s", i > 1 ? ", " : "", locate(teller, site->frames[i]).name);
    return sd_text_finish(&text, teller->arena);
}

static struct sd_moment describe_event(const struct teller *teller, size_t index)
{
    const struct sd_event *event = &teller->events[index];
    const struct sd_culprit *culprit = sd_culprit_within(&teller->culprits, index, index + 1);
    unsigned marks = teller->run->take.recording.marks.items[index];
    struct sd_moment moment =
        sd_moment_of(teller->events, index, 1, teller->destinies[index], culprit, teller->arena);
    moment.source = locate(teller, event->site.frames[0]);
    moment.caller = culprit ? callers_of(teller, &event->site) : "";
    moment.label = !sd_is_store(event)     ? ""
                   : marks & SD_UNLOGGED   ? "never added to the transaction"
                   : marks & SD_INFERRED   ? "found changed here"
                   : marks & SD_BY_LIBRARY ? "by the library"
                                           : "";
    return moment;
}

static struct sd_section describe_chapter(const struct teller *teller, size_t chapter)
{
    const struct sd_recording *recording = &teller->run->take.recording;
    const struct sd_cut *cut = teller->cut;
    bool is_last = chapter == teller->run->chapter;
    size_t first = recording->chapters.items[chapter].first;
    size_t end = is_last ? cut->point : sd_chapter_end(recording, chapter);
    bool is_listed = is_last || sd_culprit_within(&teller->culprits, first, end);
    const char *title = recording->chapters.items[chapter].title;
    struct sd_section section = {
        .title = sd_printable(teller->arena, sd_arena_substring(&teller->run->scratch, title,
                                                                strnlen(title, TITLE_LIMIT))),
        .status = is_last && !cut->at_end ? "in progress" : "",
        .first = first + 1,
        .crash = is_last ? "once it has finished" : ""};
    SD_VEC(struct sd_moment) moments = {0};
    for (size_t i = first; i < end; i++) {
        sd_section_count(&section, &teller->events[i], teller->destinies[i].fate);
        if (is_listed &&
            (end - first <= LISTED_LIMIT || end - i <= NEAR ||
             sd_culprit_within(&teller->culprits, i - SD_MIN(i, (size_t)NEAR), i + NEAR)))
            SD_PUSH(moments, describe_event(teller, i));
    }
    section.items = SD_KEEP(teller->arena, moments);
    section.count = moments.count;
    free(moments.items);
    if (is_last && !cut->at_end) {
        const char *place = locate(teller, teller->events[end].site.frames[0]).name;
        section.crash =
            sd_arena_format(teller->arena, "before the %s%s%s",
                            sd_event_term(&teller->run->setup, teller->events[end].kind, false),
                            *place ? " at " : "", place);
    }
    return section;
}

/* Such a store is neither undone nor flushed, so any in the chapter may be the cause. A culprit is
 * the likeliest. */
static const char *name_unlogged(const struct teller *teller, struct sd_finding *finding)
{
    const struct sd_recording *recording = &teller->run->take.recording;
    size_t first = recording->chapters.items[teller->run->chapter].first;
    struct sd_text text = {0};
    for (int pass = 0; pass < 2 && finding->sources.count == 0; pass++) {
        for (size_t i = pass ? first : 0; i < teller->cut->point; i++) {
            if (recording->marks.items[i] & SD_UNLOGGED &&
                (pass || sd_culprit_within(&teller->culprits, i, i + 1)))
                sd_add_source(finding, locate(teller, teller->events[i].site.frames[0]),
                              teller->arena);
        }
    }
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
    struct sd_setup *setup = sd_arena_copy(arena, &run->setup, sizeof *setup);
    struct sd_pmem_program *program = sd_arena_copy(arena, setup->pmem, sizeof *program);
    program->commands = (struct sd_words){SD_KEEP(arena, script), script.count, 0};
    SD_EACH(command, program->commands)
        *command = sd_arena_string(arena, *command);
    setup->pmem = program;
    return (struct sd_finding){.setup = setup,
                               .kind = problem.kind,
                               .call = "pmem",
                               .problem = sd_printable(arena, problem.text)};
}

static void tell(struct teller *teller, struct sd_finding *finding)
{
    const struct sd_pmem_run *run = teller->run;
    struct sd_arena *arena = teller->arena;
    teller->destinies = SD_NEW(&teller->scratch, struct sd_destiny, teller->cut->point);
    sd_settle_fates(run->pending.model, teller->events, 0, teller->cut, teller->destinies);
    finding->sections.items = SD_NEW(arena, struct sd_section, run->chapter + 1);
    while (finding->sections.count <= run->chapter) {
        finding->sections.items[finding->sections.count] =
            describe_chapter(teller, finding->sections.count);
        finding->sections.count++;
    }
    const char *title = SD_LAST(finding->sections).title;
    title = run->chapter > 0 && run->stage.program->is_fed ? sd_arena_format(arena, "`%s`", title)
                                                           : title;
    finding->summary = sd_arena_format(
        arena,
        teller->cut->at_end ? "after a crash once %s has finished, %s" : "after a crash in %s, %s",
        title, finding->problem);
    finding->note = sd_conclude(&teller->culprits, &run->setup, teller->events, 1,
                                teller->cut->at_end ? title : NULL, arena);
    if (!finding->note && run->chapter == 0 && !run->start)
        finding->note =
            "no one store is to blame: the crash leaves a half-made pool. Create it first to check the rest";
    finding->suggestion = name_unlogged(teller, finding);
    for (size_t i = 0; i < teller->culprits.count && !finding->suggestion; i++)
        sd_add_source(
            finding, locate(teller, teller->events[teller->culprits.items[i].event].site.frames[0]),
            arena);
    if (finding->sources.count == 0 && !teller->cut->at_end)
        sd_add_source(finding, locate(teller, teller->events[teller->cut->point].site.frames[0]),
                      arena);
}

bool sd_pmem_explain(struct sd_pmem_run *run, struct sd_hunt *hunt, struct sd_words script,
                     struct sd_arena *arena, struct sd_finding *finding)
{
    const struct sd_recording *recording = &run->take.recording;
    struct sd_cut *cut = &hunt->cuts[0];
    struct teller teller = {.run = run,
                            .events = recording->events.items,
                            .cut = cut,
                            .problem = hunt->failure.problem,
                            .arena = arena};
    struct sd_pending pending = {.model = run->pending.model};
    struct sd_inquiry inquiry = {&teller,
                                 fails_alike,
                                 is_cured,
                                 teller.events,
                                 recording->chapters.items[run->chapter].first,
                                 teller.problem.kind == SD_HANG ? 2 : TRIAL_LIMIT,
                                 &pending,
                                 &hunt->arena};
    bool recurs = fails_alike(&teller, cut);
    if (recurs) {
        sd_lose_less(&inquiry, cut);
        struct sd_problem least = sd_pmem_try(run, cut, &teller.scratch);
        teller.problem = least.kind ? least : teller.problem;
        sd_blame(&inquiry, cut, &teller.culprits);
        sd_spots_resolve(&run->stage.spots);
        *finding = begin_finding(run, script, teller.problem, arena);
        finding->key = hunt->failure.key;
        tell(&teller, finding);
        sd_pmem_show(run, cut);
    }
    sd_pending_free(&pending);
    free(teller.culprits.items);
    sd_arena_free(&teller.scratch);
    return recurs;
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
