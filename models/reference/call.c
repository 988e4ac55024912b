#include "models/reference/call.h"

#include "models/reference/calls/row.h"
#include "models/reference/unchecked.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

#define POINT_TO_ROW(op, row) [op] = &(row),
const struct sd_op_row *const sd_op_rows[SD_OP_COUNT] = {SD_CALL_TABLE(POINT_TO_ROW)};

/* No file can use this descriptor name, because it reads as a path. */
static const char *const implicit_descriptor = "/";

const char *sd_op_name(enum sd_op op)
{
    return sd_op_rows[op]->name;
}

enum sd_status sd_op_find(const char *name, enum sd_op *op, struct sd_error *err)
{
    const char *names[SD_OP_COUNT];
    for (size_t i = 0; i < SD_OP_COUNT; i++)
        names[i] = sd_op_rows[i]->name;
    size_t index;
    SD_TRY(sd_match_word(name, "call", names, SD_OP_COUNT, &index, err));
    *op = (enum sd_op)index;
    return SD_OK;
}

enum sd_op sd_op_of(const struct sd_op_row *row)
{
    enum sd_op op = 0;
    while (op < SD_OP_COUNT && sd_op_rows[op] != row)
        op++;
    assert(op < SD_OP_COUNT);
    return op;
}

bool sd_op_is(enum sd_op op, unsigned traits)
{
    return sd_op_rows[op]->traits & traits;
}

bool sd_op_takes(enum sd_op op, enum sd_argument argument)
{
    const enum sd_argument *each = sd_op_rows[op]->arguments;
    while (*each && *each != argument)
        each++;
    return *each;
}

uint64_t sd_call_bytes(const struct sd_call *call)
{
    return sd_op_takes(call->op, SD_ARG_MODE) ? 0 : call->length;
}

bool sd_call_simplify(struct sd_call *call)
{
    const struct sd_op_row *row = sd_op_rows[call->op];
    return row->simplify && row->simplify(call);
}

/* They end with SD_NO_ARGUMENT. */
static const enum sd_argument *arguments_of(const struct sd_call *call)
{
    static const enum sd_argument ranged[] = {SD_ARG_FILE, SD_ARG_OFFSET, SD_ARG_LENGTH,
                                              SD_NO_ARGUMENT};
    return call->flags & SD_RANGED ? ranged : sd_op_rows[call->op]->arguments;
}

/* Ends the message with the call's usage. */
static enum sd_status add_usage(const struct sd_call *call, enum sd_status status,
                                struct sd_error *err)
{
    const struct sd_op_row *row = sd_op_rows[call->op];
    struct sd_text text = {0};
    sd_text_add(&text, "%s: %s", err->message, row->name);
    if (row->usage)
        sd_text_add(&text, " %s", row->usage);
    for (const struct sd_flag *flag = row->flags; flag->name; flag++)
        sd_text_add(&text, " [%s]", flag->name);
    sd_error_set(err, "%s", text.items);
    free(text.items);
    return status;
}

#define MISUSED(call, err, ...) add_usage((call), sd_fail((err), SD_EINPUT, __VA_ARGS__), (err))

static enum sd_status parse_argument(enum sd_argument argument, const char *word,
                                     struct sd_call *call, struct sd_error *err)
{
    switch (argument) {
    case SD_ARG_PATH:
    case SD_ARG_NEW_PATH:
        *(argument == SD_ARG_PATH ? &call->path : &call->new_path) = word;
        if (word[0] != '/')
            return sd_fail(err, SD_EINPUT, "paths are absolute; did you mean '/%.80s'?", word);
        return SD_OK;
    case SD_ARG_WORD:
        call->target = word;
        return SD_OK;
    case SD_ARG_DESCRIPTOR:
        call->descriptor = word;
        if (word[0] == '/')
            return MISUSED(call, err, "'%.80s' is a path where a descriptor's name belongs", word);
        return SD_OK;
    case SD_ARG_FILE:
        *(word[0] == '/' ? &call->path : &call->descriptor) = word;
        return SD_OK;
    case SD_ARG_MODE:
        call->length = strtoull(word, NULL, 8);
        if (word[0] == '\0' || word[strspn(word, "01234567")] != '\0' || call->length > 0777)
            return sd_fail(err, SD_EINPUT, "'%.80s' is not an octal mode from 0 to 777", word);
        return SD_OK;
    default:
        if (!sd_parse_number(word, argument == SD_ARG_OFFSET ? &call->offset : &call->length))
            return MISUSED(call, err, "'%.80s' is not a decimal number of bytes", word);
        return SD_OK;
    }
}

enum sd_status sd_call_add_flag(struct sd_call *call, const char *word, struct sd_error *err)
{
    const struct sd_flag *flags = sd_op_rows[call->op]->flags;
    const char *names[SD_FLAG_LIMIT];
    size_t count = 0;
    for (; flags[count].name; count++)
        names[count] = flags[count].name;
    if (count == 0)
        return MISUSED(call, err, "'%.80s' is one argument too many", word);
    size_t index;
    SD_TRY(sd_match_word(word, "flag", names, count, &index, err));
    call->flags |= flags[index].bit;
    return SD_OK;
}

enum sd_status sd_call_check(const struct sd_call *call, struct sd_error *err)
{
    const char *paths[] = {call->path, call->new_path, call->target};
    for (size_t i = 0; i < SD_COUNT(paths); i++) {
        if (paths[i] && strlen(paths[i]) > SD_PATH_LIMIT)
            return sd_fail(err, SD_EINPUT, "a path is limited to %d bytes", SD_PATH_LIMIT);
    }
    if (sd_op_rows[call->op]->check)
        return sd_op_rows[call->op]->check(call, err);
    if (call->offset > SD_FILE_SIZE_LIMIT || call->length > SD_FILE_SIZE_LIMIT - call->offset)
        return sd_fail(err, SD_EINPUT, "files are limited to %d bytes", SD_FILE_SIZE_LIMIT);
    uint64_t alignment = sd_op_rows[call->op]->alignment;
    if (alignment && (call->offset % alignment || call->length % alignment))
        return sd_fail(err, SD_EINPUT, "the offset and the length of %s are multiples of %" PRIu64,
                       sd_op_name(call->op), alignment);
    return SD_OK;
}

void sd_call_align(struct sd_call *call)
{
    uint64_t alignment = SD_MAX(sd_op_rows[call->op]->alignment, 1U);
    call->offset -= call->offset % alignment;
    call->length += (alignment - call->length % alignment) % alignment;
}

enum sd_status sd_call_parse_unchecked(const struct sd_words *words, struct sd_call *call,
                                       struct sd_error *err)
{
    *call = (struct sd_call){0};
    SD_TRY(sd_op_find(words->items[0], &call->op, err));
    const struct sd_op_row *row = sd_op_rows[call->op];
    if (row->parse && words->count > 1)
        return row->parse(words, call, err);
    if (row->may_take_range && words->count > 3)
        call->flags = SD_RANGED;
    const enum sd_argument *arguments = arguments_of(call);
    size_t count = 0;
    while (arguments[count])
        count++;
    if (words->count <= count)
        return MISUSED(call, err, "an argument is missing");
    for (size_t i = 0; i < count; i++)
        SD_TRY(parse_argument(arguments[i], words->items[1 + i], call, err));
    for (size_t i = 1 + count; i < words->count; i++)
        SD_TRY(sd_call_add_flag(call, words->items[i], err));
    return SD_OK;
}

enum sd_status sd_call_parse(const struct sd_words *words, struct sd_call *call,
                             struct sd_error *err)
{
    SD_TRY(sd_call_parse_unchecked(words, call, err));
    bool has_own_syntax = sd_op_rows[call->op]->parse && words->count > 1;
    return has_own_syntax ? SD_OK : sd_call_check(call, err);
}

static void format_argument(struct sd_text *text, enum sd_argument argument,
                            const struct sd_call *call)
{
    const char *const words[] = {[SD_ARG_PATH] = call->path,
                                 [SD_ARG_NEW_PATH] = call->new_path,
                                 [SD_ARG_WORD] = call->target,
                                 [SD_ARG_DESCRIPTOR] = call->descriptor,
                                 [SD_ARG_FILE] = call->path ? call->path : call->descriptor};
    sd_text_add(text, " ");
    if (argument == SD_ARG_MODE)
        sd_text_add(text, "%03" PRIo64, call->length);
    else if (argument == SD_ARG_OFFSET)
        sd_text_add(text, "%" PRIu64, call->offset);
    else if (argument == SD_ARG_LENGTH)
        sd_text_add(text, "%" PRIu64, call->length);
    else
        sd_text_word(text, words[argument]);
}

void sd_call_format(struct sd_text *text, const struct sd_call *call)
{
    const struct sd_op_row *row = sd_op_rows[call->op];
    sd_text_add(text, "%s", row->name);
    if (row->format)
        row->format(text, call);
    for (const enum sd_argument *argument = arguments_of(call); *argument; argument++)
        format_argument(text, *argument, call);
    if (call->arguments) {
        sd_text_add(text, " ");
        sd_text_word(text, call->arguments);
    }
    for (const struct sd_flag *flag = row->flags; flag->name; flag++) {
        if (call->flags & flag->bit)
            sd_text_add(text, " %s", flag->name);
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
                              {a->arguments, b->arguments},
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
    bool by_path = sd_op_rows[call->op]->arguments[0] == SD_ARG_FILE && call->path;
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
    call.arguments = sd_arena_string(arena, call.arguments);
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
