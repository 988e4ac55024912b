#include "sim/pmem/stage.h"

#include "base/file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum {
    LAST_WORDS_LIMIT = 160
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
        .words = words, .folder = stage->program->folder, .preload = stage->preload};
    SD_TRY(sd_launcher_open(launcher, input, err));
    launcher->wire->is_copy = true;
    snprintf(launcher->wire->pool, sizeof launcher->wire->pool, "%s", stage->path);
    return SD_OK;
}

enum sd_status sd_stage_open(struct sd_stage *stage, const char *parent, struct sd_error *err)
{
    const struct sd_pmem_program *program = stage->program;
    struct sd_arena *arena = &stage->arena;
    char *folder =
        parent ? sd_arena_format(arena, "%s/XXXXXX", parent) : sd_make_temporary_folder(arena, err);
    if (parent && !mkdtemp(folder))
        return sd_fail(err, SD_ESYSTEM, "cannot create %s: %s", folder, strerror(errno));
    if (!folder)
        return SD_ESYSTEM;
    char *absolute = realpath(folder, NULL);
    stage->folder = sd_arena_string(arena, absolute ? absolute : folder);
    free(absolute);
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
    if (stage->folder)
        sd_remove_folder(stage->folder);
    sd_spots_free(&stage->spots);
    sd_arena_free(&stage->arena);
    *stage = (struct sd_stage){0};
}

enum sd_status sd_stage_fork(struct sd_stage *stage, struct sd_error *err)
{
    const char *parent = stage->folder;
    stage->checker.server = 0;
    stage->folder = NULL;
    sd_launcher_close(&stage->runner);
    sd_launcher_close(&stage->checker);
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

static enum sd_status heed(struct sd_stage *stage, const struct sd_launcher *launcher,
                           const char *who, struct sd_error *err)
{
    stage->time = launcher->wire->time;
    return *launcher->wire->trouble ? sd_fail(err, SD_EINPUT, "Sundew cannot follow %s: %.255s",
                                              who, launcher->wire->trouble)
                                    : SD_OK;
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
    return heed(stage, &stage->runner, "the program", err);
}

enum sd_status sd_stage_recover(struct sd_stage *stage, enum sd_wire_mode mode,
                                struct sd_exit *ending, struct sd_error *err)
{
    prepare(stage, stage->checker.wire, mode);
    SD_TRY(sd_launcher_fork(&stage->checker, stage->patience, ending, err));
    return heed(stage, &stage->checker, stage->program->check ? "the check command" : "the program",
                err);
}

const char *sd_stage_last_words(const struct sd_stage *stage, const struct sd_launcher *launcher,
                                struct sd_arena *arena)
{
    struct sd_text text = {0};
    sd_launcher_output(launcher, 1, &text);
    if (text.count == 0)
        sd_launcher_output(launcher, 0, &text);
    const char *words = sd_last_line(&text, stage->path, "{}", LAST_WORDS_LIMIT, arena);
    free(text.items);
    return sd_printable(arena, words);
}
