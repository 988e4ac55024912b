/* reaches POOL MODE, on a pool of three pages: ways to change a value in the second page and make
 * it durable, before a flag in the first is set. All but `forgets-msync` are correct. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <fcntl.h>
#include <libpmem.h>
#include <libpmem2.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    SIZE = 3 * PAGE,
    VALUE = PAGE
};

static const char *mode;
static char *pool;
static int file;

static int is(const char *name)
{
    return strcmp(mode, name) == 0;
}

static void map_page(char *place, off_t offset)
{
    if (mmap(place, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, offset) != place)
        _exit(3);
}

static void map_each_page(void)
{
    for (off_t offset = 0; offset < SIZE; offset += PAGE)
        map_page(pool + offset, offset);
}

static void use_ranges(void)
{
    if (is("flush-two-maps") || is("copy-two-maps") || is("msync-two-maps"))
        map_each_page();
    if (is("copy-two-maps")) {
        pmem_memset_persist(pool + VALUE - 8, 'v', 16);
        return;
    }
    if (is("flush-over-a-hole"))
        map_page(pool + VALUE, VALUE);
    pool[VALUE] = 'v';
    if (is("msync-two-maps"))
        msync(pool, SIZE, MS_SYNC);
    else if (is("syncfs"))
        syncfs(file);
    else
        pmem_persist(pool, SIZE);
}

/* The page before the value's is no part of the pool. */
static void flush_from_outside(void)
{
    char *room = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    map_page(room + PAGE, VALUE);
    room[PAGE] = 'v';
    pmem_persist(room, SIZE);
}

static int use_libpmem2(void)
{
    struct pmem2_config *config;
    struct pmem2_source *source;
    struct pmem2_map *map;
    if (pmem2_config_new(&config) || pmem2_source_from_fd(&source, file) ||
        pmem2_config_set_required_store_granularity(config, PMEM2_GRANULARITY_PAGE) ||
        pmem2_map_new(&map, config, source))
        return 0;
    char *value = (char *)pmem2_map_get_address(map) + VALUE;
    *value = 'v';
    if (is("deep"))
        return pmem2_deep_flush(map, value, SIZE) == PMEM2_E_DEEP_FLUSH_RANGE &&
               pmem2_deep_flush(map, value, 1) == 0;
    if (pmem2_map_get_store_granularity(map) == PMEM2_GRANULARITY_PAGE)
        pmem2_get_flush_fn(map)(value, 1); /* Pages need no drain. */
    return 1;
}

/* Each call meets a protected page, since a change of protection closes them all. */
static int closed(void)
{
    return mprotect(pool, SIZE, PROT_READ | PROT_WRITE) == 0;
}

static int use_the_kernel(void)
{
    int ends[2];
    char *value = pool + VALUE;
    struct iovec parts[] = {{value, 1}, {value + PAGE, 1}};
    int works = socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && write(ends[0], "vvvvv", 5) == 5 &&
                fstat(file, (void *)value) == 0 && closed() && getcwd(value, PAGE) && closed() &&
                syscall(SYS_getrandom, value, (size_t)8, 0) == 8 && closed() &&
                recvfrom(ends[1], value, 1, 0, NULL, NULL) == 1 && closed() &&
                readv(ends[1], parts, 2) == 2 && closed() &&
                recvmsg(ends[1], &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2}, 0) == 2;
    pmem_persist(pool, SIZE);
    return works;
}

static int change_value(int is_pmem)
{
    if (is("deep") || is("by-pages"))
        return use_libpmem2();
    if (is("kernel"))
        return use_the_kernel();
    if (is("flush-from-outside")) {
        flush_from_outside();
    } else if (is("forgets-msync")) {
        pool[VALUE] = 'v';
        if (is_pmem && pmem_is_pmem(pool, SIZE))
            pmem_persist(pool + VALUE, 1);
    } else if (is("own-flush")) {
        pool[VALUE] = 'v';
#ifdef OWN_FLUSH
        __asm__ volatile("clflush %0" : "+m"(pool[VALUE]));
#endif
#ifdef OWN_STORE
        __asm__ volatile("movnti %1, %0" : "=m"(*(uint64_t *)(pool + VALUE)) : "r"((uint64_t)'v'));
#endif
#ifdef DRAINS
        pmem_drain();
#endif
    } else {
        use_ranges();
    }
    return 1;
}

int main(int argc, char **argv)
{
    int is_pmem;
    mode = argv[argc - 1];
    file = open(argv[1], O_RDWR);
    if (!(pool = pmem_map_file(argv[1], 0, 0, 0, NULL, &is_pmem)))
        return 3;
    if (is("check"))
        return *pool && pool[VALUE] != 'v';
    if (!change_value(is_pmem))
        return 4;
    *pool = 1;
    pmem_persist(pool, 1);
    return 0;
}
