#include "explore/run/survey.h"

#include "explore/run/batch.h"
#include "explore/run/workers.h"
#include "explore/session/deadline.h"
#include "sim/machine/behaviour.h"
#include "sim/machine/memory.h"

#include <inttypes.h>
#include <string.h>

/* A worker's reply is the batch's, then the bits of its blocks, and then this. */
struct tail {
    XXH128_hash_t behaviour;
    double cpu_seconds;
};

struct run {
    const struct sd_image *image;
    const struct sd_subject *subject;
    const struct sd_check *check;
    struct sd_survey *survey;
    struct sd_arena *arena;
    struct sd_report *report;
    struct sd_ledger ledger;
    struct sd_pool pool;
    struct sd_progress progress;
    double start;
    const char *cut_short;
    size_t set_size; /* In bytes. */

    /* Many batches run the same blocks, and share one set. */
    struct sd_digest_map set_index;
    SD_VEC(const uint8_t *) sets;
};

void sd_check_batch_alone(const struct sd_subject *subject, const struct sd_worker_orders *orders,
                          uint64_t batch, unsigned hang_milliseconds, struct sd_text *reply)
{
    const struct sd_runner *runner = &subject->runner;
    struct sd_worker worker = {.subject = subject, .orders = *orders};
    runner->start(runner->context, &worker.orders);
    sd_run.hang_milliseconds = hang_milliseconds;
    sd_behaviour.digest = (XXH128_hash_t){0};
    sd_batch_check(&worker, batch, reply);
    runner->finish(runner->context);
}

static void work(void *context, uint64_t batch, const volatile sig_atomic_t *stop,
                 struct sd_text *reply)
{
    const struct run *run = context;
    size_t count = run->image->blocks.count;
    SD_EACH(block, run->image->blocks) {
        if (block->flag)
            *sd_address(SD_IMAGE_START + block->flag) = 0;
    }
    const struct sd_worker_orders orders = {.stop = stop,
                                            .tuning = run->check->tuning,
                                            .first = true,
                                            .reached = sd_alloc(count * sizeof(bool) + 1)};
    double before = sd_cpu_seconds();
    sd_behaviour.is_noted = true;
    sd_check_batch_alone(run->subject, &orders, batch, SD_HANG_MILLISECONDS, reply);
    const struct tail tail = {.behaviour = sd_behaviour.digest,
                              .cpu_seconds = sd_cpu_seconds() - before};
    uint8_t *set = sd_alloc(run->set_size);
    for (size_t i = 0; i < count; i++)
        set[i / 8] |= (uint8_t)(orders.reached[i] << i % 8);
    sd_text_bytes(reply, (const char *)set, run->set_size);
    sd_text_bytes(reply, (const char *)&tail, sizeof tail);
    free(set);
    free(orders.reached);
}

static const uint8_t *keep_set(struct run *run, const uint8_t *set)
{
    XXH128_hash_t digest = XXH3_128bits(set, run->set_size);
    uint32_t number = sd_digest_map_get(&run->set_index, digest);
    if (number)
        return run->sets.items[number - 1];
    SD_PUSH(run->sets, sd_arena_copy(&run->survey->arena, set, run->set_size));
    sd_digest_map_put(&run->set_index, digest, (uint32_t)run->sets.count);
    for (size_t i = 0; i < run->ledger.reached.count; i++)
        run->ledger.reached.items[i] |= set[i / 8] >> i % 8 & 1;
    return SD_LAST(run->sets);
}

static void receive(void *context, uint64_t batch, const struct sd_text *whole)
{
    struct run *run = context;
    struct tail tail;
    struct sd_text reply = *whole;
    reply.count -= run->set_size + sizeof tail;
    const uint8_t *set = (const uint8_t *)reply.items + reply.count;
    memcpy(&tail, set + run->set_size, sizeof tail);
    struct sd_batch_summary summary = sd_batch_summary(&reply);
    sd_batch_results_add(&run->ledger.results, &reply);
    sd_batch_results_add_to_part(&run->ledger.results, &run->subject->source, batch, &reply);
    sd_ledger_mark_done(&run->ledger, batch);
    while (run->survey->batches.count <= batch)
        SD_PUSH(run->survey->batches, (struct sd_surveyed_batch){0});
    run->survey->batches.items[batch] =
        (struct sd_surveyed_batch){.behaviour = tail.behaviour,
                                   .cpu_seconds = tail.cpu_seconds,
                                   .beyond_limit = summary.beyond_limit,
                                   .blocks = keep_set(run, set)};
    run->progress.workloads += summary.workloads + summary.skipped;
    run->progress.recoveries += summary.counts.recoveries;
    if (summary.failing > summary.beyond_limit)
        run->pool.limit = SD_MIN(run->pool.limit, batch);
}

static void died(void *context, uint64_t batch, const char *cause, bool retried)
{
    struct run *run = context;
    SD_PUSH(run->report->gaps,
            sd_arena_format(run->arena, "a worker died (%s) in batch %" PRIu64 "%s", cause,
                            batch + 1, retried ? ", again" : ""));
}

static void tick(void *context)
{
    struct run *run = context;
    run->progress.seconds = sd_now() - run->start;
    run->cut_short = sd_check_must_stop(run->check, run->progress.seconds);
    if (run->cut_short)
        run->pool.limit = 0;
    if (run->check->progress)
        run->check->progress(&run->progress);
}

enum sd_status sd_survey_run(struct sd_target *target, const struct sd_subject *subject,
                             const struct sd_check *check, struct sd_survey *survey,
                             struct sd_arena *arena, struct sd_report *report, struct sd_error *err)
{
    const struct sd_source *source = &subject->source;
    struct sd_check to_first = *check;
    to_first.first = true;
    if (source->size == 0)
        return sd_check_run(subject, &to_first, arena, report, err); /* It says what is wrong. */
    *report = (struct sd_report){.settings = subject->settings};
    struct run run = {.image = &target->port.image,
                      .subject = subject,
                      .check = check,
                      .survey = survey,
                      .arena = arena,
                      .report = report,
                      .pool = {.context = &run,
                               .jobs = check->jobs,
                               .limit = source->batch_count,
                               .work = work,
                               .receive = receive,
                               .died = died,
                               .tick = tick},
                      .progress.planned = source->share,
                      .start = sd_now(),
                      .set_size = target->port.image.blocks.count / 8 + 1};
    sd_ledger_init(&run.ledger);
    while (run.ledger.reached.count < run.image->blocks.count)
        SD_PUSH(run.ledger.reached, false);
    double cpu_before = sd_cpu_seconds();
    sd_deadline_start(check->seconds, check->interrupted);
    enum sd_status status = sd_pool_run(&run.pool, err);
    run.ledger.cpu_seconds = sd_cpu_seconds() - cpu_before;
    run.ledger.worker_kilobytes = run.pool.peak_kilobytes;
    if (status == SD_OK)
        status =
            sd_check_conclude(subject, &to_first, &run.ledger, run.cut_short, arena, report, err);
    sd_ledger_free(&run.ledger);
    sd_digest_map_free(&run.set_index);
    free(run.sets.items);
    return status;
}

void sd_survey_free(struct sd_survey *survey)
{
    free(survey->batches.items);
    sd_arena_free(&survey->arena);
}
