#include "explore/fuzz/run_seed.h"

#include "sim/machine/event_log.h"
#include "sim/machine/watch.h"

#include <assert.h>
#include <string.h>

enum {
    CALLERS = 3,
    FRESH_CALLS = 6, /* After a crash line, so many calls count as rare however they look. */
    IMAGE_LIMIT = 2  /* From one run. */
};

/* The blocks' flags lie in one section of whole lines. Returns its offset in the image. */
static uint32_t find_flags(const struct sd_port *port, size_t *words)
{
    uint32_t first = UINT32_MAX;
    uint32_t last = 0;
    SD_EACH(block, port->image.blocks) {
        first = block->flag ? SD_MIN(first, block->flag) : first;
        last = SD_MAX(last, block->flag);
    }
    first = last ? first - first % SD_WORD : 0;
    *words = last ? SD_MIN((last - first) / SD_WORD + 1, (size_t)SD_FLAG_WORDS) : 0;
    return first;
}

void sd_seed_coverage(const struct sd_port *port, const struct sd_discoveries *discoveries,
                      bool *reached)
{
    size_t words;
    uint32_t first = find_flags(port, &words);
    SD_EACH(block, port->image.blocks)
        reached[block - port->image.blocks.items] =
            block->flag && block->flag - first < words * SD_WORD &&
            ((const uint8_t *)discoveries->branches)[block->flag - first];
}

static void on_device(void *context, struct sd_touch touch)
{
    /* A copy or a block request is usually made by a helper, so its callers tell it apart. A write
     * that has waited in a queue has none, but the port says who dirtied it and who issued it. */
    const struct sd_attribution *attribution = &sd_recorder.attribution;
    if (touch.writes && attribution->issuer[0]) {
        touch.address = (uint32_t)XXH3_64bits(attribution, sizeof *attribution);
    } else if (touch.size > SD_WORD) {
        struct sd_call_site site = sd_run_site();
        touch.address = (uint32_t)XXH3_64bits(site.frames, CALLERS * sizeof *site.frames);
    }
    /* A path lies within one thread, or every new interleaving would seem to be one. */
    struct sd_seed_runner *runner = context;
    struct sd_feedback *feedback = runner->fuzzer->feedback;
    uint32_t *previous = &runner->previous[sd_watch.is_concurrent ? sd_threads_current() : 0];
    feedback->previous = *previous;
    sd_feedback_access(feedback, touch.address, touch.offset, touch.size, touch.writes);
    *previous = feedback->previous;
}

static void on_alias(void *context, uint32_t store, uint32_t load)
{
    sd_feedback_alias(((struct sd_seed_runner *)context)->fuzzer->feedback, store, load);
}

/* How many of the seed's calls have begun. All threads share one frame. */
static size_t count_begun(const struct sd_seed_runner *runner)
{
    return SD_LAST(runner->session.stack.frames).call.op == SD_THREAD
               ? runner->seed.workload.calls.count
               : runner->session.stack.frames.count - 1;
}

static void begin(void *context)
{
    struct sd_seed_runner *runner = context;
    sd_feedback_begin(runner->fuzzer->feedback);
    memset(runner->previous, 0, sizeof runner->previous);
    sd_watch.on_device = on_device;
    sd_watch.context = runner;
}

static enum sd_novelty end(struct sd_seed_runner *runner, enum sd_phase plain,
                           enum sd_phase after_crash)
{
    enum sd_phase phase = plain;
    assert(runner->session.stack.frames.items);
    SD_EACH(frame, runner->session.stack.frames)
        phase = frame->cut ? after_crash : phase;
    sd_watch.on_device = NULL;
    const struct sd_harness *harness = runner->session.code.harness;
    if (plain == SD_IN_RECOVERY && harness->probe_effort)
        runner->fuzzer->feedback->effort +=
            harness->probe_effort(sd_top(&runner->session.stack)->reference);
    enum sd_novelty novelty = sd_feedback_end(runner->fuzzer->feedback, phase);
    runner->novelty = SD_MAX(runner->novelty, novelty);
    if (novelty)
        runner->novel_count = count_begun(runner);
    return novelty;
}

static bool stepped(void *context)
{
    struct sd_seed_runner *runner = context;
    struct sd_fuzzer *fuzzer = runner->fuzzer;
    bool is_last = count_begun(runner) >= runner->seed.workload.calls.count;
    enum sd_novelty novelty =
        end(runner, SD_IN_CALL,
            SD_LAST(runner->session.stack.frames).cut ? SD_IN_CRASH_LINE : SD_IN_CALL_AFTER_CRASH);
    for (size_t age = 1; age < SD_MIN(runner->session.stack.frames.count, (size_t)FRESH_CALLS);
         age++) {
        if ((&SD_LAST(runner->session.stack.frames) - age)->cut && sd_one_in(&fuzzer->random, 4))
            return true;
    }
    return sd_feedback_wants_crashes(fuzzer->feedback, &fuzzer->random) || novelty > SD_NEW_COUNT ||
           (is_last && fuzzer->replays);
}

static bool recovered(void *context)
{
    struct sd_seed_runner *runner = context;
    runner->of_recovery = end(runner, SD_IN_RECOVERY, SD_IN_RECOVERY_AFTER_CRASH);
    return runner->of_recovery && runner->of_recovery != SD_NEW_COUNT;
}

static void offer(void *context, const struct sd_call *crash_line)
{
    struct sd_seed_runner *runner = context;
    size_t count = runner->session.stack.frames.count - 1;
    enum sd_op op = SD_LAST(runner->session.stack.frames).call.op;
    if (count > 0 && op != SD_CRASH && op != SD_FILL && op != SD_THREAD && !runner->fuzzer->replays)
        SD_PUSH(runner->images,
                (struct sd_image_seed){count, sd_call_keep(*crash_line, &runner->arena),
                                       runner->of_recovery});
}

static bool open_session(struct sd_seed_runner *runner)
{
    struct sd_session *session = &runner->session;
    struct sd_feedback *feedback = runner->fuzzer->feedback;
    struct sd_error refusal;
    if (sd_option_cache_is_open(runner->option_cache, &runner->seed.options) && session->target)
        return true;
    if (session->target)
        sd_session_free(session);
    session->target = NULL;
    sd_watch.is_wanted = true;
    if (sd_option_cache_open(runner->option_cache, &runner->seed.options, &refusal) != SD_OK) {
        if (runner->seed.options.count == 0)
            runner->fuzzer->trouble = refusal;
        return false;
    }
    sd_session_init(session, runner->option_cache->target);
    runner->guide = (struct sd_guide){runner, begin, stepped, recovered, offer, on_alias};
    session->control.guide = &runner->guide;
    session->stack.limits_memory = true;
    session->control.stop = runner->fuzzer->stop;
    feedback->flags = (uint64_t *)sd_address(
        SD_IMAGE_START + find_flags(&session->target->port, &feedback->flag_words));
    return true;
}

static char *format_seed(struct sd_seed_runner *runner, size_t count,
                         const struct sd_call *crash_line)
{
    struct sd_text text = {0};
    sd_port_seed_format(&runner->seed, count, &text);
    if (crash_line)
        sd_text_add(&text, "%s\n", sd_call_string(&runner->arena, crash_line));
    return sd_text_finish(&text, &runner->arena);
}

static bool has_news(const struct sd_seed_runner *runner)
{
    SD_EACH(failure, runner->session.result.failures) {
        if (sd_fuzzer_is_news(runner->fuzzer, failure->key, failure->call_count))
            return true;
    }
    return false;
}

/* The first that is no limit of Sundew's stands for the run. The rest matter if their causes are
 * new. */
static void pass_on_each(struct sd_seed_runner *runner, const struct sd_failures *failures)
{
    bool has_finding = false;
    SD_EACH(each, *failures) {
        struct sd_failure failure = *each;
        failure.is_further = failure.is_further || has_finding;
        has_finding |= failure.problem.kind != SD_BEYOND_LIMIT && !failure.problem.is_later;
        /* A stored seed holds a call, even if its options alone make start-up fail. */
        size_t count = SD_MIN(SD_MAX(failure.call_count, 1), runner->seed.workload.calls.count);
        sd_fuzzer_fail(runner->fuzzer, &failure,
                       sd_fuzzer_is_news(runner->fuzzer, failure.key, failure.call_count)
                           ? format_seed(runner, count, NULL)
                           : NULL);
    }
}

/* A call that was not crashed may be where the trouble began, so new failures are looked for again
 * with every call crashed. */
static void pass_on(struct sd_seed_runner *runner)
{
    struct sd_session *session = &runner->session;
    struct sd_workload workload = runner->seed.workload;
    struct sd_failures met = {SD_KEEP(&runner->arena, session->result.failures),
                              session->result.failures.count, 0};
    if (!has_news(runner)) {
        pass_on_each(runner, &met);
        return;
    }
    SD_EACH(failure, met)
        failure->problem.text = sd_arena_string(&runner->arena, failure->problem.text);
    workload.calls.count = SD_LAST(met).call_count;
    session->control.guide = NULL;
    sd_session_clear(session);
    sd_session_check(session, &workload);
    bool recurs = session->result.failures.count > 0 && !session->control.stopped &&
                  session->result.failures.items[0].problem.kind != SD_BEYOND_LIMIT;
    pass_on_each(runner, recurs ? &session->result.failures : &met);
    sd_session_clear(session);
    session->control.guide = &runner->guide;
}

static void keep_seeds(struct sd_seed_runner *runner)
{
    struct sd_fuzzer *fuzzer = runner->fuzzer;
    if (runner->novel_count > 0)
        sd_fuzzer_keep(fuzzer, format_seed(runner, runner->novel_count, NULL), runner->novelty);
    for (size_t i = 0; i < IMAGE_LIMIT && runner->images.count > 0; i++) {
        struct sd_image_seed *image =
            &runner->images.items[sd_random_below(&fuzzer->random, runner->images.count)];
        sd_fuzzer_keep(fuzzer, format_seed(runner, image->call_count, &image->crash_line),
                       image->novelty);
        *image = runner->images.items[--runner->images.count];
    }
}

static void run_seed(struct sd_seed_runner *runner)
{
    struct sd_session *session = &runner->session;
    struct sd_fuzzer *fuzzer = runner->fuzzer;
    size_t known_diagnostics = session->diagnostics.count;
    if (fuzzer->replays)
        sd_session_clear(session);
    if (sd_begins_with_setup(&runner->seed.workload, &runner->setup))
        runner->seed.workload.setup_count = runner->setup.count;
    sd_session_check(session, &runner->seed.workload);
    sd_watch.on_device = NULL;
    sd_totals_add(&fuzzer->totals, &session->result.totals);
    fuzzer->limit =
        *session->explorer.crasher.limit.message ? session->explorer.crasher.limit : fuzzer->limit;
    for (size_t i = known_diagnostics; i < session->diagnostics.count; i++)
        sd_diagnostics_add(&fuzzer->diagnostics, session->diagnostics.items[i]);

    if (session->result.failures.count == 0) {
        if (session->result.out_of_scope)
            fuzzer->skipped++;
        else
            keep_seeds(runner);
        return;
    }
    struct sd_failure failure = session->result.failures.items[0];
    SD_EACH(other, session->result.failures)
        failure = failure.problem.kind == SD_BEYOND_LIMIT ? *other : failure;
    /* A run that fills the device unawares, or its worker, says nothing. Nobody planned it. */
    if (failure.problem.kind == SD_BEYOND_LIMIT &&
        (failure.problem.lacks_space || failure.problem.lacks_memory))
        fuzzer->skipped++;
    else
        pass_on(runner);
}

void sd_run_seed(struct sd_seed_runner *runner, struct sd_fuzzer *fuzzer, const char *text)
{
    runner->fuzzer = fuzzer;
    runner->novelty = SD_NOTHING_NEW;
    runner->novel_count = runner->images.count = 0;
    sd_arena_release(&runner->arena, 0);
    if (sd_port_seed_parse(text, "a bug in Sundew: the fuzzer's own seed", &runner->arena,
                           &runner->seed, &fuzzer->trouble) == SD_OK &&
        open_session(runner) && !sd_session_lacks(&runner->session, &runner->seed.workload))
        run_seed(runner);
    else
        fuzzer->skipped++;
    sd_port_seed_free(&runner->seed);
}
