#include "subjects/app/windows/runner.h"

#include "subjects/app/amplify.h"
#include "subjects/app/profile.h"
#include "subjects/simulator/simulator.h"

#include <inttypes.h>

enum {
    SURVEYED_A_MEGABYTE = 16000, /* Bytes, for each of --memory. */
    LARGEST_SCALE = 24           /* At which a window fills SD_SIMULATED_BYTE_LIMIT. */
};

/* ---- Windows ---- */

struct sd_call_window sd_window_of(const struct sd_workload *workload)
{
    size_t start = workload->calls.items->origin - 1;
    return (struct sd_call_window){start, start + workload->setup_count,
                                   start + workload->calls.count};
}

/* The workload of a whole replay begins with the set-up. */
bool sd_is_window(const struct sd_program *program, const struct sd_workload *workload)
{
    const struct sd_calls *calls = &workload->calls;
    bool is = calls->count > 0 && calls->items->origin > program->setup_count;
    for (size_t i = 0; is && i < calls->count; i++)
        is = calls->items[i].origin == calls->items->origin + i;
    return is;
}

static enum sd_status measure(struct sd_windowing *windowing, struct sd_call_window window,
                              struct sd_error *err)
{
    const struct sd_slice *slice = &windowing->slicer.slice;
    size_t setup = windowing->slicer.changes.program->setup_count;
    sd_slicer_cut(&windowing->slicer, window);
    bool is_large =
        slice->bytes > SD_SIMULATED_BYTE_LIMIT || slice->pages.count > SD_FILE_SIZE_LIMIT / SD_PAGE;
    if (is_large || slice->program.calls.count > SD_SIMULATED_CALL_LIMIT)
        return sd_fail(
            err, SD_EINPUT,
            "calls %zu to %zu are too large for a port: with the files that they change or move, chiefly %.500s, they exceed its limit of %d %s at a time; --fs posix has no such limit",
            window.first + 1 - setup, window.end - setup,
            sd_quoted(&windowing->arena, slice->largest),
            is_large ? SD_SIMULATED_BYTE_LIMIT >> 20 : SD_SIMULATED_CALL_LIMIT,
            is_large ? "MiB" : "calls");
    windowing->needed_bytes = SD_MAX(windowing->needed_bytes, slice->bytes);
    windowing->needed_files = SD_MAX(windowing->needed_files, slice->files);
    return SD_OK;
}

static uint64_t count_written(const struct sd_program *program)
{
    uint64_t bytes = 0;
    for (size_t i = program->setup_count; i < program->calls.count; i++) {
        const struct sd_call *call = &program->calls.items[i].call;
        bytes += call->op == SD_WRITE ? call->length : 0;
    }
    return bytes;
}

enum sd_status sd_windowing_open(struct sd_program *program, const struct sd_settings *settings,
                                 const struct sd_call_window *only, struct sd_error *err)
{
    if (program->setup_count == program->calls.count)
        return SD_OK;
    struct sd_windowing *windowing = program->windowing = sd_alloc(sizeof *windowing);
    struct sd_slicer *slicer = &windowing->slicer;
    windowing->scale =
        SD_MIN(SD_MAX(settings->budget / SD_PROGRAM_BUDGET, 1), (uint64_t)LARGEST_SCALE);
    sd_slicer_init(slicer, program, windowing->scale);
    if (only)
        SD_PUSH(windowing->windows, *only);
    else if (!sd_fits_port(&slicer->changes, windowing->scale))
        windowing->windows = sd_list_windows(&slicer->changes, slicer->joins, windowing->scale);
    if (windowing->windows.count == 0) {
        sd_windowing_close(program);
        return SD_OK;
    }
    SD_EACH(window, windowing->windows)
        SD_TRY(measure(windowing, *window, err));
    const struct sd_call_window whole = {program->setup_count, program->setup_count,
                                         program->calls.count};
    struct sd_error ignored;
    uint64_t megabytes = settings->memory ? settings->memory : SD_PROGRAM_MEGABYTES;
    if (count_written(program) / SURVEYED_A_MEGABYTE <= megabytes &&
        sd_needs_survey(&slicer->changes, &windowing->windows, windowing->scale) &&
        measure(windowing, whole, &ignored) == SD_OK)
        SD_PUSH(windowing->windows, whole);
    return SD_OK;
}

void sd_windowing_close(struct sd_program *program)
{
    struct sd_windowing *windowing = program->windowing;
    if (!windowing)
        return;
    sd_plan_free(&windowing->replays);
    sd_slicer_free(&windowing->slicer);
    sd_arena_free(&windowing->arena);
    free(windowing->windows.items);
    free(windowing);
    program->windowing = NULL;
}

void sd_windowing_enter(struct sd_windowing *windowing, struct sd_call_window window,
                        const struct sd_port *port)
{
    const struct sd_slice *slice = &windowing->slicer.slice;
    sd_plan_free(&windowing->replays);
    windowing->replays = (struct sd_plan){0};
    sd_slicer_cut(&windowing->slicer, window);
    if (sd_is_survey(windowing->slicer.changes.program, window, windowing->scale))
        sd_plan_without_writeback(&windowing->replays, &slice->program, port);
    else
        sd_plan_program(&windowing->replays, &slice->program, port);
    SD_EACH(replay, windowing->replays.files) {
        for (size_t i = replay->setup_count; i < replay->calls.count; i++) {
            uint32_t origin = replay->calls.items[i].origin;
            if (origin > 0 && origin <= slice->unchecked_count)
                replay->setup_count = i + 1; /* WIN2 */
        }
    }
}

/* ---- The runner ---- */

static void make_workload(const void *context, uint64_t number, struct sd_arena *arena,
                          struct sd_workload *workload)
{
    (void)arena;
    const struct sd_windowing *windowing = context;
    const struct sd_call_window *window = &windowing->windows.items[number];
    for (size_t i = window->start; i < window->end; i++)
        sd_workload_add(workload, windowing->slicer.changes.program->calls.items[i].call);
    workload->setup_count = window->first - window->start;
}

static struct sd_windowing *enter(void *context, const struct sd_workload *workload)
{
    struct sd_simulator *simulator = context;
    struct sd_windowing *windowing = sd_program_of(&simulator->target->settings)->windowing;
    if (simulator->session.target)
        sd_session_clear(&simulator->session);
    sd_windowing_enter(windowing, sd_window_of(workload), &simulator->target->port);
    return windowing;
}

/* Of the failures with one key, the window keeps that of the shortest replay. */
static void keep_symptom(struct sd_symptoms *symptoms, struct sd_symptom symptom)
{
    SD_EACH(known, *symptoms) {
        if (known->key == symptom.key) {
            *known = symptom.call_count < known->call_count ? symptom : *known;
            return;
        }
    }
    SD_PUSH(*symptoms, symptom);
}

static void check(void *context, struct sd_job job, struct sd_job_result *result)
{
    const struct sd_simulator *simulator = context;
    struct sd_windowing *windowing = enter(context, job.workload);
    const struct sd_runner *inner = &windowing->inner;
    struct sd_symptoms met = {0};
    sd_arena_release(&windowing->arena, 0);
    SD_EACH(replay, windowing->replays.files) {
        struct sd_job_result own = {.totals = result->totals,
                                    .symptoms = {.items = met.items, .capacity = met.capacity},
                                    .lack = inner->lacks(context, replay)};
        if (!own.lack)
            inner->check(context, (struct sd_job){.workload = replay, .number = job.number}, &own);
        met = own.symptoms;
        SD_EACH(symptom, met) {
            symptom->state =
                sd_arena_format(&windowing->arena, "%td", replay - windowing->replays.files.items);
            keep_symptom(&result->symptoms, *symptom);
        }
        result->lack = own.lack;
        result->cut_short = result->cut_short || own.cut_short;
        result->is_undone = own.is_undone;
        if (own.lack || own.is_undone || (simulator->orders->first && met.count > 0))
            break;
    }
    /* The earliest window is the one to explain. */
    SD_EACH(symptom, result->symptoms)
        symptom->call_count = 1;
    free(met.items);
}

static bool reproduce(void *context, const struct sd_workload *workload,
                      const struct sd_symptom *symptom, struct sd_arena *arena,
                      struct sd_evidence *evidence)
{
    struct sd_windowing *windowing = enter(context, workload);
    uint64_t number = 0;
    bool is_known = symptom->state && sd_parse_number(symptom->state, &number) &&
                    number < windowing->replays.files.count;
    return windowing->inner.reproduce(
        context, &windowing->replays.files.items[is_known ? number : 0], symptom, arena, evidence);
}

void sd_windowing_adapt(struct sd_windowing *windowing, struct sd_subject *subject)
{
    uint64_t count = windowing->windows.count;
    bool amplifies = windowing->slicer.changes.program->amplifies;
    windowing->inner = subject->runner;
    subject->source = (struct sd_source){
        .context = windowing,
        .description = amplifies ? "the recorded run in windows, each as it is and amplified"
                                 : "the recorded run in windows, not amplified",
        .size = count,
        .share = count,
        .batch_count = count,
        .workload = make_workload};
    subject->runner.is_costly = true;
    subject->runner.lacks = NULL;
    subject->runner.fails_on_return = NULL;
    subject->runner.check = check;
    subject->runner.reproduce = reproduce;
}

void sd_windowing_conclude(const struct sd_windowing *windowing, struct sd_arena *arena,
                           struct sd_report *report)
{
    SD_PUSH(report->assumptions, "pages that no call touches are safe, and are not simulated");
    if (windowing->windows.count < 2)
        return;
    bool has_survey = sd_is_survey(windowing->slicer.changes.program, SD_LAST(windowing->windows),
                                   windowing->scale);
    SD_PUSH(
        report->limits,
        sd_arena_format(
            arena,
            "the run was cut into %zu overlapping windows, before each of which all is written back but some files' last writes%s; a larger --budget makes them longer",
            windowing->windows.count - has_survey,
            has_survey ? ", and was replayed whole only without writeback" : ""));
}
