/* flag POOL set|check, or flag POOL with commands on its input: a flag that vouches for data on
 * another line. With -DEARLY the flag is stored before the data is persistent. It persists through
 * libpmem, or with -DPMEM2 or -DASSEMBLY in those ways. */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#ifdef PMEM2
#include <libpmem2.h>
#else
#include <libpmem.h>
#endif

enum {
    RECORDS = 4,
    PAGE = 4096
};

struct pool {
    struct {
        _Alignas(64) volatile uint64_t data;
        _Alignas(64) volatile uint64_t flag;
    } records[RECORDS];
    _Alignas(PAGE) volatile uint64_t notes[PAGE / 8]; /* Recovery never reads these. */
};

#if defined PMEM2
static pmem2_persist_fn persist_range;

static void *map_pool(const char *path)
{
    struct pmem2_config *config;
    struct pmem2_source *source;
    struct pmem2_map *map;
    if (pmem2_config_new(&config) || pmem2_source_from_fd(&source, open(path, O_RDWR)) ||
        pmem2_config_set_required_store_granularity(config, PMEM2_GRANULARITY_PAGE) ||
        pmem2_map_new(&map, config, source))
        return NULL;
    persist_range = pmem2_get_persist_fn(map);
    return pmem2_map_get_address(map);
}
#elif defined ASSEMBLY
static void persist_range(const void *start, size_t size)
{
    for (const char *line = start; line < (const char *)start + size; line += 64)
        __asm__ volatile("clflush %0" : : "m"(*line) : "memory");
    __asm__ volatile("sfence" : : : "memory");
}

static void *map_pool(const char *path)
{
    void *pool =
        mmap(NULL, sizeof(struct pool), PROT_READ | PROT_WRITE, MAP_SHARED, open(path, O_RDWR), 0);
    return pool == MAP_FAILED ? NULL : pool;
}
#else
#define persist_range pmem_persist

static void *map_pool(const char *path)
{
    return pmem_map_file(path, 0, 0, 0, NULL, NULL);
}
#endif

static void set(struct pool *pool, unsigned long record)
{
    volatile uint64_t *data = &pool->records[record].data;
    volatile uint64_t *flag = &pool->records[record].flag;
    *data = 42 + record;
#ifdef EARLY
    *flag = 1; /* The early store. */
    persist_range((const void *)data, sizeof *data);
#else
    persist_range((const void *)data, sizeof *data);
    *flag = 1;
#endif
    persist_range((const void *)flag, sizeof *flag);
}

static void note(struct pool *pool)
{
    for (size_t line = 0; line < 5; line++)
        pool->notes[8 * line] += 1;
    persist_range((const void *)pool->notes, (size_t)5 * 64);
}

static int check(const struct pool *pool)
{
    for (size_t i = 0; i < RECORDS; i++) {
        if (pool->records[i].flag && pool->records[i].data != 42 + i)
            return 1;
    }
    return 0;
}

static void print(const struct pool *pool)
{
    for (size_t i = 0; i < RECORDS; i++) {
#ifdef CANNOT_PRINT
        if (pool->records[i].flag)
            abort();
#endif
        if (pool->records[i].flag)
            printf("%zu holds %llu\n", i, (unsigned long long)pool->records[i].data);
    }
}

static int obey(struct pool *pool, const char *command)
{
    if (strncmp(command, "set", 3) == 0)
        set(pool, strtoul(command + 3, NULL, 10) % RECORDS);
    if (strncmp(command, "note", 4) == 0)
        note(pool);
    if (strncmp(command, "print", 5) == 0)
        print(pool);
    if (strncmp(command, "twice", 5) == 0) {
        note(pool);
        persist_range((const void *)pool->notes, 8); /* The second flush. */
    }
    return strncmp(command, "check", 5) == 0 ? check(pool) : 0;
}

int main(int argc, char **argv)
{
    struct pool *pool = argc > 1 ? map_pool(argv[1]) : NULL;
    char line[80];
    if (!pool)
        return 3;
    if (argc > 2)
        return obey(pool, argv[2]);
#ifdef SETS_AT_START
    set(pool, 0);
#endif
    while (fgets(line, sizeof line, stdin))
        obey(pool, line);
    return 0;
}
