#include "subjects/app/posix/subject.h"

#include "subjects/app/assumptions.h"
#include "subjects/app/call_list.h"
#include "subjects/app/posix/causes.h"
#include "subjects/app/posix/cure.h"
#include "subjects/app/posix/reduce.h"
#include "subjects/app/profile.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    STRETCH_LIMIT = 32,
    SHORTEST_STRETCH = 16, /* In calls. */
    MORE_FAILURES = 7,     /* At a finding's point, of which the likeliest is shown. */
    SYMPTOM_LIMIT = 8
};

static const char ordered_names[] = "ordered-names=on";
static const char unordered_names[] = "ordered-names=off";

struct runner {
    const struct sd_settings *settings;
    const struct sd_program *program;
    const struct sd_workload *replayed;
    size_t stretch_count;

    bool is_open;
    struct sd_crash_trees crash_trees;
    struct sd_posix_search search;
    char state[24];
    char place[64];

    /* Of the failure that is being explained. */
    struct sd_posix_failure *shown;
    uint32_t rules;
    uint32_t systems;
    size_t made;
};

/* ---- Settings ---- */

bool sd_names_posix(const char *target)
{
    return target && strcasecmp(target, "posix") == 0;
}

static enum sd_status read_option(const char *given, bool *orders_names, struct sd_arena *arena,
                                  struct sd_error *err)
{
    static const char *const names[] = {"ordered-names"};
    static const char *const values[] = {"off", "on"};
    char *value = sd_arena_string(arena, given);
    size_t index;
    SD_TRY(sd_match_word(strsep(&value, "="), "option", names, SD_COUNT(names), &index, err));
    if (!value)
        return sd_fail(err, SD_EINPUT, "an option needs a value, as in %s", ordered_names);
    SD_TRY(sd_match_word(value, "value of ordered-names", values, SD_COUNT(values), &index, err));
    *orders_names = index == 1;
    return SD_OK;
}

static const char *find_port_flag(const struct sd_settings *settings)
{
    if (settings->strategy != SD_LAZY)
        return "--drop";
    if (settings->crashes > 1)
        return "--crashes";
    if (settings->bugs.count > 0)
        return "--bug";
    if (settings->start || settings->runs_fsck)
        return settings->start ? "--start" : "--fsck";
    return settings->model && !settings->is_stored ? "--model" : NULL;
}

enum sd_status sd_posix_configure(struct sd_settings *settings, struct sd_arena *arena,
                                  struct sd_error *err)
{
    bool orders_names = false;
    SD_EACH(option, settings->options)
        SD_TRY(read_option(*option, &orders_names, arena, err));
    if (find_port_flag(settings))
        return sd_fail(err, SD_EINPUT, "posix is a model and no port, so %s does not apply",
                       find_port_flag(settings));
    const struct sd_model *disk;
    SD_TRY(sd_model_find("block", &disk, err));
    struct sd_model tuned = *disk;
    SD_TRY(sd_settings_take_device(settings, &tuned, err));
    const char *option = orders_names ? ordered_names : unordered_names;
    settings->options =
        (struct sd_words){.items = sd_arena_copy(arena, &option, sizeof option), .count = 1};
    settings->profile = &sd_app_profile;
    settings->target = settings->port_name = "posix";
    settings->path = NULL;
    settings->model_description = "the weakest POSIX file system, 512-byte sectors";
    settings->contract = (struct sd_contract){.name = "none"};
    settings->default_memory = SD_PROGRAM_MEGABYTES;
    return SD_OK;
}

static bool orders_names(const struct sd_settings *settings)
{
    return strcmp(settings->options.items[0], ordered_names) == 0;
}

/* ---- The source ---- */

static size_t stretch_start(const struct runner *runner, uint64_t number)
{
    const struct sd_program *program = runner->program;
    return program->setup_count +
           (program->calls.count - program->setup_count) * number / runner->stretch_count;
}

static void make_workload(const void *context, uint64_t number, struct sd_arena *arena,
                          struct sd_workload *workload)
{
    (void)arena;
    const struct runner *runner = context;
    if (runner->replayed) {
        SD_EACH(call, runner->replayed->calls)
            sd_workload_add(workload, *call);
        return;
    }
    for (size_t i = stretch_start(runner, number); i < stretch_start(runner, number + 1); i++)
        sd_workload_add(workload, runner->program->calls.items[i].call);
}

/* The crashes follow from `first` to `last` calls. */
struct stretch {
    size_t first;
    size_t last;
};

static struct stretch stretch_of(const struct runner *runner, const struct sd_workload *workload)
{
    size_t setup = runner->program->setup_count;
    struct stretch stretch = {.first = runner->program->calls.count, .last = setup};
    SD_EACH(call, workload->calls) {
        stretch.first = SD_MIN(stretch.first, call->origin);
        stretch.last = SD_MAX(stretch.last, call->origin);
    }
    stretch.first = stretch.first <= setup + 1 ? setup : SD_MIN(stretch.first, stretch.last);
    return stretch;
}

/* ---- The search ---- */

static struct sd_posix_search blank_search(struct runner *runner)
{
    return (struct sd_posix_search){.crash_trees = &runner->crash_trees,
                                    .settings = runner->settings,
                                    .orders_names = orders_names(runner->settings)};
}

static void open_judge(struct runner *runner)
{
    sd_crash_trees_init(&runner->crash_trees, runner->program);
    runner->crash_trees.compares_modes = true;
    runner->search = blank_search(runner);
    runner->is_open = true;
}

static struct sd_posix_search *search_of(struct runner *runner)
{
    if (!runner->is_open) {
        open_judge(runner);
        sd_posix_search_init(&runner->search);
    }
    return &runner->search;
}

static void finish(void *context)
{
    struct runner *runner = context;
    if (!runner->is_open)
        return;
    sd_posix_search_free(&runner->search);
    sd_crash_trees_free(&runner->crash_trees);
    runner->is_open = false;
}

static void start(void *context, const struct sd_worker_orders *orders)
{
    search_of(context)->crash_trees->stop = orders->stop;
}

static void add_symptom(struct runner *runner, bool has_state, struct sd_job_result *result)
{
    const struct sd_posix_search *search = &runner->search;
    if (search->failures.count == 0)
        return;
    const struct sd_problem *problem = &search->failures.items->problem;
    SD_PUSH(result->symptoms, sd_symptom_new(sd_kind_code(problem->kind), problem, 1));
    if (has_state) {
        snprintf(runner->state, sizeof runner->state, "%zu", sd_posix_made(&search->posix));
        SD_LAST(result->symptoms).state = runner->state;
    }
}

static void check(void *context, struct sd_job job, struct sd_job_result *result)
{
    struct runner *runner = context;
    struct sd_posix_search *search = search_of(runner);
    const struct stretch stretch = stretch_of(runner, job.workload);
    search->totals = result->totals;
    search->wanted = SD_NO_PROBLEM;
    sd_posix_search_run(search, stretch.first, stretch.last);
    add_symptom(runner, true, result);
    result->cut_short = search->failures.count > 0 && sd_posix_made(&search->posix) < stretch.last;
    /* A failure of another kind must not hide what the exit breaks. */
    if (search->failures.count > 0 && search->failures.items->problem.kind != SD_DURABILITY &&
        runner->program->durable && stretch.last == runner->program->calls.count) {
        search->wanted = SD_DURABILITY;
        search->totals = NULL;
        sd_posix_search_run(search, stretch.last, stretch.last);
        add_symptom(runner, false, result);
    }
    result->is_undone = result->symptoms.count == 0 && sd_posix_search_is_stopped(search);
    snprintf(runner->place, sizeof runner->place, "call %zu of %zu",
             sd_posix_made(&search->posix) - runner->program->setup_count,
             runner->program->calls.count - runner->program->setup_count);
    result->stopped_in = result->is_undone ? runner->place : NULL;
}

static struct sd_worker_news end_batch(void *context)
{
    const struct runner *runner = context;
    const char *failure = runner->crash_trees.failure.message;
    return (struct sd_worker_news){.limit = *failure ? failure : runner->search.limit,
                                   .has_unjudged = *failure != '\0'};
}

/* ---- Explaining ---- */

static struct sd_attempt attempt(void *context, const struct sd_workload *workload, uint64_t key)
{
    struct runner *runner = context;
    struct sd_posix_search *search = search_of(runner);
    const struct stretch stretch = stretch_of(runner, workload);
    search->wanted = SD_NO_PROBLEM;
    search->more_failures = 0;
    sd_posix_search_run(search, stretch.first, stretch.last);
    return (struct sd_attempt){.fails = search->failures.count > 0 &&
                                        sd_kind_code(search->failures.items->problem.kind) == key,
                               .call_count = workload->calls.count,
                               .effort = SIZE_MAX};
}

static bool needs_output(struct sd_posix_search *search, struct sd_posix_failure *failure)
{
    uint64_t printed = search->point.printed;
    search->point.printed = 0;
    bool passes = printed > 0 && !sd_posix_judge_state(search, &failure->state, NULL).kind;
    search->point.printed = printed;
    return passes;
}

/* Shows the first of those failures that the most real file systems can. */
static void choose_failure(struct runner *runner)
{
    struct sd_posix_search *search = &runner->search;
    int most = -1;
    runner->systems = 0;
    SD_EACH(failure, search->failures) {
        sd_posix_reduce(search, failure);
        const struct sd_posix_causes causes = sd_posix_causes_of(&search->posix, &failure->state);
        uint32_t systems = sd_real_systems_with(causes.liberties);
        runner->systems |= systems;
        if (__builtin_popcount(systems) > most) {
            most = __builtin_popcount(systems);
            runner->shown = failure;
            runner->rules = causes.rules;
        }
        if (runner->systems == sd_real_systems_with(0))
            break;
    }
    runner->rules |= needs_output(search, runner->shown) ? 1U << SD_OUTPUT_RULE : 0;
}

static bool reproduce(void *context, const struct sd_workload *workload,
                      const struct sd_symptom *symptom, struct sd_arena *arena,
                      struct sd_evidence *evidence)
{
    struct runner *runner = context;
    struct sd_posix_search *search = search_of(runner);
    struct stretch stretch = stretch_of(runner, workload);
    uint64_t made;
    if (symptom->state && sd_parse_number(symptom->state, &made))
        stretch.first = made;
    search->wanted = symptom->kind;
    search->more_failures = MORE_FAILURES;
    sd_posix_search_run(search, stretch.first, stretch.last);
    if (search->failures.count == 0)
        return false;
    choose_failure(runner);
    runner->made = sd_posix_made(&search->posix);
    *evidence = (struct sd_evidence){.settings = runner->settings,
                                     .model = runner->settings->device,
                                     .problem = runner->shown->problem,
                                     .call = "app"};
    evidence->problem.text = sd_arena_string(arena, evidence->problem.text);
    return true;
}

static const char *excuse(void *context, const struct sd_symptom *symptom, struct sd_arena *arena)
{
    (void)context;
    return sd_arena_format(arena, "a failure did not recur: %s", symptom->text);
}

/* The timeline is of calls, which `describe` lists. */
static void outline(void *context, const struct sd_evidence *evidence, struct sd_arena *arena,
                    struct sd_spans *spans)
{
    (void)context, (void)evidence, (void)arena, (void)spans;
}

static const char *describe_crash(const struct sd_posix_search *search, struct sd_arena *arena)
{
    const struct sd_program *program = search->crash_trees->program;
    size_t made = sd_posix_made(&search->posix);
    if (search->point.has_exited)
        return "after the program has exited";
    if (search->point.is_glance || search->point.sync.reach == SD_NO_SYNC)
        return made == program->setup_count ? "before the first call" : "after that call";
    const struct sd_recorded *sync = &program->calls.items[made];
    return sd_arena_format(arena, "before the next call returns (%s)",
                           sd_call_origin_text(sync, arena));
}

static void describe(void *context, struct sd_evidence *evidence, struct sd_arena *arena,
                     struct sd_finding *finding)
{
    (void)evidence;
    struct runner *runner = context;
    struct sd_posix_search *search = &runner->search;
    enum sd_fate *fates = sd_alloc((runner->made + 1) * sizeof *fates);
    sd_posix_fates_of(&search->posix, &runner->shown->state, fates);
    const struct sd_crash_tree tree = {.live = sd_posix_show(&search->posix, &runner->shown->state),
                                       .printed = search->point.printed};
    sd_show_program_crash(&runner->crash_trees,
                          &(struct sd_program_crash){.tree = &tree,
                                                     .made = runner->made,
                                                     .fates = fates,
                                                     .blames_last = true,
                                                     .when = describe_crash(search, arena)},
                          finding, arena);
    sd_live_tree_end_trial(tree.live);
    if (sd_loses_nothing(runner->rules))
        finding->cause_kind =
            finding->kind == SD_DURABILITY ? SD_OMITTED_UPDATE : SD_UNATOMIC_UPDATE;
    finding->note = sd_posix_causes_text(runner->rules, runner->systems, arena);
    free(fates);
}

static const char *suggest(void *context, const struct sd_workload *workload,
                           struct sd_finding *finding, struct sd_arena *arena)
{
    (void)workload;
    struct runner *runner = context;
    struct sd_posix_search model = blank_search(runner);
    model.wanted = finding->kind;
    bool is_cured = false;
    const char *cure = sd_posix_cure(&model, runner->made, &is_cured, arena);
    if (is_cured && !finding->cause_kind)
        finding->cause_kind = SD_UNENFORCED_ORDER;
    return cure;
}

static void conclude(void *context, const struct sd_search_summary *summary, struct sd_arena *arena,
                     struct sd_report *report)
{
    (void)summary;
    const struct runner *runner = context;
    SD_PUSH(report->assumptions, orders_names(runner->settings)
                                     ? "rules P1 to P17, but names persist in order"
                                     : "rules P1 to P17");
    SD_PUSH(report->assumptions, "files keep the order in which they were last written");
    sd_state_program_assumptions(runner->program, arena, &report->assumptions);
    if (report->bounded_points > 0 && !summary->has_symptoms)
        SD_PUSH(report->limits,
                "at some crash points each call was lost or torn, but not in every combination");
    if (runner->program->merges_stores)
        SD_PUSH(report->limits, "a value that a mapping held only between two calls is not seen");
}

const struct sd_subject *sd_posix_bind(const struct sd_settings *settings,
                                       const struct sd_workload *replayed, struct sd_arena *arena)
{
    struct runner *runner = SD_NEW(arena, struct runner, 1);
    struct sd_subject *subject = SD_NEW(arena, struct sd_subject, 1);
    const struct sd_program *program = sd_program_of(settings);
    size_t stretches = (program->calls.count - program->setup_count) / SHORTEST_STRETCH;
    *runner = (struct runner){
        .settings = settings,
        .program = program,
        .replayed = replayed,
        .stretch_count = replayed ? 1 : SD_MIN(SD_MAX(stretches, 1), (size_t)STRETCH_LIMIT)};
    const char *scope = sd_arena_format(arena, "%s %s %" PRIu64, settings->port_name,
                                        settings->options.items[0], settings->budget);
    *subject = (struct sd_subject){.settings = settings,
                                   .source = {.context = runner,
                                              .description = runner->stretch_count > 1
                                                                 ? "the recorded run, in parts"
                                                                 : "the recorded run",
                                              .size = runner->stretch_count,
                                              .share = runner->stretch_count,
                                              .batch_count = runner->stretch_count,
                                              .workload = make_workload},
                                   .runner = {.context = runner,
                                              .symptom_limit = SYMPTOM_LIMIT,
                                              .is_costly = true,
                                              .start = start,
                                              .retire = finish,
                                              .check = check,
                                              .end_batch = end_batch,
                                              .attempt = attempt,
                                              .excuse = excuse,
                                              .reproduce = reproduce,
                                              .outline = outline,
                                              .describe = describe,
                                              .suggest = suggest,
                                              .finish = finish},
                                   .scope = sd_digest_string(scope).low64,
                                   .conclude = conclude};
    return subject;
}

bool sd_posix_collect_signs(const struct sd_settings *settings, struct sd_app_signs *signs)
{
    struct runner runner = {.settings = settings, .program = sd_program_of(settings)};
    open_judge(&runner);
    runner.search.signs = signs;
    sd_posix_search_init(&runner.search);
    sd_posix_search_run(&runner.search, runner.program->setup_count, runner.program->calls.count);
    bool is_whole = !sd_posix_search_is_stopped(&runner.search);
    finish(&runner);
    return is_whole;
}
