#include "explore/session/builder.h"

#include "base/assert.h"
#include "base/file.h"
#include "base/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    NOT_STARTED = 127
};

static char *file_of(const char *home, const char *name, const char *file, struct sd_arena *arena)
{
    return sd_arena_format(arena, "%s/fsimpl/%s/%s", home, name, file);
}

void sd_builder_names(const char *home, struct sd_arena *arena, struct sd_words *names)
{
    struct sd_words folders = {0};
    sd_list_folder(sd_arena_format(arena, "%s/fsimpl", home), "", arena, &folders);
    SD_EACH(name, folders) {
        if (access(file_of(home, *name, "build-port", arena), F_OK) == 0)
            SD_PUSH(*names, *name);
    }
    free(folders.items);
}

const char *sd_builder_summary(const char *home, const char *name, struct sd_arena *arena)
{
    struct sd_head head;
    sd_read_head(file_of(home, name, "summary", arena), &head);
    return sd_arena_substring(arena, head.bytes, strcspn(head.bytes, "\n"));
}

/* Home is lib/sundew, beside the program in a build tree and beside its folder once installed. */
static const char *program_of(const char *home, struct sd_arena *arena)
{
    const char *installed = sd_arena_format(arena, "%s/../../bin/sundew", home);
    return access(installed, X_OK) == 0 ? installed
                                        : sd_arena_format(arena, "%s/../../sundew", home);
}

static _Noreturn void become_builder(const char *home, const char *program,
                                     const struct sd_words *arguments, int output,
                                     struct sd_arena *arena)
{
    struct sd_words words = {0};
    SD_PUSH(words, program);
    SD_EACH(argument, *arguments)
        SD_PUSH(words, *argument);
    SD_PUSH(words, NULL);
    if (setenv("SUNDEW", program_of(home, arena), 1) == 0 && setenv("SUNDEW_HOME", home, 1) == 0 &&
        dup2(output, STDOUT_FILENO) == STDOUT_FILENO)
        execv(words.items[0], (char **)words.items);
    dprintf(output, "cannot run %s: %s", words.items[0], strerror(errno));
    _exit(NOT_STARTED);
}

static char *read_all(int input, struct sd_arena *arena)
{
    struct sd_text text = {0};
    char block[PATH_MAX];
    for (ssize_t length; (length = read(input, block, sizeof block)) != 0;) {
        if (length > 0)
            sd_text_bytes(&text, block, (size_t)length);
        else if (errno != EINTR)
            break;
    }
    if (text.count > 0 && SD_LAST(text) == '\n')
        text.items[--text.count] = '\0';
    return sd_text_finish(&text, arena);
}

static enum sd_status run_program(const char *home, const char *program,
                                  const struct sd_words *arguments, struct sd_arena *arena,
                                  const char **printed, struct sd_error *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return sd_fail(err, SD_ESYSTEM, "cannot make a pipe: %s", strerror(errno));
    pid_t keeper = sd_keeper_fork();
    if (keeper == 0)
        become_builder(home, program, arguments, ends[1], arena);
    int failure = errno;
    close(ends[1]);
    *printed = read_all(ends[0], arena);
    close(ends[0]);
    if (keeper < 0)
        return sd_fail(err, SD_ESYSTEM, "cannot start a process: %s", strerror(failure));
    int status = 0;
    while (waitpid(keeper, &status, 0) < 0 && errno == EINTR)
        continue;
    if (status == 0)
        return SD_OK;
    if (**printed)
        return sd_fail(err, SD_EINPUT, "%s", *printed);
    return sd_fail(err, SD_ESYSTEM, "the build was cut short; run the command again to go on");
}

enum sd_status sd_builder_run(const char *home, const char *name, const struct sd_words *arguments,
                              struct sd_arena *arena, const char **printed, struct sd_error *err)
{
    return run_program(home, file_of(home, name, "build-port", arena), arguments, arena, printed,
                       err);
}

static enum sd_status match_builder(const char *word, const char *home, struct sd_arena *arena,
                                    const char **name, struct sd_error *err)
{
    struct sd_words names = {0};
    size_t index;
    sd_builder_names(home, arena, &names);
    if (!names.items)
        return sd_fail(err, SD_ESYSTEM, "%s/fsimpl has no builder; is the installation whole?",
                       home);
    enum sd_status status =
        sd_match_word(word, "family of ports", names.items, names.count, &index, err);
    if (status == SD_OK)
        *name = names.items[index];
    free(names.items);
    return status;
}

static enum sd_status split_target(const char *target, const char *home, struct sd_arena *arena,
                                   const char **name, const char **argument, struct sd_error *err)
{
    size_t length = strcspn(target, ":");
    assert(target[length] == ':' && !strchr(target, '/'));
    *argument = target + length + 1;
    SD_TRY(match_builder(sd_arena_substring(arena, target, length), home, arena, name, err));
    if (**argument == '-')
        return sd_fail(err, SD_EINPUT, "a target takes no flags; give them to `sundew %s`", *name);
    return SD_OK;
}

enum sd_status sd_builder_choose(const char **target, const struct sd_words *settings,
                                 const char *home, struct sd_arena *arena, struct sd_error *err)
{
    const char *name;
    const char *argument;
    SD_TRY(split_target(*target, home, arena, &name, &argument, err));
    const char *program = file_of(home, name, "choose-port", arena);
    if (access(program, F_OK) != 0)
        return SD_OK;
    struct sd_words words = {0};
    SD_PUSH(words, argument);
    SD_EACH(setting, *settings)
        SD_PUSH(words, *setting);
    const char *chosen;
    enum sd_status status = run_program(home, program, &words, arena, &chosen, err);
    free(words.items);
    if (status == SD_OK && strcmp(chosen, argument) != 0)
        *target = sd_arena_format(arena, "%s:%s", name, chosen);
    return status;
}

enum sd_status sd_builder_find(const char *target, const char *home, struct sd_arena *arena,
                               const char **path, struct sd_error *err)
{
    /* A run opens its target many times. It must stay the same, and a builder may be slow. */
    static char last_target[PATH_MAX];
    static char last_path[PATH_MAX];
    const char *key = sd_arena_format(arena, "%s/%s", home, target);
    if (strcmp(key, last_target) == 0) {
        *path = sd_arena_string(arena, last_path);
        return SD_OK;
    }
    const char *name;
    const char *argument;
    SD_TRY(split_target(target, home, arena, &name, &argument, err));
    SD_TRY(sd_builder_run(home, name, &(struct sd_words){.items = &argument, .count = 1}, arena,
                          path, err));
    snprintf(last_target, sizeof last_target, "%s", key);
    snprintf(last_path, sizeof last_path, "%s", *path);
    return SD_OK;
}
