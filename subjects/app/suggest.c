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

/* What the program prints at that position follows the added call. */
static struct sd_program with_call(const struct sd_program *original, size_t position,
                                   struct sd_call added)
{
    struct sd_program edited = *original;
    edited.windowing = NULL;
    memset(&edited.calls, 0, sizeof edited.calls);
    memset(&edited.prints, 0, sizeof edited.prints);
    for (size_t i = 0; i <= original->calls.count; i++) {
        if (i == position) {
            sd_program_add(&edited, added, "");
            SD_LAST(edited.calls).continues = false;
        }
        if (i < original->calls.count) {
            sd_program_add(&edited, original->calls.items[i].call, "");
            SD_LAST(edited.calls).continues = original->calls.items[i].continues;
        }
    }
    SD_EACH(print, original->prints) {
        SD_PUSH(edited.prints, *print);
        SD_LAST(edited.prints).call_count += print->call_count >= position;
    }
    return edited;
}

static bool passes_with(const struct trial *trial, size_t position, struct sd_call added)
{
    struct sd_target *target = trial->target;
    struct sd_program edited = with_call(trial->program, position, added);
    const struct sd_call_window window = {trial->window.start + (position <= trial->window.start),
                                          trial->window.first + (position <= trial->window.start),
                                          trial->window.end + 1};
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
static bool is_cure(struct trial *trial, const char *key, size_t position, struct sd_call added)
{
    if (sd_words_hold(&trial->tried, key))
        return false;
    SD_PUSH(trial->tried, sd_arena_string(trial->arena, key));
    sd_words_sort(&trial->tried);
    return passes_with(trial, position, added);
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

/* The places tried are after the last write to each file, and its last earlier one that output
 * follows at once, and for each directory after its last change of names that output follows, or
 * for --durable at the end. */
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
               : sd_arena_format(arena, "one more fsync does not cure it (%zu place%s tried)",
                                 count, sd_plural(count));
}
