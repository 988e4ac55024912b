/* scaffold: a few accounts, between which money moves atomically.
 *
 * They fit in one table, of which the device holds two. An operation edits a copy of the current
 * table, makes that durable, and then switches tables atomically. Sundew runs every sequence of the
 * operations, and `recover` on every crash state. */
#include <sundew/sundew.h>

#include <assert.h>
#include <errno.h>
#include <string.h>

enum {
    BLOCK = 4096,
    ACCOUNTS = 3
};

struct table {
    long balances[ACCOUNTS];
    size_t count; /* Of the operations that have taken effect. */
};

static const struct table empty_table;

#include "storage-x86.inc"

/* ---- Operations ---- */

static void pay(void *memory, size_t size, const long *arguments)
{
    (void)memory, (void)size;
    struct table *table = begin();
    table->balances[0] -= arguments[1];
    table->balances[arguments[0]] += arguments[1];
    table->count++;
    if (commit() != 0) /* Only under --faults. */
        sundew_operation_fails();
}

static void set_up(void *memory, size_t size)
{
    int error = make(memory, size);
    assert(!error);
}

/* ---- What must hold after a crash ---- */

static void recover(void *memory, size_t size, size_t started, size_t returned)
{
    int error = attach(memory, size);
    assert(!error);
    assert(current()->count == returned || current()->count == started);
    long expected[ACCOUNTS] = {0};
    for (size_t i = 0; i < current()->count; i++) {
        struct sundew_call call;
        sundew_history(i, &call);
        expected[0] -= call.arguments[1];
        expected[call.arguments[0]] += call.arguments[1];
    }
    assert(memcmp(current()->balances, expected, sizeof expected) == 0);
}

/* Sundew goes on from here, to see whether what `recover` has left is fit for use. */
static size_t resume(void *memory, size_t size, size_t started, size_t returned)
{
    (void)memory, (void)size, (void)started, (void)returned;
    return current()->count;
}

SUNDEW_UNIT(accounts) = {
    .api_version = SUNDEW_API_VERSION,
    .summary = "A few accounts, between which money moves atomically.",
    .models = MODELS,
    .device_size = TABLES_END,
    .blank = 0xa5,
    .setup = set_up,
    .choices = SUNDEW_CHOICES({"pay", pay, {"1..2", "10|500"}}),
    .recover = recover,
    .resume = resume,
};
