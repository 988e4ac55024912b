#include "oracle/thread_history.h"

#include <errno.h>
#include <string.h>
#include <xxhash.h>

static bool has_opened(const struct sd_strands *strands, size_t strand, const char *own_name)
{
    SD_EACH(known, strands->steps) {
        if (known->strand == strand && known->step.op == SD_OPEN &&
            strcmp(known->step.descriptor, own_name) == 0)
            return true;
    }
    return false;
}

static void add_call(struct sd_strands *strands, struct sd_call call, struct sd_arena *arena)
{
    struct sd_call steps[SD_STEP_LIMIT];
    struct sd_reference *start = &strands->start;
    size_t strand = strands->count - 1;
    size_t count = sd_call_steps(&call, steps);
    for (size_t i = 0; i < count; i++) {
        struct sd_call step = steps[i];
        const char *own_name =
            step.descriptor ? sd_arena_format(arena, "/%zu %s", strand, step.descriptor) : NULL;
        if (own_name && (step.op == SD_OPEN || has_opened(strands, strand, own_name)))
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
        SD_PUSH(strands->steps, (struct sd_strand_step){step, call, i, count, (uint8_t)strand});
    }
    const char *paths[] = {call.path, call.new_path};
    for (size_t i = 0; i < SD_COUNT(paths); i++) {
        /* Only a name in the root is surely not another spelling of a listed path. */
        if (paths[i] && paths[i][1] && paths[i][1] != '.' && !strchr(paths[i] + 1, '/') &&
            strlen(paths[i] + 1) <= start->tree.limits.name_max)
            start->paths.items[start->paths.count++] = paths[i];
    }
}

void sd_strands_prepare(struct sd_strands *strands, const struct sd_oracle *oracle,
                        const struct sd_reference *start, struct sd_calls calls,
                        struct sd_arena *arena)
{
    strands->oracle = oracle;
    strands->start = *start;
    strands->steps.count = strands->count = 0;
    struct sd_words *paths = &strands->start.paths;
    paths->items = SD_NEW(arena, const char *, paths->count + 2 * calls.count);
    for (size_t i = 0; i < paths->count; i++)
        paths->items[i] = start->paths.items[i];
    SD_EACH(call, calls) {
        if (call->op == SD_THREAD) {
            strands->cpus[strands->count] =
                (unsigned)(call->offset ? call->offset - 1 : strands->count);
            strands->count++;
        } else if (call->op != SD_DELAYS) {
            add_call(strands, sd_call_keep(*call, arena), arena);
        }
        strands->ends[strands->count - 1] = strands->steps.count;
    }
    paths->capacity = paths->count;
}

void sd_strands_free(struct sd_strands *strands)
{
    sd_threads_free(&strands->run);
    free(strands->steps.items);
    free(strands->history.items);
    free(strands->handles.items);
}

static struct sd_open_handle *find_handle(const struct sd_strands *strands, const char *name)
{
    for (size_t i = strands->handles.count; name && i-- > 0;) {
        if (strcmp(strands->handles.items[i].name, name) == 0)
            return &strands->handles.items[i];
    }
    return NULL;
}

const sundew_handle *sd_strands_handle(const struct sd_strands *strands, const char *name)
{
    const struct sd_open_handle *found = find_handle(strands, name);
    return found ? &found->handle : NULL;
}

static void note(struct sd_strands *strands, struct sd_happening happening)
{
    const uint64_t parts[] = {(uint64_t)(happening.step - strands->steps.items),
                              happening.is_return, (uint64_t)happening.result, happening.data};
    happening.event = sd_recorder.log->events.count;
    happening.hash = XXH3_64bits_withSeed(
        parts, sizeof parts, strands->history.count ? SD_LAST(strands->history).hash : 0);
    SD_PUSH(strands->history, happening);
    sd_threads_note_history(happening.hash);
}

static int64_t drive(struct sd_strands *strands, const struct sd_call *step)
{
    if (step->op == SD_RUN)
        return sd_drive_unit_operation(strands->oracle->port, step->target);
    struct sd_open_handle *known = find_handle(strands, step->descriptor);
    struct sd_open_handle file = known ? *known : (struct sd_open_handle){.name = step->descriptor};
    if (known && (step->op == SD_OPEN || step->op == SD_CLOSE))
        known->name = "";
    if (!known && step->descriptor && step->op != SD_OPEN)
        return -EBADF;
    struct sd_call plain = *step;
    plain.flags &= ~(unsigned)SD_SETTLED;
    int64_t result = sd_oracle_drive(strands->oracle, &plain, file.flags, &file.handle);
    file.flags = plain.flags;
    if (step->op == SD_OPEN && result == 0)
        SD_PUSH(strands->handles, file);
    return result;
}

static void run_strand(void *context, size_t strand)
{
    struct sd_strands *strands = context;
    size_t first = strand ? strands->ends[strand - 1] : 0;
    for (size_t i = first; i < strands->ends[strand]; i++) {
        const struct sd_strand_step *step = &strands->steps.items[i];
        if (i > first)
            sd_threads_boundary();
        sd_threads_begin_call(strands->history.count, step->step.stamp, strands->cpus[strand]);
        note(strands, (struct sd_happening){.step = step});
        int64_t result = drive(strands, &step->step);
        size_t size = step->step.op == SD_READ && result > 0
                          ? SD_MIN((uint64_t)result, step->step.length)
                          : 0;
        uint64_t data = size ? XXH3_64bits(sd_drive_bytes(0, size), size) : 0;
        sd_threads_drain();
        sd_threads_end_call(strands->history.count);
        note(strands, (struct sd_happening){step, true, result, data, 0, 0});
        i += step->index == 0 && result < 0 ? step->count - 1 : 0;
    }
}

void sd_strands_run(struct sd_strands *strands, const struct sd_policy *policy, bool is_annotated)
{
    const struct sd_tree *tree = &strands->start.tree;
    struct sd_section_run *run = &strands->run;
    strands->history.count = strands->handles.count = 0;
    for (const struct sd_descriptor *file = tree->descriptors;
         file < tree->descriptors + tree->descriptor_count; file++)
        SD_PUSH(strands->handles,
                (struct sd_open_handle){file->name ? file->name : "", file->handle, file->flags});
    run->image = &strands->oracle->port->image;
    run->policy = policy;
    run->is_annotated = is_annotated;
    run->caller_count = strands->count;
    run->caller = run_strand;
    run->context = strands;
    sd_drive_forget_arguments();
    sd_threads_run(run);
}
