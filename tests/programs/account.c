/* account POOL STEP..., or account POOL with steps on its input: several bugs that all make the
 * step `check` exit 1. `OPEN` is the correct twin of `open`. */
#include <assert.h>
#include <libpmem.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum {
    BUSY_LINES = 8
};

struct word {
    _Alignas(64) volatile uint64_t value;
};

static struct pool {
    struct word name, balance, valid;
    struct word room, limit;
    struct word link, target;
    struct word busy[BUSY_LINES];
} * pool;

static void persist(struct word *word)
{
    pmem_persist(word, sizeof *word);
}

static void open_account(int flushes_name, int flushes_balance)
{
    pool->name.value = 7;
    pool->balance.value = 100;
    if (flushes_name)
        persist(&pool->name);
    if (flushes_balance)
        persist(&pool->balance);
    pool->valid.value = 1;
    persist(&pool->valid);
}

static void put(struct word *word, uint64_t value)
{
    word->value = value;
}

/* The same through a helper. */
static void put_account(const char *step)
{
    put(&pool->name, 7);
    put(&pool->balance, 100);
    if (strcmp(step, "put-balance") == 0)
        persist(&pool->name);
    if (strcmp(step, "put-name") == 0)
        persist(&pool->balance);
    if (strcmp(step, "unfenced") == 0)
        pmem_flush(&pool->name, 2 * sizeof pool->name);
    put(&pool->valid, 1);
    persist(&pool->valid);
}

/* Nothing need be lost: the order is wrong. */
static void grow(void)
{
    pool->limit.value += 8;
    persist(&pool->limit);
    pool->room.value += 8;
    persist(&pool->room);
}

static void attach(void)
{
    pool->target.value = 1;
    pool->link.value = 1;
    persist(&pool->target);
    persist(&pool->link);
}

static void fill(void)
{
    for (size_t i = 0; i < BUSY_LINES; i++)
        pool->busy[i].value = 1;
    pmem_persist(pool->busy, sizeof pool->busy);
}

static int is_broken(void)
{
    return (pool->valid.value && (pool->balance.value != 100 || pool->name.value != 7)) ||
           pool->limit.value > pool->room.value || pool->link.value > pool->target.value;
}

/* Reads every word of the busy lines, and so leaves nothing to prune. */
static int scan(void)
{
    const volatile uint64_t *words = &pool->busy[0].value;
    for (size_t i = 0; i < (sizeof pool->busy) / (sizeof *words); i++) {
        if (words[i] > 1)
            return 1;
    }
    return 0;
}

static int obey(const char *step)
{
    /* The second and third letters say which store is flushed. */
    if (strcasecmp(step, "open") == 0)
        open_account(step[1] == 'P', step[2] == 'E');
    if (strncmp(step, "put", 3) == 0 || strcmp(step, "unfenced") == 0)
        put_account(step);
    if (strcmp(step, "grow") == 0)
        grow();
    if (strcmp(step, "attach") == 0)
        attach();
    if (strcmp(step, "fill") == 0)
        fill();
    if (strcmp(step, "done") == 0)
        assert(pool->valid.value);
    while (strcmp(step, "follow") == 0 && pool->link.value > pool->target.value)
        pause();
    if (strcmp(step, "scan") == 0 || (strcmp(step, "scan-if-filled") == 0 && pool->busy[0].value))
        return scan();
    return strcmp(step, "check") == 0 && is_broken();
}

int main(int argc, char **argv)
{
    if (!(pool = pmem_map_file(argv[1], 0, 0, 0, NULL, NULL)))
        return 3;
    for (int i = 2; i < argc; i++) {
        if (obey(argv[i]))
            return 1;
    }
    for (char line[80]; argc == 2 && fgets(line, sizeof line, stdin);) {
        line[strcspn(line, "\n")] = '\0';
        obey(line);
    }
    return 0;
}
