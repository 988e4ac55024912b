#include "library/apart.h"

#include "base/assert.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#if SD_SANITIZED
#include <sanitizer/lsan_interface.h>
#endif

/* The text and the JSON follow it, each with its NUL. */
struct reply {
    enum sundew_verdict verdict;
    size_t findings;
    size_t text_size;
    size_t json_size; /* 0 if there is none. */
};

/* ---- In the child ---- */

static int channel;

static void send_bytes(const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(channel, (const char *)data + done, size - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            _exit(EXIT_FAILURE);
    }
}

static _Noreturn void end_with(const struct sundew_result *result)
{
    struct reply reply = {.verdict = result->verdict,
                          .findings = result->findings,
                          .text_size = strlen(result->text) + 1,
                          .json_size = result->json ? strlen(result->json) + 1 : 0};
    send_bytes(&reply, sizeof reply);
    send_bytes(result->text, reply.text_size);
    send_bytes(result->json, reply.json_size);
    _exit(EXIT_SUCCESS);
}

static void give_up(const char *message)
{
    static char text[2048];
    snprintf(text, sizeof text, "error: %s\n", message);
    end_with(&(struct sundew_result){.verdict = SUNDEW_INCOMPLETE, .text = text});
}

static void on_out_of_memory(void)
{
    give_up("out of memory");
}

static _Noreturn void serve(struct sundew_result (*check)(const void *request), const void *request)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGCHLD, SIG_DFL); /* The caller's handler must not reap the workers. */
    sd_on_out_of_memory(on_out_of_memory);
    if (!sd_on_failed_assertion(give_up))
        on_out_of_memory();
    struct sundew_result result = check(request);
#if SD_SANITIZED
    __lsan_do_leak_check(); /* _exit skips it. */
#endif
    end_with(&result);
}

/* ---- In the caller ---- */

static struct sundew_result failure(const char *what, const char *why)
{
    struct sd_text text = {0};
    sd_text_add(&text, "error: %s: %s\n", what, why);
    return (struct sundew_result){.verdict = SUNDEW_INCOMPLETE, .text = text.items};
}

static void receive_bytes(int descriptor, struct sd_text *bytes)
{
    char block[4096];
    for (ssize_t count; (count = read(descriptor, block, sizeof block)) != 0;) {
        if (count > 0)
            sd_text_bytes(bytes, block, (size_t)count);
        else if (errno != EINTR)
            return;
    }
}

static struct sundew_result read_reply(const struct sd_text *bytes, int status)
{
    struct reply reply = {0};
    if (bytes->count >= sizeof reply)
        memcpy(&reply, bytes->items, sizeof reply);
    if (bytes->count != sizeof reply + reply.text_size + reply.json_size)
        return failure("Sundew's process ended before the check did",
                       WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it gave no result");
    const char *text = bytes->items + sizeof reply;
    return (struct sundew_result){.verdict = reply.verdict,
                                  .findings = reply.findings,
                                  .text = sd_strdup(text),
                                  .json =
                                      reply.json_size ? sd_strdup(text + reply.text_size) : NULL};
}

struct sundew_result sd_check_apart(struct sundew_result (*check)(const void *request),
                                    const void *request)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return failure("cannot make a pipe", strerror(errno));
    pid_t child = fork();
    if (child < 0) {
        struct sundew_result result = failure("cannot start a process", strerror(errno));
        close(ends[0]);
        close(ends[1]);
        return result;
    }
    if (child == 0) {
        close(ends[0]);
        channel = ends[1];
        serve(check, request);
    }
    close(ends[1]);
    struct sd_text bytes = {0};
    receive_bytes(ends[0], &bytes);
    close(ends[0]);
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    struct sundew_result result = read_reply(&bytes, status);
    free(bytes.items);
    return result;
}
