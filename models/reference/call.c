#include "models/reference/call.h"

#include <sundew/port.h>

#include <inttypes.h>
#include <string.h>

enum {
    CPU_LIMIT = 1024
};

/* One letter an argument: path, new path, target, descriptor, file, offset, length, mode. */
static const struct {
    const char *name;
    const char *arguments;
    const char *usage;
} syntax[SD_OP_COUNT] = {
    [SD_MKDIR] = {"mkdir", "p", " PATH"},
    [SD_RMDIR] = {"rmdir", "p", " PATH"},
    [SD_CREAT] = {"creat", "p", " PATH"},
    [SD_UNLINK] = {"unlink", "p", " PATH"},
    [SD_LINK] = {"link", "pn", " OLD NEW"},
    [SD_RENAME] = {"rename", "pn", " OLD NEW"},
    [SD_SYMLINK] = {"symlink", "tp", " TARGET PATH"},
    [SD_OPEN] = {"open", "dp", " NAME PATH [creat] [trunc] [append] [excl] [sync]"},
    [SD_CLOSE] = {"close", "d", " NAME"},
    [SD_WRITE] = {"write", "fol", " FILE OFFSET LENGTH [remap]"},
    [SD_READ] = {"read", "fol", " FILE OFFSET LENGTH"},
    [SD_TRUNCATE] = {"truncate", "fl", " FILE SIZE"},
    [SD_FALLOCATE] = {"fallocate", "fol", " FILE OFFSET LENGTH [keep-size]"},
    [SD_FSYNC] = {"fsync", "f", " FILE [OFFSET LENGTH]"},
    [SD_FDATASYNC] = {"fdatasync", "f", " FILE [OFFSET LENGTH]"},
    [SD_SYNC] = {"sync", "", ""},
    [SD_CHMOD] = {"chmod", "pm", " PATH MODE"},
    [SD_REMOUNT] = {"remount", "", ""},
    [SD_CRASH] = {"crash", "", " [EVENTS [LOST]]"},
    [SD_FILL] = {"fill", "pl", " PATH FREE"},
    [SD_BACKGROUND] = {"background", "t", " ACTION"},
    [SD_RUN] = {"run", "t", " OPERATION"},
    [SD_THREAD] = {"thread", "", " [CPU]"},
    [SD_DELAYS] = {"delays", "ol", " SEED COUNT"},
    [SD_WRITEBACK] = {"writeback", "fol", " FILE OFFSET LENGTH [start] [wait] [or-fsync]"},
};

static const struct {
    const char *name;
    enum sd_op op;
    unsigned bit;
} flags[] = {
    {"creat", SD_OPEN, SUNDEW_O_CREAT},   {"trunc", SD_OPEN, SUNDEW_O_TRUNC},
    {"append", SD_OPEN, SUNDEW_O_APPEND}, {"excl", SD_OPEN, SUNDEW_O_EXCL},
    {"sync", SD_OPEN, SUNDEW_O_SYNC},     {"keep-size", SD_FALLOCATE, SD_KEEP_SIZE},
    {"remap", SD_WRITE, SD_REMAPS},       {"start", SD_WRITEBACK, SD_STARTS},
    {"wait", SD_WRITEBACK, SD_WAITS},     {"or-fsync", SD_WRITEBACK, SD_OR_FSYNC},
};

/* No file can use this descriptor name, because it reads as a path. */
static const char *const implicit_descriptor = "/";

const char *sd_op_name(enum sd_op op)
{
    return syntax[op].name;
}

enum sd_status sd_op_find(const char *name, enum sd_op *op, struct sd_error *err)
{
    const char *names[SD_OP_COUNT];
    for (size_t i = 0; i < SD_OP_COUNT; i++)
        names[i] = syntax[i].name;
    size_t index;
    SD_TRY(sd_match_word(name, "call", names, SD_OP_COUNT, &index, err));
    *op = (enum sd_op)index;
    return SD_OK;
}

static const char *arguments_of(const struct sd_call *call)
{
    return call->flags & SD_RANGED ? "fol" : syntax[call->op].arguments;
}

static enum sd_status parse_argument(char kind, const char *word, struct sd_call *call,
                                     struct sd_error *err)
{
    switch (kind) {
    case 'p':
    case 'n':
        *(kind == 'p' ? &call->path : &call->new_path) = word;
        if (word[0] != '/')
            return sd_fail(err, SD_EINPUT, "paths are absolute; did you mean '/%.80s'?", word);
        return SD_OK;
    case 't':
        call->target = word;
        return SD_OK;
    case 'd':
        call->descriptor = word;
        if (word[0] == '/')
            return sd_fail(err, SD_EINPUT,
                           "'%.80s' is a path where a descriptor's name belongs: %s%s", word,
                           syntax[call->op].name, syntax[call->op].usage);
        return SD_OK;
    case 'f':
        *(word[0] == '/' ? &call->path : &call->descriptor) = word;
        return SD_OK;
    case 'm':
        call->length = strtoull(word, NULL, 8);
        if (word[0] == '\0' || word[strspn(word, "01234567")] != '\0' || call->length > 0777)
            return sd_fail(err, SD_EINPUT, "'%.80s' is not an octal mode from 0 to 777", word);
        return SD_OK;
    default:
        if (!sd_parse_number(word, kind == 'o' ? &call->offset : &call->length))
            return sd_fail(err, SD_EINPUT, "'%.80s' is not a decimal number of bytes: %s%s", word,
                           syntax[call->op].name, syntax[call->op].usage);
        return SD_OK;
    }
}

static enum sd_status parse_flag(const char *word, struct sd_call *call, struct sd_error *err)
{
    const char *names[SD_COUNT(flags)];
    unsigned bits[SD_COUNT(flags)];
    size_t count = 0;
    for (size_t i = 0; i < SD_COUNT(flags); i++) {
        if (flags[i].op == call->op) {
            names[count] = flags[i].name;
            bits[count++] = flags[i].bit;
        }
    }
    if (count == 0)
        return sd_fail(err, SD_EINPUT, "'%.80s' is one argument too many: %s%s", word,
                       syntax[call->op].name, syntax[call->op].usage);
    size_t index;
    SD_TRY(sd_match_word(word, "flag", names, count, &index, err));
    call->flags |= bits[index];
    return SD_OK;
}

enum sd_status sd_call_check(const struct sd_call *call, struct sd_error *err)
{
    const char *paths[] = {call->path, call->new_path, call->target};
    for (size_t i = 0; i < SD_COUNT(paths); i++) {
        if (paths[i] && strlen(paths[i]) > SD_PATH_LIMIT)
            return sd_fail(err, SD_EINPUT, "a path is limited to %d bytes", SD_PATH_LIMIT);
    }
    if (call->op == SD_DELAYS)
        return call->length > 0 ? SD_OK
                                : sd_fail(err, SD_EINPUT, "delays needs a count of at least 1");
    if (call->offset > SD_FILE_SIZE_LIMIT || call->length > SD_FILE_SIZE_LIMIT - call->offset)
        return sd_fail(err, SD_EINPUT, "files are limited to %d bytes", SD_FILE_SIZE_LIMIT);
    return SD_OK;
}

static enum sd_status parse_pin(const struct sd_words *words, struct sd_call *call,
                                struct sd_error *err)
{
    call->flags = SD_PINNED;
    call->target = words->count > 2 ? words->items[2] : NULL;
    if (words->count > 3 || !sd_parse_number(words->items[1], &call->offset) ||
        call->offset > SD_FILE_SIZE_LIMIT || !sd_ranges_read(call->target, NULL, 0))
        return sd_fail(
            err, SD_EINPUT,
            "crash takes nothing, or a number of events and the lost pieces, as in `crash 12 0-3,7`");
    return SD_OK;
}

enum sd_status sd_call_parse(const struct sd_words *words, struct sd_call *call,
                             struct sd_error *err)
{
    *call = (struct sd_call){0};
    SD_TRY(sd_op_find(words->items[0], &call->op, err));
    if (call->op == SD_CRASH && words->count > 1)
        return parse_pin(words, call, err);
    if (call->op == SD_THREAD && words->count == 2)
        return sd_parse_number(words->items[1], &call->offset) && call->offset++ < CPU_LIMIT
                   ? SD_OK
                   : sd_fail(err, SD_EINPUT, "'%.80s' is not a CPU from 0 to %d: thread [CPU]",
                             words->items[1], CPU_LIMIT - 1);
    if ((call->op == SD_FSYNC || call->op == SD_FDATASYNC) && words->count > 3)
        call->flags = SD_RANGED;
    const char *arguments = arguments_of(call);
    size_t count = strlen(arguments);
    if (words->count <= count)
        return sd_fail(err, SD_EINPUT, "an argument is missing: %s%s", syntax[call->op].name,
                       syntax[call->op].usage);
    for (size_t i = 1; i < words->count; i++) {
        const char *word = words->items[i];
        SD_TRY(i <= count ? parse_argument(arguments[i - 1], word, call, err)
                          : parse_flag(word, call, err));
    }
    return sd_call_check(call, err);
}

static const char *word_argument(char kind, const struct sd_call *call)
{
    if (kind == 'f')
        return call->path ? call->path : call->descriptor;
    if (kind == 'p' || kind == 'n')
        return kind == 'p' ? call->path : call->new_path;
    return kind == 't' ? call->target : call->descriptor;
}

void sd_call_format(struct sd_text *text, const struct sd_call *call)
{
    sd_text_add(text, "%s", syntax[call->op].name);
    if (call->op == SD_THREAD && call->offset)
        sd_text_add(text, " %" PRIu64, call->offset - 1);
    if (call->flags & SD_PINNED)
        sd_text_add(text, " %" PRIu64 "%s%s", call->offset, call->target ? " " : "",
                    call->target ? call->target : "");
    for (const char *kind = arguments_of(call); *kind; kind++) {
        sd_text_add(text, " ");
        if (*kind == 'm')
            sd_text_add(text, "%03" PRIo64, call->length);
        else if (*kind == 'o' || *kind == 'l')
            sd_text_add(text, "%" PRIu64, *kind == 'o' ? call->offset : call->length);
        else
            sd_text_word(text, word_argument(*kind, call));
    }
    for (size_t i = 0; i < SD_COUNT(flags); i++) {
        if (flags[i].op == call->op && call->flags & flags[i].bit)
            sd_text_add(text, " %s", flags[i].name);
    }
}

char *sd_call_string(struct sd_arena *arena, const struct sd_call *call)
{
    struct sd_text text = {0};
    sd_call_format(&text, call);
    return sd_text_finish(&text, arena);
}

int sd_call_compare(const struct sd_call *a, const struct sd_call *b)
{
    const uint64_t numbers[][2] = {{a->op, b->op},         {a->flags, b->flags},
                                   {a->offset, b->offset}, {a->length, b->length},
                                   {a->stamp, b->stamp},   {a->origin, b->origin}};
    for (size_t i = 0; i < SD_COUNT(numbers); i++) {
        if (numbers[i][0] != numbers[i][1])
            return numbers[i][0] < numbers[i][1] ? -1 : 1;
    }
    const char *words[][2] = {{a->path, b->path},
                              {a->new_path, b->new_path},
                              {a->target, b->target},
                              {a->descriptor, b->descriptor}};
    for (size_t i = 0; i < SD_COUNT(words); i++) {
        int order = strcmp(words[i][0] ? words[i][0] : "", words[i][1] ? words[i][1] : "");
        if (order != 0)
            return order;
    }
    return 0;
}

size_t sd_call_steps(const struct sd_call *call, struct sd_call steps[SD_STEP_LIMIT])
{
    bool by_path = syntax[call->op].arguments[0] == 'f' && call->path;
    if (!by_path && call->op != SD_CREAT) {
        steps[0] = *call;
        return 1;
    }
    size_t count = 0;
    steps[count++] = (struct sd_call){.op = SD_OPEN, .path = call->path};
    if (call->op == SD_CREAT) {
        steps[0].flags = SUNDEW_O_CREAT | SUNDEW_O_TRUNC;
    } else {
        steps[count] = *call;
        steps[count++].path = NULL;
    }
    steps[count++] = (struct sd_call){.op = SD_CLOSE};
    for (size_t i = 0; i < count; i++) {
        steps[i].descriptor = implicit_descriptor;
        steps[i].stamp = call->stamp;
        steps[i].origin = call->origin;
    }
    return count;
}

void sd_call_data(const struct sd_call *call, uint64_t offset, uint8_t *data, size_t size)
{
    if (call->data) {
        memcpy(data, call->data + (offset - call->offset), size);
        return;
    }
    /* The offset is scrambled, so that data in the wrong place never looks right. */
    for (size_t i = 0; i < size; i++) {
        uint32_t scrambled = (uint32_t)(offset + i) * 0x9e3779b1U >> 16;
        data[i] = (uint8_t)(1 + (scrambled + call->stamp % 255) % 255);
    }
}

uint32_t sd_stamp_time(uint32_t stamp)
{
    return 1000000000 + 10 * stamp;
}

void sd_workload_add(struct sd_workload *workload, struct sd_call call)
{
    call.stamp = (uint32_t)workload->calls.count + 1;
    workload->has_threads = workload->has_threads || call.op == SD_THREAD;
    SD_PUSH(workload->calls, call);
}

size_t sd_first_thread(const struct sd_workload *workload)
{
    size_t index = 0;
    while (index < workload->calls.count && workload->calls.items[index].op != SD_THREAD)
        index++;
    return index;
}

struct sd_call sd_call_keep(struct sd_call call, struct sd_arena *arena)
{
    call.path = sd_arena_string(arena, call.path);
    call.new_path = sd_arena_string(arena, call.new_path);
    call.target = sd_arena_string(arena, call.target);
    call.descriptor = sd_arena_string(arena, call.descriptor);
    call.file = sd_arena_string(arena, call.file);
    return call;
}

struct sd_workload sd_workload_keep(const struct sd_workload *workload, struct sd_arena *arena)
{
    struct sd_workload copy = *workload;
    copy.calls.items = SD_KEEP(arena, workload->calls);
    SD_EACH(call, copy.calls)
        *call = sd_call_keep(*call, arena);
    return copy;
}
