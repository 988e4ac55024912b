#include "sim/record/pmem/scratch_pool.h"

#include "base/file.h"

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    LAST_WORDS_LIMIT = 160,
    SHELL_SIGNAL_BASE = 128, /* A shell exits with this plus the signal that killed its command. */
    NEARLY_FULL = 4 << 20
};

/* The pool need not exist, but its folder does. */
static const char *canonical(const char *path, const char *folder, struct sd_arena *arena)
{
    char *whole =
        *path == '/' ? sd_arena_string(arena, path) : sd_arena_format(arena, "%s/%s", folder, path);
    char *resolved = realpath(whole, NULL);
    char *slash = strrchr(whole, '/');
    const char *name = "";
    if (!resolved && slash) {
        name = sd_arena_string(arena, slash);
        slash[1] = '\0';
        resolved = realpath(whole, NULL);
    }
    const char *result = sd_arena_format(arena, "%s%s", resolved ? resolved : whole, name);
    free(resolved);
    return result;
}

/* An argument names the pool as a whole, after an = or after a one-letter option. */
static const char *redirect(struct sd_scratch_pool *scratch_pool, const char *word)
{
    const struct sd_pmem_program *program = scratch_pool->program;
    const char *pool = canonical(program->pool, program->folder, &scratch_pool->arena);
    const char *equals = strchr(word, '=');
    const char *starts[] = {word, equals ? equals + 1 : "",
                            word[0] == '-' && word[1] ? word + 2 : ""};
    for (size_t i = 0; i < SD_COUNT(starts); i++) {
        if (!*starts[i] ||
            strcmp(canonical(starts[i], program->folder, &scratch_pool->arena), pool) != 0)
            continue;
        scratch_pool->is_named = true;
        return sd_arena_format(&scratch_pool->arena, "%.*s%s", (int)(starts[i] - word), word,
                               scratch_pool->path);
    }
    return word;
}

static const char *substitute(struct sd_scratch_pool *scratch_pool, const char *command)
{
    struct sd_text text = {0};
    for (const char *found; (found = strstr(command, "{}")); command = found + 2) {
        sd_text_bytes(&text, command, (size_t)(found - command));
        sd_text_shell_word(&text, scratch_pool->path);
    }
    sd_text_add(&text, "%s", command);
    return sd_text_finish(&text, &scratch_pool->arena);
}

/* A command of plain words needs no shell, and so can itself be the fork server. */
static const char *const *split_check(struct sd_scratch_pool *scratch_pool)
{
    char *command = (char *)substitute(scratch_pool, scratch_pool->program->check);
    const char **words = SD_NEW(&scratch_pool->arena, const char *, strlen(command) + 4);
    char *rest = sd_arena_string(&scratch_pool->arena, command);
    struct sd_error ignored;
    for (size_t count = 0; rest;) {
        const char *word = strsep(&rest, " \t");
        words[count] = *word ? word : NULL;
        count += *word != '\0';
    }
    if (!strpbrk(command, "|&;<>()$`\\\"'*?[]#~={}!\n") && words[0] &&
        sd_require_dynamic(words[0], scratch_pool->program->folder, &ignored) == SD_OK)
        return words;
    return memcpy(words, (const char *[]){"/bin/sh", "-c", command, NULL}, 4 * sizeof *words);
}

static enum sd_status open_launcher(struct sd_scratch_pool *scratch_pool,
                                    struct sd_launcher *launcher, const char *const *words,
                                    const char *input, struct sd_error *err)
{
    *launcher = (struct sd_launcher){.words = words,
                                     .program = scratch_pool->program,
                                     .preload = scratch_pool->preload,
                                     .halt = &scratch_pool->halt};
    SD_TRY(sd_launcher_open(launcher, input, err));
    launcher->wire->is_copy = true;
    snprintf(launcher->wire->pool, sizeof launcher->wire->pool, "%s", scratch_pool->path);
    return SD_OK;
}

enum sd_status sd_scratch_pool_open(struct sd_scratch_pool *scratch_pool, const char *parent,
                                    struct sd_error *err)
{
    const struct sd_pmem_program *program = scratch_pool->program;
    struct sd_arena *arena = &scratch_pool->arena;
    if (parent) {
        scratch_pool->folder = mkdtemp(sd_arena_format(arena, "%s/XXXXXX", parent));
        if (!scratch_pool->folder)
            return sd_fail(err, SD_ESYSTEM, "cannot create a folder in %s: %s", parent,
                           strerror(errno));
    } else {
        SD_TRY(sd_kept_folder_make(&scratch_pool->own_folder, arena, err));
        scratch_pool->folder = scratch_pool->own_folder.path;
    }
    scratch_pool->path = sd_arena_format(arena, "%s/image", scratch_pool->folder);
    scratch_pool->timeout =
        scratch_pool->timeout > 0 ? scratch_pool->timeout : SD_CRASH_FREE_SECONDS;
    const char **words = SD_NEW(arena, const char *, program->words.count + 1);
    for (size_t i = 0; i < program->words.count; i++)
        words[i] = i ? redirect(scratch_pool, program->words.items[i]) : program->words.items[i];
    SD_TRY(open_launcher(scratch_pool, &scratch_pool->runner, words, "", err));
    if (program->check)
        return open_launcher(scratch_pool, &scratch_pool->checker, split_check(scratch_pool), "",
                             err);
    const char *observe = program->observe ? program->observe : "";
    return open_launcher(
        scratch_pool, &scratch_pool->checker, words,
        sd_arena_format(arena, "%s%s", observe, sd_ends_with(observe, "\n") ? "" : "\n"), err);
}

void sd_scratch_pool_close(struct sd_scratch_pool *scratch_pool)
{
    sd_launcher_close(&scratch_pool->runner);
    sd_launcher_close(&scratch_pool->checker);
    sd_kept_folder_remove(&scratch_pool->own_folder);
    free(scratch_pool->promises.items);
    sd_code_locations_free(&scratch_pool->locations);
    sd_arena_free(&scratch_pool->arena);
    *scratch_pool = (struct sd_scratch_pool){0};
}

enum sd_status sd_scratch_pool_fork(struct sd_scratch_pool *scratch_pool, struct sd_error *err)
{
    const char *parent = scratch_pool->folder;
    scratch_pool->own_folder = (struct sd_kept_folder){0};
    sd_launcher_disown(&scratch_pool->runner);
    sd_launcher_disown(&scratch_pool->checker);
    return sd_scratch_pool_open(scratch_pool, parent, err);
}

static void prepare(const struct sd_scratch_pool *scratch_pool, struct sd_wire *wire,
                    enum sd_wire_mode mode)
{
    struct stat real = {0};
    stat(scratch_pool->program->pool, &real);
    wire->forbidden[0] = real.st_dev;
    wire->forbidden[1] = real.st_ino;
    wire->mode = mode;
    wire->time = scratch_pool->time;
}

/* A copy is sparse, so even a load from it can need room, and raises SIGBUS if there is none. */
static bool lacked_room(const struct sd_scratch_pool *scratch_pool, struct sd_exit ending)
{
    struct statvfs status;
    if (sd_has_succeeded(ending) || statvfs(scratch_pool->folder, &status) != 0 ||
        status.f_blocks == 0)
        return false;
    uint64_t room = (geteuid() == 0 ? status.f_bfree : status.f_bavail) * status.f_frsize;
    int number = WIFSIGNALED(ending.status) ? WTERMSIG(ending.status)
                                            : WEXITSTATUS(ending.status) - SHELL_SIGNAL_BASE;
    return room == 0 || (number == SIGBUS && room < NEARLY_FULL);
}

static enum sd_status check_run(struct sd_scratch_pool *scratch_pool,
                                const struct sd_launcher *launcher, const char *who,
                                struct sd_exit ending, struct sd_error *err)
{
    scratch_pool->time = launcher->wire->time;
    if (launcher->filter.has_refused)
        return sd_fail(err, SD_EINPUT,
                       "%s reaches for the real pool, %s, and not for the copy that it was given",
                       who, scratch_pool->program->pool);
    if (*launcher->wire->trouble)
        return sd_fail(err, SD_EINPUT, "Sundew cannot follow %s: %.255s", who,
                       launcher->wire->trouble);
    if (lacked_room(scratch_pool, ending))
        return sd_fail(err, SD_ESYSTEM, "%s: %s cannot use it: %s", scratch_pool->path, who,
                       strerror(ENOSPC));
    return SD_OK;
}

enum sd_status sd_scratch_pool_require_name(const struct sd_scratch_pool *scratch_pool,
                                            struct sd_error *err)
{
    return scratch_pool->is_named
               ? SD_OK
               : sd_fail(
                     err, SD_EINPUT,
                     "the program must be run on copies of the pool, but none of its arguments names %s",
                     scratch_pool->program->pool);
}

enum sd_status sd_scratch_pool_run(struct sd_scratch_pool *scratch_pool, const char *start,
                                   struct sd_words commands, enum sd_wire_mode mode,
                                   struct sd_exit *ending, struct sd_error *err)
{
    SD_TRY(sd_scratch_pool_require_name(scratch_pool, err));
    SD_TRY(sd_pool_copy(start, scratch_pool->path, err));
    prepare(scratch_pool, scratch_pool->runner.wire, mode);
    SD_TRY(sd_launcher_feed(&scratch_pool->runner, &commands, SD_CAPTURED, scratch_pool->timeout,
                            ending, err));
    return check_run(scratch_pool, &scratch_pool->runner, "the program", *ending, err);
}

enum sd_status sd_scratch_pool_recover(struct sd_scratch_pool *scratch_pool, enum sd_wire_mode mode,
                                       struct sd_exit *ending, struct sd_error *err)
{
    prepare(scratch_pool, scratch_pool->checker.wire, mode);
    SD_TRY(sd_launcher_promise(&scratch_pool->checker, scratch_pool->promises.items,
                               scratch_pool->promises.count, err));
    SD_TRY(sd_launcher_fork(&scratch_pool->checker, scratch_pool->timeout, ending, err));
    return check_run(scratch_pool, &scratch_pool->checker,
                     scratch_pool->program->check ? "the check command" : "the program", *ending,
                     err);
}

void sd_scratch_pool_garble_input(struct sd_scratch_pool *scratch_pool, bool garbles)
{
    char *input = sd_arena_string(&scratch_pool->arena, scratch_pool->program->observe);
    for (char *letter = input; garbles && *letter; letter++) {
        if (!isspace((unsigned char)*letter))
            *letter = SD_NONSENSE;
    }
    ssize_t written = pwrite(scratch_pool->checker.input, input, strlen(input), 0);
    assert(written == (ssize_t)strlen(input)); /* It overwrites memory that is there already. */
    (void)written;
}

/* Without a filter there is no telling what a shell starts. */
bool sd_scratch_pool_saw_all(const struct sd_scratch_pool *scratch_pool)
{
    const struct sd_launcher *checker = &scratch_pool->checker;
    return checker->is_watched ? !checker->filter.has_missed
                               : !sd_ends_with(checker->words[0], "sh");
}

/* Such as "Aborted (core dumped)", or "sh: line 1: 42 Aborted   ./check". */
static bool is_signal_notice(const char *line)
{
    const char *number = strstr(line, ": line ");
    if (number)
        line = number + strlen(": line ") + strspn(number + strlen(": line "), "0123456789: ");
    for (int signal = 1; signal <= SIGSYS; signal++) {
        if (!sd_starts_with(line, strsignal(signal)))
            continue;
        const char *rest = line + strlen(strsignal(signal));
        if (*rest == '\0' || sd_starts_with(rest, " (core dumped)") || (number && *rest == ' '))
            return true;
    }
    return false;
}

/* What a shell says of its command's death would hide what the command said. */
static void drop_signal_notices(struct sd_text *text)
{
    while (text->count > 0) {
        const char *end = memrchr(text->items, '\n', text->count);
        size_t start = end ? (size_t)(end + 1 - text->items) : 0;
        if (start < text->count && !is_signal_notice(text->items + start))
            return;
        text->count = start - (end != NULL);
        text->items[text->count] = '\0';
    }
}

const char *sd_scratch_pool_last_words(const struct sd_scratch_pool *scratch_pool,
                                       const struct sd_launcher *launcher, struct sd_arena *arena)
{
    struct sd_text text = {0};
    for (int stream = 1; stream >= 0 && text.count == 0; stream--) {
        sd_launcher_output(launcher, stream, &text);
        drop_signal_notices(&text);
    }
    if (text.count == 0)
        sd_launcher_output(launcher, 1, &text);
    const char *words = sd_last_line(&text, scratch_pool->path, "{}", LAST_WORDS_LIMIT, arena);
    free(text.items);
    return sd_printable(arena, words);
}
