#include "explore/fuzz/simplify.h"

#include "explore/explain/shrink.h"

#include <limits.h>
#include <string.h>

enum {
    /* In calls. */
    SHORT_ENOUGH = 6,
    RESPELLING_LIMIT = 24,
    EXHAUSTIVE_LIMIT = 4, /* In threads: every schedule can be tried. */

    SCHEDULES_TRIED = 48
};

struct simplifier {
    const struct sd_runner *runner;
    struct sd_workload *workload;
    uint64_t key;
    struct sd_arena *arena;
    struct sd_workload candidate;
};

static const char *respelled(const char *path, const char *from, const char *to,
                             struct sd_arena *arena)
{
    size_t length = strlen(from);
    if (!path || !sd_starts_with(path, from) || (path[length] && path[length] != '/') ||
        (!*to && !path[length]))
        return path;
    return sd_arena_format(arena, "%s%s", to, path + length);
}

/* Copies the workload without the call `dropped`, and with the path `from` changed to `to`. */
static void make_candidate(struct simplifier *simplifier, size_t dropped, const char *from,
                           const char *to)
{
    const struct sd_workload *workload = simplifier->workload;
    struct sd_workload *candidate = &simplifier->candidate;
    candidate->calls.count = candidate->setup_count = 0;
    for (size_t i = 0; i < workload->calls.count; i++) {
        struct sd_call call = workload->calls.items[i];
        if (i == dropped)
            continue;
        if (from && (i > dropped || dropped == SIZE_MAX)) {
            call.path = respelled(call.path, from, to, simplifier->arena);
            call.new_path = respelled(call.new_path, from, to, simplifier->arena);
        }
        sd_workload_add(candidate, call);
        candidate->setup_count += i < workload->setup_count;
    }
}

static bool adopt(struct simplifier *simplifier)
{
    if (!sd_workload_shows(simplifier->runner, &simplifier->candidate, simplifier->key))
        return false;
    struct sd_workload before = *simplifier->workload;
    *simplifier->workload = simplifier->candidate;
    simplifier->candidate = before;
    return true;
}

static bool respell(struct simplifier *simplifier, size_t dropped, const char *from, const char *to)
{
    make_candidate(simplifier, dropped, from, to);
    return adopt(simplifier);
}

static bool shorten(struct simplifier *simplifier, const char *path)
{
    const char *name = path ? strrchr(path, '/') + 1 : "";
    return strlen(name) > 1 && name[1] == name[0] &&
           respell(simplifier, SIZE_MAX, path,
                   sd_arena_format(simplifier->arena, "%.*s%zu", (int)(name + 1 - path), path,
                                   strlen(name) % 10));
}

static bool respell_any(struct simplifier *simplifier)
{
    const struct sd_calls *calls = &simplifier->workload->calls;
    for (size_t i = 0; i < calls->count && calls->count <= RESPELLING_LIMIT; i++) {
        struct sd_call call = calls->items[i];
        bool can_go = i + 1 < calls->count && calls->items[i + 1].op != SD_CRASH;
        if (can_go && call.op == SD_MKDIR &&
            respell(simplifier, i, call.path,
                    sd_arena_substring(simplifier->arena, call.path,
                                       (size_t)(strrchr(call.path, '/') - call.path))))
            return true;
        if (can_go && call.new_path && respell(simplifier, i, call.new_path, call.path))
            return true;
        if (shorten(simplifier, call.path) || shorten(simplifier, call.new_path))
            return true;
    }
    return false;
}

/* Long names fill a log in fewer calls. */
static bool lengthen(struct simplifier *simplifier, size_t name_max)
{
    size_t longest = name_max ? SD_MIN(name_max, (size_t)NAME_MAX) : NAME_MAX;
    make_candidate(simplifier, SIZE_MAX, NULL, NULL);
    SD_EACH(call, simplifier->candidate.calls) {
        const char **paths[] = {&call->path, &call->new_path};
        for (size_t i = 0; i < SD_COUNT(paths); i++) {
            struct sd_text text = {0};
            for (char *rest = sd_arena_string(simplifier->arena, *paths[i]); rest;) {
                const char *name = strsep(&rest, "/");
                sd_text_add(&text, "%s%s", *name ? "/" : "", name);
                for (size_t length = strlen(name); length == 1 && text.count % (longest + 1) != 0;)
                    sd_text_bytes(&text, name, 1);
            }
            const char *path = sd_text_finish(&text, simplifier->arena);
            *paths[i] = *path && strlen(path) <= SD_PATH_LIMIT ? path : *paths[i];
        }
    }
    /* The failure may now come earlier, so every call is crashed. */
    simplifier->candidate.setup_count = 0;
    if (!adopt(simplifier))
        return false;
    simplifier->workload->setup_count =
        simplifier->workload->calls.count - (simplifier->workload->calls.count > 0);
    return true;
}

/* Two plain crash lines would multiply their states, so only a lone one loses its pin. */
static bool unpin(struct simplifier *simplifier)
{
    struct sd_call *line = NULL;
    make_candidate(simplifier, SIZE_MAX, NULL, NULL);
    SD_EACH(call, simplifier->candidate.calls) {
        if (call->op == SD_CRASH && line)
            return false;
        line = call->op == SD_CRASH ? call : line;
    }
    if (!line || simplifier->candidate.calls.count > RESPELLING_LIMIT)
        return false;
    *line = (struct sd_call){.op = SD_CRASH, .stamp = line->stamp};
    return adopt(simplifier);
}

/* Any change to the calls changes what the delays do, so each candidate gets several schedules. */
static void widen_delays(struct sd_workload *workload)
{
    SD_EACH(call, workload->calls)
        call->length =
            call->op == SD_DELAYS ? SD_MAX(call->length, (uint64_t)SCHEDULES_TRIED) : call->length;
}

static bool drop_delays(struct simplifier *simplifier)
{
    const struct sd_calls *calls = &simplifier->workload->calls;
    size_t line = SIZE_MAX;
    size_t count = 0;
    for (size_t i = sd_first_thread(simplifier->workload); i < calls->count; i++) {
        line = calls->items[i].op == SD_DELAYS ? i : line;
        count += calls->items[i].op != SD_DELAYS && calls->items[i].op != SD_THREAD;
    }
    return line != SIZE_MAX && count <= EXHAUSTIVE_LIMIT && respell(simplifier, line, NULL, NULL);
}

void sd_simplify(const struct sd_subject *subject, struct sd_workload *workload,
                 const struct sd_symptom *symptom, size_t name_max, struct sd_arena *arena)
{
    struct simplifier simplifier = {
        .runner = &subject->runner, .workload = workload, .key = symptom->key, .arena = arena};
    widen_delays(workload);
    sd_shrink(subject, workload, symptom);
    if (workload->calls.count > SHORT_ENOUGH && sd_first_thread(workload) == workload->calls.count)
        lengthen(&simplifier, name_max);
    do
        sd_shrink(subject, workload, symptom);
    while (respell_any(&simplifier) || drop_delays(&simplifier));
    make_candidate(&simplifier, SIZE_MAX, NULL, NULL);
    simplifier.candidate.setup_count = 0;
    if (adopt(&simplifier) && unpin(&simplifier))
        sd_shrink(subject, workload, symptom);
    free(simplifier.candidate.calls.items);
}
