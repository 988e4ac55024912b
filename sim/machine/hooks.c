/* sim/machine/hooks.c: what instrumented code calls before each load, store and special
 * instruction. */
#include "sim/machine/device.h"
#include "sim/machine/entry.h"
#include "sim/machine/event_log.h"
#include "sim/machine/imports.h"
#include "sim/machine/instruction.h"
#include "sim/machine/quick_access.h"
#include "sim/machine/ready.h"
#include "sim/machine/timekeeping.h"
#include "sim/machine/watch.h"

#include <string.h>

struct sd_watch sd_watch;

static const struct sd_store plain = {.kind = SD_STORE, .grain = SD_WORD};

/* True if every byte has `right` and is decided. This is the hottest code in a run. */
static inline bool is_ready(const void *address, size_t size, enum sd_access right)
{
    uint64_t offset = sd_offset(address);
    if (__builtin_expect(offset - sd_memory.heap_floor >= sd_memory.span, false) &&
        !sd_is_in_far_stack(offset))
        return false;
    uint64_t shadows;
    memcpy(&shadows, sd_shadow(offset), sizeof shadows);
    uint64_t ones = UINT64_C(0x0101010101010101) >> (64 - 8 * size);
    return __builtin_expect((shadows & ones * (right | SD_UNDECIDED)) == ones * right, true);
}

static inline void announce(const void *address, size_t size, bool writes, const void *caller)
{
    if (caller && sd_watch.is_concurrent && sd_may_be_shared(sd_offset(address)))
        sd_threads_access(sd_offset(address), size, writes,
                          (uint32_t)(sd_offset(caller) - SD_IMAGE_START - 1));
}

/* `caller` is NULL unless the access is watched. */
static inline void load(const void *address, size_t size, const void *caller)
{
    announce(address, size, false, caller);
    if (size > SD_WORD || !is_ready(address, size, SD_READABLE)) {
        sd_watch.is_announced = caller && sd_watch.is_concurrent;
        sd_memory_inspect(address, size);
    } else if (caller) {
        sd_watch_note(sd_offset(address), size, false, caller);
    }
}

static inline void store(void *address, size_t size, const void *caller)
{
    announce(address, size, true, caller);
    if (size <= SD_WORD && is_ready(address, size, SD_WRITABLE)) {
        uint64_t offset = sd_offset(address);
        if (*sd_shadow(offset) & SD_SCRATCH)
            return;
        if ((offset < SD_DEVICE_START || !sd_recorder.log) && offset % SD_LINE + size <= SD_LINE) {
            if (caller)
                sd_watch_note(offset, size, true, caller);
            if (sd_memory.epochs[offset / SD_LINE] != sd_memory.epoch)
                sd_memory_save_line(offset / SD_LINE);
            return;
        }
    }
    sd_watch.is_announced = caller && sd_watch.is_concurrent;
    sd_memory_overwrite(address, size, plain);
}

/* A locked instruction may be preceded by a load of the compiler's, which is no access of its own.
 */
static void peek_any(const void *address, size_t size)
{
    sd_watch.is_announced = sd_watch.is_concurrent;
    sd_memory_inspect(address, size);
}

static void store_any(void *address, size_t size)
{
    sd_memory_overwrite(address, size, plain);
}

static void update_any(void *address, size_t size)
{
    sd_memory_inspect(address, size);
    store_any(address, size);
}

#define SIZED_HOOKS(size)                                                                          \
    static void load##size(const void *address)                                                    \
    {                                                                                              \
        load(address, size, NULL);                                                                 \
    }                                                                                              \
    static void store##size(void *address)                                                         \
    {                                                                                              \
        store(address, size, NULL);                                                                \
    }                                                                                              \
    static void watched_load##size(const void *address)                                            \
    {                                                                                              \
        load(address, size, __builtin_return_address(0));                                          \
    }                                                                                              \
    static void watched_store##size(void *address)                                                 \
    {                                                                                              \
        store(address, size, __builtin_return_address(0));                                         \
    }                                                                                              \
    static void peek##size(const void *address)                                                    \
    {                                                                                              \
        peek_any(address, size);                                                                   \
    }                                                                                              \
    static void update##size(void *address)                                                        \
    {                                                                                              \
        update_any(address, size);                                                                 \
    }

SIZED_HOOKS(1)
SIZED_HOOKS(2)
SIZED_HOOKS(4)
SIZED_HOOKS(8)
SIZED_HOOKS(16)

__attribute__((used)) static void miss(void *address, unsigned request, const void *caller)
{
    size_t size = request >> 8;
    bool stores = (request & UINT8_MAX) == SD_DOES_STORE;
    uint64_t offset = sd_offset(address);
    if (stores && offset % SD_LINE + size <= SD_LINE && sd_is_known_plain(offset)) {
        sd_memory_save(offset, 1);
        sd_ready_note_store(offset - offset % SD_LINE);
        return;
    }
    if (stores)
        store(address, size, caller);
    else
        load(address, size, caller);
    sd_ready_learn(offset, stores);
}

/* It builds the frame that a call would have left, so that the stack shows the access. */
void sd_miss_entry(void);
__asm__(".pushsection .text\n"
        ".globl sd_miss_entry\n"
        ".hidden sd_miss_entry\n"
        "sd_miss_entry:\n"
        "    push %rdx; push %rbp; mov %rsp, %rbp\n"
        "    call miss\n"
        "    pop %rbp; pop %rdx; jmp *%rdx\n"
        ".popsection\n");

static void ignore(void)
{
}

/* One fixed processor: SSE up to 4.2, cmpxchg16b, clflush, clflushopt and clwb. */
static void identify_processor(struct saved_registers *registers)
{
    uint32_t leaf = (uint32_t)registers->rax;
    bool features = leaf == 7 && (uint32_t)registers->rcx == 0;
    registers->rax = registers->rbx = registers->rcx = registers->rdx = 0;
    if (leaf == 0) {
        registers->rax = 7;
        memcpy(&registers->rbx, "Genu", 4);
        memcpy(&registers->rdx, "ineI", 4);
        memcpy(&registers->rcx, "ntel", 4);
    } else if (leaf == 1) {
        registers->rbx = SD_LINE / SD_WORD << 8;
        registers->rcx = 1U << 0 | 1U << 9 | 1U << 13 | 1U << 19 | 1U << 20 | 1U << 23;
        registers->rdx = 1U << 0 | 1U << 19 | 1U << 25 | 1U << 26;
    } else if (features) {
        registers->rbx = 1U << 23 | 1U << 24;
    }
}

/* It counts nanoseconds, on CPU 0. */
static void read_counter(struct saved_registers *registers, bool reads_cpu)
{
    uint64_t cycles = sd_uptime();
    registers->rax = (uint32_t)cycles;
    registers->rdx = cycles >> 32;
    if (reads_cpu)
        registers->rcx = 0;
}

static void repeat(struct saved_registers *registers, bool move, size_t element)
{
    size_t size = registers->rcx > SIZE_MAX / element ? SIZE_MAX : registers->rcx * element;
    struct sd_store how = {.kind = SD_STORE, .grain = (uint8_t)(element == 1 ? 0 : SD_WORD)};
    uint8_t *destination = (uint8_t *)registers->rdi;
    if (element > 1 && sd_device.model.tuning.tear == SD_TEAR_BYTE)
        how.grain = (uint8_t)element;
    if (move) {
        /* Ascending, so a destination just above the source repeats its pattern. */
        uint64_t distance = registers->rdi - registers->rsi;
        size_t step =
            distance > 0 && distance < size ? SD_MAX(distance / element, 1) * element : size;
        for (size_t done = 0; done < size; done += step)
            sd_memory_copy(destination + done, (uint8_t *)registers->rsi + done,
                           SD_MIN(step, size - done), how);
        registers->rsi += size;
    } else {
        sd_memory_overwrite(destination, size, how);
        for (size_t done = 0; done < size; done += element)
            memcpy(destination + done, &registers->rax, element);
    }
    registers->rdi += size;
    registers->rcx = 0;
}

void sd_instruction(void *address, struct saved_registers *registers)
{
    enum sd_instruction kind = (enum sd_instruction)(registers->instruction & UINT8_MAX);
    size_t size = registers->instruction >> 8;
    switch (kind) {
    case SD_DOES_LOAD:
        sd_memory_inspect(address, size);
        break;
    case SD_DOES_PEEK:
        peek_any(address, size);
        break;
    case SD_DOES_STORE:
        store_any(address, size);
        break;
    case SD_DOES_UPDATE:
        /* Only cmpxchg16b updates more than a word, and it is one store with or without lock. */
        sd_memory_inspect(address, size);
        sd_memory_overwrite(
            address, size,
            (struct sd_store){.kind = SD_STORE, .grain = (uint8_t)SD_MAX(size, SD_WORD)});
        break;
    case SD_DOES_LOCKED_UPDATE:
        sd_memory_update_locked(address, size);
        break;
    case SD_DOES_NT_STORE:
        sd_memory_overwrite(address, size,
                            (struct sd_store){.kind = SD_NT_STORE, .grain = SD_WORD});
        break;
    case SD_DOES_RETURN:
        sd_memory_leave_frames((uintptr_t)(registers + 1));
        break;
    case SD_DOES_RETURN_ARGUMENTS:
        sd_memory_settle_frame((uintptr_t)(registers + 1), registers->rbp);
        break;
    case SD_DOES_CLWB:
    case SD_DOES_CLFLUSH:
        sd_record_flush(kind == SD_DOES_CLWB ? SD_CLWB : SD_CLFLUSH, address, 1);
        break;
    case SD_DOES_FULL_FENCE:
        sd_threads_drain();
        sd_record_fence(false);
        sd_threads_drain();
        break;

    case SD_DOES_FENCE:
        sd_record_fence(false);
        break;
    case SD_DOES_REPEAT_MOVE:
    case SD_DOES_REPEAT_STORE:
        repeat(registers, kind == SD_DOES_REPEAT_MOVE, size);
        break;
    case SD_DOES_CPUID:
        identify_processor(registers);
        break;
    case SD_DOES_READ_COUNTER:
    case SD_DOES_READ_COUNTER_AND_CPU:
        read_counter(registers, kind == SD_DOES_READ_COUNTER_AND_CPU);
        break;
    }
}

#define SIZED_IMPORTS(size)                                                                        \
    SD_IMPORT("__sd_load" #size "_noabort", load##size),                                           \
        SD_IMPORT("__sd_store" #size "_noabort", store##size),                                     \
        SD_IMPORT("__sd_peek" #size "_noabort", peek##size),                                       \
        SD_IMPORT("__sd_update" #size "_noabort", update##size)

const struct sd_import sd_hook_imports[] = {
    SIZED_IMPORTS(1),
    SIZED_IMPORTS(2),
    SIZED_IMPORTS(4),
    SIZED_IMPORTS(8),
    SIZED_IMPORTS(16),
    SD_IMPORT("__sd_loadN_noabort", sd_memory_inspect),
    SD_IMPORT("__sd_storeN_noabort", store_any),
    SD_IMPORT("__sd_peekN_noabort", peek_any),
    SD_IMPORT("__sd_updateN_noabort", update_any),
    SD_IMPORT("__sd_instruction", sd_instruction_entry),
    SD_IMPORT("__sd_access", sd_access_entry),
    SD_IMPORT("__asan_handle_no_return", ignore),
    SD_IMPORT("__tsan_init", ignore),
    SD_IMPORT("__sd_miss", sd_miss_entry),
    {"__sd_ready_to_load", NULL, SD_READY_TO_LOAD},
    {"__sd_ready_to_store", NULL, SD_READY_TO_STORE},
    {"__sd_window", NULL, &sd_memory.window},
    {"__sd_lowest_stack_symbol", NULL, &sd_memory.lowest_stack_symbol},
    {0},
};

#define WATCHED_IMPORTS(size)                                                                      \
    SD_IMPORT("__sd_load" #size "_noabort", watched_load##size),                                   \
        SD_IMPORT("__sd_store" #size "_noabort", watched_store##size)

static struct sd_window closed_window;

const struct sd_import sd_watched_imports[] = {
    {"__sd_window", NULL, &closed_window},
    WATCHED_IMPORTS(1),
    WATCHED_IMPORTS(2),
    WATCHED_IMPORTS(4),
    WATCHED_IMPORTS(8),
    WATCHED_IMPORTS(16),
    {0},
};
