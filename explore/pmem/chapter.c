/* explore/pmem/chapter.c: crashes one chapter everywhere, and notes what fails.
 *
 * The upper half of a failure's key stands for the place of its first crash point. */
#include "explore/pmem/run.h"

#include <string.h>
#include <xxhash.h>

static uint32_t place_of(const struct sd_pmem_run *run, size_t event)
{
    const struct sd_recording *recording = &run->take.recording;
    const char *title = recording->chapters.items[run->chapter].title;
    if (event == sd_chapter_end(recording, run->chapter))
        return XXH32(title, strcspn(title, " \t"), 0);
    return sd_site_hash(run, &recording->events.items[event].site, 1);
}

static void close_point(struct sd_pmem_run *run)
{
    run->totals.counts.images = SD_MAX(run->totals.counts.images, run->point_images);
    run->point_images = 0;
}

static bool is_over(const struct sd_pmem_run *run)
{
    return *run->trouble.message || (run->stop && *run->stop) || (run->hunt && run->hunt->found);
}

static bool is_wanted(void *context, const struct sd_pending *pending, size_t event,
                      bool is_forcing)
{
    (void)pending;
    struct sd_pmem_run *run = context;
    close_point(run);
    run->point.point = event;
    return is_forcing && !is_over(run) &&
           (!run->hunt || run->hunt->any || place_of(run, event) == run->hunt->key >> 32);
}

/* Each line that can change doubles them, and so does each word that no cached store orders. */
static uint64_t count_images(const struct sd_space *space)
{
    unsigned bits = 0;
    SD_EACH(unit, space->units) {
        bool has_staged = false;
        for (const struct sd_cell *cell = &space->cells.items[unit->first_cell];
             cell < &space->cells.items[unit->first_cell] + unit->cell_count; cell++) {
            bool changes =
                memcmp(cell->options[0].bytes, cell->options[cell->option_count - 1].bytes,
                       cell->size * sizeof(sd_atom)) != 0;
            bits += changes && !(cell->staged && has_staged);
            has_staged = has_staged || (changes && cell->staged);
        }
    }
    return UINT64_C(1) << SD_MIN(bits, 62U);
}

static void enter(void *context, const struct sd_space *space)
{
    ((struct sd_pmem_run *)context)->space = (struct sd_space *)space;
}

static void leave(void *context)
{
    ((struct sd_pmem_run *)context)->space = NULL;
}

static struct sd_cut settle(struct sd_crash *crash, struct sd_arena *arena)
{
    size_t mark = sd_space_mark(&crash->space);
    sd_space_settle(&crash->space, true);
    struct sd_cut cut = sd_cut_take(crash, arena);
    sd_space_undo(&crash->space, mark);
    return cut;
}

static void offer(struct sd_pmem_run *run, struct sd_crash *crash)
{
    struct sd_cut cut = settle(crash, &run->arena);
    for (size_t i = 0; i < cut.count; i++)
        cut.persisted[i] = !cut.persisted[i];
    const char *lost = sd_ranges_write(cut.persisted, cut.count, &run->arena);
    run->guide->offer(
        run->guide->context,
        sd_arena_format(&run->arena, SD_CRASH_LINE_LEAD "%zu%s%s",
                        cut.point - run->take.recording.chapters.items[run->chapter].first,
                        lost ? " " : "", lost ? lost : ""));
}

static enum sd_reaction fail(struct sd_pmem_run *run, struct sd_problem problem,
                             struct sd_crash *crash)
{
    struct sd_failure failure = {.key = (uint64_t)place_of(run, crash->point) << 32 |
                                        problem.shape << 8 | problem.kind,
                                 .problem = problem,
                                 .call_count = run->earlier + run->chapter};
    struct sd_hunt *hunt = run->hunt;
    bool is_new = true;
    SD_EACH(known, run->failures)
        is_new = is_new && !sd_problems_alike(&known->problem, &problem);
    if (is_new)
        SD_PUSH(run->failures, failure);
    if (hunt && (hunt->any || hunt->key == failure.key)) {
        hunt->found = true;
        hunt->failure = failure;
        hunt->cuts[0] = settle(crash, &hunt->arena);
    }
    /* Each further hang would cost seconds. */
    return problem.kind == SD_HANG || is_over(run) ? SD_ABANDONED : SD_FAILED;
}

static enum sd_reaction judge(void *context, const void *outcome, struct sd_crash *crash)
{
    struct sd_pmem_run *run = context;
    bool took_new_path = run->took_new_path;
    run->took_new_path = false;
    if (!outcome && !*run->trouble.message)
        sd_error_set(&run->trouble, "a recovery read different bytes when it ran again");
    if (!outcome || is_over(run)) {
        run->point_images = 0;
        return SD_ABANDONED;
    }
    run->point_images = run->point_images ? run->point_images : count_images(&crash->space);
    struct sd_problem problem =
        sd_judge_observation(run->stage.program, outcome, run->allowed, crash->at_end, &run->arena);
    if (problem.kind)
        return fail(run, problem, crash);
    if (took_new_path)
        offer(run, crash);
    return SD_PASSED;
}

static void fell_short(void *context, enum sd_shortfall why, uint32_t address)
{
    struct sd_pmem_run *run = context;
    run->point_images = 0;
    sd_remarks_add(&run->remarks, (struct sd_remark){address, SD_FELL_SHORT, (uint8_t)why, 0});
}

static enum sd_status find_allowed(struct sd_pmem_run *run, size_t chapter)
{
    bool follows = chapter > 0 && run->allowed_for == chapter - 1;
    if (run->stage.program->check || run->allowed_for == chapter)
        return SD_OK;
    sd_canvas_spoil_all(&run->take.canvas);
    run->allowed_for = SIZE_MAX;
    run->allowed[0] = run->allowed[1];
    for (size_t side = follows; side < 2; side++)
        SD_TRY(sd_observe_crash_free(&run->stage, run->start, run->commands, chapter + side - 1,
                                     &run->arena, &run->allowed[side], &run->trouble));
    run->allowed_for = chapter;
    return SD_OK;
}

void sd_pmem_crash(struct sd_pmem_run *run, size_t chapter)
{
    static const struct sd_recovery recovery = {.enter = enter,
                                                .leave = leave,
                                                .run = sd_pmem_recover,
                                                .judge = judge,
                                                .fell_short = fell_short,
                                                .is_external = true};
    const struct sd_recording *recording = &run->take.recording;
    struct sd_stretch stretch = {recording->events.items, recording->chapters.items[chapter].first,
                                 sd_chapter_end(recording, chapter), &run->pending};
    if (!run->crasher.points)
        sd_crasher_init(&run->crasher, &run->setup, &recovery, run);
    run->crasher.sieve = (struct sd_sieve){run, is_wanted, true};
    run->chapter = chapter;
    run->failures.count = run->known.count = 0;
    sd_arena_release(&run->scratch, 0);
    if (find_allowed(run, chapter) != SD_OK)
        return;
    sd_pmem_pass_to(run, stretch.first);
    /* The last command must be durable without the help of the program's shutdown. */
    if (!run->stage.program->check && recording->shutdown > stretch.first &&
        recording->shutdown < stretch.end) {
        sd_crash_everywhere(&run->crasher,
                            (struct sd_stretch){stretch.events, stretch.first, recording->shutdown,
                                                stretch.pending},
                            &run->totals, &run->totals);
        stretch.first = recording->shutdown;
    }
    sd_crash_everywhere(&run->crasher, stretch, &run->totals, &run->totals);
    run->passed = stretch.end;
    close_point(run);
}

struct sd_problem sd_pmem_try(struct sd_pmem_run *run, const struct sd_cut *cut,
                              struct sd_arena *arena)
{
    struct sd_observation observation;
    sd_pmem_show(run, cut);
    enum sd_status status = sd_canvas_save(&run->take.canvas, &run->trouble);
    sd_canvas_spoil_all(&run->take.canvas);
    if (status != SD_OK ||
        sd_observe(&run->stage, SD_WIRE_PLAIN, arena, &observation, &run->trouble) != SD_OK)
        return (struct sd_problem){0};
    return sd_judge_observation(run->stage.program, &observation, run->allowed, cut->at_end, arena);
}
