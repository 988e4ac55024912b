/* sim/record/pmem/hooks/hooks.c: what `sundew cc --program` links in. Without the preloaded
 * library, all of it does nothing. */
#include "sim/machine/entry.h"
#include "sim/machine/instruction.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

#define CALLER __builtin_return_address(0)

static bool (*hook)(const void *address, size_t size, unsigned does, const void *caller);

/* Compiled code reads these. */
bool __sd_is_observed;
bool __sd_is_recorded;

__attribute__((constructor(101))) static void find_hook(void)
{
    hook = (__typeof__(hook))dlsym(RTLD_DEFAULT, "sundew_pmem_hook");
    __sd_is_observed = hook != NULL;
}

static void *store(void *address, size_t size, const void *caller)
{
    if (hook && hook(address, size, SD_DOES_STORE, caller))
        __sd_is_recorded = true;
    return address;
}

void sd_instruction(void *address, struct saved_registers *registers)
{
    if (hook && hook(address, registers->instruction >> 8, registers->instruction & UINT8_MAX,
                     (const void *)registers->return_address))
        __sd_is_recorded = true;
}

#define SIZED_HOOK(size)                                                                           \
    void __sd_store##size##_noabort(void *address)                                                 \
    {                                                                                              \
        store(address, size, CALLER);                                                              \
    }

SIZED_HOOK(1)
SIZED_HOOK(2)
SIZED_HOOK(4)
SIZED_HOOK(8)
SIZED_HOOK(16)

void __sd_storeN_noabort(void *address, size_t size)
{
    store(address, size, CALLER);
}

void *__sd_memmove(void *destination, const void *source, size_t size)
{
    return memmove(store(destination, size, CALLER), source, size);
}

void *__sd_memcpy(void *destination, const void *source, size_t size)
    __attribute__((alias("__sd_memmove")));

void *__sd_memset(void *destination, int value, size_t size)
{
    return memset(store(destination, size, CALLER), value, size);
}

/* Clang announces arguments that are passed by value, even with loads turned off. */
#define IGNORED_HOOK(size)                                                                         \
    void __sd_load##size##_noabort(void) __attribute__((alias("__sd_handle_no_return")));

IGNORED_HOOK(1)
IGNORED_HOOK(2)
IGNORED_HOOK(4)
IGNORED_HOOK(8)
IGNORED_HOOK(16)
IGNORED_HOOK(N)

void __sd_handle_no_return(void)
{
}
