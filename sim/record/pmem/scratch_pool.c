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
static const char *redirect(struct sd_stage *stage, const char *word)
{
    const struct sd_pmem_program *program = stage->program;
    const char *pool = canonical(program->pool, program->folder, &stage->arena);
    const char *equals = strchr(word, '=');
    const char *starts[] = {word, equals ? equals + 1 : "",
                            word[0] == '-' && word[1] ? word + 2 : ""};
    for (size_t i = 0; i < SD_COUNT(starts); i++) {
        if (!*starts[i] || strcmp(canonical(starts[i], program->folder, &stage->arena), pool) != 0)
            continue;
        stage->is_named = true;
        return sd_arena_format(&stage->arena, "%.*s%s", (int)(starts[i] - word), word, stage->path);
    }
    return word;
}

static const char *substitute(struct sd_stage *stage, const char *command)
{
    struct sd_text text = {0};
    for (const char *found; (found = strstr(command, "{}")); command = found + 2) {
        sd_text_bytes(&text, command, (size_t)(found - command));
        sd_text_shell_word(&text, stage->path);
    }
    sd_text_add(&text, "%s", command);
    return sd_text_finish(&text, &stage->arena);
}

/* A command of plain words needs no shell, and so can itself be the fork server. */
static const char *const *split_check(struct sd_stage *stage)
{
    char *command = (char *)substitute(stage, stage->program->check);
    const char **words = SD_NEW(&stage->arena, const char *, strlen(command) + 4);
    char *rest = sd_arena_string(&stage->arena, command);
    struct sd_error ignored;
    for (size_t count = 0; rest;) {
        const char *word = strsep(&rest, " \t");
        words[count] = *word ? word : NULL;
        count += *word != '\0';
    }
    if (!strpbrk(command, "|&;<>()$`\\\"'*?[]#~={}!\n") && words[0] &&
        sd_require_dynamic(words[0], stage->program->folder, &ignored) == SD_OK)
        return words;
    return memcpy(words, (const char *[]){"/bin/sh", "-c", command, NULL}, 4 * sizeof *words);
}

static enum sd_status open_launcher(struct sd_stage *stage, struct sd_launcher *launcher,
                                    const char *const *words, const char *input,
                                    struct sd_error *err)
{
    *launcher = (struct sd_launcher){
        .words = words, .program = stage->program, .preload = stage->preload, .halt = &stage->halt};
    SD_TRY(sd_launcher_open(launcher, input, err));
    launcher->wire->is_copy = true;
    snprintf(launcher->wire->pool, sizeof launcher->wire->pool, "%s", stage->path);
    return SD_OK;
}

enum sd_status sd_stage_open(struct sd_stage *stage, const char *parent, struct sd_error *err)
{
    const struct sd_pmem_program *program = stage->program;
    struct sd_arena *arena = &stage->arena;
    if (parent) {
        stage->folder = mkdtemp(sd_arena_format(arena, "%s/XXXXXX", parent));
        if (!stage->folder)
            return sd_fail(err, SD_ESYSTEM, "cannot create a folder in %s: %s", parent,
                           strerror(errno));
    } else {
        SD_TRY(sd_kept_folder_make(&stage->own_folder, arena, err));
        stage->folder = stage->own_folder.path;
    }
    stage->path = sd_arena_format(arena, "%s/image", stage->folder);
    stage->patience = stage->patience > 0 ? stage->patience : SD_CRASH_FREE_SECONDS;
    const char **words = SD_NEW(arena, const char *, program->words.count + 1);
    for (size_t i = 0; i < program->words.count; i++)
        words[i] = i ? redirect(stage, program->words.items[i]) : program->words.items[i];
    SD_TRY(open_launcher(stage, &stage->runner, words, "", err));
    if (program->check)
        return open_launcher(stage, &stage->checker, split_check(stage), "", err);
    const char *observe = program->observe ? program->observe : "";
    return open_launcher(
        stage, &stage->checker, words,
        sd_arena_format(arena, "%s%s", observe, sd_ends_with(observe, "\n") ? "" : "\n"), err);
}

void sd_stage_close(struct sd_stage *stage)
{
    sd_launcher_close(&stage->runner);
    sd_launcher_close(&stage->checker);
    sd_kept_folder_remove(&stage->own_folder);
    sd_spots_free(&stage->spots);
    sd_arena_free(&stage->arena);
    *stage = (struct sd_stage){0};
}

enum sd_status sd_stage_fork(struct sd_stage *stage, struct sd_error *err)
{
    const char *parent = stage->folder;
    stage->own_folder = (struct sd_kept_folder){0};
    sd_launcher_disown(&stage->runner);
    sd_launcher_disown(&stage->checker);
    return sd_stage_open(stage, parent, err);
}

static void prepare(const struct sd_stage *stage, struct sd_wire *wire, enum sd_wire_mode mode)
{
    struct stat real = {0};
    stat(stage->program->pool, &real);
    wire->forbidden[0] = real.st_dev;
    wire->forbidden[1] = real.st_ino;
    wire->mode = mode;
    wire->time = stage->time;
}

/* A copy is sparse, so even a load from it can need room, and raises SIGBUS if there is none. */
static bool lacked_room(const struct sd_stage *stage, struct sd_exit ending)
{
    struct statvfs status;
    if (sd_has_succeeded(ending) || statvfs(stage->folder, &status) != 0 || status.f_blocks == 0)
        return false;
    uint64_t room = (geteuid() == 0 ? status.f_bfree : status.f_bavail) * status.f_frsize;
    int number = WIFSIGNALED(ending.status) ? WTERMSIG(ending.status)
                                            : WEXITSTATUS(ending.status) - SHELL_SIGNAL_BASE;
    return room == 0 || (number == SIGBUS && room < NEARLY_FULL);
}

static enum sd_status heed(struct sd_stage *stage, const struct sd_launcher *launcher,
                           const char *who, struct sd_exit ending, struct sd_error *err)
{
    stage->time = launcher->wire->time;
    if (launcher->sentry.has_refused)
        return sd_fail(err, SD_EINPUT,
                       "%s reaches for the real pool, %s, and not for the copy that it was given",
                       who, stage->program->pool);
    if (*launcher->wire->trouble)
        return sd_fail(err, SD_EINPUT, "Sundew cannot follow %s: %.255s", who,
                       launcher->wire->trouble);
    if (lacked_room(stage, ending))
        return sd_fail(err, SD_ESYSTEM, "%s: %s cannot use it: %s", stage->path, who,
                       strerror(ENOSPC));
    return SD_OK;
}

enum sd_status sd_stage_require_name(const struct sd_stage *stage, struct sd_error *err)
{
    return stage->is_named
               ? SD_OK
               : sd_fail(
                     err, SD_EINPUT,
                     "the program must be run on copies of the pool, but none of its arguments names %s",
                     stage->program->pool);
}

enum sd_status sd_stage_run(struct sd_stage *stage, const char *start, struct sd_words commands,
                            enum sd_wire_mode mode, struct sd_exit *ending, struct sd_error *err)
{
    SD_TRY(sd_stage_require_name(stage, err));
    SD_TRY(sd_pool_copy(start, stage->path, err));
    prepare(stage, stage->runner.wire, mode);
    SD_TRY(sd_launcher_feed(&stage->runner, &commands, SD_CAPTURED, stage->patience, ending, err));
    return heed(stage, &stage->runner, "the program", *ending, err);
}

enum sd_status sd_stage_recover(struct sd_stage *stage, enum sd_wire_mode mode,
                                struct sd_exit *ending, struct sd_error *err)
{
    prepare(stage, stage->checker.wire, mode);
    SD_TRY(sd_launcher_fork(&stage->checker, stage->patience, ending, err));
    return heed(stage, &stage->checker, stage->program->check ? "the check command" : "the program",
                *ending, err);
}

void sd_stage_garble_input(struct sd_stage *stage, bool garbles)
{
    char *input = sd_arena_string(&stage->arena, stage->program->observe);
    for (char *letter = input; garbles && *letter; letter++) {
        if (!isspace((unsigned char)*letter))
            *letter = SD_NONSENSE;
    }
    ssize_t written = pwrite(stage->checker.input, input, strlen(input), 0);
    assert(written == (ssize_t)strlen(input)); /* It overwrites memory that is there already. */
    (void)written;
}

/* Without a sentry there is no telling what a shell starts. */
bool sd_stage_saw_all(const struct sd_stage *stage)
{
    const struct sd_launcher *checker = &stage->checker;
    return checker->is_watched ? !checker->sentry.has_missed
                               : !sd_ends_with(checker->words[0], "sh");
}

/* Such as "Aborted (core dumped)", or "sh: line 1: 42 Aborted   ./check". */
static bool is_obituary(const char *line)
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
static void drop_obituaries(struct sd_text *text)
{
    while (text->count > 0) {
        const char *end = memrchr(text->items, '\n', text->count);
        size_t start = end ? (size_t)(end + 1 - text->items) : 0;
        if (start < text->count && !is_obituary(text->items + start))
            return;
        text->count = start - (end != NULL);
        text->items[text->count] = '\0';
    }
}

const char *sd_stage_last_words(const struct sd_stage *stage, const struct sd_launcher *launcher,
                                struct sd_arena *arena)
{
    struct sd_text text = {0};
    for (int stream = 1; stream >= 0 && text.count == 0; stream--) {
        sd_launcher_output(launcher, stream, &text);
        drop_obituaries(&text);
    }
    if (text.count == 0)
        sd_launcher_output(launcher, 1, &text);
    const char *words = sd_last_line(&text, stage->path, "{}", LAST_WORDS_LIMIT, arena);
    free(text.items);
    return sd_printable(arena, words);
}
