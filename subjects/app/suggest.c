#include "subjects/app/suggest.h"

#include "subjects/app/outputs.h"
#include "subjects/app/profile.h"
#include "subjects/app/replays.h"
#include "subjects/app/windows/runner.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    PLACE_LIMIT = 12
};

struct trial {
    struct sd_target *target;
    const struct sd_program *program;
    struct sd_call_window window; /* That fails, or all calls. */
    struct sd_changes changes;
    struct sd_words tried;
    struct sd_arena *arena;
};

/* A call that is put before the one at `position`. */
struct addition {
    size_t position;
    struct sd_call call;
};

struct additions {
    struct addition *items; /* In ascending order. */
    size_t count;
    size_t capacity;
};

static size_t count_up_to(const struct additions *additions, size_t position)
{
    size_t count = 0;
    while (count < additions->count && additions->items[count].position <= position)
        count++;
    return count;
}

/* What the program prints at such a position follows the added call. */
static struct sd_program with_calls(const struct sd_program *original,
                                    const struct additions *additions)
{
    struct sd_program edited = *original;
    edited.windowing = NULL;
    memset(&edited.calls, 0, sizeof edited.calls);
    memset(&edited.prints, 0, sizeof edited.prints);
    for (size_t i = 0, next = 0; i <= original->calls.count; i++) {
        if (next < additions->count && i == additions->items[next].position) {
            sd_program_add(&edited, additions->items[next++].call, "");
            SD_LAST(edited.calls).continues = false;
        }
        if (i < original->calls.count) {
            sd_program_add(&edited, original->calls.items[i].call, "");
            SD_LAST(edited.calls).continues = original->calls.items[i].continues;
        }
    }
    SD_EACH(print, original->prints) {
        SD_PUSH(edited.prints, *print);
        SD_LAST(edited.prints).call_count += count_up_to(additions, print->call_count);
    }
    return edited;
}

static bool passes_with(const struct trial *trial, const struct additions *additions)
{
    struct sd_target *target = trial->target;
    struct sd_program edited = with_calls(trial->program, additions);
    size_t earlier = count_up_to(additions, trial->window.start);
    const struct sd_call_window window = {trial->window.start + earlier,
                                          trial->window.first + earlier,
                                          trial->window.end + additions->count};
    struct sd_reproduction reproduction = {.any = true};
    struct sd_error ignored;
    bool passes = !trial->program->windowing ||
                  sd_windowing_open(&edited, &target->settings, &window, &ignored) == SD_OK;
    if (passes) {
        struct sd_session session;
        target->settings.recording = &edited;
        sd_session_init(&session, target);
        session.control.reproduction = &reproduction;
        passes = sd_pass_all_replays(&session);
        sd_session_free(&session);
        target->settings.recording = trial->program;
    }
    sd_reproduction_free(&reproduction);
    sd_windowing_close(&edited);
    free(edited.calls.items);
    free(edited.prints.items);
    return passes;
}

static const char *path_of(const struct sd_program *program, size_t write, struct sd_arena *arena)
{
    const char *descriptor = program->calls.items[write].call.descriptor;
    for (size_t i = write; descriptor && i-- > 0;) {
        const struct sd_call *call = &program->calls.items[i].call;
        if (call->op == SD_OPEN && strcmp(call->descriptor, descriptor) == 0)
            return sd_starts_with(call->path, SD_SPARE_NAME) ? "the file that is moved in"
                                                             : sd_quoted(arena, call->path);
    }
    return "the file";
}

/* Each key is tried once. A directory's path is its key. */
static bool is_new_place(struct trial *trial, const char *key)
{
    if (sd_words_hold(&trial->tried, key))
        return false;
    SD_PUSH(trial->tried, sd_arena_string(trial->arena, key));
    sd_words_sort(&trial->tried);
    return true;
}

static bool is_cure(struct trial *trial, const char *key, size_t position, struct sd_call added)
{
    return is_new_place(trial, key) &&
           passes_with(trial, &(struct additions){.items = &(struct addition){position, added},
                                                  .count = 1});
}

static const char *site_of(const struct sd_recorded *recorded, struct sd_arena *arena)
{
    return recorded->site ? sd_arena_format(arena, " (%s)", recorded->site) : "";
}

static const char *try_after(struct trial *trial, size_t index)
{
    const struct sd_program *program = trial->program;
    const struct sd_recorded *recorded = &program->calls.items[index];
    const struct sd_call *call = &recorded->call;
    struct sd_arena *arena = trial->arena;
    size_t number = index + 1 - program->setup_count;
    char file[16];
    snprintf(file, sizeof file, "%" PRIu32, trial->changes.by_call[index].node);
    bool is_last = !sd_words_hold(&trial->tried, file);
    if (!is_last && sd_outputs_after(program, index + 1).count > 0)
        snprintf(file, sizeof file, "%" PRIu32 "+", trial->changes.by_call[index].node);
    if (call->op == SD_WRITE && call->descriptor)
        return is_cure(trial, file, index + 1,
                       (struct sd_call){.op = SD_FSYNC, .descriptor = call->descriptor})
                   ? sd_arena_format(arena, "fsync %s after call %zu%s%s",
                                     path_of(program, index, arena), number,
                                     site_of(recorded, arena), is_last ? ", its last write" : "")
                   : NULL;
    const char *path = call->new_path ? call->new_path : call->path;
    bool waits = program->durable && trial->window.end == program->calls.count;
    bool precedes_output =
        program->check && sd_op_is(call->op, SD_EDITS_NAMES) &&
        sd_program_printed(program, trial->window.end) > sd_program_printed(program, index);
    if (!path || call->descriptor || !(waits || (precedes_output && !recorded->continues)))
        return NULL;
    path = sd_arena_substring(arena, path, SD_MAX((size_t)(strrchr(path, '/') - path), 1));
    if (!is_cure(trial, path, precedes_output ? index + 1 : program->calls.count,
                 (struct sd_call){.op = SD_FSYNC, .path = path}))
        return NULL;
    return precedes_output
               ? sd_arena_format(arena, "fsync the directory %s after call %zu%s",
                                 sd_quoted(arena, path), number, site_of(recorded, arena))
               : sd_arena_format(arena, "fsync the directory %s before exiting",
                                 sd_quoted(arena, path));
}

/* Whether it writes to a file whose last change was a write, with no sync since. */
static bool follows_write(const struct trial *trial, size_t index)
{
    const struct sd_recorded *calls = trial->program->calls.items;
    if (calls[index].call.op != SD_WRITE || !calls[index].call.descriptor ||
        (index > 0 && calls[index - 1].continues))
        return false;
    for (size_t i = index; i-- > trial->program->setup_count;) {
        enum sd_op op = calls[i].call.op;
        bool is_own_call = i > 0 && calls[i - 1].continues; /* It may sync only its own bytes. */
        bool is_sync = (op == SD_FSYNC || op == SD_FDATASYNC) && !is_own_call;
        if (trial->changes.by_call[i].node == trial->changes.by_call[index].node &&
            (op == SD_WRITE || is_sync))
            return !is_sync;
    }
    return false;
}

static const char *key_of_line(const struct trial *trial, size_t index)
{
    const struct sd_recorded *recorded = &trial->program->calls.items[index];
    return sd_arena_format(trial->arena, "%" PRIu32 " %s", trial->changes.by_call[index].node,
                           recorded->site ? recorded->site : recorded->source);
}

/* A commit record must wait for the data in its own file, each time that its line writes one. */
static const char *try_before(struct trial *trial, size_t index)
{
    const struct sd_program *program = trial->program;
    const char *key = follows_write(trial, index) ? key_of_line(trial, index) : NULL;
    if (!key || !is_new_place(trial, key))
        return NULL;
    struct additions additions = {0};
    for (size_t i = program->setup_count; i <= index; i++) {
        const struct sd_call sync = {.op = SD_FSYNC,
                                     .descriptor = program->calls.items[i].call.descriptor};
        if (follows_write(trial, i) && strcmp(key_of_line(trial, i), key) == 0)
            SD_PUSH(additions, (struct addition){i, sync});
    }
    size_t first = additions.count > 0 ? additions.items->position : index;
    bool passes = passes_with(trial, &additions);
    free(additions.items);
    if (!passes)
        return NULL;
    return sd_arena_format(trial->arena, "fsync %s before call %zu%s%s",
                           path_of(program, first, trial->arena), first + 1 - program->setup_count,
                           site_of(&program->calls.items[first], trial->arena),
                           first < index ? " and likewise before each such write" : "");
}

/* The places tried are after the last write to each file, and its last earlier one that output
 * follows at once, and for each directory after its last change of names that output follows, or
 * for --durable at the end. Then come the lines that write to a file that is not synced. */
const char *sd_program_suggest(struct sd_target *target, const struct sd_workload *workload,
                               struct sd_arena *arena)
{
    const struct sd_program *program = sd_program_of(&target->settings);
    struct trial trial = {.target = target, .program = program, .arena = arena};
    trial.window = program->windowing ? sd_window_of(workload)
                                      : (struct sd_call_window){.end = program->calls.count};
    const char *cure = NULL;
    sd_changes_init(&trial.changes, program);
    for (size_t i = trial.window.end;
         i-- > program->setup_count && !cure && trial.tried.count < PLACE_LIMIT;)
        cure = try_after(&trial, i);
    for (size_t i = trial.window.end;
         i-- > program->setup_count && !cure && trial.tried.count < PLACE_LIMIT;)
        cure = try_before(&trial, i);
    size_t count = trial.tried.count;
    free(trial.tried.items);
    sd_changes_free(&trial.changes);
    if (cure && program->windowing &&
        sd_is_survey(program, trial.window, program->windowing->scale))
        return sd_arena_format(arena, "%s; with that, every replay without writeback passes", cure);
    if (cure && program->windowing && program->windowing->windows.count > 1)
        return sd_arena_format(arena, "%s; with that, every replay of calls %zu to %zu passes",
                               cure, trial.window.first + 1 - program->setup_count,
                               trial.window.end - program->setup_count);
    if (cure)
        return sd_arena_format(arena, "%s; with that, every replay passes", cure);
    return count == 0
               ? NULL
               : sd_arena_format(
                     arena, "one more fsync was tried in %zu place%s, and did not cure it there",
                     count, sd_plural(count));
}
