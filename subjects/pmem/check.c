#include "subjects/pmem/check.h"

#include "explore/explain/findings.h"
#include "subjects/pmem/findings.h"
#include "subjects/pmem/profile.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

struct job {
    struct sd_pmem_run *run;
    const struct sd_check *check;
    struct sd_arena *arena;
    struct sd_report *report;
    struct sd_pool pool;
    struct sd_batch_results results;
    SD_VEC(struct sd_pmem_witness) witnesses; /* For each key, that of the earliest step. */
    struct sd_progress progress;
    size_t first_step;
    bool is_worker;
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
    settings->pmem = program;
    settings->target = settings->port_name =
        basename(program->store_log ? program->store_log : program->words.items[0]);
    struct sd_model device = *model;
    SD_TRY(sd_settings_take_device(settings, &device, err));
    settings->contract.name = "";
    settings->strategy = SD_LAZY;
    settings->crashes = 1;
    settings->background = settings->preemptions = 0;
    return SD_OK;
}

/* A reply holds a count, that many witnesses with their lists, and what sd_batch_results_add reads.
 */
static void work(void *context, uint64_t batch, const volatile sig_atomic_t *stop,
                 struct sd_text *reply)
{
    struct job *job = context;
    struct sd_pmem_run *run = job->run;
    size_t known = run->diagnostics.count;
    *run->trouble.message = '\0';
    job->is_worker = job->is_worker || sd_pmem_fork(run, &run->trouble) == SD_OK;
    run->scratch_pool.halt = (struct sd_halt){.flag = stop};
    run->failures.count = run->witnesses.count = 0;
    sd_totals_clear(&run->totals);
    if (job->is_worker)
        sd_pmem_crash(run, job->first_step + batch);
    if (*stop)
        *run->trouble.message = '\0'; /* The parent knows why. */
    sd_text_bytes(reply, (const char *)&run->witnesses.count, sizeof run->witnesses.count);
    SD_EACH(witness, run->witnesses) {
        const char *lost = witness->lost ? witness->lost : "";
        sd_text_bytes(reply, (const char *)witness, sizeof *witness);
        sd_text_bytes(reply, lost, strlen(lost) + 1);
    }
    struct sd_batch_summary summary = {.workloads = !*stop && !*run->trouble.message,
                                       .failing = run->failures.count > 0,
                                       .counts = run->totals.counts,
                                       .diagnostic_count = run->diagnostics.count - known};
    sd_text_bytes(reply, (const char *)&summary, sizeof summary);
    if (summary.failing)
        sd_text_bytes(reply, (const char *)&run->failures.count, sizeof run->failures.count);
    SD_EACH(failure, run->failures) {
        struct sd_symptom symptom = sd_symptom_of(failure, batch);
        sd_text_bytes(reply, (const char *)&symptom, sizeof symptom);
    }
    sd_reply_finish(reply, &run->diagnostics, known, &run->totals,
                    *run->trouble.message ? run->trouble.message : run->crasher.limit.message,
                    &(struct sd_words){0});
}

static void retire(void *context)
{
    sd_launcher_close(&((struct job *)context)->run->scratch_pool.checker);
}

static struct sd_pmem_witness *witness_of(const struct job *job, uint64_t key)
{
    SD_EACH(witness, job->witnesses) {
        if (witness->key == key)
            return witness;
    }
    return NULL;
}

/* Returns the rest of the reply. */
static struct sd_text take_witnesses(struct job *job, const struct sd_text *reply)
{
    size_t count;
    char *cursor = reply->items + sizeof count;
    memcpy(&count, reply->items, sizeof count);
    for (; count > 0; count--, cursor += strlen(cursor) + 1) {
        struct sd_pmem_witness witness;
        memcpy(&witness, cursor, sizeof witness);
        cursor += sizeof witness;
        witness.lost = *cursor ? sd_arena_string(job->arena, cursor) : NULL;
        struct sd_pmem_witness *known = witness_of(job, witness.key);
        if (!known)
            SD_PUSH(job->witnesses, witness);
        else if (witness.step < known->step)
            *known = witness;
    }
    return (struct sd_text){cursor, reply->count - (size_t)(cursor - reply->items), 0};
}

static void receive(void *context, uint64_t batch, const struct sd_text *reply)
{
    struct job *job = context;
    struct sd_text rest = take_witnesses(job, reply);
    struct sd_batch_summary summary = sd_batch_summary(&rest);
    sd_batch_results_add(&job->results, &rest);
    job->progress.workloads += summary.workloads;
    job->progress.failing += summary.failing;
    job->progress.recoveries += summary.counts.recoveries;
    if (job->check->first && summary.failing)
        job->pool.limit = SD_MIN(job->pool.limit, batch);
}

static void died(void *context, uint64_t batch, const char *cause, bool retried)
{
    struct job *job = context;
    SD_PUSH(job->report->gaps,
            sd_arena_format(job->arena, "a worker died (%s) in step %" PRIu64 ", %s", cause,
                            batch + 1, retried ? "again" : "which was then tried alone"));
}

static void tick(void *context)
{
    struct job *job = context;
    job->progress.seconds = sd_now() - job->run->began;
    if (sd_has_halted(&job->run->scratch_pool.halt))
        job->pool.limit = 0;
    if (job->check->progress)
        job->check->progress(&job->progress);
}

static struct sd_source_line find_line(void *locations, uint32_t frame)
{
    const struct sd_code_location *code =
        &((struct sd_code_locations *)locations)->all.items[frame - 1];
    return (struct sd_source_line){code->path, code->line};
}

static void warn(const struct sd_model *model, struct sd_code_locations *locations,
                 const struct sd_diagnostics *diagnostics, struct sd_arena *arena,
                 struct sd_report *report)
{
    struct sd_diagnostics placed = {0};
    SD_EACH(diagnostic, *diagnostics) {
        const char *module = NULL;
        SD_EACH(code, locations->all)
            module = !module && code->module && sd_module_hash(code->module) == diagnostic->op
                         ? code->module
                         : module;
        if (module && diagnostic->kind < SD_FELL_SHORT)
            sd_diagnostics_add(
                &placed,
                (struct sd_diagnostic){
                    .address = sd_code_locations_add(
                        locations, (struct sd_code_location){.module = module,
                                                             .address = diagnostic->address}),
                    .kind = diagnostic->kind});
    }
    sd_code_locations_resolve(locations);
    sd_diagnostics_warn(&placed, model, (struct sd_locator){locations, find_line}, arena, report);
    sd_diagnostics_free(&placed);
}

static size_t count_stores(const struct sd_recording *recording)
{
    size_t count = 0;
    SD_EACH(event, recording->events)
        count += sd_is_store(event);
    return count;
}

static const char *describe_medium(const struct sd_pmem_program *program)
{
    static const char *const texts[2][2] = {
        {"libpmem and libpmem2 take the pool for persistent memory: pmem_is_pmem says yes, unless " SD_IS_PMEM_VARIABLE
         "=0",
         "libpmem takes the pool for persistent memory, and libpmem2 syncs whole pages"},
        {"pmem_is_pmem says no, and libpmem2 flushes cache lines",
         "pmem_is_pmem says no, and libpmem2 syncs whole pages"}};
    return texts[program->is_not_pmem][program->has_page_granularity];
}

void sd_pmem_doubt_pass(struct sd_pmem_run *run, struct sd_report *report)
{
    sd_pmem_allow_overtime(run, 0);
    const char *vacuity = sd_pmem_vacuity(run);
    if (vacuity)
        SD_PUSH(report->gaps, vacuity);
    report->unfinished = report->unfinished || vacuity;
}

void sd_pmem_annotate(struct sd_pmem_run *run, const struct sd_diagnostics *diagnostics,
                      struct sd_arena *arena, struct sd_report *report)
{
    const struct sd_pmem_program *program = run->scratch_pool.program;
    const struct sd_recording *recording = &run->recorded.recording;
    bool has_inferred = recording->lacks_hooks;
    for (size_t i = 0; i < recording->events.count; i++)
        has_inferred = has_inferred || recording->marks.items[i] & SD_INFERRED;
    SD_PUSH(
        report->assumptions,
        program->store_log
            ? "the log's stores are cached and in order, and its flushes are clwb"
            : "threads interleave as they did in the run; libpmem's copies tear by aligned words");
    if (!program->store_log)
        SD_PUSH(report->assumptions, describe_medium(program));
    SD_PUSH(report->assumptions, "the pool's file and size are durable from the start");
    SD_PUSH(report->assumptions, "recovery depends only on the bytes of the image that it reads");
    SD_PUSH(report->assumptions, program->check
                                     ? "the check command judges"
                                     : "the output must be that from before or after the command");
    if (program->ignored)
        SD_PUSH(report->assumptions, sd_arena_format(arena, "lines that match %s do not count",
                                                     sd_printable(arena, program->ignored)));
    if (program->any_order)
        SD_PUSH(report->assumptions,
                sd_arena_format(arena, "the order of the output's %s does not count",
                                program->any_order));
    if (has_inferred)
        SD_PUSH(
            report->limits,
            "code that `sundew cc --program` did not build, PMDK's included, is seen only as whole lines that have changed by the next flush or fence");
    SD_EACH(diagnostic, *diagnostics) {
        if (diagnostic->kind == SD_FELL_SHORT)
            SD_PUSH(
                report->limits,
                diagnostic->shortfall == SD_MANY_FAILURES
                    ? "after a hang, very many failures or with --first, some crash states were left out"
                    : sd_arena_format(
                          arena,
                          "where recovery inspects many torn bytes, a crash point got %" PRIu64
                          " recover%s",
                          run->settings.budget, run->settings.budget == 1 ? "y" : "ies"));
    }
    sd_words_sort(&report->limits);
    warn(run->pending.model, &run->scratch_pool.locations, diagnostics, arena, report);
}

const char *sd_pmem_why_uncheckable(const struct sd_pmem_run *run, struct sd_arena *arena)
{
    const struct sd_recording *recording = &run->recorded.recording;
    if (run->recorded.missed == UINT64_MAX && recording->lacks_hooks &&
        recording->events.count > 0 && count_stores(recording) == recording->events.count)
        return "no flush or fence was seen; a program that does without libpmem must be built by `sundew cc --program`";
    return run->recorded.missed == UINT64_MAX
               ? NULL
               : sd_arena_format(
                     arena,
                     "the pool was changed unseen at or after byte %" PRIu64
                     ", by write() or a statically linked helper, say; if that sets the pool up, do it beforehand, and if the program makes the pool anew, remove the old one first",
                     run->recorded.missed);
}

static int compare_symptoms(const void *first, const void *second)
{
    const struct sd_symptom *a = first;
    const struct sd_symptom *b = second;
    if (a->call_count != b->call_count)
        return a->call_count < b->call_count ? -1 : 1;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return a->key < b->key ? -1 : a->key > b->key;
}

static uint64_t count_showing(const struct sd_batch_results *results, uint64_t key)
{
    uint64_t count = 0;
    SD_EACH(syndrome, results->syndromes) {
        for (size_t i = 0; i < syndrome->count; i++)
            count +=
                results->symptoms.items[syndrome->symptoms[i]].key == key ? syndrome->workloads : 0;
    }
    return count;
}

/* By its key, which lasts for one build; else by its lines; else by its kind. */
static const struct sd_symptom *choose_replayed(struct job *job, const struct sd_symptom *symptoms,
                                                size_t count)
{
    const struct sd_finding *stored = job->check->replayed;
    const struct sd_symptom *best = symptoms;
    for (const struct sd_symptom *symptom = symptoms; symptom < symptoms + count; symptom++) {
        if (symptom->key == stored->key)
            return symptom;
        best = best->kind == stored->kind ? best : symptom;
    }
    for (const struct sd_symptom *symptom = symptoms; count > 1 && symptom < symptoms + count;
         symptom++) {
        if (sd_pmem_is_stored(job->run, symptom, witness_of(job, symptom->key), stored))
            return symptom;
    }
    return best;
}

static void gather(struct job *job)
{
    struct sd_pmem_run *run = job->run;
    struct sd_report *report = job->report;
    const struct sd_finding *replayed = job->check->replayed;
    struct sd_symptom *symptoms = SD_KEEP(job->arena, job->results.symptoms);
    size_t count = job->results.symptoms.count;
    size_t explained = sd_findings_ration(count, SD_PMEM_SYMPTOM_LIMIT,
                                          job->check->first || replayed, job->arena, report);
    SD_EACH(witness, job->witnesses) {
        for (size_t i = 0; i < count; i++)
            symptoms[i].rank = symptoms[i].key == witness->key ? witness->point : symptoms[i].rank;
    }
    qsort(symptoms, count, sizeof *symptoms, compare_symptoms);
    if (replayed && count > 0)
        symptoms[0] = *choose_replayed(job, symptoms, count);
    for (const struct sd_symptom *symptom = symptoms; symptom < symptoms + explained; symptom++) {
        sd_pmem_prepare_finding(run, report);
        sd_pmem_add_finding(run, symptom, witness_of(job, symptom->key),
                            run->scratch_pool.program->commands,
                            count_showing(&job->results, symptom->key), job->arena, report);
    }
    if (!replayed)
        sd_pmem_shrink_findings(run, job->arena, report);
    sd_findings_sort(report);
}

static const char *why_undone(struct job *job, const char *obstacle)
{
    struct sd_halt *halt = &job->run->scratch_pool.halt;
    if (obstacle)
        return obstacle;
    if (job->results.limit)
        return sd_printable(job->arena, job->results.limit);
    return sd_has_halted(halt) ? sd_halt_reason(halt) : "the run was stopped";
}

static void note_unread(const struct sd_pmem_run *run, struct sd_arena *arena,
                        struct sd_report *report)
{
    size_t read = run->recorded.recording.steps.count - 1;
    if (read >= run->commands.count)
        return;
    SD_PUSH(report->gaps, sd_arena_format(arena, "the program read only %zu of the %zu commands",
                                          read, run->commands.count));
    for (size_t i = read; i < run->commands.count; i++)
        report->unfinished =
            report->unfinished || run->commands.items[i][strspn(run->commands.items[i], " \t")];
}

static void conclude(struct job *job, const char *obstacle)
{
    struct sd_report *report = job->report;
    const struct sd_batch_results *results = &job->results;
    sd_pmem_diagnose(job->run);
    SD_EACH(diagnostic, results->diagnostics)
        sd_diagnostics_add(&job->run->diagnostics, *diagnostic);
    sd_pmem_annotate(job->run, &job->run->diagnostics, job->arena, report);
    sd_batch_results_report(results, job->arena, report);
    report->workloads = results->workloads;
    sd_report_memory(report, job->pool.peak_kilobytes, job->arena);
    uint64_t undone = report->workloads_planned - results->workloads;
    report->unfinished = undone > 0 || results->totals.counts.unaccounted_points > 0;
    if (report->unfinished)
        SD_PUSH(report->gaps,
                sd_arena_format(
                    job->arena, "%" PRIu64 " of %" PRIu64 " steps were not checked in full: %s",
                    SD_MAX(undone, 1U), report->workloads_planned, why_undone(job, obstacle)));
    if (!report->unfinished && results->symptoms.count == 0 && !job->check->replayed)
        sd_pmem_doubt_pass(job->run, report);
    note_unread(job->run, job->arena, report);
    gather(job);
}

static enum sd_status replay_exit(struct sd_pmem_run *run, struct sd_arena *arena,
                                  struct sd_report *report)
{
    SD_PUSH(report->findings, (struct sd_finding){0});
    sd_pmem_explain_exit(run, run->scratch_pool.program->commands, arena,
                         &SD_LAST(report->findings));
    report->crash_states = report->crash_states_covered = "0";
    report->workloads = report->workloads_planned = 1;
    return SD_OK;
}

void sd_pmem_report_halt(struct sd_pmem_run *run, const char *when, struct sd_arena *arena,
                         struct sd_report *report)
{
    sd_report_free(report);
    *report = (struct sd_report){.settings = &run->settings,
                                 .bounds = "the recorded run",
                                 .workloads_planned =
                                     SD_MAX(run->recorded.recording.steps.count,
                                            run->scratch_pool.program->commands.count + 1),
                                 .crash_states = "0",
                                 .crash_states_covered = "0",
                                 .cpu_seconds = sd_cpu_seconds(),
                                 .unfinished = true};
    SD_PUSH(report->gaps, sd_arena_format(arena, "no crash was tried: %s %s",
                                          sd_halt_reason(&run->scratch_pool.halt), when));
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
    return XXH3_64bits_withSeed(text ? text : "", text ? strlen(text) + 1 : 0, hash);
}

/* Equal for runs that would meet the same findings, if they start from the same pool. */
static uint64_t scope_of(const struct sd_settings *settings)
{
    const struct sd_pmem_program *program = settings->pmem;
    const char *const texts[] = {settings->model,         settings->target, program->check,
                                 program->observe,        program->ignored, program->any_order,
                                 describe_medium(program)};
    uint64_t hash =
        XXH3_64bits_withSeed(&settings->budget, sizeof settings->budget, program->words.count);
    for (size_t i = 0; i < SD_COUNT(texts); i++)
        hash = hash_text(hash, texts[i]);
    SD_EACH(word, program->words)
        hash = hash_text(hash, *word);
    SD_EACH(command, program->commands)
        hash = hash_text(hash, *command);
    return hash;
}

enum sd_status sd_pmem_check(struct sd_pmem_run *run, const struct sd_check *check,
                             struct sd_arena *arena, struct sd_report *report, struct sd_error *err)
{
    const struct sd_pmem_program *program = run->scratch_pool.program;
    size_t count = run->recorded.recording.steps.count;
    double cpu_before = sd_cpu_seconds();
    *report =
        (struct sd_report){.settings = &run->settings,
                           .bounds = program->store_log ? "the store log"
                                     : program->is_fed  ? "start-up, and each command of the input"
                                                        : "the recorded run"};
    report->scope = scope_of(&run->settings);
    if (!sd_has_succeeded(run->recorded.ending))
        return replay_exit(run, arena, report);
    const char *obstacle = sd_pmem_why_uncheckable(run, arena);
    if (!obstacle)
        SD_TRY(sd_pmem_verify(run, err));
    if (!obstacle && !check->replayed)
        SD_TRY(sd_pmem_test_reads(run, err));
    struct job job = {.run = run,
                      .check = check,
                      .arena = arena,
                      .report = report,
                      .first_step = check->replayed && program->is_fed ? count - 1 : 0};
    job.progress.planned = report->workloads_planned = count - job.first_step;
    job.pool = (struct sd_pool){.context = &job,
                                .jobs = check->jobs,
                                .limit = obstacle ? 0 : job.progress.planned,
                                .work = work,
                                .retire = retire,
                                .receive = receive,
                                .died = died,
                                .tick = tick};
    sd_batch_results_init(&job.results);
    enum sd_status status = sd_pool_run(&job.pool, err);
    if (status == SD_OK)
        conclude(&job, obstacle);
    sd_batch_results_free(&job.results);
    free(job.witnesses.items);
    report->cpu_seconds = sd_cpu_seconds() - cpu_before;
    return status;
}
