#include "subjects/pmem/run.h"

#include "base/file.h"
#include "explore/run/workers.h"
#include "explore/session/deadline.h"
#include "subjects/pmem/profile.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

enum {
    LEAST_TIMEOUT = 3, /* Seconds. */
    TIMEOUT_FACTOR = 30
};

enum sd_status sd_pmem_open(struct sd_pmem_run *run, const struct sd_settings *settings,
                            const char *preload, struct sd_error *err)
{
    *run =
        (struct sd_pmem_run){.settings = *settings,
                             .scratch_pool = {.program = sd_pmem_of(settings), .preload = preload}};
    run->judge = run->scratch_pool.program->check ? &sd_command_judge : &sd_output_judge;
    sd_totals_init(&run->totals);
    run->shared = sd_shared_new(sizeof *run->shared);
    if (!run->shared)
        return sd_fail(err, SD_ESYSTEM, "cannot share memory with workers: %s", strerror(errno));
    SD_TRY(sd_model_find(settings->model, &run->pending.model, err));
    return sd_scratch_pool_open(&run->scratch_pool, NULL, err);
}

void sd_pmem_close(struct sd_pmem_run *run)
{
    if (!run->scratch_pool.program)
        return;
    if (run->crasher.points)
        sd_crasher_free(&run->crasher);
    sd_recorded_run_free(&run->recorded);
    sd_scratch_pool_close(&run->scratch_pool);
    sd_totals_free(&run->totals);
    sd_diagnostics_free(&run->diagnostics);
    sd_pending_free(&run->pending);
    free(run->lost.items);
    free(run->earlier_output.items);
    free(run->failures.items);
    free(run->witnesses.items);
    free(run->overwritten.items);
    for (size_t depth = 0; depth < SD_CRASH_LIMIT; depth++) {
        free(run->known[depth].all.items);
        sd_arena_free(&run->known[depth].arena);
    }
    sd_pmem_forget_causes(run);
    sd_map_free(&run->following.lost_lines);
    sd_map_free(&run->following.fruitless);
    sd_shared_free(run->shared, sizeof *run->shared);
    sd_arena_free(&run->arena);
    sd_arena_free(&run->scratch);
}

void sd_pmem_begin(struct sd_pmem_run *run, const struct sd_check *check)
{
    run->began = sd_now();
    run->wants_first = check->first;
    run->replayed_problem = check->replayed ? check->replayed->problem : NULL;
    run->scratch_pool.halt =
        (struct sd_halt){.flag = check->interrupted,
                         .deadline = check->seconds > 0 ? run->began + check->seconds : 0};
}

void sd_pmem_allow_overtime(struct sd_pmem_run *run, double seconds)
{
    run->scratch_pool.halt.is_due = sd_deadline_is_near;
    run->scratch_pool.halt.grace = seconds;
}

enum sd_status sd_pmem_fork(struct sd_pmem_run *run, struct sd_error *err)
{
    if (run->is_worker)
        return SD_OK;
    sd_pool_image_invalidate_all(&run->recorded.image);
    sd_totals_clear(&run->totals);
    run->snapshot_count = 0;
    run->allowed_for = SIZE_MAX;
    enum sd_status status = sd_scratch_pool_fork(&run->scratch_pool, err);
    run->recorded.image.path = run->scratch_pool.path;
    run->is_worker = status == SD_OK;
    return status;
}

void sd_pmem_adopt(struct sd_pmem_run *run, const char *start, struct sd_words commands,
                   size_t earlier)
{
    run->start = start;
    run->commands = commands;
    run->earlier = earlier;
    run->shown = run->recorded.recording.events.count;
    run->lost.count = run->overwritten.count = run->passed = 0;
    run->allowed_for = SIZE_MAX;
    sd_pending_restore(&run->pending, NULL, 0);
}

static void put(struct sd_pmem_run *run, uint64_t offset, const sd_atom *atoms, size_t size)
{
    for (size_t i = 0; i < size; i++)
        run->recorded.image.bytes[offset + i] = (uint8_t)atoms[i];
    sd_pool_image_touch(&run->recorded.image, offset, size);
}

/* The most that had been printed while the cut was possible. What follows a step's last event may
 * be a later step's, so it counts from that step's first crash point on. */
static void show_output(struct sd_pmem_run *run, const struct sd_cut *cut)
{
    const struct sd_recording *recording = &run->recorded.recording;
    struct sd_text *promises = &run->scratch_pool.promises;
    bool is_last = cut->point == recording->events.count && run->step + 1 >= recording->steps.count;
    uint64_t size = sd_printed_before(recording, cut->point);
    if (cut->at_end && !is_last)
        size = cut->point > 0 ? sd_printed_before(recording, cut->point - 1) : 0;
    promises->count = 0;
    sd_text_bytes(promises, sd_text_string(&run->earlier_output), run->earlier_output.count);
    sd_text_bytes(promises, sd_text_string(&recording->output), size);
}

void sd_pmem_show(struct sd_pmem_run *run, const struct sd_cut *cut)
{
    show_output(run, cut);
    const struct sd_event *events = run->recorded.recording.events.items;
    while (run->overwritten.count > 0) {
        struct sd_pmem_byte old = run->overwritten.items[--run->overwritten.count];
        put(run, old.offset, &(sd_atom){old.value}, 1);
    }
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

static void put_on_top(struct sd_pmem_run *run, uint64_t offset, const sd_atom *atoms, size_t size)
{
    for (size_t i = 0; i < size; i++)
        SD_PUSH(run->overwritten,
                (struct sd_pmem_byte){.offset = offset + i,
                                      .value = run->recorded.image.bytes[offset + i]});
    put(run, offset, atoms, size);
}

void sd_pmem_show_state(struct sd_pmem_run *run, const struct sd_pmem_state *state)
{
    sd_pmem_show(run, &state->cuts[0]);
    for (unsigned depth = 1; depth <= state->depth; depth++) {
        const struct sd_cut *cut = &state->cuts[depth];
        for (size_t i = 0; i < cut->point; i++) {
            const struct sd_event *event = &state->events[depth][i];
            if (sd_is_store(event))
                put_on_top(run, event->offset, event->after, event->size);
        }
        for (size_t i = cut->count; i-- > 0;) {
            if (!cut->persisted[i])
                put_on_top(run, cut->pieces[i].offset, cut->pieces[i].before, cut->pieces[i].size);
        }
    }
}

enum sd_status sd_pmem_record_recovery(struct sd_pmem_run *run, struct sd_recorded_run *recorded)
{
    SD_TRY(sd_record_recovery(&run->scratch_pool, &run->recorded.image, recorded, &run->trouble));
    if (!sd_has_succeeded(recorded->ending))
        return sd_fail(&run->trouble, SD_ELIMIT,
                       "a recovery that had passed %s while it was recorded",
                       sd_exit_text(recorded->ending, &run->arena));
    if (recorded->missed != UINT64_MAX)
        return sd_fail(
            &run->trouble, SD_ELIMIT,
            "a recovery cannot be crashed, since it changes the pool unseen at or after byte %" PRIu64
            ", by write() or a statically linked helper, say",
            recorded->missed);
    return SD_OK;
}

void sd_pmem_pass_to(struct sd_pmem_run *run, size_t event)
{
    if (event < run->passed) {
        sd_pending_restore(&run->pending, NULL, 0);
        run->passed = 0;
    }
    sd_crash_nowhere((struct sd_stretch){.events = run->recorded.recording.events.items,
                                         .first = run->passed,
                                         .end = event,
                                         .pending = &run->pending});
    run->passed = event;
}

static enum sd_status record(struct sd_pmem_run *run, const char *start, struct sd_words commands,
                             size_t earlier, struct sd_error *err)
{
    sd_recorded_run_free(&run->recorded);
    enum sd_status status =
        sd_record_on_copy(&run->scratch_pool, start, commands, &run->recorded, err);
    sd_pmem_adopt(run, start, commands, earlier);
    return status;
}

static const char *snapshot_path(struct sd_pmem_run *run, XXH128_hash_t hash)
{
    return sd_arena_format(&run->arena, "%s/%016" PRIx64 "%016" PRIx64, run->scratch_pool.folder,
                           hash.high64, hash.low64);
}

static const char *output_path(struct sd_pmem_run *run, XXH128_hash_t hash)
{
    return sd_arena_format(&run->arena, "%s.output", snapshot_path(run, hash));
}

/* Leaves at the scratch pool's path what the process does, when this line ends it. */
static enum sd_status end_process(struct sd_pmem_run *run, const char *start,
                                  struct sd_words commands, const char *line, struct sd_error *err)
{
    const struct sd_recording *recording = &run->recorded.recording;
    uint64_t count;
    const char *lost;
    SD_TRY(record(run, start, commands, 0, err));
    if (!sd_has_succeeded(run->recorded.ending))
        return sd_fail(err, SD_EINPUT, "the program %s before `%.80s`",
                       sd_exit_text(run->recorded.ending, &run->arena), line);
    if (!sd_crash_line_parse(line, &count, &lost)) {
        show_output(run, &(struct sd_cut){.point = recording->events.count});
        return SD_OK;
    }
    size_t first = SD_LAST(recording->steps).first;
    sd_pmem_pass_to(run, first + SD_MIN(count, recording->events.count - first));
    struct sd_cut cut = sd_cut_pin(&run->pending, lost, run->passed, false, &run->arena);
    sd_pmem_show(run, &cut);
    return sd_pool_image_save(&run->recorded.image, err);
}

/* With the output that is shown. */
static enum sd_status keep_snapshot(struct sd_pmem_run *run, XXH128_hash_t hash,
                                    struct sd_error *err)
{
    const struct sd_text *output = &run->scratch_pool.promises;
    XXH128_hash_t *slot = &run->snapshots[run->snapshot_count % SD_SNAPSHOT_LIMIT];
    if (run->snapshot_count++ >= SD_SNAPSHOT_LIMIT) {
        unlink(snapshot_path(run, *slot));
        unlink(output_path(run, *slot));
    }
    *slot = hash;
    if (output->count > 0)
        SD_TRY(sd_write_file(output_path(run, hash), output->items, output->count, err));
    rename(run->scratch_pool.path, snapshot_path(run, hash));
    return SD_OK;
}

static enum sd_status resume(struct sd_pmem_run *run, XXH128_hash_t hash, const char **start,
                             struct sd_error *err)
{
    const char *output = output_path(run, hash);
    *start = snapshot_path(run, hash);
    run->earlier_output.count = 0;
    return access(output, F_OK) == 0 ? sd_read_file(output, &run->earlier_output, err) : SD_OK;
}

static XXH128_hash_t hash_lines(struct sd_words script, size_t count)
{
    struct sd_text text = {0};
    for (size_t i = 0; i < count; i++)
        sd_text_bytes(&text, script.items[i], strlen(script.items[i]) + 1);
    XXH128_hash_t hash = XXH3_128bits(text.items, text.count);
    free(text.items);
    return hash;
}

enum sd_status sd_pmem_play(struct sd_pmem_run *run, struct sd_words script, struct sd_error *err)
{
    sd_recorded_run_free(&run->recorded);
    sd_arena_release(&run->arena, 0);
    size_t first = script.count;
    while (first > 0 && !(sd_ends_process(script.items[first - 1]) &&
                          access(snapshot_path(run, hash_lines(script, first)), F_OK) == 0))
        first--;
    const char *start = run->scratch_pool.program->start;
    run->earlier_output.count = 0;
    if (first > 0)
        SD_TRY(resume(run, hash_lines(script, first), &start, err));
    for (size_t i = first; i < script.count; i++) {
        if (!sd_ends_process(script.items[i]))
            continue;
        SD_TRY(end_process(run, start,
                           (struct sd_words){.items = script.items + first, .count = i - first},
                           script.items[i], err));
        first = i + 1;
        SD_TRY(keep_snapshot(run, hash_lines(script, first), err));
        SD_TRY(resume(run, hash_lines(script, first), &start, err));
    }
    return record(run, start,
                  (struct sd_words){.items = script.items + first, .count = script.count - first},
                  first, err);
}

/* A judge that fails on the final image, or never opens it, can tell nothing about a crash. */
static enum sd_status observe_final(struct sd_pmem_run *run, struct sd_observation *observation,
                                    struct sd_error *err)
{
    const struct sd_pmem_program *program = run->scratch_pool.program;
    struct sd_pool_image *image = &run->recorded.image;
    sd_pmem_show(run, &(struct sd_cut){.point = run->recorded.recording.events.count});
    SD_TRY(sd_pool_image_save(image, err));
    sd_pool_image_watch_opening(image);
    enum sd_status status =
        sd_pmem_observe(&run->scratch_pool, SD_WIRE_PLAIN, &run->arena, observation, err);
    bool was_opened = sd_pool_image_was_accessed(image);
    sd_pool_image_invalidate_all(image);
    SD_TRY(status);
    const char *failure = sd_has_succeeded(observation->exit)
                              ? NULL
                              : sd_pmem_judge(run, observation, true, &run->arena).text;
    bool is_expected = failure && program->check && run->replayed_problem &&
                       strcmp(failure, run->replayed_problem) == 0;
    if (failure && !is_expected)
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
    struct sd_scratch_pool *scratch_pool = &run->scratch_pool;
    struct sd_observation own;
    struct sd_observation other = {0};
    SD_TRY(observe_final(run, &own, err));
    if (scratch_pool->timeout == SD_CRASH_FREE_SECONDS)
        scratch_pool->timeout =
            LEAST_TIMEOUT + TIMEOUT_FACTOR * own.exit.seconds +
            (scratch_pool->program->is_fed ? 2 * run->recorded.ending.seconds : 0);
    if (!scratch_pool->program->check)
        SD_TRY(sd_pmem_observe_crash_free(run, run->commands.count, &other, err));
    run->final = own;
    if (sd_outputs_equal(&own, &other))
        return SD_OK;
    return sd_fail(
        err, SD_EINPUT,
        "two crash-free runs are observed differently: %s; fix the program's seeds, or judge with --check",
        sd_judge_output(&own, (struct sd_observation[]){other, other}, true, &run->arena).text);
}

uint16_t sd_module_hash(const char *module)
{
    return (uint16_t)XXH3_64bits(module, strlen(module));
}

uint32_t sd_site_hash(const struct sd_pmem_run *run, const struct sd_call_site *site, size_t depth)
{
    uint32_t hash = 0;
    for (size_t i = 0; i < depth && site->frames[i]; i++)
        hash = hash * 31 + run->scratch_pool.locations.all.items[site->frames[i] - 1].hash;
    return hash;
}

static void note_use(struct sd_pmem_run *run, enum sd_diagnostic_kind kind,
                     const struct sd_call_site *site)
{
    const struct sd_code_location *code =
        site->frames[0] ? &run->scratch_pool.locations.all.items[site->frames[0] - 1] : NULL;
    if (code && code->module)
        sd_diagnostics_add(&run->diagnostics,
                           (struct sd_diagnostic){.address = code->address,
                                                  .kind = (uint8_t)kind,
                                                  .op = sd_module_hash(code->module)});
}

void sd_pmem_diagnose(struct sd_pmem_run *run)
{
    const struct sd_recording *recording = &run->recorded.recording;
    for (size_t i = 0; i < recording->events.count; i++) {
        const struct sd_event *event = &recording->events.items[i];
        if (recording->marks.items[i] & SD_UNLOGGED)
            note_use(run, SD_UNLOGGED_STORE, &event->site);
        if (sd_is_store(event) || event->locked || recording->marks.items[i] & SD_BY_LIBRARY ||
            !run->pending.model->warnings)
            continue;
        sd_pmem_pass_to(run, i);
        note_use(run, sd_judge_use(&run->pending, event), &event->site);
    }
    SD_EACH(addition, recording->additions)
        note_use(run, addition->is_repeated ? SD_REPEATED_ADDITION : SD_USEFUL_ADDITION,
                 &addition->site);
}
