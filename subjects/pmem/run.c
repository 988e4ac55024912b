#include "subjects/pmem/run.h"

#include "explore/run/workers.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

enum {
    LEAST_PATIENCE = 3, /* Seconds. */
    PATIENCE_FACTOR = 30,
    GRACE_SECONDS = 2,
    GRACE_SHARE = 20 /* A long run gets this part of its time on top. */
};

enum sd_status sd_pmem_open(struct sd_pmem_run *run, const struct sd_settings *settings,
                            const char *preload, struct sd_error *err)
{
    *run = (struct sd_pmem_run){.settings = *settings,
                                .stage = {.program = settings->pmem, .preload = preload}};
    sd_totals_init(&run->totals);
    run->evidence = sd_shared_new(sizeof *run->evidence);
    if (!run->evidence)
        return sd_fail(err, SD_ESYSTEM, "cannot share memory with workers: %s", strerror(errno));
    SD_TRY(sd_model_find(settings->model, &run->pending.model, err));
    return sd_stage_open(&run->stage, NULL, err);
}

void sd_pmem_close(struct sd_pmem_run *run)
{
    if (!run->stage.program)
        return;
    if (run->crasher.points)
        sd_crasher_free(&run->crasher);
    sd_take_free(&run->take);
    sd_stage_close(&run->stage);
    sd_totals_free(&run->totals);
    sd_diagnostics_free(&run->diagnostics);
    sd_pending_free(&run->pending);
    free(run->lost.items);
    free(run->failures.items);
    free(run->witnesses.items);
    free(run->known.items);
    sd_pmem_causes_free(&run->causes);
    sd_map_free(&run->following.lost_lines);
    sd_map_free(&run->following.fruitless);
    sd_shared_free(run->evidence, sizeof *run->evidence);
    sd_arena_free(&run->arena);
    sd_arena_free(&run->scratch);
}

void sd_pmem_begin(struct sd_pmem_run *run, const struct sd_check *check)
{
    run->began = sd_now();
    run->wants_first = check->first;
    run->replayed_problem = check->replayed ? check->replayed->problem : NULL;
    run->stage.halt =
        (struct sd_halt){.flag = check->interrupted,
                         .deadline = check->seconds > 0 ? run->began + check->seconds : 0};
}

void sd_pmem_allow_overtime(struct sd_pmem_run *run, double seconds)
{
    struct sd_halt *halt = &run->stage.halt;
    halt->grace = GRACE_SECONDS + SD_MAX(halt->deadline - run->began, 0) / GRACE_SHARE + seconds;
}

enum sd_status sd_pmem_fork(struct sd_pmem_run *run, struct sd_error *err)
{
    sd_canvas_spoil_all(&run->take.canvas);
    sd_totals_clear(&run->totals);
    run->snapshot_count = 0;
    run->allowed_for = SIZE_MAX;
    enum sd_status status = sd_stage_fork(&run->stage, err);
    run->take.canvas.path = run->stage.path;
    return status;
}

void sd_pmem_adopt(struct sd_pmem_run *run, const char *start, struct sd_words commands,
                   size_t earlier)
{
    run->start = start;
    run->commands = commands;
    run->earlier = earlier;
    run->shown = run->take.recording.events.count;
    run->lost.count = run->passed = 0;
    run->allowed_for = SIZE_MAX;
    sd_pending_restore(&run->pending, NULL, 0);
}

static void put(struct sd_pmem_run *run, uint64_t offset, const sd_atom *atoms, size_t size)
{
    for (size_t i = 0; i < size; i++)
        run->take.canvas.bytes[offset + i] = (uint8_t)atoms[i];
    sd_canvas_touch(&run->take.canvas, offset, size);
}

void sd_pmem_show(struct sd_pmem_run *run, const struct sd_cut *cut)
{
    const struct sd_event *events = run->take.recording.events.items;
    SD_EACH(piece, run->lost)
        put(run, piece->offset, piece->after, piece->size);
    while (run->shown != cut->point) {
        bool goes_on = run->shown < cut->point;
        const struct sd_event *event = &events[goes_on ? run->shown++ : --run->shown];
        if (sd_is_store(event))
            put(run, event->offset, goes_on ? event->after : event->before, event->size);
    }
    run->lost.count = 0;
    for (size_t i = 0; i < cut->count; i++) {
        if (!cut->persisted[i])
            SD_PUSH(run->lost, cut->pieces[i]);
    }
    for (size_t i = run->lost.count; i-- > 0;)
        put(run, run->lost.items[i].offset, run->lost.items[i].before, run->lost.items[i].size);
}

void sd_pmem_pass_to(struct sd_pmem_run *run, size_t event)
{
    if (event < run->passed) {
        sd_pending_restore(&run->pending, NULL, 0);
        run->passed = 0;
    }
    sd_crash_nowhere(
        (struct sd_stretch){run->take.recording.events.items, run->passed, event, &run->pending});
    run->passed = event;
}

static enum sd_status record(struct sd_pmem_run *run, const char *start, struct sd_words commands,
                             size_t earlier, struct sd_error *err)
{
    sd_take_free(&run->take);
    enum sd_status status = sd_record_on_copy(&run->stage, start, commands, &run->take, err);
    sd_pmem_adopt(run, start, commands, earlier);
    return status;
}

static const char *snapshot_path(struct sd_pmem_run *run, uint64_t hash)
{
    return sd_arena_format(&run->arena, "%s/%016" PRIx64, run->stage.folder, hash);
}

/* Leaves at the stage's path what the process does, when this line ends it. */
static enum sd_status end_process(struct sd_pmem_run *run, const char *start,
                                  struct sd_words commands, const char *line, struct sd_error *err)
{
    const struct sd_recording *recording = &run->take.recording;
    uint64_t count;
    const char *lost;
    SD_TRY(record(run, start, commands, 0, err));
    if (!sd_has_succeeded(run->take.ending))
        return sd_fail(err, SD_EINPUT, "the program %s before `%.80s`",
                       sd_exit_text(run->take.ending, &run->arena), line);
    if (!sd_crash_line_parse(line, &count, &lost))
        return SD_OK;
    size_t first = SD_LAST(recording->chapters).first;
    sd_pmem_pass_to(run, first + SD_MIN(count, recording->events.count - first));
    struct sd_cut cut = {run->passed, false, run->pending.pieces.items,
                         SD_NEW(&run->arena, bool, run->pending.pieces.count),
                         run->pending.pieces.count};
    sd_pending_lose(&run->pending, lost, cut.persisted);
    sd_pmem_show(run, &cut);
    return sd_canvas_save(&run->take.canvas, err);
}

static void keep_snapshot(struct sd_pmem_run *run, uint64_t hash)
{
    uint64_t *slot = &run->snapshots[run->snapshot_count % SD_SNAPSHOT_LIMIT];
    if (run->snapshot_count++ >= SD_SNAPSHOT_LIMIT)
        unlink(snapshot_path(run, *slot));
    *slot = hash;
    rename(run->stage.path, snapshot_path(run, hash));
}

static uint64_t hash_lines(struct sd_words script, size_t count)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++)
        hash = XXH3_64bits_withSeed(script.items[i], strlen(script.items[i]) + 1, hash);
    return hash;
}

enum sd_status sd_pmem_play(struct sd_pmem_run *run, struct sd_words script, struct sd_error *err)
{
    sd_take_free(&run->take);
    sd_arena_release(&run->arena, 0);
    size_t first = script.count;
    while (first > 0 && !(sd_ends_process(script.items[first - 1]) &&
                          access(snapshot_path(run, hash_lines(script, first)), F_OK) == 0))
        first--;
    const char *start =
        first ? snapshot_path(run, hash_lines(script, first)) : run->stage.program->start;
    for (size_t i = first; i < script.count; i++) {
        if (!sd_ends_process(script.items[i]))
            continue;
        SD_TRY(end_process(run, start, (struct sd_words){script.items + first, i - first, 0},
                           script.items[i], err));
        first = i + 1;
        keep_snapshot(run, hash_lines(script, first));
        start = snapshot_path(run, hash_lines(script, first));
    }
    return record(run, start, (struct sd_words){script.items + first, script.count - first, 0},
                  first, err);
}

/* A judge that fails on the final image, or never opens it, can tell nothing about a crash. */
static enum sd_status observe_final(struct sd_pmem_run *run, struct sd_observation *observation,
                                    struct sd_error *err)
{
    const struct sd_pmem_program *program = run->stage.program;
    struct sd_canvas *canvas = &run->take.canvas;
    sd_pmem_show(run, &(struct sd_cut){.point = run->take.recording.events.count});
    SD_TRY(sd_canvas_save(canvas, err));
    sd_canvas_watch_opening(canvas);
    enum sd_status status = sd_observe(&run->stage, SD_WIRE_PLAIN, &run->arena, observation, err);
    bool was_opened = sd_canvas_was_accessed(canvas);
    sd_canvas_spoil_all(canvas);
    SD_TRY(status);
    const char *failure = sd_describe_failure(program, observation, &run->arena);
    bool is_expected =
        program->check && run->replayed_problem && strcmp(failure, run->replayed_problem) == 0;
    if (!sd_has_succeeded(observation->exit) && !is_expected)
        return sd_fail(err, SD_EINPUT, "on the pool as the program left it, with no crash, %s",
                       failure);
    if (was_opened)
        return SD_OK;
    return sd_fail(err, SD_EINPUT, "%s, so every crash image would pass",
                   program->check ? "the check command never opens the file that replaces {}"
                                  : "the program never opens its pool to answer --observe");
}

enum sd_status sd_pmem_verify(struct sd_pmem_run *run, struct sd_error *err)
{
    struct sd_stage *stage = &run->stage;
    struct sd_observation own;
    struct sd_observation other = {0};
    SD_TRY(observe_final(run, &own, err));
    if (stage->patience == SD_CRASH_FREE_SECONDS)
        stage->patience = LEAST_PATIENCE + PATIENCE_FACTOR * own.exit.seconds +
                          (stage->program->is_fed ? 2 * run->take.ending.seconds : 0);
    if (!stage->program->check)
        SD_TRY(sd_observe_crash_free(stage, run->start, run->commands, run->commands.count,
                                     &run->arena, &other, err));
    run->final = own;
    if (own.hash == other.hash)
        return SD_OK;
    return sd_fail(
        err, SD_EINPUT,
        "two crash-free runs are observed differently: %s; fix the program's seeds, or judge with --check",
        sd_judge_observation(stage->program, &own, (struct sd_observation[]){other, other}, true,
                             &run->arena)
            .text);
}

uint16_t sd_module_hash(const char *module)
{
    return (uint16_t)XXH3_64bits(module, strlen(module));
}

uint32_t sd_site_hash(const struct sd_pmem_run *run, const struct sd_call_site *site, size_t depth)
{
    uint32_t hash = 0;
    for (size_t i = 0; i < depth && site->frames[i]; i++)
        hash = hash * 31 + run->stage.spots.all.items[site->frames[i] - 1].hash;
    return hash;
}

static void diagnostic(struct sd_pmem_run *run, enum sd_diagnostic_kind kind,
                       const struct sd_call_site *site)
{
    const struct sd_spot *spot =
        site->frames[0] ? &run->stage.spots.all.items[site->frames[0] - 1] : NULL;
    if (spot && spot->module)
        sd_diagnostics_add(
            &run->diagnostics,
            (struct sd_diagnostic){spot->address, (uint8_t)kind, 0, sd_module_hash(spot->module)});
}

void sd_pmem_diagnostic(struct sd_pmem_run *run)
{
    const struct sd_recording *recording = &run->take.recording;
    for (size_t i = 0; i < recording->events.count; i++) {
        const struct sd_event *event = &recording->events.items[i];
        if (recording->marks.items[i] & SD_UNLOGGED)
            diagnostic(run, SD_UNLOGGED_STORE, &event->site);
        if (sd_is_store(event) || event->locked || recording->marks.items[i] & SD_BY_LIBRARY ||
            !run->pending.model->unit_size)
            continue;
        sd_pmem_pass_to(run, i);
        diagnostic(run, sd_judge_use(&run->pending, event), &event->site);
    }
    SD_EACH(addition, recording->additions)
        diagnostic(run, addition->is_repeated ? SD_REPEATED_ADDITION : SD_USEFUL_ADDITION,
                   &addition->site);
}
