/* Ways for a process to live and end that a tracer can get wrong. Each first changes the file f. */
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static int file;

static void *leave(void *unused)
{
    (void)unused;
    usleep(2000);
    _exit(0);
}

static void *replace(void *unused)
{
    usleep(2000);
    execlp("true", "true", (char *)NULL);
    return unused;
}

static void *keep_writing(void *unused)
{
    while (pwrite(file, "x", 1, 0) == 1)
        fsync(file);
    return unused;
}

static void *append_late(void *unused)
{
    usleep(20000);
    if (write(file, "late", 4) != 4)
        abort();
    return unused;
}

static void start(void *(*work)(void *))
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, work, NULL) != 0)
        abort();
}

int main(int count, char **words)
{
    const char *way = count == 2 ? words[1] : "";
    file = open("f", O_WRONLY);
    if (write(file, "x", 1) != 1)
        return 1;
    if (strcmp(way, "exit-in-thread") == 0) {
        start(leave);
        keep_writing(NULL);
    } else if (strcmp(way, "exec-in-thread") == 0) {
        start(replace);
        keep_writing(NULL);
    } else if (strcmp(way, "exit-under-threads") == 0) {
        start(keep_writing);
        start(keep_writing);
        leave(NULL);
    } else if (strcmp(way, "first-thread-ends") == 0) {
        start(append_late);
        pthread_exit(NULL);
    } else if (strcmp(way, "undumpable") == 0) {
        return prctl(PR_SET_DUMPABLE, 0) != 0 || fsync(file) != 0;
    } else if (strcmp(way, "32-bit") == 0) {
        long call = 20; /* getpid */
        __asm__ volatile("int $0x80" : "+a"(call) : : "r8", "r9", "r10", "r11");
    }
    return 0;
}
