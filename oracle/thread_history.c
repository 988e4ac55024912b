#include "oracle/thread_history.h"

#include <errno.h>
#include <string.h>
#include <xxhash.h>

static bool has_opened(const struct sd_thread_history *history, size_t client, const char *own_name)
{
    SD_EACH(known, history->steps) {
        if (known->client == client && known->step.op == SD_OPEN &&
            strcmp(known->step.descriptor, own_name) == 0)
            return true;
    }
    return false;
}

static void add_call(struct sd_thread_history *history, struct sd_call call, struct sd_arena *arena)
{
    struct sd_call steps[SD_STEP_LIMIT];
    struct sd_reference *start = &history->start;
    size_t client = history->count - 1;
    size_t count = sd_call_steps(&call, steps);
    for (size_t i = 0; i < count; i++) {
        struct sd_call step = steps[i];
        const char *own_name =
            step.descriptor ? sd_arena_format(arena, "/%zu %s", client, step.descriptor) : NULL;
        if (own_name && (step.op == SD_OPEN || has_opened(history, client, own_name)))
            step.descriptor = own_name;
        if (step.op == SD_OPEN) {
            step = sd_tree_complete(&start->tree, &step);
            step.flags |= SD_SETTLED;
        }
        /* An append lands wherever the end is by then, so its bytes are fixed now. */
        if (step.op == SD_WRITE) {
            uint8_t *data = sd_arena_take(arena, step.length);
            sd_call_data(&step, step.offset, data, step.length);
            step.data = data;
        }
        if (step.op == SD_WRITE || step.op == SD_TRUNCATE || step.op == SD_FALLOCATE)
            start->high_water = SD_MAX(start->high_water, step.offset + step.length);
        SD_PUSH(history->steps, (struct sd_client_step){step, call, i, count, (uint8_t)client});
    }
    const char *paths[] = {call.path, call.new_path};
    for (size_t i = 0; i < SD_COUNT(paths); i++) {
        /* Only a name in the root is surely not another spelling of a listed path. */
        if (paths[i] && paths[i][1] && paths[i][1] != '.' && !strchr(paths[i] + 1, '/') &&
            strlen(paths[i] + 1) <= start->tree.limits.name_max)
            start->paths.items[start->paths.count++] = paths[i];
    }
}

void sd_thread_history_prepare(struct sd_thread_history *history, const struct sd_oracle *oracle,
                               const struct sd_reference *start, struct sd_calls calls,
                               struct sd_arena *arena)
{
    history->oracle = oracle;
    history->start = *start;
    history->steps.count = history->count = 0;
    struct sd_words *paths = &history->start.paths;
    paths->items = SD_NEW(arena, const char *, paths->count + 2 * calls.count);
    for (size_t i = 0; i < paths->count; i++)
        paths->items[i] = start->paths.items[i];
    SD_EACH(call, calls) {
        if (call->op == SD_THREAD) {
            history->cpus[history->count] =
                (unsigned)(call->offset ? call->offset - 1 : history->count);
            history->count++;
        } else if (call->op != SD_DELAYS) {
            add_call(history, sd_call_keep(*call, arena), arena);
        }
        history->ends[history->count - 1] = history->steps.count;
    }
    paths->capacity = paths->count;
}

void sd_thread_history_free(struct sd_thread_history *history)
{
    sd_threads_free(&history->run);
    free(history->steps.items);
    free(history->entries.items);
    free(history->handles.items);
}

static struct sd_open_handle *find_handle(const struct sd_thread_history *history, const char *name)
{
    for (size_t i = history->handles.count; name && i-- > 0;) {
        if (strcmp(history->handles.items[i].name, name) == 0)
            return &history->handles.items[i];
    }
    return NULL;
}

const sundew_handle *sd_thread_history_handle(const struct sd_thread_history *history,
                                              const char *name)
{
    const struct sd_open_handle *found = find_handle(history, name);
    return found ? &found->handle : NULL;
}

static void note(struct sd_thread_history *history, struct sd_history_entry history_entry)
{
    const uint64_t parts[] = {(uint64_t)(history_entry.step - history->steps.items),
                              history_entry.is_return, (uint64_t)history_entry.result,
                              history_entry.data};
    history_entry.event = sd_recorder.log->events.count;
    history_entry.hash = XXH3_64bits_withSeed(
        parts, sizeof parts, history->entries.count ? SD_LAST(history->entries).hash : 0);
    SD_PUSH(history->entries, history_entry);
    sd_threads_note_history(parts, sizeof parts);
}

static int64_t drive(struct sd_thread_history *history, const struct sd_call *step)
{
    if (step->op == SD_RUN)
        return sd_drive_unit_operation(history->oracle->port, step->target);
    struct sd_open_handle *known = find_handle(history, step->descriptor);
    struct sd_open_handle file = known ? *known : (struct sd_open_handle){.name = step->descriptor};
    if (known && (step->op == SD_OPEN || step->op == SD_CLOSE))
        known->name = "";
    if (!known && step->descriptor && step->op != SD_OPEN)
        return -EBADF;
    struct sd_call plain = *step;
    plain.flags &= ~(unsigned)SD_SETTLED;
    int64_t result = sd_oracle_drive(history->oracle, &plain, file.flags, &file.handle);
    file.flags = plain.flags;
    if (step->op == SD_OPEN && result == 0)
        SD_PUSH(history->handles, file);
    return result;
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
        int64_t result = drive(history, &step->step);
        size_t size = step->step.op == SD_READ && result > 0
                          ? SD_MIN((uint64_t)result, step->step.length)
                          : 0;
        uint64_t data = size ? XXH3_64bits(sd_drive_bytes(0, size), size) : 0;
        sd_threads_drain();
        sd_threads_end_call(history->entries.count);
        note(history, (struct sd_history_entry){step, true, result, data, 0, 0});
        i += step->index == 0 && result < 0 ? step->count - 1 : 0;
    }
}

void sd_thread_history_run(struct sd_thread_history *history, const struct sd_policy *policy,
                           bool is_annotated)
{
    const struct sd_tree *tree = &history->start.tree;
    struct sd_section_run *run = &history->run;
    history->entries.count = history->handles.count = 0;
    for (const struct sd_descriptor *file = tree->descriptors;
         file < tree->descriptors + tree->descriptor_count; file++)
        SD_PUSH(history->handles,
                (struct sd_open_handle){file->name ? file->name : "", file->handle, file->flags});
    run->image = &history->oracle->port->image;
    run->policy = policy;
    run->is_annotated = is_annotated;
    run->caller_count = history->count;
    run->caller = run_client;
    run->context = history;
    sd_drive_forget_arguments();
    sd_threads_run(run);
}
