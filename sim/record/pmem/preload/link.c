/* sim/record/pmem/preload/link.c: finds the wire, serves forks, and writes records. */
#include "sim/record/pmem/preload/preload.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    GAVE_UP = 125
};

struct sd_wire *wire;
bool has_input_ended;

static int input = -1;  /* Sundew's pipe, whatever the program does to its standard input. */
static int output = -1; /* Likewise. */
static PER_THREAD unsigned lock_depth;

void lock(void)
{
    if (lock_depth++ > 0)
        return;
    while (__atomic_exchange_n(&wire->lock, 1, __ATOMIC_ACQUIRE))
        sched_yield();
}

void unlock(void)
{
    if (lock_depth == 1)
        __atomic_store_n(&wire->lock, 0, __ATOMIC_RELEASE);
    lock_depth--;
}

void give_up(const char *why)
{
    strncpy(wire->trouble, why, sizeof wire->trouble - 1);
    __atomic_store_n(&wire->lock, 0, __ATOMIC_RELEASE);
    syscall(SYS_exit_group, GAVE_UP);
    __builtin_unreachable();
}

/* The pipe never holds more than one line. */
uint32_t lines_read(void)
{
    for (; input >= 0; sched_yield()) {
        uint32_t feeding = __atomic_load_n(&wire->feeding, __ATOMIC_SEQ_CST);
        int unread = 0;
        ioctl(input, FIONREAD, &unread);
        if (feeding % 2 == 0 && feeding == __atomic_load_n(&wire->feeding, __ATOMIC_SEQ_CST))
            return feeding / 2 - (unread > 0) + (has_input_ended || feof_unlocked(stdin));
    }
    return 0;
}

uint64_t bytes_printed(void)
{
    off_t size = output >= 0 ? lseek(output, 0, SEEK_CUR) : 0;
    return size > 0 ? (uint64_t)size : 0;
}

static void find_output(int descriptor)
{
    struct stat status;
    if (output < 0 && fstat(descriptor, &status) == 0 && status.st_dev == wire->output[0] &&
        status.st_ino == wire->output[1])
        output = fcntl(descriptor, F_DUPFD_CLOEXEC, SD_WIRE_SOCKET + 1);
}

/* The program is left to finish, so that a limit of Sundew's does its pool no harm. */
void emit(const struct sd_wire_record *record, const void *data)
{
    static const char full[] = "it does more to the pool than fits in a recording of 512 MiB";
    uint64_t size = sd_wire_record_size(record);
    lock();
    if (size > SD_WIRE_SIZE - sizeof *wire - wire->used) {
        memcpy(wire->trouble, full, sizeof full);
    } else {
        memcpy(wire->records + wire->used, record, sizeof *record);
        if (data)
            memcpy(wire->records + wire->used + sizeof *record, data, record->size);
        wire->used += size;
    }
    unlock();
}

static void tell(int number)
{
    if (syscall(SYS_write, SD_WIRE_SOCKET, &number, sizeof number) != sizeof number)
        syscall(SYS_exit_group, 0);
}

/* Says 0 when it is ready, and then for each request a child's number and its wait status. Only the
 * children return. */
static void serve(void)
{
    tell(0);
    for (char request; syscall(SYS_read, SD_WIRE_SOCKET, &request, 1) == 1;) {
        pid_t child = fork();
        if (child == 0) {
            close(SD_WIRE_SOCKET);
            setpgid(0, 0);
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            return;
        }
        if (child < 0)
            break;
        int status = 0;
        setpgid(child, child);
        tell(child);
        while (waitid(P_PID, (id_t)child, &(siginfo_t){0}, WEXITED | WNOWAIT) != 0 &&
               errno == EINTR)
            continue;
        kill(-child, SIGKILL);
        waitpid(child, &status, 0);
        tell(status);
    }
    syscall(SYS_exit_group, 0);
}

__attribute__((constructor)) static void begin(void)
{
    const char *path = getenv(SD_WIRE_VARIABLE);
    int descriptor = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return;
    void *shared = mmap(NULL, SD_WIRE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    close(descriptor);
    if (shared == MAP_FAILED)
        return;
    wire = shared;
    wire->is_loaded = true;
    struct stat status;
    if (fstat(STDIN_FILENO, &status) == 0 && S_ISFIFO(status.st_mode) &&
        status.st_ino == wire->pipe_inode)
        input = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, SD_WIRE_SOCKET + 1);
    find_output(SD_WIRE_OUTPUT);
    find_output(STDOUT_FILENO);
    show_presence(RUNNING);
    if (wire->server == getpid())
        serve();
    prepare_sites(); /* Each fork has a mode of its own. */
}

/* The program may have loaded some since it mapped the pool. */
__attribute__((destructor)) static void list_last_modules(void)
{
    if (wire && wire->has_mapped)
        list_modules();
}

__attribute__((destructor)) static void end(void)
{
    if (!is_in_mode(SD_WIRE_RECORDING))
        return;
    record_changes(false);
    await_stragglers();
}

EXPORTED void _exit(int status)
{
    end();
    syscall(SYS_exit_group, status);
    __builtin_unreachable();
}

/* Programs seed their hashes with the time, and runs on copies must come out like the real one. */
EXPORTED time_t time(time_t *timer)
{
    time_t now = HIDDEN(time)(NULL);
    if (wire && !wire->time)
        wire->time = now;
    now = wire && wire->is_copy ? wire->time : now;
    if (timer)
        *timer = now;
    return now;
}
