/* acknowledges WAY: saves the file f, in the way that is named, and says so. With EARLY in its
 * environment it says so before the file is synced. */
#include <errno.h>
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    PAGE = 4096
};

static _Alignas(PAGE) char page[PAGE];

static void must(long holds)
{
    if (!holds)
        abort();
}

static void *say(void *unused)
{
    must(puts("saved") >= 0 && fflush(stdout) == 0);
    return unused;
}

static void save_by_request(int file)
{
    aio_context_t context = 0;
    struct io_event event;
    struct iocb block = {.aio_lio_opcode = IOCB_CMD_PWRITE,
                         .aio_fildes = (unsigned)file,
                         .aio_buf = (unsigned long)page,
                         .aio_nbytes = PAGE};
    must(syscall(SYS_io_setup, 1, &context) == 0);
    must(syscall(SYS_io_submit, context, 1, (struct iocb *[]){&block}) == 1);
    must(syscall(SYS_io_getevents, context, 1, 1, &event, NULL) == 1);
}

static char *save_by_mapping(int file, int protection)
{
    char *map = mmap(NULL, PAGE, protection, MAP_SHARED, file, 0);
    must(protection & PROT_WRITE || mprotect(map, PAGE, PROT_READ | PROT_WRITE) == 0);
    return memcpy(map, page, PAGE);
}

static void save_by_write(int file)
{
    must(pwrite(file, page, PAGE, 0) == PAGE); /* The write. */
}

int main(int count, char **words)
{
    const char *way = words[count - 1];
    int file = open("f", O_RDWR | (strcmp(way, "direct") == 0 ? O_DIRECT : 0));
    char *map = NULL;
    pthread_t thread;
    memset(page, 'n', PAGE);
    if (strcmp(way, "ring") == 0)
        must(syscall(SYS_io_uring_setup, 1, page) < 0 && errno == ENOSYS);
    if (strcmp(way, "mapping") == 0 || strcmp(way, "mprotect") == 0)
        map = save_by_mapping(file, way[1] == 'a' ? PROT_READ | PROT_WRITE : PROT_READ);
    else if (strcmp(way, "aio") == 0)
        save_by_request(file);
    else
        save_by_write(file); /* The caller. */
    if (getenv("EARLY"))
        must(pthread_create(&thread, NULL, say, NULL) == 0 && pthread_join(thread, NULL) == 0);
    must((map ? msync(map, PAGE, MS_SYNC) : fdatasync(file)) == 0);
    say(NULL);
    return 0;
}
