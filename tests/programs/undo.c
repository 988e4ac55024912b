/* undo POOL move|check, or undo POOL with commands on its input: moves a unit between two accounts,
 * under an undo log that start-up rolls back.
 *
 * These make the rollback wrong, but only if it is itself interrupted:
 * -DCLEARS_FIRST  it retires the log before it has restored the accounts.
 * -DLACKS_FENCE   it does not wait for the accounts to be durable before it retires the log.
 * -DTRUSTS_HINT   when resumed, it trusts a hint that was never flushed. No first attempt reads it.
 * -DFORGETS       it restores one account only, if a rollback has been interrupted twice. */
#include <libpmem.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

struct pool {
    _Alignas(64) volatile int64_t from;
    _Alignas(64) volatile int64_t to;
    _Alignas(64) volatile int64_t saved[2];
    _Alignas(64) volatile int64_t is_logged;
    _Alignas(64) volatile int64_t attempts;
    _Alignas(64) volatile int64_t hint; /* The accounts may have changed. */
};

#define FLUSH(member) pmem_flush((const void *)&(member), sizeof(member))
#define PERSIST(member) pmem_persist((const void *)&(member), sizeof(member))

static void roll_back(struct pool *pool)
{
#ifdef CLEARS_FIRST
    pool->is_logged = 0; /* Retired too soon. */
    PERSIST(pool->is_logged);
#endif
#if defined FORGETS || defined TRUSTS_HINT
    pool->attempts += 1;
    PERSIST(pool->attempts);
#endif
#ifdef TRUSTS_HINT
    if (pool->attempts > 1 && !pool->hint)
        return;
#endif
    pool->from = pool->saved[0];
#ifdef FORGETS
    if (pool->attempts < 3)
#endif
        pool->to = pool->saved[1];
    FLUSH(pool->from);
    FLUSH(pool->to);
#ifndef LACKS_FENCE
    pmem_drain();
#endif
    pool->is_logged = 0; /* Retired at the end. */
    PERSIST(pool->is_logged);
}

static void move(struct pool *pool)
{
    pool->saved[0] = pool->from;
    pool->saved[1] = pool->to;
    PERSIST(pool->saved);
    pool->is_logged = 1;
    PERSIST(pool->is_logged);
#ifdef TRUSTS_HINT
    pool->hint = 1;
#endif
    pool->from -= 1;
    pool->to += 1;
    FLUSH(pool->from);
    PERSIST(pool->to);
    pool->is_logged = 0;
    PERSIST(pool->is_logged);
}

static int obey(struct pool *pool, const char *command)
{
    if (strncmp(command, "move", 4) == 0)
        move(pool);
    if (strncmp(command, "print", 5) == 0)
        printf("%lld %lld\n", (long long)pool->from, (long long)pool->to);
    return strncmp(command, "check", 5) == 0 && pool->from + pool->to != 0;
}

int main(int argc, char **argv)
{
    struct pool *pool = argc > 1 ? pmem_map_file(argv[1], 0, 0, 0, NULL, NULL) : NULL;
    char line[80];
    if (!pool)
        return 3;
    if (pool->is_logged)
        roll_back(pool);
    if (argc > 2)
        return obey(pool, argv[2]);
    while (fgets(line, sizeof line, stdin))
        obey(pool, line);
    return 0;
}
