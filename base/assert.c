/* base/assert.c: takes the place of the C library's __assert_fail, which `assert` calls.
 *
 * The failing process notes the place in memory that it shares with the reporter, the process that
 * set the handler. If it is another, it sends the reporter SIGABRT before it ends. So the reporter
 * never sees it end, and cannot take that for a worker's death or for a subject's fault. */
#include "base/assert.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* The strings are literals, which have the same addresses after a fork. */
struct failure {
    const char *condition;
    const char *file;
    unsigned line;
};

static struct failure own;

static struct {
    atomic_flag is_claimed; /* By the first process to fail. */
    atomic_bool is_noted;
    struct failure failure;
} * shared;

static pid_t reporter;
static void (*handle)(const char *message);

static _Noreturn void report(const struct failure *failure)
{
    static char message[1024];
    snprintf(message, sizeof message,
             "internal error at %s:%u: the assertion `%.600s` failed. This is a fault in Sundew, "
             "not in the code that it checks. The run is incomplete.",
             failure->file, failure->line, failure->condition);
    handle(message);
    abort();
}

static void on_abort(int number)
{
    if (getpid() == reporter && shared->is_noted)
        report(&shared->failure);
    signal(number, SIG_DFL);
    raise(number);
}

static void mask_abort(int how)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, SIGABRT);
    sigprocmask(how, &only, NULL);
}

bool sd_on_failed_assertion(void (*handler)(const char *message))
{
    void *memory =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return false;
    shared = memory;
    reporter = getpid();
    handle = handler;
    sigaction(SIGABRT, &(struct sigaction){.sa_handler = on_abort, .sa_flags = SA_ONSTACK}, NULL);
    mask_abort(SIG_UNBLOCK);
    return true;
}

static _Noreturn void finish(void)
{
    if (!handle)
        __assert(own.condition, own.file, (int)own.line); /* The C library's own. */
    if (getpid() == reporter) {
        mask_abort(SIG_BLOCK); /* One report is enough. */
        report(&own);
    }
    static bool is_first; /* A fault may bring this process here again. */
    is_first = is_first || !atomic_flag_test_and_set(&shared->is_claimed);
    if (is_first) {
        shared->failure = own;
        shared->is_noted = true;
    }
    while (!shared->is_noted)
        usleep(1000);
    kill(reporter, SIGABRT);
    _exit(EXIT_FAILURE);
}

/* It notes the failure before it needs any stack, so it has no sanitizer's frame. */
__attribute__((no_sanitize("address", "undefined"))) void
__assert_fail(const char *assertion, const char *file, unsigned line, const char *function)
{
    (void)function;
    own = (struct failure){.condition = assertion, .file = file, .line = line};
    atomic_signal_fence(memory_order_seq_cst);
    finish();
}

void sd_finish_failed_assertion(void)
{
    if (own.condition)
        finish();
}
