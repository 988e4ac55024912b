/* sundew/unit.h: checks one structure, such as a journal or an allocator, without a file system.
 *
 *     SUNDEW_UNIT(transfer) = {
 *         .api_version = SUNDEW_API_VERSION, .device_size = 4096, .setup = open_accounts,
 *         .operations = SUNDEW_OPERATIONS({"pay", pay}, {"refund", refund}), .recover = audit,
 *     };
 *
 * Compile it with `sundew cc`. Run it with `sundew check`, or from a test through sundew/check.h.
 */
#ifndef SUNDEW_UNIT_H
#define SUNDEW_UNIT_H

#include <sundew/port.h>

#ifdef __cplusplus
extern "C" {
#endif

struct sundew_operation {
    const char *name; /* Letters, digits, - and _. */
    void (*run)(void *device, size_t size);
};

enum {
    SUNDEW_ARGUMENT_LIMIT = 4
};

/* An operation that may run at any time, with any arguments from its sets. */
struct sundew_choice {
    const char *name; /* Letters, digits, - and _. */
    void (*run)(void *device, size_t size, const long *arguments);

    /* A set for each argument: numbers and ranges, as in "1|8|60..64", or else words, as in
     * "small|large", which are passed as their index. */
    const char *sets[SUNDEW_ARGUMENT_LIMIT];
};

/* An operation that has started. */
struct sundew_call {
    const char *name;
    size_t choice; /* Its index among the unit's choices, or its operations. */
    long arguments[SUNDEW_ARGUMENT_LIMIT];
};

/* For `recover` and `resume`: gives the call of this index, which is below `started`. */
void sundew_history(size_t index, struct sundew_call *call);

struct sundew_unit {
    uint32_t api_version; /* SUNDEW_API_VERSION */
    const char *summary;
    uint64_t device_size;                /* In bytes; a multiple of 64. */
    uint8_t blank;                       /* Every device byte before set-up. */
    const struct sundew_option *options; /* Optional, as for a port. */
    const struct sundew_bug *bugs;

    /* Optional. It never crashes, and all that it stores is taken to be durable. */
    void (*setup)(void *device, size_t size);

    /* They run once each, in order, sharing globals and the heap with set-up. The list ends with
     * {0}. */
    const struct sundew_operation *operations;

    /* Runs on every crash state, with pristine globals and an empty heap. It objects through assert
     * or sundew_error. The first `returned` operations had returned at the crash, and `started` is
     * one more than that if the crash interrupted another. */
    void (*recover)(void *device, size_t size, size_t started, size_t returned);

    /* As in struct sundew_config. On a block or flash device, `device` is NULL. */
    const char *models;
    uint32_t sector_size;
    uint32_t read_size;
    uint32_t program_size;
    uint32_t erase_size;

    /* Optional. Runs after each `recover` that passes, with the same arguments, globals and heap.
     * It makes the unit ready for use, and returns how many operations have taken effect. Sundew
     * runs the ones after those, and then `recover` again. With SUNDEW_STOP it runs none.
     *
     * Without it, Sundew goes on only where it can tell that the unit supports that. */
    size_t (*resume)(void *device, size_t size, size_t started, size_t returned);

    /* In place of `operations`: Sundew runs every sequence of --seq of these, and can fuzz them.
     * The list ends with {0}. */
    const struct sundew_choice *choices;

    const char *device_options; /* As in struct sundew_config. */
};

/* An operation calls this to report an injected error to its caller. It then counts as started but
 * never returned, and no operation follows it. One that returns without this has succeeded.
 * Where no error was injected, it is a finding. */
void sundew_operation_fails(void);

#define SUNDEW_STOP ((size_t)-1)

/* One compiled file may define any number of units, and a port besides. */
#ifdef __cplusplus /* A constant would otherwise be left out, or its name mangled. */
#define SUNDEW_UNIT(name)                                                                          \
    const struct sundew_unit sundew_unit_##name __asm__("sundew_unit_" #name) __attribute__((used))
#else
#define SUNDEW_UNIT(name) const struct sundew_unit sundew_unit_##name
#endif

#define SUNDEW_OPERATIONS(...) ((const struct sundew_operation[]){__VA_ARGS__, {0}})
#define SUNDEW_CHOICES(...) ((const struct sundew_choice[]){__VA_ARGS__, {0}})

#ifdef __cplusplus
}
#endif

#endif
