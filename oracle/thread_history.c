#include "oracle/thread_history.h"

static void add_call(struct sd_thread_history *history, struct sd_call call)
{
    struct sd_call steps[SD_STEP_LIMIT];
    size_t count = sd_call_steps(&call, steps);
    for (size_t i = 0; i < count; i++)
        SD_PUSH(history->steps, (struct sd_client_step){.step = steps[i],
                                                        .call = call,
                                                        .index = i,
                                                        .count = count,
                                                        .client = (uint8_t)(history->count - 1)});
}

void sd_thread_history_prepare(struct sd_thread_history *history, struct sd_calls calls,
                               struct sd_arena *arena)
{
    history->steps.count = history->count = 0;
    SD_EACH(call, calls) {
        if (call->op == SD_THREAD) {
            history->cpus[history->count] =
                (unsigned)(call->offset ? call->offset - 1 : history->count);
            history->count++;
        } else if (call->op != SD_DELAYS) {
            add_call(history, sd_call_keep(*call, arena));
        }
        history->ends[history->count - 1] = history->steps.count;
    }
}

void sd_thread_history_free(struct sd_thread_history *history)
{
    sd_threads_free(&history->run);
    free(history->steps.items);
    free(history->entries.items);
}

static void note(struct sd_thread_history *history, struct sd_history_entry history_entry)
{
    const uint64_t parts[] = {(uint64_t)(history_entry.step - history->steps.items),
                              history_entry.is_return, (uint64_t)history_entry.result,
                              SD_DIGEST_WORDS(history_entry.data)};
    history_entry.event = sd_recorder.log->events.count;
    XXH128_hash_t before =
        history->entries.count ? SD_LAST(history->entries).hash : (XXH128_hash_t){0};
    XXH128_hash_t own = XXH3_128bits(parts, sizeof parts);
    history_entry.hash = SD_DIGEST(SD_DIGEST_WORDS(before), SD_DIGEST_WORDS(own));
    SD_PUSH(history->entries, history_entry);
    sd_threads_note_history(parts, sizeof parts);
}

static void run_client(void *context, size_t client)
{
    struct sd_thread_history *history = context;
    size_t first = client ? history->ends[client - 1] : 0;
    for (size_t i = first; i < history->ends[client]; i++) {
        const struct sd_client_step *step = &history->steps.items[i];
        if (i > first)
            sd_threads_boundary();
        sd_threads_begin_call(history->entries.count, step->step.stamp, history->cpus[client]);
        note(history, (struct sd_history_entry){.step = step});
        struct sd_history_entry returned = {.step = step, .is_return = true};
        history->drive(history->context, &returned);
        sd_threads_drain();
        sd_threads_end_call(history->entries.count);
        note(history, returned);
        i += step->index == 0 && returned.result < 0 ? step->count - 1 : 0;
    }
}

void sd_thread_history_run(struct sd_thread_history *history, const struct sd_policy *policy,
                           bool is_annotated)
{

    struct sd_section_run *run = &history->run;
    history->entries.count = 0;
    run->policy = policy;
    run->is_annotated = is_annotated;
    run->caller_count = history->count;
    run->caller = run_client;
    run->context = history;
    sd_drive_forget_arguments();
    sd_threads_run(run);
}
