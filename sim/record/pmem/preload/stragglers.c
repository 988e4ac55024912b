/* sim/record/pmem/preload/stragglers.c: the processes that outlast the first one of the real run.
 *
 * Sundew kills them when that one ends, so it waits a little for them. They show by a lock on a
 * byte of the wire's file. A mapping holds the lock, so a fork inherits it and no close drops it.
 */
#include "sim/record/pmem/preload/preload.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    POLL_COUNT = 200,
    POLL_MILLISECONDS = 10
};

static char wire_path[64]; /* The program may clear its environment. */
static void *anchors[PRESENCE_COUNT];

static struct flock lock_of(enum presence presence, short type)
{
    return (struct flock){.l_type = type, .l_whence = SEEK_SET, .l_start = presence, .l_len = 1};
}

void show_presence(enum presence presence)
{
    if (wire->is_copy || anchors[presence])
        return;
    const char *path = getenv(SD_WIRE_VARIABLE);
    if (path && !*wire_path)
        strncpy(wire_path, path, sizeof wire_path - 1);
    int file = open(wire_path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    struct flock shared = lock_of(presence, F_RDLCK);
    fcntl(file, F_OFD_SETLK, &shared);
    anchors[presence] = (void *)syscall(SYS_mmap, NULL, PAGE, PROT_NONE, MAP_SHARED, file, 0);
    close(file);
}

static bool is_anyone(int file, enum presence presence)
{
    struct flock other = lock_of(presence, F_WRLCK);
    return fcntl(file, F_OFD_GETLK, &other) == 0 && other.l_type != F_UNLCK;
}

void await_stragglers(void)
{
    if (wire->is_copy || wire->process != getpid())
        return;
    for (size_t i = 0; i < PRESENCE_COUNT; i++) {
        if (anchors[i])
            syscall(SYS_munmap, anchors[i], PAGE);
        anchors[i] = NULL;
    }
    int file = open(wire_path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    for (int i = 0; i < POLL_COUNT && is_anyone(file, RUNNING); i++)
        poll(NULL, 0, POLL_MILLISECONDS);
    wire->has_straggler = is_anyone(file, USING_POOL);
    close(file);
}
