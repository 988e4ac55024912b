#include "base/command.h"

#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    OUTPUT_LIMIT = 16384
};

static bool is_program(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

const char *sd_find_program(const char *name, struct sd_arena *arena)
{
    if (strchr(name, '/'))
        return is_program(name) ? name : NULL;
    const char *search = getenv("PATH");
    char *rest = sd_arena_format(arena, "%s:/usr/sbin:/sbin", search ? search : "/usr/bin:/bin");
    while (rest) {
        const char *folder = strsep(&rest, ":");
        const char *path = sd_arena_format(arena, "%s/%s", folder, name);
        if (*folder && is_program(path))
            return path;
    }
    return NULL;
}

static bool is_set(const struct sd_words *environment, const char *setting)
{
    SD_EACH(earlier, *environment) {
        if (strncmp(*earlier, setting, strcspn(setting, "=") + 1) == 0)
            return true;
    }
    return false;
}

static struct sd_words environment_of(const struct sd_command *command)
{
    struct sd_words environment = {0};
    SD_EACH(setting, command->environment)
        SD_PUSH(environment, *setting);
    if (!is_set(&environment, "LC_ALL="))
        SD_PUSH(environment, "LC_ALL=C");
    size_t own_count = environment.count;
    for (char **setting = environ; *setting; setting++) {
        if (!is_set(&(struct sd_words){.items = environment.items, .count = own_count}, *setting))
            SD_PUSH(environment, *setting);
    }
    SD_PUSH(environment, NULL);
    return environment;
}

/* Returns 0 or an errno value. */
static int spawn(const struct sd_command *command, int output, pid_t *child)
{
    struct sd_words environment = environment_of(command);
    struct sd_words arguments = {0};
    SD_EACH(argument, command->arguments)
        SD_PUSH(arguments, *argument);
    SD_PUSH(arguments, NULL);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    /* In a group of its own, so that Ctrl-C does not pass for its answer. */
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    int failure = posix_spawn(child, command->arguments.items[0], &actions, &attributes,
                              (char **)arguments.items, (char **)environment.items);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    free(arguments.items);
    free(environment.items);
    return failure;
}

/* False if the pipe is still open at the deadline. */
static bool collect(int pipe, double deadline, struct sd_text *output)
{
    for (double now; (now = sd_now()) < deadline;) {
        struct pollfd watched = {.fd = pipe, .events = POLLIN};
        if (poll(&watched, 1, (int)((deadline - now) * 1000) + 1) <= 0)
            continue;
        char bytes[4096];
        ssize_t size = read(pipe, bytes, sizeof bytes);
        if (size == 0 || (size < 0 && errno != EINTR))
            return true;
        if (size > 0)
            sd_text_bytes(output, bytes, SD_MIN((size_t)size, OUTPUT_LIMIT - output->count));
    }
    return false;
}

enum sd_status sd_command_run(const struct sd_command *command, unsigned seconds,
                              struct sd_arena *arena, struct sd_command_result *result,
                              struct sd_error *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return sd_fail(err, SD_ESYSTEM, "cannot make a pipe: %s", strerror(errno));
    pid_t child;
    int failure = spawn(command, ends[1], &child);
    close(ends[1]);
    if (failure) {
        close(ends[0]);
        return sd_fail(err, SD_ESYSTEM, "cannot run %.400s: %s", command->arguments.items[0],
                       strerror(failure));
    }
    struct sd_text output = {0};
    bool has_ended = collect(ends[0], sd_now() + seconds, &output);
    close(ends[0]);
    if (!has_ended)
        kill(-child, SIGKILL);
    int status = 0;
    long waited = TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    failure = errno;
    for (size_t i = 0; i < output.count; i++) {
        if (output.items[i] == '\0')
            output.items[i] = ' ';
    }
    *result = (struct sd_command_result){.status = WIFEXITED(status) ? WEXITSTATUS(status) : -1,
                                         .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0,
                                         .timed_out = !has_ended,
                                         .output = sd_text_finish(&output, arena)};
    if (waited != child)
        return sd_fail(err, SD_ESYSTEM, "cannot wait for %.400s: %s", command->arguments.items[0],
                       strerror(failure));
    return SD_OK;
}

const char *sd_command_ending(const struct sd_command_result *result, struct sd_arena *arena)
{
    if (result->timed_out)
        return "does not end";
    if (result->signal)
        return sd_arena_format(arena, "is ended by SIG%s", sigabbrev_np(result->signal));
    return sd_arena_format(arena, "exits with %d", result->status);
}
