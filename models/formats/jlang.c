/* models/formats/jlang.c: reads the workload language of the ACE generator. */
#include "models/formats/workload.h"

#include "base/typed.h"
#include "base/unicode.h"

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
    {"fsetxattr", "d", CALL, SD_SETXATTR},
    {"removexattr", "p", CALL, SD_REMOVEXATTR},
    {"mknod", "p**", UNSUPPORTED, SD_SYNC},
};

enum {
    PUNCHES = 1 << 29,
    ZEROES = 1 << 30,
    NAME_LIMIT = 1000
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
    {"FALLOC_FL_ZERO_RANGE", ZEROES},
    {"FALLOC_FL_PUNCH_HOLE", PUNCHES},
};

struct name {
    const char *path;
    bool was_opened;
    bool is_directory; /* It was made by mkdir, or renamed from such a name. */
};

struct reader {
    struct sd_arena *arena;
    struct sd_workload *workload;
    const char *file;
    struct sd_words words; /* Borrowed from the statement. */
    struct sd_words spellings;
    SD_VEC(struct name) names;
    struct name *named[2]; /* The command's path and new path. */
    size_t command_count;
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

void sd_ace_direct_write(struct sd_workload *workload, struct sd_call write, const char *path)
{
    if (sd_workload_knows(workload, write.descriptor))
        sd_workload_add(workload, (struct sd_call){.op = SD_CLOSE, .descriptor = write.descriptor});
    sd_workload_add(workload, (struct sd_call){.op = SD_OPEN,
                                               .flags = SUNDEW_O_SYNC,
                                               .path = path,
                                               .descriptor = write.descriptor});
    sd_workload_add(workload, write);
}

static enum sd_status read_name(const struct reader *reader, const char *word, size_t *index,
                                struct sd_error *err)
{
    for (*index = 0; *index < reader->spellings.count; ++*index) {
        if (strcmp(word, reader->spellings.items[*index]) == 0)
            return SD_OK;
    }
    return sd_match_word(word, "name", reader->spellings.items, reader->spellings.count, index,
                         err);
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
        reader->named[kind == 'n'] = &reader->names.items[index];
        *(kind == 'n' ? &call->new_path : &call->path) = reader->names.items[index].path;
        if (kind == 'd')
            call->descriptor = reader->spellings.items[index];
    }
    return SD_OK;
}

static void follow_names(const struct reader *reader, const struct command *command)
{
    struct name *name = reader->named[0];
    if (command->op == SD_OPEN || command->action == DWRITE)
        name->was_opened = true;
    if (command->op == SD_MKDIR)
        name->is_directory = true;
    if (command->op == SD_RENAME)
        reader->named[1]->is_directory = name->is_directory;
}

/* Some of falloc's flags make it another call. */
static void choose_mode(struct sd_workload *workload, struct sd_call *call)
{
    if (call->op == SD_FALLOCATE && call->flags == (PUNCHES | SD_KEEP_SIZE)) {
        call->op = SD_PUNCH_HOLE;
        call->flags = 0;
    } else if (call->op == SD_FALLOCATE && (call->flags & ~(unsigned)SD_KEEP_SIZE) == ZEROES) {
        call->op = SD_ZERO_RANGE;
        call->flags &= SD_KEEP_SIZE;
    }
    if (call->flags & (PUNCHES | ZEROES))
        workload->unsupported = "a set of flags that Linux refuses";
}

static void add_call(struct reader *reader, const struct command *command, struct sd_call call)
{
    struct sd_workload *workload = reader->workload;
    const char *path = call.path;
    follow_names(reader, command);
    choose_mode(workload, &call);
    if (call.descriptor && call.op != SD_OPEN)
        call.path = NULL;
    if (call.op == SD_SYMLINK)
        call = (struct sd_call){.op = SD_SYMLINK, .target = call.path, .path = call.new_path};
    if (command->action == REMOVE && reader->named[0]->is_directory)
        call.op = SD_RMDIR;

    /* Some of ACE's files use a descriptor that they never open. Such a call does nothing, and a
     * trace could not spell it. */
    bool is_idle = command->action == NOTHING || (call.descriptor && !reader->named[0]->was_opened);
    if (command->action == UNSUPPORTED)
        workload->unsupported = command->name;
    else if (command->action == DWRITE)
        sd_ace_direct_write(workload, call, path);
    else if (!is_idle)
        sd_workload_add(workload, call);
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
    /* ACE has one attribute, with one value. */
    if (call.op == SD_SETXATTR || call.op == SD_REMOVEXATTR)
        call.target = "user.xattr1";
    if (call.op == SD_SETXATTR)
        call.length = strlen("val1");
    SD_TRY(sd_call_check(&call, err));
    SD_TRY(sd_workload_accepts(reader->workload, &call, err));
    if (reader->command_count++ == SD_CALL_LIMIT)
        return sd_fail(err, SD_EINPUT, "a workload is limited to %d calls", SD_CALL_LIMIT);
    add_call(reader, command, call);
    return SD_OK;
}

/* `comment` is what follows a #. */
static bool is_heading(const char *comment, const char *name)
{
    const char *word = sd_past_blanks(comment);
    if (strncasecmp(word, name, strlen(name)) != 0)
        return false;
    struct sd_character next = sd_character_at(sd_past_blanks(word + strlen(name)));
    return next.kind == SD_CHAR_END || next.kind == SD_CHAR_LINE_END || next.code == '#';
}

static bool has_heading(const char *text, const char *name)
{
    const char *mark = strchr(text, '#');
    while (mark && !is_heading(mark + 1, name))
        mark = strchr(mark + 1, '#');
    return mark != NULL;
}

bool sd_is_jlang(const char *text)
{
    return has_heading(text, "define") && has_heading(text, "run");
}

static void read_heading(struct reader *reader, const char *comment)
{
    if (is_heading(comment, "define"))
        reader->section = DEFINING;
    else if (is_heading(comment, "declare"))
        reader->section = DECLARING;
    else if (is_heading(comment, "setup") || is_heading(comment, "run"))
        reader->section = RUNNING;
}

static enum sd_status read_definition(struct reader *reader, struct sd_error *err)
{
    const char *path = reader->words.items[0];
    if (reader->words.count > 1)
        return sd_fail(err, SD_EINPUT, "the define section takes one path a line");
    if (reader->names.count == NAME_LIMIT)
        return sd_fail(err, SD_EINPUT, "the define section is limited to %d paths", NAME_LIMIT);
    SD_PUSH(reader->spellings, sd_ace_name(reader->arena, path));
    path = strcasecmp(path, "test") == 0 ? "/" : sd_arena_format(reader->arena, "/%s", path);
    SD_PUSH(reader->names, (struct name){.path = path});
    return SD_OK;
}

static enum sd_status read_statement(void *context, const struct sd_typed *typed,
                                     struct sd_error *err)
{
    struct reader *reader = context;
    reader->words = typed->words;
    if (reader->words.count == 0)
        read_heading(reader, typed->comment);
    if (reader->words.count == 0 || reader->section == DECLARING)
        return SD_OK;
    if (reader->section == DEFINING)
        return read_definition(reader, err);
    size_t first = reader->workload->calls.count;
    SD_TRY(read_command(reader, err));
    sd_workload_locate(reader->workload, first, reader->file, typed->line);
    return SD_OK;
}

static bool is_command(const char *word)
{
    size_t index = 0;
    while (index < SD_COUNT(commands) && strcasecmp(word, commands[index].name) != 0)
        index++;
    return index < SD_COUNT(commands);
}

enum sd_status sd_jlang_parse(const char *text, const char *file, struct sd_arena *arena,
                              struct sd_workload *workload, struct sd_error *err)
{
    struct reader reader = {
        .arena = arena, .workload = workload, .file = sd_arena_string(arena, file)};
    struct sd_typed typed = {.rest = text, .line = 1, .arena = arena, .is_keyword = is_command};
    enum sd_status status = sd_typed_read(typed, file, read_statement, &reader, err);
    free(reader.spellings.items);
    free(reader.names.items);
    return status;
}
