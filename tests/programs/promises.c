/* promises POOL run|check: sets the records that its input names, and says so of each. With -DEARLY
 * it says so before the record is persistent. The check wants every record that was promised. */
#include <libpmem.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    RECORDS = 8,
    STRIDE = 8
};

static void promise(unsigned long record)
{
    printf("%lu\n", record);
    fflush(stdout);
}

static int check(const volatile uint64_t *pool)
{
    FILE *promises = fopen(getenv("SUNDEW_OUTPUT"), "r");
    char line[80];
    while (promises && fgets(line, sizeof line, promises)) {
        if (!pool[STRIDE * strtoul(line, NULL, 10)])
            return 1;
    }
    return promises ? 0 : 2;
}

int main(int count, char **words)
{
    uint64_t *pool = count == 3 ? pmem_map_file(words[1], 0, 0, 0, NULL, NULL) : NULL;
    char line[80];
    if (!pool)
        return 3;
    if (strcmp(words[2], "check") == 0)
        return check(pool);
    while (fgets(line, sizeof line, stdin)) {
        unsigned long record = strtoul(line, NULL, 10) % RECORDS;
        pool[STRIDE * record] = 1;
#ifdef EARLY
        promise(record);
#endif
        pmem_persist(&pool[STRIDE * record], sizeof *pool);
#ifndef EARLY
        promise(record);
#endif
    }
    return 0;
}
