/* sim/libc/stdlib.c: the parts of stdlib.h, assert.h, errno.h and ctype.h that ports may use. */
#include "sim/machine/imports.h"
#include "sim/machine/memory.h"

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <string.h>

typedef int comparison(const void *, const void *);

/* The compiler's own helpers for 128-bit division. They touch no memory. */
sd_function __divti3, __modti3, __udivti3, __umodti3;

/* glibc's character tables begin at -128. */
enum {
    FIRST_CHARACTER = 128
};

void sd_library_init(void)
{
    static_assert(sizeof(struct sd_library) <= SD_LIBRARY_END - SD_LIBRARY_START, "it fits");
    struct sd_library *library = SD_LIBRARY;
    memset(sd_shadow(SD_LIBRARY_START), SD_READABLE | SD_WRITABLE, sizeof *library);
    library->streams[0] = &library->streams[0];
    library->streams[1] = &library->streams[1];
    memcpy(library->class_table, *__ctype_b_loc() - FIRST_CHARACTER, sizeof library->class_table);
    memcpy(library->lower_table, *__ctype_tolower_loc() - FIRST_CHARACTER,
           sizeof library->lower_table);
    memcpy(library->upper_table, *__ctype_toupper_loc() - FIRST_CHARACTER,
           sizeof library->upper_table);
    library->classes = library->class_table + FIRST_CHARACTER;
    library->lower = library->lower_table + FIRST_CHARACTER;
    library->upper = library->upper_table + FIRST_CHARACTER;
}

static void *error_number(void)
{
    return &SD_LIBRARY->error_number;
}

void sd_port_set_errno(int number)
{
    sd_port_store(error_number(), &number, sizeof number);
}

static void *classes(void)
{
    return &SD_LIBRARY->classes;
}

static void *lower_table(void)
{
    return &SD_LIBRARY->lower;
}

static void *upper_table(void)
{
    return &SD_LIBRARY->upper;
}

static _Noreturn void port_abort(void)
{
    sd_run_fault(SD_FAULT_CRASH, "a call to abort");
}

static _Noreturn void port_exit(int status)
{
    sd_run_fault(SD_FAULT_CRASH, "a call to exit(%d)", status);
}

/* Only a power failure ends a port, and that runs no handler. */
static int ignore_exit_handler(void)
{
    return 0;
}

/* The environment is empty. */
static char *port_getenv(void)
{
    return NULL;
}

static _Noreturn void fail_assertion(const char *expression)
{
    sd_run_fault(SD_FAULT_CRASH, "the assertion `%.*s` failed",
                 (int)sd_memory_inspect_string(expression, 200), expression);
}

static void merge_sort(char *items, size_t count, size_t size, comparison *compare, char *spare)
{
    if (count < 2)
        return;
    char *middle = items + count / 2 * size;
    char *end = items + count * size;
    merge_sort(items, count / 2, size, compare, spare);
    merge_sort(middle, count - count / 2, size, compare, spare);
    char *left = items;
    char *right = middle;
    char *merged = spare;
    for (; left < middle; merged += size) {
        char **next = right < end && compare(left, right) > 0 ? &right : &left;
        sd_port_memmove(merged, *next, size);
        *next += size;
    }
    sd_port_memmove(items, spare, (size_t)(merged - spare));
}

static void port_qsort(void *items, size_t count, size_t size, comparison *compare)
{
    char *spare = sd_port_malloc(count * size);
    merge_sort(items, count, size, compare, spare);
    sd_port_free(spare);
}

static const void *port_bsearch(const void *key, const char *items, size_t count, size_t size,
                                comparison *compare)
{
    while (count > 0) {
        const char *middle = items + count / 2 * size;
        int order = compare(key, middle);
        if (order == 0)
            return middle;
        items = order > 0 ? middle + size : items;
        count = order > 0 ? count - count / 2 - 1 : count / 2;
    }
    return NULL;
}

static unsigned long parse_integer(const char *text, char **end, int base, bool is_signed)
{
    sd_memory_inspect_string(text, SIZE_MAX);
    char *rest = NULL;
    errno = 0;
    unsigned long value =
        is_signed ? (unsigned long)strtol(text, &rest, base) : strtoul(text, &rest, base);
    if (errno)
        sd_port_set_errno(errno);
    if (end)
        sd_port_store(end, &rest, sizeof rest);
    return value;
}

static unsigned long port_strtoul(const char *text, char **end, int base)
{
    return parse_integer(text, end, base, false);
}

static long port_strtol(const char *text, char **end, int base)
{
    return (long)parse_integer(text, end, base, true);
}

static long port_atol(const char *text)
{
    return port_strtol(text, NULL, 10);
}

const struct sd_import sd_stdlib_imports[] = {
    SD_IMPORT("abort", port_abort),
    SD_IMPORT("exit", port_exit),
    SD_IMPORT("_exit", port_exit),
    SD_IMPORT("_Exit", port_exit),
    SD_IMPORT("atexit", ignore_exit_handler),
    SD_IMPORT("__cxa_atexit", ignore_exit_handler),
    SD_IMPORT("getenv", port_getenv),
    SD_IMPORT("__assert_fail", fail_assertion),
    SD_IMPORT("qsort", port_qsort),
    SD_IMPORT("bsearch", port_bsearch),
    SD_IMPORT("strtol", port_strtol),
    SD_IMPORT("strtoll", port_strtol),
    SD_IMPORT("strtoul", port_strtoul),
    SD_IMPORT("strtoull", port_strtoul),
    SD_IMPORT("__isoc23_strtol", port_strtol),
    SD_IMPORT("__isoc23_strtoll", port_strtol),
    SD_IMPORT("__isoc23_strtoul", port_strtoul),
    SD_IMPORT("__isoc23_strtoull", port_strtoul),
    SD_IMPORT("atoi", port_atol),
    SD_IMPORT("atol", port_atol),
    SD_IMPORT("atoll", port_atol),
    SD_IMPORT("abs", abs),
    SD_IMPORT("labs", labs),
    SD_IMPORT("llabs", llabs),
    SD_IMPORT("div", div),
    SD_IMPORT("ldiv", ldiv),
    SD_IMPORT("lldiv", lldiv),
    SD_IMPORT("tolower", tolower),
    SD_IMPORT("toupper", toupper),
    SD_IMPORT("__errno_location", error_number),
    SD_IMPORT("__ctype_b_loc", classes),
    SD_IMPORT("__ctype_tolower_loc", lower_table),
    SD_IMPORT("__ctype_toupper_loc", upper_table),
    SD_IMPORT("__divti3", __divti3),
    SD_IMPORT("__modti3", __modti3),
    SD_IMPORT("__udivti3", __udivti3),
    SD_IMPORT("__umodti3", __umodti3),
    {0},
};
