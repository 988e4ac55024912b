#include "models/formats/workload.h"

#include "base/file.h"
#include "base/map.h"
#include "base/typed.h"
#include "models/devices/errors.h"
#include "models/formats/repeat.h"
#include "models/reference/calls/row.h"

#include <string.h>
#include <strings.h>
#include <xxhash.h>

static bool names(const struct sd_call *call, const char *descriptor)
{
    return call->descriptor && strcmp(call->descriptor, descriptor) == 0;
}

bool sd_workload_knows(const struct sd_workload *workload, const char *descriptor)
{
    for (size_t i = workload->calls.count; i-- > 0;) {
        if (workload->calls.items[i].op == SD_OPEN && names(&workload->calls.items[i], descriptor))
            return true;
    }
    return false;
}

static enum sd_status refuse_descriptor(const struct sd_workload *workload, const char *name,
                                        struct sd_error *err)
{
    struct sd_words opened = {0};
    for (size_t i = workload->calls.count; i-- > 0;) {
        if (workload->calls.items[i].op == SD_OPEN)
            SD_PUSH(opened, workload->calls.items[i].descriptor);
    }
    size_t index;
    if (opened.count == 0)
        sd_error_set(err, "no descriptor '%.80s' was opened; did you mean the path '/%.80s'?", name,
                     name);
    else if (sd_match_word(name, "descriptor", opened.items, opened.count, &index, err) == SD_OK)
        sd_error_set(err, "unknown descriptor '%.80s'; did you mean '%.80s'?", name,
                     opened.items[index]);
    free(opened.items);
    return SD_EINPUT;
}

/* Closing a descriptor that another thread uses has no place in an order of whole calls. */
static enum sd_status check_sharing(const struct sd_workload *workload, const struct sd_call *call,
                                    size_t first, struct sd_error *err)
{
    const struct sd_call *calls = workload->calls.items;
    bool in_own_thread = true;
    bool clashes = false;
    for (size_t i = workload->calls.count; i-- > first;) {
        if (calls[i].op == SD_THREAD && clashes)
            return sd_fail(err, SD_EINPUT, "one thread closes '%.80s' while another uses it",
                           call->descriptor);
        if (calls[i].op == SD_THREAD)
            in_own_thread = false;
        if (!names(&calls[i], call->descriptor))
            continue;
        if (calls[i].op == SD_OPEN && in_own_thread)
            return SD_OK;
        clashes = calls[i].op != SD_OPEN && !in_own_thread &&
                  (clashes || call->op == SD_CLOSE || calls[i].op == SD_CLOSE);
    }
    for (size_t i = 0; i < first; i++) {
        if (calls[i].op == SD_OPEN && names(&calls[i], call->descriptor))
            return SD_OK;
    }
    return sd_fail(err, SD_EINPUT,
                   "'%.80s' is opened neither in this thread nor before the threads",
                   call->descriptor);
}

static enum sd_status check_threads(const struct sd_workload *workload, const struct sd_call *call,
                                    struct sd_error *err)
{
    size_t count = workload->calls.count;
    size_t first = workload->has_threads ? sd_first_thread(workload) : count;
    size_t threads = 0;
    for (size_t i = 0; call->op == SD_THREAD && i < count; i++) {
        const struct sd_call *earlier = &workload->calls.items[i];
        threads += earlier->op == SD_THREAD;
        if (earlier->op == SD_CRASH && !(earlier->flags & SD_PINNED))
            return sd_fail(err, SD_EINPUT,
                           "calls before the threads are set-up, which never crashes");
        if (earlier->op == SD_FAIL)
            return sd_fail(err, SD_EINPUT, "a workload cannot have both threads and fail lines");
        if (earlier->op == SD_FILL)
            return sd_fail(err, SD_EINPUT, "threads cannot run on a filled device");
    }
    if (threads == SD_CLIENT_LIMIT)
        return sd_fail(err, SD_EINPUT, "a workload is limited to %d threads", SD_CLIENT_LIMIT);
    if (first == count)
        return call->op == SD_DELAYS ? sd_fail(err, SD_EINPUT, "delays must follow a thread line")
                                     : SD_OK;
    if (count - first > SD_THREADED_CALL_LIMIT)
        return sd_fail(err, SD_EINPUT, "threads are limited to %d calls in all",
                       SD_THREADED_CALL_LIMIT);
    if (sd_op_is(call->op, SD_RUNS_ALONE))
        return sd_fail(err, SD_EINPUT, "%s cannot run in a thread", sd_op_name(call->op));
    return sd_call_uses_descriptor(call) ? check_sharing(workload, call, first, err) : SD_OK;
}

enum sd_status sd_workload_accepts(const struct sd_workload *workload, const struct sd_call *call,
                                   struct sd_error *err)
{
    size_t count = workload->calls.count;
    if (count >= SD_CALL_LIMIT)
        return sd_fail(err, SD_EINPUT, "a workload is limited to %d calls", SD_CALL_LIMIT);
    if (call->op == SD_CRASH &&
        (count <= (call->flags & SD_PINNED ? 0 : workload->setup_count) ||
         SD_LAST(workload->calls).op == SD_CRASH || SD_LAST(workload->calls).op == SD_FILL))
        return sd_fail(err, SD_EINPUT, "crash must follow the call that it interrupts");
    size_t errors = 0; /* In the lines just before. */
    while (errors < count && workload->calls.items[count - 1 - errors].op == SD_FAIL)
        errors++;
    if (errors > 0 && (call->op == SD_CRASH || call->op == SD_FILL))
        return sd_fail(err, SD_EINPUT, "fail must precede the call that it strikes, and %s is none",
                       sd_op_name(call->op));
    if (errors == SD_INJECTION_LIMIT && call->op == SD_FAIL)
        return sd_fail(err, SD_EINPUT, "a call is limited to %d errors", SD_INJECTION_LIMIT);
    return check_threads(workload, call, err);
}

struct reader {
    struct sd_workload *workload;
    const char *file;
    struct sd_map users; /* The hash of a descriptor to 1 + a call that names it. */
    struct sd_repeater repeater;
};

static enum sd_status check_descriptor(struct reader *reader, const struct sd_call *call,
                                       struct sd_error *err)
{
    const struct sd_workload *workload = reader->workload;
    const char *name = call->descriptor;
    uint32_t user = sd_map_put(&reader->users, XXH3_64bits(name, strlen(name)),
                               (uint32_t)workload->calls.count + 1);
    bool is_known = call->op == SD_OPEN ||
                    (user && names(&workload->calls.items[user - 1], name)) ||
                    sd_workload_knows(workload, name);
    return is_known ? SD_OK : refuse_descriptor(workload, name, err);
}

static enum sd_status add_call(struct reader *reader, const struct sd_words *words,
                               struct sd_error *err)
{
    struct sd_call call;
    SD_TRY(sd_call_parse(words, &call, err));
    SD_TRY(sd_workload_accepts(reader->workload, &call, err));
    if (call.descriptor)
        SD_TRY(check_descriptor(reader, &call, err));
    sd_workload_add(reader->workload, call);
    return SD_OK;
}

enum sd_status sd_workload_add_stored(const char *text, struct sd_arena *arena,
                                      struct sd_workload *workload, struct sd_error *err)
{
    struct reader reader = {.workload = workload};
    struct sd_words words = {0};
    enum sd_status status = sd_split_words(text, arena, &words, err);
    if (status == SD_OK && words.count > 0)
        status = add_call(&reader, &words, err);
    free(words.items);
    sd_map_free(&reader.users);
    return status;
}

void sd_workload_locate(struct sd_workload *workload, size_t first, const char *file, long line)
{
    for (size_t i = first; i < workload->calls.count; i++) {
        workload->calls.items[i].file = file;
        workload->calls.items[i].line = line;
    }
}

/* A call that needs no argument counts even if it is misspelt, since nothing else would tell it
 * from the end of the name before it. */
static bool is_call(const char *word)
{
    for (enum sd_op op = 0; op < SD_OP_COUNT; op++) {
        bool stands_alone = sd_op_rows[op]->arguments[0] == SD_NO_ARGUMENT;
        if (strcasecmp(word, sd_op_name(op)) == 0 ||
            (stands_alone && sd_edit_distance(word, sd_op_name(op)) == 1))
            return true;
    }
    return sd_is_repeat_keyword(word);
}

static enum sd_status add_located(void *context, const struct sd_words *words, long line,
                                  struct sd_error *err)
{
    struct reader *reader = context;
    SD_TRY(add_call(reader, words, err));
    sd_workload_locate(reader->workload, reader->workload->calls.count - 1, reader->file, line);
    return SD_OK;
}

static enum sd_status read_statement(void *context, const struct sd_typed *typed,
                                     struct sd_error *err)
{
    struct reader *reader = context;
    struct sd_words words = typed->words;
    if (words.count > 0 && strcasecmp(words.items[0], "workload:") == 0)
        words = (struct sd_words){.items = words.items + 1, .count = words.count - 1};
    if (words.count == 0)
        return SD_OK;
    if (words.count > 1 && words.items[0][0] == '(' && strcmp(words.items[1], "earlier") == 0)
        return sd_fail(err, SD_EINPUT,
                       "a picture leaves out the earlier calls; copy them all from the report");
    return sd_repeater_take(&reader->repeater, &words, typed->line, err);
}

enum sd_status sd_workload_parse(const char *text, const char *file, long first_line,
                                 struct sd_arena *arena, struct sd_workload *workload,
                                 struct sd_error *err)
{
    struct reader reader = {.workload = workload, .file = sd_arena_string(arena, file)};
    struct sd_typed typed = {
        .rest = text, .line = first_line, .arena = arena, .is_keyword = is_call};
    reader.repeater = (struct sd_repeater){.add = add_located, .context = &reader, .arena = arena};
    enum sd_status status = sd_typed_read(typed, file, read_statement, &reader, err);
    if (status == SD_OK)
        status = sd_repeater_finish(&reader.repeater, file, err);
    sd_repeater_free(&reader.repeater);
    sd_map_free(&reader.users);
    return status;
}

enum sd_status sd_workload_read(const char *file, struct sd_arena *arena,
                                struct sd_workload *workload, struct sd_error *err)
{
    char *text;
    SD_TRY(sd_read_text(file, arena, &text, err));
    if (sd_is_jlang(text))
        return sd_jlang_parse(text, file, arena, workload, err);
    SD_TRY(sd_workload_parse(text, file, 1, arena, workload, err));
    if (workload->calls.count > 0 && SD_LAST(workload->calls).op == SD_FAIL)
        return sd_fail(err, SD_EINPUT, "%s:%ld: fail must precede the call that it strikes", file,
                       SD_LAST(workload->calls).line);
    return SD_OK;
}
