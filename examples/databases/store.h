/* The frame of a test of a key-value store:
 *
 *   PROGRAM setup SETTING    makes the store, with transaction 0
 *   PROGRAM run SETTING      commits the others, and prints the number of each once it has returned
 *   PROGRAM whole SETTING    passes if the store holds a prefix of the transactions, each complete
 *   PROGRAM kept SETTING     also wants every transaction that was printed before the crash
 *
 * The variable TRANSACTIONS says how many there are. With FRESH, `setup` is not needed. */
#ifndef STORE_H
#define STORE_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    VALUES = 5, /* In a transaction. */
    VALUE_SIZE = 1500
};

struct pair {
    char key[32];
    char value[VALUE_SIZE];
};

static void open_store(const char *setting);
static void commit(const struct pair pairs[VALUES]);
static void close_store(void);

/* False if the key is absent. Hands a value that it finds to expect_value. */
static bool look_up(const struct pair *pair);

static _Noreturn void fail(const char *why)
{
    fprintf(stderr, "%s\n", why);
    exit(1);
}

static void expect_value(const struct pair *pair, const void *value, size_t size)
{
    if (size != VALUE_SIZE || memcmp(value, pair->value, size) != 0)
        fail("a value is wrong");
}

static void fill(struct pair pairs[VALUES], long transaction)
{
    unsigned long state = (unsigned long)transaction + 1;
    for (int i = 0; i < VALUES; i++) {
        snprintf(pairs[i].key, sizeof pairs[i].key, "%d-%05ld", i, transaction);
        for (size_t byte = 0; byte < VALUE_SIZE; byte++) {
            state = state * 6364136223846793005UL + 1442695040888963407UL;
            pairs[i].value[byte] = (char)('a' + (state >> 33) % 26);
        }
    }
}

/* Returns the last transaction that the store holds. */
static long check_prefix(long first, long last)
{
    struct pair pairs[VALUES];
    long held = first - 1;
    for (long transaction = first; transaction <= last; transaction++) {
        int found = 0;
        fill(pairs, transaction);
        for (int i = 0; i < VALUES; i++)
            found += look_up(&pairs[i]);
        if (found != 0 && found != VALUES)
            fail("a transaction is incomplete");
        if (found != 0 && ++held != transaction)
            fail("a transaction is missing before a later one");
    }
    if (held < 0)
        fail("what the store held before the run is gone");
    return held;
}

static long last_acknowledged(void)
{
    const char *path = getenv("SUNDEW_OUTPUT");
    FILE *output = path ? fopen(path, "r") : NULL;
    long last = 0;
    if (!output)
        fail("SUNDEW_OUTPUT names no file");
    for (char line[32]; fgets(line, sizeof line, output);)
        last = strtol(line, NULL, 10);
    fclose(output);
    return last;
}

static void commit_each(long first, long last)
{
    struct pair pairs[VALUES];
    for (long transaction = first; transaction <= last; transaction++) {
        fill(pairs, transaction);
        commit(pairs);
        printf("%ld\n", transaction);
        fflush(stdout);
    }
}

int main(int count, char **words)
{
    const char *given = getenv("TRANSACTIONS");
    long last = given ? strtol(given, NULL, 10) : 5;
    if (count != 3)
        fail("usage: PROGRAM setup|run|whole|kept SETTING");
    open_store(words[2]);
    if (strcmp(words[1], "setup") == 0) {
        commit_each(0, 0);
    } else if (strcmp(words[1], "run") == 0) {
        commit_each(1, last);
    } else {
        long held = check_prefix(getenv("FRESH") != NULL, last);
        if (strcmp(words[1], "kept") == 0 && held < last_acknowledged())
            fail("an acknowledged transaction is lost");
    }
    close_store();
    return 0;
}

#endif
