/* models/jlang.c: reads the workload language of the ACE generator. */
#include "models/workload.h"

#include "base/file.h"

#include <sundew/port.h>

#include <string.h>
#include <strings.h>

enum action {
    CALL,
    OPENDIR,
    REMOVE,
    DWRITE,
    NOTHING,
    UNSUPPORTED
};

/* Arguments: path, new path, descriptor, offset, length, flags, or * for one that is ignored. */
static const struct command {
    const char *name;
    const char *arguments;
    enum action action;
    enum sd_op op;
} commands[] = {
    {"open", "df*", CALL, SD_OPEN},
    {"opendir", "d*", OPENDIR, SD_OPEN},
    {"mkdir", "p*", CALL, SD_MKDIR},
    {"close", "d", CALL, SD_CLOSE},
    {"unlink", "p", CALL, SD_UNLINK},
    {"remove", "p", REMOVE, SD_UNLINK},
    {"rmdir", "p", CALL, SD_RMDIR},
    {"link", "pn", CALL, SD_LINK},
    {"rename", "pn", CALL, SD_RENAME},
    {"symlink", "pn", CALL, SD_SYMLINK},
    {"truncate", "pl", CALL, SD_TRUNCATE},
    {"falloc", "dfol", CALL, SD_FALLOCATE},
    {"write", "dol", CALL, SD_WRITE},
    {"dwrite", "dol", DWRITE, SD_WRITE},
    {"fsync", "d", CALL, SD_FSYNC},
    {"fdatasync", "d", CALL, SD_FDATASYNC},
    {"sync", "", CALL, SD_SYNC},
    {"none", "", NOTHING, SD_SYNC},
    {"mark", "", NOTHING, SD_SYNC},
    {"checkpoint", "*", NOTHING, SD_SYNC},
    {"mmapwrite", "dol", UNSUPPORTED, SD_SYNC},
    {"fsetxattr", "d", UNSUPPORTED, SD_SYNC},
    {"removexattr", "d", UNSUPPORTED, SD_SYNC},
    {"mknod", "p**", UNSUPPORTED, SD_SYNC},
};

enum {
    NO_SUCH_FLAG = 1 << 30
};

static const struct {
    const char *name;
    unsigned bit;
} flags[] = {
    {"0", 0},
    {"O_RDWR", 0},
    {"O_WRONLY", 0},
    {"O_CREAT", SUNDEW_O_CREAT},
    {"O_EXCL", SUNDEW_O_EXCL},
    {"O_TRUNC", SUNDEW_O_TRUNC},
    {"O_APPEND", SUNDEW_O_APPEND},
    {"O_SYNC", SUNDEW_O_SYNC},
    {"FALLOC_FL_KEEP_SIZE", SD_KEEP_SIZE},
    {"FALLOC_FL_ZERO_RANGE", NO_SUCH_FLAG},
    {"FALLOC_FL_PUNCH_HOLE", NO_SUCH_FLAG},
};

struct reader {
    struct sd_arena *arena;
    struct sd_workload *workload;
    struct sd_words words;
    struct sd_words names;
    struct sd_words paths;
    enum {
        DECLARING,
        DEFINING,
        RUNNING
    } section;
};

char *sd_ace_name(struct sd_arena *arena, const char *path)
{
    struct sd_text name = {0};
    for (; *path; path++) {
        if (*path != '/')
            sd_text_bytes(&name, path, 1);
    }
    return sd_text_finish(&name, arena);
}

/* Some of ACE's files use a descriptor that they never open. Such a call does nothing, and a trace
 * could not spell it. */
static void add_unless_never_opened(struct sd_workload *workload, struct sd_call call)
{
    struct sd_error ignored;
    if (sd_workload_knows(workload, &call, &ignored) == SD_OK)
        sd_workload_add(workload, call);
}

void sd_ace_direct_write(struct sd_workload *workload, struct sd_call write, const char *path)
{
    add_unless_never_opened(workload,
                            (struct sd_call){.op = SD_CLOSE, .descriptor = write.descriptor});
    sd_workload_add(workload, (struct sd_call){.op = SD_OPEN,
                                               .flags = SUNDEW_O_SYNC,
                                               .path = path,
                                               .descriptor = write.descriptor});
    sd_workload_add(workload, write);
}

static enum sd_status read_name(const struct reader *reader, const char *word, size_t *index,
                                struct sd_error *err)
{
    for (*index = 0; *index < reader->names.count; ++*index) {
        if (strcmp(word, reader->names.items[*index]) == 0)
            return SD_OK;
    }
    return sd_match_word(word, "name", reader->names.items, reader->names.count, index, err);
}

static enum sd_status read_flags(struct reader *reader, const char *word, struct sd_call *call,
                                 struct sd_error *err)
{
    const char *names[SD_COUNT(flags)];
    for (size_t i = 0; i < SD_COUNT(flags); i++)
        names[i] = flags[i].name;
    for (char *rest = sd_arena_string(reader->arena, word); rest;) {
        size_t index;
        SD_TRY(sd_match_word(strsep(&rest, "|"), "flag", names, SD_COUNT(names), &index, err));
        call->flags |= flags[index].bit;
        if (flags[index].bit == NO_SUCH_FLAG)
            reader->workload->unsupported = flags[index].name;
    }
    return SD_OK;
}

static enum sd_status read_argument(struct reader *reader, char kind, const char *word,
                                    struct sd_call *call, struct sd_error *err)
{
    size_t index;
    if (kind == 'f')
        return read_flags(reader, word, call, err);
    if (kind == 'o' || kind == 'l') {
        /* ACE computes a negative offset when it extends an emptied file; that reads as 0. */
        uint64_t *number = kind == 'o' ? &call->offset : &call->length;
        bool negative = kind == 'o' && word[0] == '-';
        if (!sd_parse_number(word + negative, number))
            return sd_fail(err, SD_EINPUT, "'%.80s' is not a decimal number of bytes", word);
        *number = negative ? 0 : *number;
    } else if (kind != '*') {
        SD_TRY(read_name(reader, word, &index, err));
        *(kind == 'n' ? &call->new_path : &call->path) = reader->paths.items[index];
        if (kind == 'd')
            call->descriptor = reader->names.items[index];
    }
    return SD_OK;
}

/* remove is rmdir for a name that was made by mkdir, or renamed from one. */
static bool is_directory(const struct sd_workload *workload, const char *path)
{
    for (size_t i = workload->calls.count; i-- > 0;) {
        const struct sd_call *call = &workload->calls.items[i];
        if (call->op == SD_RENAME && strcmp(call->new_path, path) == 0)
            path = call->path;
        else if (call->op == SD_MKDIR && strcmp(call->path, path) == 0)
            return true;
    }
    return false;
}

static void add_call(struct sd_workload *workload, const struct command *command,
                     struct sd_call call)
{
    const char *path = call.path;
    if (call.descriptor && call.op != SD_OPEN)
        call.path = NULL;
    if (call.op == SD_SYMLINK)
        call = (struct sd_call){.op = SD_SYMLINK, .target = call.path, .path = call.new_path};
    if (command->action == REMOVE && path && is_directory(workload, path))
        call.op = SD_RMDIR;

    if (command->action == UNSUPPORTED)
        workload->unsupported = command->name;
    else if (command->action == DWRITE)
        sd_ace_direct_write(workload, call, path);
    else if (command->action != NOTHING)
        add_unless_never_opened(workload, call);
}

static enum sd_status read_command(struct reader *reader, struct sd_error *err)
{
    const char *names[SD_COUNT(commands)];
    for (size_t i = 0; i < SD_COUNT(commands); i++)
        names[i] = commands[i].name;
    size_t index;
    SD_TRY(sd_match_word(reader->words.items[0], "command", names, SD_COUNT(names), &index, err));
    const struct command *command = &commands[index];
    size_t count = strlen(command->arguments);
    if (reader->words.count != count + 1)
        return sd_fail(err, SD_EINPUT, "%s takes %zu argument%s, not %zu", command->name, count,
                       sd_plural(count), reader->words.count - 1);
    struct sd_call call = {.op = command->op};
    for (size_t i = 0; i < count; i++)
        SD_TRY(
            read_argument(reader, command->arguments[i], reader->words.items[i + 1], &call, err));
    SD_TRY(sd_call_check(&call, err));
    SD_TRY(sd_workload_accepts(reader->workload, &call, err));

    add_call(reader->workload, command, call);
    return SD_OK;
}

static void read_heading(struct reader *reader, const char *word)
{
    if (strcasecmp(word, "define") == 0)
        reader->section = DEFINING;
    else if (strcasecmp(word, "declare") == 0)
        reader->section = DECLARING;
    else if (strcasecmp(word, "setup") == 0 || strcasecmp(word, "run") == 0)
        reader->section = RUNNING;
}

static enum sd_status read_line(struct reader *reader, const char *line, struct sd_error *err)
{
    line += strspn(line, " \t");
    if (*line == '#') {
        if (sd_split_words(line + 1, reader->arena, &reader->words, err) == SD_OK &&
            reader->words.count == 1)
            read_heading(reader, reader->words.items[0]);
        return SD_OK;
    }
    SD_TRY(sd_split_words(line, reader->arena, &reader->words, err));
    if (reader->words.count == 0 || reader->section == DECLARING)
        return SD_OK;
    if (reader->section == RUNNING)
        return read_command(reader, err);
    const char *path = reader->words.items[0];
    if (reader->words.count > 1)
        return sd_fail(err, SD_EINPUT, "the define section takes one path a line");
    SD_PUSH(reader->names, sd_ace_name(reader->arena, path));
    SD_PUSH(reader->paths,
            strcasecmp(path, "test") == 0 ? "/" : sd_arena_format(reader->arena, "/%s", path));
    return SD_OK;
}

enum sd_status sd_jlang_parse(char *text, const char *file, struct sd_arena *arena,
                              struct sd_workload *workload, struct sd_error *err)
{
    struct reader reader = {.arena = arena, .workload = workload};
    enum sd_status status = SD_OK;
    char *line;
    file = sd_arena_string(arena, file);
    for (long number = 1; status == SD_OK && (line = sd_next_line(&text)); number++) {
        size_t first = workload->calls.count;
        status = read_line(&reader, line, err);
        sd_workload_locate(workload, first, file, number);
        if (status != SD_OK)
            sd_error_locate(err, file, number);
    }
    free(reader.words.items);
    free(reader.names.items);
    free(reader.paths.items);
    return status;
}
