/* subjects/pmem/verdict.c: what a verdict on a real program assumes, and what it leaves out. */
#include "subjects/pmem/runner.h"
#include "subjects/pmem/subject.h"

#include <inttypes.h>
#include <string.h>

static struct sd_source_line find_line(void *locations, uint32_t frame)
{
    const struct sd_code_location *code =
        &((struct sd_code_locations *)locations)->all.items[frame - 1];
    return (struct sd_source_line){.path = code->path, .line = code->line};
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
    sd_diagnostics_warn(&placed, model,
                        (struct sd_locator){.context = locations, .find = find_line}, arena,
                        report);
    sd_diagnostics_free(&placed);
}

static size_t count_stores(const struct sd_recording *recording)
{
    size_t count = 0;
    SD_EACH(event, recording->events)
        count += sd_is_store(event);
    return count;
}

const char *sd_pmem_describe_medium(const struct sd_pmem_program *program)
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
    if (!vacuity && run->settings.crashes > 1 && !run->shared->has_crashed_recovery)
        SD_PUSH(report->gaps, "no recovery stored to its image, so --crashes had none to crash");
}

static const char *describe_shortfall(const struct sd_pmem_run *run,
                                      const struct sd_diagnostic *diagnostic,
                                      struct sd_arena *arena)
{
    if (diagnostic->shortfall == SD_MANY_FAILURES)
        return "after a hang, very many failures or with --first, some crash states were left out";
    return sd_arena_format(
        arena, "where recovery inspects many torn bytes, a crash point got %" PRIu64 " recover%s",
        run->settings.budget, run->settings.budget == 1 ? "y" : "ies");
}

void sd_pmem_annotate(struct sd_pmem_run *run, const struct sd_diagnostics *diagnostics,
                      struct sd_arena *arena, struct sd_report *report)
{
    const struct sd_pmem_program *program = run->scratch_pool.program;
    bool has_inferred =
        sd_has_inferred_stores(&run->recorded.recording) || run->shared->has_inferred_recovery;
    if (run->settings.crashes > 1)
        SD_PUSH(report->assumptions, sd_arena_format(arena, "up to %" PRIu64 " crashes in a row",
                                                     run->settings.crashes));
    SD_PUSH(
        report->assumptions,
        program->store_log
            ? "the log's stores are cached and in order, and its flushes are clwb"
            : "threads interleave as they did in the run; libpmem's copies tear by aligned words");
    if (!program->store_log)
        SD_PUSH(report->assumptions, sd_pmem_describe_medium(program));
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
            SD_PUSH(report->limits, describe_shortfall(run, diagnostic, arena));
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

static void note_unread(const struct sd_pmem_run *run, struct sd_arena *arena,
                        struct sd_report *report)
{
    size_t read = run->recorded.recording.steps.count - 1;
    if (read >= run->commands.count)
        return;
    SD_PUSH(report->gaps,
            sd_arena_format(arena, "the program read only %zu of the %zu command%s", read,
                            run->commands.count, sd_plural(run->commands.count)));
    for (size_t i = read; i < run->commands.count; i++)
        report->unfinished =
            report->unfinished || run->commands.items[i][strspn(run->commands.items[i], " \t")];
}

void sd_pmem_conclude(void *context, const struct sd_search_summary *summary,
                      struct sd_arena *arena, struct sd_report *report)
{
    struct sd_pmem_run *run = ((struct sd_pmem_runner *)context)->run;
    if (!sd_has_succeeded(run->recorded.ending))
        return;
    sd_pmem_diagnose(run);
    SD_EACH(diagnostic, *summary->diagnostics)
        sd_diagnostics_add(&run->diagnostics, *diagnostic);
    sd_pmem_annotate(run, &run->diagnostics, arena, report);
    if (summary->is_whole && !summary->has_symptoms && !summary->replays)
        sd_pmem_doubt_pass(run, report);
    note_unread(run, arena, report);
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
