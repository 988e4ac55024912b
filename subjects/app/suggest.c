#include "subjects/app/suggest.h"

#include "explore/session/session.h"
#include "subjects/app/amplify.h"
#include "subjects/app/profile.h"

#include <string.h>

enum {
    PLACE_LIMIT = 12
};

static bool passes_with(struct sd_target *target, size_t position, struct sd_call added)
{
    const struct sd_program *original = sd_program_of(&target->settings);
    struct sd_program edited = *original;
    edited.calls.items = NULL;
    edited.calls.count = edited.calls.capacity = 0;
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
    struct sd_plan plan = {0};
    struct sd_session session;
    struct sd_reproduction reproduction = {.any = true};
    target->settings.recording = &edited;
    sd_plan_program(&plan, &edited, &target->port);
    sd_session_init(&session, target);
    session.control.reproduction = &reproduction;
    for (size_t i = 0; i < plan.files.count && !reproduction.found; i++)
        sd_session_check(&session, &plan.files.items[i]);
    sd_session_free(&session);
    target->settings.recording = original;
    sd_reproduction_free(&reproduction);
    sd_plan_free(&plan);
    free(edited.calls.items);
    return !reproduction.found;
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

/* The places tried are after the last write to each file, and for --durable each directory at the
 * end. */
const char *sd_program_suggest(struct sd_target *target, struct sd_arena *arena)
{
    const struct sd_program *program = sd_program_of(&target->settings);
    const struct sd_recorded *calls = program->calls.items;
    struct sd_words tried = {0};
    const char *suggestion = NULL;
    for (size_t i = program->calls.count;
         i-- > program->setup_count && !suggestion && tried.count < PLACE_LIMIT;) {
        const struct sd_call *call = &calls[i].call;
        const char *path = call->new_path ? call->new_path : call->path;
        struct sd_call added = {.op = SD_FSYNC,
                                .descriptor = call->op == SD_WRITE ? call->descriptor : NULL};
        if (program->durable && path && !call->descriptor)
            added.path =
                sd_arena_substring(arena, path, SD_MAX((size_t)(strrchr(path, '/') - path), 1));
        const char *subject = added.path ? added.path : added.descriptor;
        size_t known = tried.count;
        if (subject)
            SD_PUSH(tried, subject);
        sd_words_sort(&tried);
        if (tried.count == known ||
            !passes_with(target, added.path ? program->calls.count : i + 1, added))
            continue;
        suggestion =
            added.path
                ? sd_arena_format(
                      arena,
                      "fsync the directory %s before exiting; with that, every replay passes",
                      sd_quoted(arena, added.path))
                : sd_arena_format(
                      arena,
                      "fsync %s after call %zu, its last write; with that, every replay passes",
                      path_of(program, i, arena), i + 1 - program->setup_count);
    }
    size_t count = tried.count;
    free(tried.items);
    if (suggestion || count == 0)
        return suggestion;
    return sd_arena_format(arena, "one more fsync does not cure it (%zu place%s tried)", count,
                           sd_plural(count));
}
