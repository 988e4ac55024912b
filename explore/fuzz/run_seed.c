#include "explore/fuzz/run_seed.h"

#include "sim/machine/watch.h"

#include <assert.h>
#include <string.h>

enum {
    CALLERS = 3,
    ENTRY_EFFORT = 400,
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

void sd_trial_coverage(const struct sd_port *port, const struct sd_discoveries *discoveries,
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
    /* A copy or a block request is usually made by a helper, so its callers tell it apart. */
    if (touch.size > SD_WORD) {
        struct sd_site site = sd_run_site();
        touch.address = (uint32_t)XXH3_64bits(site.frames, CALLERS * sizeof *site.frames);
    }
    /* A path lies within one thread, or every new interleaving would seem to be one. */
    struct sd_trial *trial = context;
    struct sd_feedback *feedback = trial->fuzzer->feedback;
    uint32_t *previous = &trial->previous[sd_watch.is_concurrent ? sd_threads_current() : 0];
    feedback->previous = *previous;
    sd_feedback_access(feedback, touch.address, touch.offset, touch.size, touch.writes);
    *previous = feedback->previous;
}

static void on_alias(void *context, uint32_t store, uint32_t load)
{
    sd_feedback_alias(((struct sd_trial *)context)->fuzzer->feedback, store, load);
}

/* How many of the seed's calls have begun. All threads share one frame. */
static size_t count_begun(const struct sd_trial *trial)
{
    return SD_LAST(trial->session.frames).call.op == SD_THREAD ? trial->seed.workload.calls.count
                                                               : trial->session.frames.count - 1;
}

static void begin(void *context)
{
    struct sd_trial *trial = context;
    sd_feedback_begin(trial->fuzzer->feedback);
    memset(trial->previous, 0, sizeof trial->previous);
    sd_watch.on_device = on_device;
    sd_watch.context = trial;
}

static enum sd_novelty end(struct sd_trial *trial, enum sd_phase plain, enum sd_phase after_crash)
{
    enum sd_phase phase = plain;
    assert(trial->session.frames.items);
    SD_EACH(frame, trial->session.frames)
        phase = frame->cut ? after_crash : phase;
    sd_watch.on_device = NULL;
    /* The oracle reads every file, and the probe extends each to the high-water mark. */
    const struct sd_reference *reference = &SD_LAST(trial->session.frames).reference;
    SD_EACH(entry, reference->view)
        trial->fuzzer->feedback->effort +=
            plain == SD_IN_RECOVERY
                ? ENTRY_EFFORT + (reference->high_water + 2 * entry->content.size) / SD_LINE
                : 0;
    enum sd_novelty novelty = sd_feedback_end(trial->fuzzer->feedback, phase);
    trial->novelty = SD_MAX(trial->novelty, novelty);
    if (novelty)
        trial->novel_count = count_begun(trial);
    return novelty;
}

static bool stepped(void *context)
{
    struct sd_trial *trial = context;
    struct sd_fuzzer *fuzzer = trial->fuzzer;
    bool is_last = count_begun(trial) >= trial->seed.workload.calls.count;
    enum sd_novelty novelty =
        end(trial, SD_IN_CALL,
            SD_LAST(trial->session.frames).cut ? SD_IN_CRASH_LINE : SD_IN_CALL_AFTER_CRASH);
    for (size_t age = 1; age < SD_MIN(trial->session.frames.count, (size_t)FRESH_CALLS); age++) {
        if ((&SD_LAST(trial->session.frames) - age)->cut && sd_one_in(&fuzzer->random, 4))
            return true;
    }
    return sd_feedback_wants_crashes(fuzzer->feedback, &fuzzer->random) || novelty > SD_NEW_COUNT ||
           (is_last && fuzzer->replays);
}

static bool recovered(void *context)
{
    struct sd_trial *trial = context;
    trial->of_recovery = end(trial, SD_IN_RECOVERY, SD_IN_RECOVERY_AFTER_CRASH);
    return trial->of_recovery && trial->of_recovery != SD_NEW_COUNT;
}

static void offer(void *context, const struct sd_call *crash_line)
{
    struct sd_trial *trial = context;
    size_t count = trial->session.frames.count - 1;
    enum sd_op op = SD_LAST(trial->session.frames).call.op;
    if (count > 0 && op != SD_CRASH && op != SD_FILL && op != SD_THREAD && !trial->fuzzer->replays)
        SD_PUSH(trial->images,
                (struct sd_image_seed){count, sd_call_keep(*crash_line, &trial->arena),
                                       trial->of_recovery});
}

static bool open_session(struct sd_trial *trial)
{
    struct sd_session *session = &trial->session;
    struct sd_feedback *feedback = trial->fuzzer->feedback;
    struct sd_error refusal;
    if (sd_variety_is_open(trial->variety, &trial->seed.options) && session->target)
        return true;
    if (session->target)
        sd_session_free(session);
    session->target = NULL;
    sd_watch.is_wanted = true;
    if (sd_variety_open(trial->variety, &trial->seed.options, &refusal) != SD_OK) {
        if (trial->seed.options.count == 0)
            trial->fuzzer->trouble = refusal;
        return false;
    }
    sd_session_init(session, trial->variety->target);
    trial->guide = (struct sd_guide){trial, begin, stepped, recovered, offer, on_alias};
    session->guide = &trial->guide;
    session->limits_memory = true;
    session->stop = trial->fuzzer->stop;
    feedback->flags = (uint64_t *)sd_address(
        SD_IMAGE_START + find_flags(&session->target->port, &feedback->flag_words));
    return true;
}

static char *format_seed(struct sd_trial *trial, size_t count, const struct sd_call *crash_line)
{
    struct sd_text text = {0};
    sd_port_seed_format(&trial->seed, count, &text);
    if (crash_line)
        sd_text_add(&text, "%s\n", sd_call_string(&trial->arena, crash_line));
    return sd_text_finish(&text, &trial->arena);
}

static bool has_news(const struct sd_trial *trial)
{
    SD_EACH(failure, trial->session.failures) {
        if (sd_fuzzer_is_news(trial->fuzzer, failure->key, failure->call_count))
            return true;
    }
    return false;
}

/* The first that is no limit of Sundew's stands for the run. The rest matter if their causes are
 * new. */
static void pass_on_each(struct sd_trial *trial, const struct sd_failures *failures)
{
    bool has_finding = false;
    SD_EACH(each, *failures) {
        struct sd_failure failure = *each;
        failure.is_further = failure.is_further || has_finding;
        has_finding = has_finding || failure.problem.kind != SD_BEYOND_LIMIT;
        /* A stored seed holds a call, even if its options alone make start-up fail. */
        size_t count = SD_MIN(SD_MAX(failure.call_count, 1), trial->seed.workload.calls.count);
        sd_fuzzer_fail(trial->fuzzer, &failure,
                       sd_fuzzer_is_news(trial->fuzzer, failure.key, failure.call_count)
                           ? format_seed(trial, count, NULL)
                           : NULL);
    }
}

/* A call that was not crashed may be where the trouble began, so new failures are looked for again
 * with every call crashed. */
static void pass_on(struct sd_trial *trial)
{
    struct sd_session *session = &trial->session;
    struct sd_workload workload = trial->seed.workload;
    struct sd_failures met = {SD_KEEP(&trial->arena, session->failures), session->failures.count,
                              0};
    if (!has_news(trial)) {
        pass_on_each(trial, &met);
        return;
    }
    SD_EACH(failure, met)
        failure->problem.text = sd_arena_string(&trial->arena, failure->problem.text);
    workload.calls.count = SD_LAST(met).call_count;
    session->guide = NULL;
    sd_session_clear(session);
    sd_session_check(session, &workload);
    bool recurs = session->failures.count > 0 && !session->stopped &&
                  session->failures.items[0].problem.kind != SD_BEYOND_LIMIT;
    pass_on_each(trial, recurs ? &session->failures : &met);
    sd_session_clear(session);
    session->guide = &trial->guide;
}

static void keep_seeds(struct sd_trial *trial)
{
    struct sd_fuzzer *fuzzer = trial->fuzzer;
    if (trial->novel_count > 0)
        sd_fuzzer_keep(fuzzer, format_seed(trial, trial->novel_count, NULL), trial->novelty);
    for (size_t i = 0; i < IMAGE_LIMIT && trial->images.count > 0; i++) {
        struct sd_image_seed *image =
            &trial->images.items[sd_random_below(&fuzzer->random, trial->images.count)];
        sd_fuzzer_keep(fuzzer, format_seed(trial, image->call_count, &image->crash_line),
                       image->novelty);
        *image = trial->images.items[--trial->images.count];
    }
}

static void run_seed(struct sd_trial *trial)
{
    struct sd_session *session = &trial->session;
    struct sd_fuzzer *fuzzer = trial->fuzzer;
    size_t known_remarks = session->remarks.count;
    if (fuzzer->replays)
        sd_session_clear(session);
    sd_session_check(session, &trial->seed.workload);
    sd_watch.on_device = NULL;
    sd_totals_add(&fuzzer->totals, &session->totals);
    fuzzer->limit = *session->crasher.limit.message ? session->crasher.limit : fuzzer->limit;
    for (size_t i = known_remarks; i < session->remarks.count; i++)
        sd_remarks_add(&fuzzer->remarks, session->remarks.items[i]);

    if (session->failures.count == 0) {
        if (session->out_of_scope)
            fuzzer->skipped++;
        else
            keep_seeds(trial);
        return;
    }
    struct sd_failure failure = session->failures.items[0];
    SD_EACH(other, session->failures)
        failure = failure.problem.kind == SD_BEYOND_LIMIT ? *other : failure;
    /* A run that fills the device unawares, or its worker, says nothing. Nobody planned it. */
    if (failure.problem.kind == SD_BEYOND_LIMIT &&
        (failure.problem.lacks_space || failure.problem.lacks_memory))
        fuzzer->skipped++;
    else
        pass_on(trial);
}

void sd_trial_run(struct sd_trial *trial, struct sd_fuzzer *fuzzer, const char *text)
{
    trial->fuzzer = fuzzer;
    trial->novelty = SD_NOTHING_NEW;
    trial->novel_count = trial->images.count = 0;
    sd_arena_release(&trial->arena, 0);
    if (sd_port_seed_parse(text, "a bug in Sundew: the fuzzer's own seed", &trial->arena,
                           &trial->seed, &fuzzer->trouble) == SD_OK &&
        open_session(trial) && !sd_session_lacks(&trial->session, &trial->seed.workload))
        run_seed(trial);
    else
        fuzzer->skipped++;
    sd_port_seed_free(&trial->seed);
}
