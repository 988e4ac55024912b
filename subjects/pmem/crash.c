/* subjects/pmem/crash.c: crashes one step everywhere, and notes what fails.
 *
 * The upper half of a failure's key stands for the place of its first crash point, and the lower
 * for its symptom, its number of crashes and its culprits' lines. A *bare* key lacks the culprits.
 */
#include "subjects/pmem/run.h"

#include <string.h>
#include <xxhash.h>

enum {
    HANG_LIMIT = 8,
    TIMEOUT_DIVISOR = 8 /* After a hang, the step's other recoveries get this part of the time. */
};

static uint32_t place_of(const struct sd_pmem_run *run, size_t event)
{
    const struct sd_recording *recording = &run->recorded.recording;
    const char *title = recording->steps.items[run->step].title;
    if (event == sd_step_end(recording, run->step))
        return XXH32(title, strcspn(title, " \t"), 0);
    return sd_site_hash(run, &recording->events.items[event].site, 1);
}

static void close_point(struct sd_pmem_run *run)
{
    run->totals.counts.images = SD_MAX(run->totals.counts.images, run->point_images);
    run->point_images = 0;
}

static bool is_over(struct sd_pmem_run *run)
{
    return *run->trouble.message || sd_has_halted(&run->scratch_pool.halt) || run->is_left ||
           run->has_found;
}

static bool is_wanted(void *context, const struct sd_pending *pending, size_t event,
                      bool is_forcing)
{
    (void)pending;
    struct sd_pmem_run *run = context;
    close_point(run);

    if (!is_forcing || is_over(run) || (run->wanted && place_of(run, event) != *run->wanted >> 32))
        return false;

    sd_pmem_enter_point(run, place_of(run, event));
    return true;
}

/* Each line that can change doubles them, and so does each word that no cached store orders. */
static uint64_t count_images(const struct sd_space *space)
{
    unsigned bits = 0;
    SD_EACH(group, space->groups) {
        bool has_staged = false;
        for (const struct sd_cell *cell = &space->cells.items[group->first_cell];
             cell < &space->cells.items[group->first_cell] + group->cell_count; cell++) {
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
    (void)space;
    ((struct sd_pmem_run *)context)->entered++;
}

static void leave(void *context)
{
    ((struct sd_pmem_run *)context)->entered--;
}

static void offer(struct sd_pmem_run *run, struct sd_crash *crash)
{
    struct sd_cut cut = sd_pmem_settle(crash, NULL, &run->scratch).cuts[0];
    const char *lost = sd_cut_losses(&cut, &run->scratch);
    run->guide->offer(
        run->guide->context,
        sd_arena_format(&run->scratch, SD_CRASH_LINE_LEAD "%zu%s%s",
                        cut.point - run->recorded.recording.steps.items[run->step].first,
                        lost ? " " : "", lost ? lost : ""));
}

static uint64_t key_of(const struct sd_pmem_run *run, const struct sd_pmem_state *state,
                       struct sd_problem problem, uint32_t signature)
{
    uint32_t look = problem.shape ^ (signature + state->depth);
    return (uint64_t)place_of(run, state->cuts[0].point) << 32 | look << 8 |
           (uint8_t)sd_kind_code(problem.kind);
}

static bool loses_nothing(const struct sd_cut *cut)
{
    return cut->count == 0 || !memchr(cut->persisted, false, cut->count);
}

static void add_failure(struct sd_pmem_run *run, const struct sd_pmem_state *state,
                        struct sd_problem problem, uint64_t key)
{
    const struct sd_cut *first = &state->cuts[0];
    struct sd_pmem_witness witness = {.step = run->step, .shape = problem.shape, .state = *state};
    SD_EACH(known, run->failures) {
        if (known->key == key)
            return;
        witness.is_further = witness.is_further || sd_problems_alike(&known->problem, &problem);
    }
    sd_failures_add_new(
        &run->failures,
        (struct sd_failure){.key = key,
                            .problem = problem,
                            .call_count = run->earlier + run->step,
                            .stays = state->depth == 0 && first->at_end && loses_nothing(first)},
        &run->arena);
    SD_PUSH(run->witnesses, sd_pmem_witness_write(&witness, &run->arena));
    run->has_found = run->wanted && *run->wanted == key;
}

/* The search goes on past a failure, since another cause may lie behind it. */
static enum sd_reaction fail(struct sd_pmem_run *run, struct sd_problem problem,
                             struct sd_crash *crash)
{
    struct sd_pmem_state state = sd_pmem_settle(crash, NULL, &run->scratch);
    unsigned hangs = run->hangs;
    uint32_t signature = 0;
    bool is_bare = run->wanted ? *run->wanted == key_of(run, &state, problem, 0) : run->wants_first;
    if (is_bare || sd_pmem_attribute(run, crash, &state, &problem, &signature))
        add_failure(run, &state, problem, key_of(run, &state, problem, signature));
    run->took_new_path = false;
    if (hangs == 0 && run->hangs > 0)
        run->scratch_pool.timeout /= TIMEOUT_DIVISOR;
    run->is_left =
        is_bare || run->hangs >= HANG_LIMIT || sd_pmem_has_many_causes(run, crash->depth);
    if (run->is_left && !run->wanted)
        sd_diagnostics_add(
            &run->diagnostics,
            (struct sd_diagnostic){.kind = SD_FELL_SHORT, .shortfall = SD_MANY_FAILURES});
    if (is_over(run))
        return SD_ABANDONED;
    return run->hangs > hangs ? SD_FAILED : SD_PASSED;
}

static enum sd_reaction judge(void *context, const void *outcome, struct sd_crash *crash)
{
    struct sd_pmem_run *run = context;
    bool took_new_path = run->took_new_path;
    run->took_new_path = false;
    if (!outcome && !*run->trouble.message)
        sd_error_set(&run->trouble, "a recovery read different bytes when it ran again");
    if (!outcome) {
        run->point_images = 0;
        return SD_ABANDONED;
    }
    if (!crash->below && !run->point_images)
        run->point_images = count_images(&crash->space);
    sd_pmem_count_point(run, crash);
    sd_arena_release(&run->scratch, 0);
    struct sd_problem problem = sd_pmem_judge(run, outcome, run->crasher.at_end, &run->scratch);
    if (problem.kind)
        return fail(run, problem, crash);
    /* A crash line names one crash. */
    if (took_new_path && !crash->below)
        offer(run, crash);
    return is_over(run) ? SD_ABANDONED : SD_PASSED;
}

static void fell_short(void *context, enum sd_shortfall why, uint32_t address)
{
    struct sd_pmem_run *run = context;
    run->point_images = 0;
    sd_diagnostics_add(&run->diagnostics, (struct sd_diagnostic){.address = address,
                                                                 .kind = SD_FELL_SHORT,
                                                                 .shortfall = (uint8_t)why});
}

static enum sd_status find_allowed(struct sd_pmem_run *run, size_t step)
{
    bool follows = step > 0 && run->allowed_for == step - 1;
    if (!sd_pmem_steps_promise(run) || run->allowed_for == step)
        return SD_OK;
    sd_pool_image_invalidate_all(&run->recorded.image);
    run->allowed_for = SIZE_MAX;
    run->allowed[0] = run->allowed[1];
    for (size_t side = follows; side < 2; side++)
        SD_TRY(
            sd_pmem_observe_crash_free(run, step + side - 1, &run->allowed[side], &run->trouble));
    run->allowed_for = step;
    if (!sd_outputs_equal(&run->allowed[1], &run->final))
        run->shared->output_varies = true;
    return SD_OK;
}

bool sd_pmem_select(struct sd_pmem_run *run, size_t step)
{
    run->step = step;
    return find_allowed(run, step) == SD_OK;
}

static void crash_stretch(struct sd_pmem_run *run, size_t first, size_t end)
{
    run->causes[0].first = first;
    sd_crash_everywhere(&run->crasher,
                        (struct sd_stretch){.events = run->recorded.recording.events.items,
                                            .first = first,
                                            .end = end,
                                            .pending = &run->pending},
                        &run->totals, &run->totals);
    run->passed = end;
}

void sd_pmem_crash(struct sd_pmem_run *run, size_t step)
{
    static const struct sd_recovery recovery = {.enter = enter,
                                                .leave = leave,
                                                .run = sd_pmem_recover,
                                                .judge = judge,
                                                .fell_short = fell_short,
                                                .is_external = true};
    const struct sd_recording *recording = &run->recorded.recording;
    size_t first = recording->steps.items[step].first;
    size_t end = sd_step_end(recording, step);
    double timeout = run->scratch_pool.timeout;
    if (!run->crasher.points)
        sd_crasher_init(&run->crasher, &run->settings, &recovery, run);
    run->crasher.sieve = (struct sd_sieve){.context = run, .is_wanted = is_wanted, .forgets = true};
    run->failures.count = run->witnesses.count = run->hangs = 0;
    run->is_left = run->has_found = false;
    run->following.runs = 0;
    sd_map_clear(&run->following.fruitless);
    sd_pmem_forget_causes(run);
    if (!sd_pmem_select(run, step))
        return;
    sd_pmem_pass_to(run, first);
    /* The last command must be durable without the help of the program's shutdown. */
    if (sd_pmem_steps_promise(run) && recording->shutdown > first && recording->shutdown < end) {
        crash_stretch(run, first, recording->shutdown);
        first = recording->shutdown;
    }
    crash_stretch(run, first, end);
    close_point(run);
    run->scratch_pool.timeout = timeout;
}

const char *sd_pmem_find(struct sd_pmem_run *run, size_t step, uint64_t key)
{
    if (step >= run->recorded.recording.steps.count)
        return NULL;
    run->wanted = &key;
    sd_pmem_crash(run, step);
    run->wanted = NULL;
    return run->has_found ? SD_LAST(run->witnesses) : NULL;
}

struct sd_problem sd_pmem_try(struct sd_pmem_run *run, const struct sd_pmem_state *state,
                              struct sd_arena *arena)
{
    struct sd_observation observation;
    sd_pmem_show_state(run, state);
    enum sd_status status = sd_pool_image_save(&run->recorded.image, &run->trouble);
    sd_pool_image_invalidate_all(&run->recorded.image);
    if (status != SD_OK || sd_pmem_observe(&run->scratch_pool, SD_WIRE_PLAIN, arena, &observation,
                                           &run->trouble) != SD_OK)
        return (struct sd_problem){0};
    return sd_pmem_judge(run, &observation, state->cuts[0].at_end, arena);
}
