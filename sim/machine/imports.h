/* sim/machine/imports.h: everything outside itself that a port may refer to. Any other name is
 * refused, because Sundew would not see what it does to memory. */
#ifndef SD_SIM_MACHINE_IMPORTS_H
#define SD_SIM_MACHINE_IMPORTS_H

#include "base/text.h"
#include "sim/machine/run.h"

#include <stdlib.h>

struct sd_import {
    const char *name;
    sd_function *function;
    const void *object;
};

#define SD_IMPORT(name, function)                                                                  \
    {                                                                                              \
        (name), (sd_function *)(function), NULL                                                    \
    }

/* Each list ends with a NULL name. */
extern const struct sd_import
    sd_watched_imports[]; /* Replace their namesakes under sim/machine/watch.h. */
extern const struct sd_import sd_hook_imports[];
extern const struct sd_import sd_pm_imports[];
extern const struct sd_import sd_device_imports[];
extern const struct sd_import sd_heap_imports[];
extern const struct sd_import sd_string_imports[];
extern const struct sd_import sd_print_imports[];
extern const struct sd_import sd_stdlib_imports[];
extern const struct sd_import sd_lock_imports[];
extern const struct sd_import sd_wait_imports[];
extern const struct sd_import sd_mark_imports[];
extern const struct sd_import sd_context_imports[];
extern const struct sd_import sd_annotation_imports[];
extern const struct sd_import sd_time_imports[];
extern const struct sd_import sd_random_imports[];
extern const struct sd_import sd_math_imports[];
extern const struct sd_import sd_jump_imports[];
extern const struct sd_import sd_cxx_imports[];
extern const struct sd_import sd_thread_local_imports[];

uintptr_t sd_import_find(const char *name, bool watched); /* 0 if there is none. */
void sd_import_names(struct sd_words *names);

/* The C library's variables. They lie in the port's memory, so they roll back with it. */
enum {
    SD_FREE_LISTS = 61,
    SD_CHARACTERS = 384,
    SD_CONTEXT_LIMIT = 256 /* With the main one. */
};
struct sd_context {
    void (*run)(void *argument); /* NULL if its number is free. */
    void *argument;
    void *stack_pointer; /* NULL until it starts. */
};
struct sd_library {
    int error_number;
    char *token_rest;
    const struct sd_thread_snapshot *threads; /* Between two calls, or NULL. */
    uint64_t free_lists[SD_FREE_LISTS];
    const void *streams[2];
    const unsigned short *classes;
    const int32_t *lower;
    const int32_t *upper;
    unsigned short class_table[SD_CHARACTERS];
    int32_t lower_table[SD_CHARACTERS];
    int32_t upper_table[SD_CHARACTERS];
    char error_text[64];
    struct sd_context contexts[SD_CONTEXT_LIMIT];
    struct sd_timekeeping {
        uint64_t call_start; /* The uptime when the current stamp was first seen. */
        uint64_t uptime;
        uint32_t stamp; /* Plus 1. */
    } time;
    struct sd_generators {
        struct random_data random;
        int32_t random_state[32];
        struct drand48_data rand48;
    } generators;
    struct sd_destructor *destructors; /* Of thread-local variables, the newest first. */
    bool has_used_device;
};

#define SD_LIBRARY ((struct sd_library *)(SD_MEMORY_BASE + SD_LIBRARY_START))

void sd_library_init(void);

/* For the library's own use. */
void *sd_port_malloc(size_t size);
void *sd_port_aligned_alloc(size_t alignment, size_t size);
void *sd_port_try_malloc(size_t size); /* NULL at an injected error. */
void sd_port_free(void *block);
void sd_port_set_errno(int number);
void sd_port_store(void *destination, const void *host_bytes, size_t size);
void *sd_port_memmove(void *destination, const void *source, size_t size);
void *sd_port_memset(void *destination, int byte, size_t size);

#endif
