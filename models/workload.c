#include "models/workload.h"

#include "base/file.h"

#include <string.h>
#include <strings.h>

static enum sd_status check_descriptor(const struct sd_workload *workload, const char *name,
                                       struct sd_error *err)
{
    struct sd_words opened = {0};
    for (size_t i = workload->calls.count; i-- > 0;) {
        const struct sd_call *call = &workload->calls.items[i];
        if (call->op != SD_OPEN)
            continue;
        if (strcmp(call->descriptor, name) == 0) {
            free(opened.items);
            return SD_OK;
        }
        SD_PUSH(opened, call->descriptor);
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

enum sd_status sd_workload_accepts(const struct sd_workload *workload, const struct sd_call *call,
                                   struct sd_error *err)
{
    size_t count = workload->calls.count;
    if (count == SD_CALL_LIMIT)
        return sd_fail(err, SD_EINPUT, "a workload is limited to %d calls", SD_CALL_LIMIT);
    if (call->op == SD_CRASH &&
        (count <= (call->flags & SD_PINNED ? 0 : workload->setup_count) ||
         SD_LAST(workload->calls).op == SD_CRASH || SD_LAST(workload->calls).op == SD_FILL))
        return sd_fail(err, SD_EINPUT, "crash must follow the call that it interrupts");
    return SD_OK;
}

static enum sd_status parse_line(const char *line, struct sd_arena *arena, struct sd_words *words,
                                 struct sd_workload *workload, struct sd_error *err)
{
    SD_TRY(sd_split_words(line, arena, words, err));
    if (words->count == 0)
        return SD_OK;
    if (strcasecmp(words->items[0], "thread") == 0)
        return sd_fail(err, SD_EINPUT, "this version checks one thread only");
    struct sd_call call;
    SD_TRY(sd_call_parse(words, &call, err));
    SD_TRY(sd_workload_accepts(workload, &call, err));
    if (call.descriptor && call.op != SD_OPEN)
        SD_TRY(check_descriptor(workload, call.descriptor, err));
    sd_workload_add(workload, call);
    return SD_OK;
}

enum sd_status sd_workload_parse(char *text, const char *file, long first_line,
                                 struct sd_arena *arena, struct sd_workload *workload,
                                 struct sd_error *err)
{
    struct sd_words words = {0};
    enum sd_status status = SD_OK;
    char *line;
    for (long number = first_line; status == SD_OK && (line = sd_next_line(&text)); number++) {
        status = parse_line(line, arena, &words, workload, err);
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
