/* Changes its working directory in the way that its argument names. The folder starts with the file
 * "old", and "../outside" is a folder on the same file system. */
#include <fcntl.h>
#include <linux/openat2.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

static int must(long result)
{
    if (result < 0) {
        perror("syscalls");
        exit(1);
    }
    return (int)result;
}

static int make(const char *path, int flags)
{
    return must(open(path, O_RDWR | O_CREAT | flags, 0644));
}

static void put(int file, const char *text)
{
    must(write(file, text, strlen(text)));
}

static void use_writes(void)
{
    const struct iovec parts[] = {{"ab", 2}, {"cde", 3}};
    int file = make("a", 0);
    must(writev(file, parts, 2));
    must(pwrite(file, "far", 3, 9000));
    must(pwritev(file, parts, 2, 20));
    must(pwritev2(file, parts, 2, -1, RWF_DSYNC));
    must(pwritev2(file, parts, 2, 0, RWF_APPEND));
    must(lseek(file, 100, SEEK_SET));
    put(must(dup(file)), "shared offset");
    put(file, "moved");
    must(fcntl(file, F_SETFL, O_APPEND));
    must(pwrite(file, "appended anyway", 15, 0));
    must(fallocate(file, 0, 9000, 3000));
    must(truncate("old", 3));
    put(must(creat("b", 0600)), "created");
    put(must(syscall(SYS_openat2, AT_FDCWD, "c",
                     &(struct open_how){.flags = O_WRONLY | O_CREAT | O_SYNC, .mode = 0644},
                     sizeof(struct open_how))),
        "two");
    must(ftruncate(make("b", O_TRUNC), 5));
    if (fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 1, 3) != 0)
        put(file, "no holes here");
}

static void use_copies(void)
{
    int from = must(open("old", O_RDONLY));
    int to = make("a", 0);
    int ends[2];
    must(copy_file_range(from, NULL, to, NULL, 4, 0));
    must(copy_file_range(from, &(off64_t){1}, to, &(off64_t){50}, 4, 0));
    must(sendfile(to, from, &(off_t){2}, 4));
    must(pipe(ends));
    if (fork() == 0) {
        usleep(20000);
        put(make("b", 0), "while the parent waits");
        put(ends[1], "spliced");
        _exit(0);
    }
    must(splice(ends[0], NULL, to, NULL, 7, 0));
    wait(NULL);
}

static void use_names(void)
{
    must(mkdir("d", 0755));
    int folder = must(open("d", O_DIRECTORY));
    must(mkdirat(folder, "e/", 0755));
    must(symlinkat("../old", folder, "s"));
    must(symlink("d/e", "into"));
    must(mknod("into/n", S_IFREG | 0644, 0));
    must(mkfifo("pipe", 0644));
    must(linkat(folder, "s", AT_FDCWD, "into/hard", AT_SYMLINK_FOLLOW));
    put(make("d/s", O_APPEND), "through a symlink");
    put(make("other", 0), "other");
    must(renameat2(AT_FDCWD, "other", AT_FDCWD, "old", RENAME_EXCHANGE));
    must(fchdir(folder));
    must(rename("e", "../moved"));
    must(unlinkat(AT_FDCWD, "s", 0));
    must(fsync(folder));
    must(chdir(".."));
    must(unlinkat(AT_FDCWD, "d", AT_REMOVEDIR));
    must(unlink("pipe"));
}

static void use_the_outside(void)
{
    char link[64];
    int file = must(open(".", O_TMPFILE | O_RDWR, 0644));
    put(file, "before its name");
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    must(linkat(AT_FDCWD, link, AT_FDCWD, "named", AT_SYMLINK_FOLLOW));
    put(file, ", and after");
    must(mkdir("../outside/d", 0755));
    put(make("../outside/d/f", 0), "made elsewhere");
    must(rename("../outside/d", "arrived"));
    must(rename("old", "../outside/gone"));
    file = make("unlinked", 0);
    must(unlink("unlinked"));
    put(file, "nameless");
}

static void *append_often(void *file)
{
    for (int i = 0; i < 40; i++)
        put(*(int *)file, (uintptr_t)&i >> 23 & 1 ? "one" : "another");
    return NULL;
}

static void use_threads(void)
{
    int file = make("a", 0);
    pthread_t threads[3];
    pid_t child = fork();
    for (size_t i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, append_often, &file);
    for (size_t i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    if (child == 0 && dup2(file, STDOUT_FILENO) >= 0)
        execlp("echo", "echo", "after exec", (char *)NULL);
    wait(NULL);
    must(syscall(SYS_close_range, 3, ~0U, 0));
}

static void use_a_mapping(void)
{
    char *bytes = mmap(NULL, 4, PROT_WRITE, MAP_SHARED, make("old", 0), 0);
    must(bytes == MAP_FAILED ? -1 : 0);
    bytes[0] = '!';
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } ways[] = {{"writes", use_writes},       {"copies", use_copies},   {"names", use_names},
                {"outside", use_the_outside}, {"threads", use_threads}, {"mapping", use_a_mapping}};
    for (size_t i = 0; argc == 2 && i < sizeof ways / sizeof *ways; i++) {
        if (strcmp(argv[1], ways[i].name) == 0) {
            ways[i].run();
            return 0;
        }
    }
    return 2;
}
