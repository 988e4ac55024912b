#include "subjects/pmem/subject.h"

#include "subjects/pmem/profile.h"
#include "subjects/pmem/runner.h"

#include <string.h>

enum {
    CANDIDATE_LIMIT = 120
};

enum sd_status sd_pmem_describe(struct sd_settings *settings, const struct sd_pmem_program *program,
                                struct sd_error *err)
{
    const struct sd_model *model;
    SD_TRY(sd_model_find(settings->model, &model, err));
    if (!model->is_mapped)
        return sd_fail(err, SD_EINPUT, "a pool is memory, so its model is x86 or eadr, not %s",
                       model->name);
    if (program->any_order && strcmp(program->any_order, "lines") != 0 &&
        strcmp(program->any_order, "words") != 0)
        return sd_fail(err, SD_EINPUT, "--any-order takes lines or words, not '%.80s'",
                       program->any_order);
    regex_t expression;
    if (program->ignored) {
        SD_TRY(sd_pattern_compile(&expression, program->ignored, err));
        regfree(&expression);
    }
    settings->profile = &sd_pmem_profile;
    settings->recording = program;
    settings->target = settings->port_name =
        basename(program->store_log ? program->store_log : program->words.items[0]);
    struct sd_model device = *model;
    SD_TRY(sd_settings_take_device(settings, &device, err));
    settings->contract.name = "";
    settings->strategy = SD_LAZY;
    settings->background = settings->preemptions = 0;
    return SD_OK;
}

void sd_pmem_workload_of(struct sd_words script, struct sd_workload *workload)
{
    SD_EACH(line, script)
        sd_workload_add(workload, (struct sd_call){.op = SD_RUN, .target = *line});
}

/* The input that leads to the step. A process that has failed has only one: all of it. */
static void workload(const void *context, uint64_t number, struct sd_arena *arena,
                     struct sd_workload *workload)
{
    (void)arena;
    const struct sd_pmem_runner *runner = context;
    const struct sd_pmem_run *run = runner->run;
    struct sd_words script = run->scratch_pool.program->commands;
    if (sd_has_succeeded(run->recorded.ending))
        script.count = SD_MIN(script.count, run->earlier + runner->first_step + number);
    sd_pmem_workload_of(script, workload);
}

/* Any lines can go but the one that is crashed. Each run of a hang would take seconds. */
static struct sd_shrinking shrinking(const struct sd_workload *workload,
                                     const struct sd_symptom *symptom)
{
    if (workload->calls.count < 2 || symptom->kind == SD_HANG)
        return (struct sd_shrinking){0};
    return (struct sd_shrinking){
        .effort = CANDIDATE_LIMIT, .kept = symptom->key != SD_CRASH_FREE_KEY, .passes = 1};
}

static const char *describe_source(const struct sd_pmem_program *program)
{
    if (program->store_log)
        return "the store log";
    return program->is_fed ? "start-up, and each command of the input" : "the recorded run";
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
    return XXH3_64bits_withSeed(text ? text : "", text ? strlen(text) + 1 : 0, hash);
}

/* Equal for runs that would meet the same findings, if they start from the same pool. */
static uint64_t scope_of(const struct sd_settings *settings)
{
    const struct sd_pmem_program *program = sd_pmem_of(settings);
    const char *const texts[] = {settings->model,
                                 settings->target,
                                 program->check,
                                 program->observe,
                                 program->ignored,
                                 program->any_order,
                                 sd_pmem_describe_medium(program)};
    uint64_t hash =
        XXH3_64bits_withSeed(&settings->budget, sizeof settings->budget, program->words.count);
    for (size_t i = 0; i < SD_COUNT(texts); i++)
        hash = hash_text(hash, texts[i]);
    SD_EACH(word, program->words)
        hash = hash_text(hash, *word);
    SD_EACH(command, program->commands)
        hash = hash_text(hash, *command);
    if (settings->crashes > 1)
        hash = XXH3_64bits_withSeed(&settings->crashes, sizeof settings->crashes, hash);
    return hash;
}

struct sd_subject sd_pmem_bind(struct sd_pmem_runner *runner)
{
    const struct sd_pmem_run *run = runner->run;
    uint64_t size = sd_has_succeeded(run->recorded.ending)
                        ? run->recorded.recording.steps.count - runner->first_step
                        : 1;
    return (struct sd_subject){
        .settings = &run->settings,
        .source = {.context = runner,
                   .description = describe_source(run->scratch_pool.program),
                   .size = size,
                   .share = size,
                   .batch_count = size,
                   .workload = workload,
                   /* A candidate runs on a copy of the pool. */
                   .shrinking = run->scratch_pool.is_named ? shrinking : NULL},
        .runner = sd_pmem_runner_of(runner),
        .scope = scope_of(&run->settings),
        .conclude = sd_pmem_conclude};
}

static enum sd_status conclude_unchecked(const struct sd_subject *subject,
                                         const struct sd_check *check, const char *why,
                                         struct sd_arena *arena, struct sd_report *report,
                                         struct sd_error *err)
{
    struct sd_ledger empty;
    sd_ledger_init(&empty);
    *report = (struct sd_report){0};
    enum sd_status status = sd_check_conclude(subject, check, &empty, why, arena, report, err);
    sd_ledger_free(&empty);
    return status;
}

enum sd_status sd_pmem_check(struct sd_pmem_run *run, const struct sd_check *check,
                             struct sd_arena *arena, struct sd_report *report, struct sd_error *err)
{
    struct sd_pmem_runner runner = {.run = run};
    const char *obstacle = NULL;
    if (sd_has_succeeded(run->recorded.ending)) {
        obstacle = sd_pmem_why_uncheckable(run, arena);
        if (!obstacle)
            SD_TRY(sd_pmem_verify(run, err));
        if (!obstacle && !check->replayed)
            SD_TRY(sd_pmem_test_reads(run, err));
        if (check->replayed && run->scratch_pool.program->is_fed)
            runner.first_step = run->recorded.recording.steps.count - 1;
    }
    struct sd_subject subject = sd_pmem_bind(&runner);
    struct sd_check timed = *check;
    timed.began = run->began;
    enum sd_status status = obstacle
                                ? conclude_unchecked(&subject, &timed, obstacle, arena, report, err)
                                : sd_check_run(&subject, &timed, arena, report, err);
    sd_pmem_runner_free(&runner);
    return status;
}
