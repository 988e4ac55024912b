/* corners POOL MODE: the odd ways in which a program or its checker may reach a pool. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <fcntl.h>
#include <libpmem.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    SIZE = 4 * PAGE,
    DATA = 2 * PAGE,
    FLAG = DATA + 64
};

static const char *mode;

static int is(const char *name)
{
    return strcmp(mode, name) == 0;
}

static void set_early(char *pool)
{
    pool[DATA] = 'd';
    pool[FLAG] = 'f';
    pmem_persist(pool + DATA, 1);
    pmem_persist(pool + FLAG, 1);
}

/* Persists only once its input has ended. */
static void serve_lazily(char *pool)
{
    for (char line[80]; fgets(line, sizeof line, stdin);) {
        if (*line == 'p')
            printf("%d\n", pool[DATA]);
        else
            pool[DATA] = *line;
    }
    pmem_persist(pool + DATA, 1);
}

int main(int argc, char **argv)
{
    mode = argv[argc - 1];
    int file = open(argv[1], O_RDWR | O_CREAT | (is("recreate") ? O_TRUNC : 0), 0644);
    if (is("recreate") && ftruncate(file, SIZE) != 0)
        return 3;
    int is_remapped = is("check-remapped") || is("grow");
    char *pool = mmap(NULL, is_remapped ? PAGE : SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (is_remapped)
        pool = mremap(pool, PAGE, SIZE, MREMAP_MAYMOVE);
    if (pool == MAP_FAILED)
        return 3;
    if (is("early") || is("recreate") || is("grow"))
        set_early(pool);
    if (is("lazy"))
        serve_lazily(pool);
    if (is("dump"))
        return fwrite(pool + DATA, 1, PAGE, stdout) > PAGE;
    if (is("readv") && readv(0, &(struct iovec){pool + DATA, 1}, 1) == 1)
        pmem_persist(pool + DATA, 1);
    if (is("fsync")) {
        pool[DATA] = 'd';
        fsync(file);
        pool[FLAG] = 'f';
    }
    if (is("overwrite")) {
        pool[DATA] = '\0';
        snprintf(pool + DATA, 2, "%s", "e");
        pmem_persist(pool + DATA, 2);
    }
    return strncmp(mode, "check", 5) == 0 && pool[FLAG] && !pool[DATA];
}
