#include "explore/run/workers.h"

#include "base/clock.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    TICK_MILLISECONDS = 100
};

struct worker {
    pid_t process; /* 0 if there is none. */
    int socket;
    bool busy;
    uint64_t batch;
    double seconds; /* Of CPU time, up to its last reply. */
};

struct crew {
    struct sd_pool *pool;
    unsigned size;
    struct worker *workers;
    struct pollfd *polled;
    volatile sig_atomic_t *stops;
    uint64_t next;
    SD_VEC(uint64_t) lost;
    bool retrying;
    struct sd_text reply;
};

void *sd_shared_new(size_t size)
{
    void *memory = mmap(NULL, size + 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

void sd_shared_free(void *memory, size_t size)
{
    if (memory)
        munmap(memory, size + 1);
}

static bool transfer(int socket, void *data, size_t size, bool sending)
{
    for (size_t done = 0; done < size;) {
        ssize_t moved = sending ? send(socket, (char *)data + done, size - done, MSG_NOSIGNAL)
                                : recv(socket, (char *)data + done, size - done, 0);
        if (moved == 0 || (moved < 0 && errno != EINTR))
            return false;
        done += moved > 0 ? (size_t)moved : 0;
    }
    return true;
}

static _Noreturn void serve(struct crew *crew, unsigned index, int socket)
{
    /* The parent decides what an interrupt means, and takes its workers along when it dies. */
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (unsigned i = 0; i < crew->size; i++) {
        if (crew->workers[i].process)
            close(crew->workers[i].socket);
    }
    struct sd_text *reply = &crew->reply;
    for (uint64_t batch; transfer(socket, &batch, sizeof batch, false);) {
        reply->count = 0;
        crew->pool->work(crew->pool->context, batch, &crew->stops[index], reply);
        double seconds = sd_cpu_seconds();
        if (!transfer(socket, &seconds, sizeof seconds, true) ||
            !transfer(socket, &reply->count, sizeof reply->count, true) ||
            !transfer(socket, reply->items, reply->count, true))
            break;
    }
    if (crew->pool->retire)
        crew->pool->retire(crew->pool->context);
    _exit(EXIT_SUCCESS);
}

static enum sd_status hire(struct crew *crew, unsigned index, struct sd_error *err)
{
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return sd_fail(err, SD_ESYSTEM, "cannot start a worker: %s", strerror(errno));
    pid_t process = fork();
    if (process < 0)
        sd_error_set(err, "cannot start a worker: %s", strerror(errno));
    if (process <= 0)
        close(sockets[0]);
    if (process == 0)
        serve(crew, index, sockets[1]);
    close(sockets[1]);
    if (process < 0)
        return SD_ESYSTEM;
    crew->workers[index] = (struct worker){.process = process, .socket = sockets[0]};
    return SD_OK;
}

/* Returns its wait status. */
static int dismiss(struct crew *crew, struct worker *worker)
{
    int status = 0;
    struct rusage usage = {0};
    close(worker->socket);
    while (wait4(worker->process, &status, 0, &usage) < 0 && errno == EINTR)
        continue;
    crew->pool->peak_kilobytes = SD_MAX(crew->pool->peak_kilobytes, (uint64_t)usage.ru_maxrss);
    *worker = (struct worker){0};
    return status;
}

static void bury(struct crew *crew, struct worker *worker)
{
    uint64_t batch = worker->batch;
    int status = dismiss(crew, worker);
    char cause[128];
    if (WIFSIGNALED(status))
        snprintf(cause, sizeof cause, "signal %d, %s", WTERMSIG(status),
                 strsignal(WTERMSIG(status)));
    else
        snprintf(cause, sizeof cause, "exit status %d", WEXITSTATUS(status));
    if (!crew->retrying)
        SD_PUSH(crew->lost, batch);
    crew->pool->died(crew->pool->context, batch, cause, crew->retrying);
}

static void collect(struct crew *crew, struct worker *worker)
{
    size_t size;
    bool alive = transfer(worker->socket, &worker->seconds, sizeof worker->seconds, false) &&
                 transfer(worker->socket, &size, sizeof size, false);
    if (alive) {
        SD_RESIZE(crew->reply, size);
        alive = transfer(worker->socket, crew->reply.items, size, false);
    }
    worker->busy = false;
    if (alive)
        crew->pool->receive(crew->pool->context, worker->batch, &crew->reply);
    else
        bury(crew, worker);
}

static enum sd_status assign(struct crew *crew, unsigned index, uint64_t batch,
                             struct sd_error *err)
{
    struct worker *worker = &crew->workers[index];
    if (!worker->process)
        SD_TRY(hire(crew, index, err));
    crew->stops[index] = 0;
    worker->busy = true;
    worker->batch = batch;
    /* If this fails the worker is dead, which the next poll shows. */
    transfer(worker->socket, &batch, sizeof batch, true);
    return SD_OK;
}

static void count_time(struct crew *crew)
{
    crew->pool->running_seconds = 0;
    for (const struct worker *worker = crew->workers; worker < crew->workers + crew->size; worker++)
        crew->pool->running_seconds += worker->seconds;
}

/* Waits a little for replies. False if no worker is busy. */
static bool attend(struct crew *crew)
{
    bool any = false;
    for (unsigned i = 0; i < crew->size; i++) {
        const struct worker *worker = &crew->workers[i];
        crew->polled[i] = (struct pollfd){worker->busy ? worker->socket : -1, POLLIN, 0};
        crew->stops[i] = worker->busy && worker->batch >= crew->pool->limit;
        any = any || worker->busy;
    }
    if (any && poll(crew->polled, crew->size, TICK_MILLISECONDS) > 0) {
        for (unsigned i = 0; i < crew->size; i++) {
            if (crew->polled[i].revents)
                collect(crew, &crew->workers[i]);
        }
    }
    count_time(crew);
    crew->pool->tick(crew->pool->context);
    return any;
}

static void dismiss_all(struct crew *crew)
{
    for (unsigned i = 0; i < crew->size; i++) {
        crew->stops[i] = 1;
        if (crew->workers[i].process)
            dismiss(crew, &crew->workers[i]);
    }
}

static enum sd_status run(struct crew *crew, struct sd_error *err)
{
    do {
        for (unsigned i = 0; i < crew->size && crew->next < crew->pool->limit; i++) {
            if (!crew->workers[i].busy)
                SD_TRY(assign(crew, i, crew->next++, err));
        }
    } while (attend(crew));
    crew->retrying = true;
    SD_EACH(batch, crew->lost) {
        dismiss_all(crew);
        if (*batch < crew->pool->limit)
            SD_TRY(assign(crew, 0, *batch, err));
        while (attend(crew))
            continue;
    }
    return SD_OK;
}

enum sd_status sd_pool_run(struct sd_pool *pool, struct sd_error *err)
{
    struct crew crew = {.pool = pool, .size = (unsigned)SD_MIN((uint64_t)pool->jobs, pool->limit)};
    size_t shared_size = crew.size * sizeof *crew.stops;
    crew.stops = sd_shared_new(shared_size);
    if (!crew.stops)
        return sd_fail(err, SD_ESYSTEM, "cannot share memory with workers: %s", strerror(errno));
    crew.workers = sd_alloc(crew.size * sizeof *crew.workers);
    crew.polled = sd_alloc(crew.size * sizeof *crew.polled);
    enum sd_status status = run(&crew, err);
    dismiss_all(&crew);
    count_time(&crew);
    sd_shared_free((void *)crew.stops, shared_size);
    free(crew.workers);
    free(crew.polled);
    free(crew.lost.items);
    free(crew.reply.items);
    return status;
}
