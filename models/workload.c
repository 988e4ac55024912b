#include "models/workload.h"

#include "base/file.h"

#include <string.h>
#include <strings.h>

enum sd_status sd_workload_knows(const struct sd_workload *workload, const struct sd_call *call,
                                 struct sd_error *err)
{
    if (!call->descriptor || call->op == SD_OPEN)
        return SD_OK;
    const char *name = call->descriptor;
    struct sd_words opened = {0};
    for (size_t i = workload->calls.count; i-- > 0;) {
        const struct sd_call *earlier = &workload->calls.items[i];
        if (earlier->op != SD_OPEN)
            continue;
        if (strcmp(earlier->descriptor, name) == 0) {
            free(opened.items);
            return SD_OK;
        }
        SD_PUSH(opened, earlier->descriptor);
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

static bool names(const struct sd_call *call, const char *descriptor)
{
    return call->descriptor && strcmp(call->descriptor, descriptor) == 0;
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
        if (earlier->op == SD_FILL)
            return sd_fail(err, SD_EINPUT, "threads cannot run on a filled device");
    }
    if (threads == SD_STRAND_LIMIT)
        return sd_fail(err, SD_EINPUT, "a workload is limited to %d threads", SD_STRAND_LIMIT);
    if (first == count)
        return call->op == SD_DELAYS ? sd_fail(err, SD_EINPUT, "delays must follow a thread line")
                                     : SD_OK;
    if (count - first > SD_THREADED_CALL_LIMIT)
        return sd_fail(err, SD_EINPUT, "threads are limited to %d calls in all",
                       SD_THREADED_CALL_LIMIT);
    if (call->op == SD_CRASH || call->op == SD_REMOUNT || call->op == SD_FILL)
        return sd_fail(err, SD_EINPUT, "%s cannot run in a thread", sd_op_name(call->op));
    return call->descriptor && call->op != SD_OPEN ? check_sharing(workload, call, first, err)
                                                   : SD_OK;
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
    return check_threads(workload, call, err);
}

static enum sd_status parse_line(const char *line, struct sd_arena *arena, struct sd_words *words,
                                 struct sd_workload *workload, struct sd_error *err)
{
    SD_TRY(sd_split_words(line, arena, words, err));
    if (words->count == 0)
        return SD_OK;
    struct sd_call call;
    SD_TRY(sd_call_parse(words, &call, err));
    SD_TRY(sd_workload_accepts(workload, &call, err));
    SD_TRY(sd_workload_knows(workload, &call, err));
    sd_workload_add(workload, call);
    return SD_OK;
}

void sd_workload_locate(struct sd_workload *workload, size_t first, const char *file, long line)
{
    for (size_t i = first; i < workload->calls.count; i++) {
        workload->calls.items[i].file = file;
        workload->calls.items[i].line = line;
    }
}

enum sd_status sd_workload_parse(char *text, const char *file, long first_line,
                                 struct sd_arena *arena, struct sd_workload *workload,
                                 struct sd_error *err)
{
    struct sd_words words = {0};
    enum sd_status status = SD_OK;
    char *line;
    file = sd_arena_string(arena, file);
    for (long number = first_line; status == SD_OK && (line = sd_next_line(&text)); number++) {
        size_t first = workload->calls.count;
        status = parse_line(line, arena, &words, workload, err);
        sd_workload_locate(workload, first, file, number);
        if (status != SD_OK)
            sd_error_locate(err, file, number);
    }
    free(words.items);
    return status;
}

static bool has_section(const char *text, const char *name)
{
    for (const char *mark = strchr(text, '#'); mark; mark = strchr(mark + 1, '#')) {
        const char *word = mark + 1 + strspn(mark + 1, " \t");
        if (strncasecmp(word, name, strlen(name)) != 0)
            continue;
        const char *rest = word + strlen(name);
        rest += strspn(rest, " \t");
        if (*rest == '\n' || *rest == '\0')
            return true;
    }
    return false;
}

enum sd_status sd_workload_read(const char *file, struct sd_arena *arena,
                                struct sd_workload *workload, struct sd_error *err)
{
    char *text;
    SD_TRY(sd_read_text(file, arena, &text, err));
    if (has_section(text, "define") && has_section(text, "run"))
        return sd_jlang_parse(text, file, arena, workload, err);
    return sd_workload_parse(text, file, 1, arena, workload, err);
}
