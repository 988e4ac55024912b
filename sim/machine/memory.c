#include "sim/machine/memory.h"

#include "base/assert.h"
#include "base/map.h"
#include "sim/machine/behaviour.h"
#include "sim/machine/device.h"
#include "sim/machine/inputs.h"
#include "sim/machine/ready.h"
#include "sim/machine/shadows.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>

#define EPOCH_BASE UINT64_C(0x220000000000)
#define ORIGIN_BASE UINT64_C(0x230000000000)

enum {
    PAGE = 4096,
    NEAR_START = SD_HEAP_START - SD_MIB,
    PREFETCH_DISTANCE = 12
};

struct sd_memory sd_memory;

/* Memory and its three side tables, with the bytes that each spends on one line. */
static const struct {
    uintptr_t base;
    size_t line_size;
} tables[] = {{SD_MEMORY_BASE, SD_LINE},
              {SD_SHADOW_BASE, SD_LINE},
              {EPOCH_BASE, sizeof(uint64_t)},
              {ORIGIN_BASE, SD_LINE * sizeof(sd_atom)}};

static uint64_t mapped_end = NEAR_START;
static bool is_guarded[SD_MAIN_STACK_START / SD_THREAD_STACK];

static void *entry_of(size_t table, uint64_t offset)
{
    return (void *)(tables[table].base + offset / SD_LINE * tables[table].line_size);
}

static void unmap(size_t table_count, uint64_t start, uint64_t end)
{
    for (size_t i = 0; i < table_count && start < end; i++)
        munmap(entry_of(i, start), (end - start) / SD_LINE * tables[i].line_size);
}

/* Makes every table cover these offsets, or none. Returns an errno, or 0. */
static int map(uint64_t start, uint64_t end)
{
    for (size_t i = 0; i < SD_COUNT(tables); i++) {
        size_t size = (end - start) / SD_LINE * tables[i].line_size;
        void *mapping =
            mmap(entry_of(i, start), size, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0);
        if (mapping != entry_of(i, start)) {
            int error = mapping == MAP_FAILED ? errno : EEXIST;
            unmap(i, start, end);
            return error;
        }
        madvise(mapping, size, MADV_NOHUGEPAGE);
    }
    return 0;
}

static enum sd_status map_up_to(uint64_t end, struct sd_error *err)
{
    int error = map(mapped_end, end);
    if (error)
        return sd_fail(err, SD_ESYSTEM,
                       "cannot reserve address space for the simulated machine: %s",
                       strerror(error));
    mapped_end = end;
    return SD_OK;
}

/* The device's hidden bytes follow the others, and are memory like them. */
static uint64_t end_of_device(void)
{
    return SD_DEVICE_START + sd_memory.device_size +
           (sd_memory.device_size > 0 ? sd_device.model.hidden_size : 0);
}

static void set_floor(uint64_t floor)
{
    sd_memory.heap_floor = floor;
    sd_memory.span = end_of_device() - floor;
    uint64_t ones = UINT64_C(0x0101010101010101);
    sd_memory.window = (struct sd_window){.start = SD_MEMORY_BASE + floor,
                                          .size = sd_memory.span,
                                          .distance = SD_SHADOW_BASE - SD_MEMORY_BASE,
                                          .mask = ones * (SD_READABLE | SD_UNDECIDED),
                                          .wanted = ones * SD_READABLE};
}

static_assert(SD_MEMORY_BASE + SD_HEAP_START == UINT64_C(0x200000100000) &&
                  SD_MEMORY_BASE + SD_IMAGE_START == UINT64_C(0x200010200000) &&
                  SD_MEMORY_BASE + SD_STACK_END == UINT64_C(0x20001e400000) &&
                  SD_MEMORY_BASE + SD_DEVICE_START == UINT64_C(0x200020000000),
              "MAP1");

enum sd_status sd_memory_open(struct sd_error *err)
{
    sd_memory = (struct sd_memory){.heap_top = SD_HEAP_START,
                                   .fresh_heap = SD_HEAP_START,
                                   .epoch = 1,
                                   .epochs = (uint64_t *)EPOCH_BASE,
                                   .origins = (sd_atom *)ORIGIN_BASE,
                                   .lowest_stack_symbol = UINTPTR_MAX,
                                   .stack_top = SD_STACK_END};
    set_floor(SD_HEAP_START);
    SD_TRY(map_up_to(SD_DEVICE_START, err));
    mprotect(sd_address(SD_EXCHANGE_END), SD_STACK_START - SD_EXCHANGE_END, PROT_NONE);
    mprotect(sd_address(SD_MAIN_STACK_START), SD_STACK_GUARD, PROT_NONE);
    memset(is_guarded, 0, sizeof is_guarded);
    return SD_OK;
}

bool sd_memory_prepare_stack(uint64_t top)
{
    if (top <= SD_FAR_STACKS_END && sd_memory.far_size == 0) {
        if (map(SD_CONTEXT_STACKS_START, SD_FAR_STACKS_END) != 0)
            return false;
        sd_memory.far_size = SD_FAR_STACKS_END - SD_CONTEXT_STACKS_START;
    }
    size_t index = top / SD_THREAD_STACK - 1;
    assert(index < SD_COUNT(is_guarded));
    if (!is_guarded[index])
        mprotect(sd_address(top - SD_THREAD_STACK), SD_STACK_GUARD, PROT_NONE);
    is_guarded[index] = true;
    return true;
}

void sd_memory_close(void)
{
    unmap(SD_COUNT(tables), SD_CONTEXT_STACKS_START, SD_CONTEXT_STACKS_START + sd_memory.far_size);
    unmap(SD_COUNT(tables), NEAR_START, mapped_end);
    mapped_end = NEAR_START;
    sd_ready_close();
    free(sd_memory.device_pages.items);
    free(sd_memory.marks.items);
    free(sd_memory.saved.items);
    free(sd_memory.saved_origins.items);
    free(sd_memory.saved_shadows.items);
    sd_memory = (struct sd_memory){0};
}

enum sd_status sd_memory_attach_device(uint64_t size, uint8_t blank, struct sd_error *err)
{
    if (size == 0 || size % SD_LINE != 0 || size > SD_DEVICE_LIMIT)
        return sd_fail(err, SD_EINPUT,
                       "device_size is %" PRIu64 "; it must be a multiple of %d, up to 64 GiB",
                       size, SD_LINE);
    SD_TRY(map_up_to(SD_DEVICE_START + ((size + sd_device.model.hidden_size) / SD_MIB + 2) * SD_MIB,
                     err));
    sd_memory.device_size = size;
    sd_memory.blank = blank;
    set_floor(sd_memory.heap_floor);
    return SD_OK;
}

static void copy_start(uint64_t offset, size_t size)
{
    if (sd_memory.start)
        memcpy(sd_address(offset), sd_memory.start->bytes + (offset - SD_DEVICE_START), size);
    else
        memset(sd_address(offset), sd_memory.blank, size);
}

void sd_memory_populate(uint64_t offset, size_t size)
{
    uint64_t device_end = end_of_device();
    for (uint64_t page = offset - offset % PAGE; page < offset + size; page += PAGE) {
        if (*sd_shadow(page))
            continue;
        if (sd_is_in_context(page)) {
            memset(sd_shadow(page), SD_READABLE | SD_WRITABLE, PAGE);
        } else if (sd_is_in_stack(page)) {
            memset(sd_shadow(page), SD_READABLE | SD_WRITABLE | SD_SCRATCH, PAGE);
        } else if (page >= SD_DEVICE_START && page < device_end) {
            size_t length = SD_MIN((uint64_t)PAGE, device_end - page);
            memset(sd_shadow(page), SD_READABLE | SD_WRITABLE, length);
            copy_start(page, length);
            SD_PUSH(sd_memory.device_pages, page - SD_DEVICE_START);
        }
    }
}

static_assert((SD_DEVICE_START + SD_DEVICE_LIMIT) / SD_LINE <= UINT32_MAX, "a saved line's number");

static uint64_t offset_of(const struct sd_saved_line *saved)
{
    return (uint64_t)saved->line * SD_LINE;
}

static void save_shadows(struct sd_saved_line *saved)
{
    struct sd_memory *memory = &sd_memory;
    uint64_t offset = offset_of(saved);
    struct sd_shadows shadows = sd_shadows_of_line(offset);
    saved->shadow = shadows.all;
    saved->is_mixed = shadows.any != shadows.all;
    saved->has_origins = shadows.any & SD_UNDECIDED;
    if (saved->is_mixed) {
        size_t count = memory->saved_shadows.count;
        SD_RESIZE(memory->saved_shadows, count + SD_LINE);
        memcpy(memory->saved_shadows.items + count, sd_shadow(offset), SD_LINE);
    }
    if (saved->has_origins) {
        size_t count = memory->saved_origins.count;
        SD_RESIZE(memory->saved_origins, count + SD_LINE);
        memcpy(memory->saved_origins.items + count, memory->origins + offset,
               SD_LINE * sizeof(sd_atom));
    }
}

/* `shadows` is where its saved shadows begin, if it has any. Most lines are plain before and
 * after, and their shadows then stay out of the processor's cache. */
static inline void copy_back(const struct sd_saved_line *saved, size_t shadows)
{
    uint64_t offset = offset_of(saved);
    memcpy(sd_address(offset), saved->bytes, SD_LINE);
    bool is_plain = !saved->is_mixed && saved->shadow == SD_PLAIN;
    if (is_plain && sd_is_known_plain(offset))
        return;
    if (saved->is_mixed)
        memcpy(sd_shadow(offset), sd_memory.saved_shadows.items + shadows, SD_LINE);
    else
        memset(sd_shadow(offset), saved->shadow, SD_LINE);
    if (is_plain)
        sd_ready_note_plain(offset);
    else
        sd_ready_forget(offset, SD_LINE);
}

void sd_memory_save_line(uint64_t line)
{
    struct sd_memory *memory = &sd_memory;
    uint64_t offset = line * SD_LINE;
    SD_ASSERT_COSTLY(memory->epochs[line] < memory->epoch); /* RB2 */
    memory->epochs[line] = memory->epoch;
    if ((offset >= memory->fresh_heap && offset < SD_HEAP_END) ||
        (offset >= SD_EXCHANGE_START && offset < SD_STACK_END) ||
        (offset >= SD_FAR_THREADS_START && offset < SD_FAR_STACKS_END))
        return;
    SD_RESERVE(memory->saved, memory->saved.count + 1);
    struct sd_saved_line *saved = &memory->saved.items[memory->saved.count++];
    saved->line = (uint32_t)line;
    saved->shadow = SD_PLAIN;
    saved->is_mixed = saved->has_origins = false;
    memcpy(saved->bytes, sd_address(offset), SD_LINE);
    if (!sd_is_known_plain(offset))
        save_shadows(saved);
}

static size_t count_origins_since(const struct sd_mark *mark)
{
    size_t count = 0;
    for (size_t i = mark->saved_lines; i < sd_memory.saved.count; i++)
        count += sd_memory.saved.items[i].has_origins ? SD_LINE : 0;
    return count;
}

static void assert_at_rest(void)
{
    const struct sd_memory *memory = &sd_memory;
    assert(SD_HEAP_START <= memory->fresh_heap && memory->fresh_heap % SD_LINE == 0);  /* RB4 */
    assert(memory->fresh_heap <= memory->heap_top && memory->heap_top <= SD_HEAP_END); /* RB4 */
    assert(sd_offset(__builtin_frame_address(0)) >= SD_STACK_END);                     /* RB5 */
}

static void assert_valid(const struct sd_mark *mark)
{
    const struct sd_memory *memory = &sd_memory;
    assert(mark->depth < memory->marks.count &&
           memory->marks.items[mark->depth] == mark->epoch); /* RB1 */
    assert(mark->saved_lines <= memory->saved.count);        /* RB1 */
    assert(mark->heap_top <= memory->heap_top);              /* RB1 */
    SD_ASSERT_COSTLY(mark->saved_origins + count_origins_since(mark) ==
                     memory->saved_origins.count); /* RB3 */
}

static void begin_epoch(void)
{
    sd_memory.epoch++;
    sd_ready_forget_stores();
}

struct sd_mark sd_memory_mark(void)
{
    struct sd_memory *memory = &sd_memory;
    assert_at_rest();
    memory->heap_top = (memory->heap_top + SD_LINE - 1) / SD_LINE * SD_LINE;
    memory->fresh_heap = memory->heap_top;
    begin_epoch();
    SD_PUSH(memory->marks, memory->epoch);
    return (struct sd_mark){.epoch = memory->epoch,
                            .depth = memory->marks.count - 1,
                            .saved_lines = memory->saved.count,
                            .saved_shadows = memory->saved_shadows.count,
                            .saved_origins = memory->saved_origins.count,
                            .heap_floor = memory->heap_floor,
                            .heap_top = memory->heap_top,
                            .transfer_count = memory->transfer_count,
                            .booted = memory->booted};
}

void sd_memory_rollback(const struct sd_mark *mark)
{
    struct sd_memory *memory = &sd_memory;
    assert_at_rest();
    assert_valid(mark);
    if (sd_behaviour.is_noted)
        sd_behaviour_note_device(sd_memory_hash_device(mark));
    memory->marks.count = mark->depth + 1;
    while (memory->saved.count > mark->saved_lines) {
        const struct sd_saved_line *saved = &memory->saved.items[--memory->saved.count];
        /* The lines lie far apart, so each would be waited for. */
        if (memory->saved.count >= PREFETCH_DISTANCE)
            __builtin_prefetch(sd_address(offset_of(saved - PREFETCH_DISTANCE)), 1);
        if (saved->is_mixed)
            memory->saved_shadows.count -= SD_LINE;
        copy_back(saved, memory->saved_shadows.count);
        if (saved->has_origins) {
            memory->saved_origins.count -= SD_LINE;
            memcpy(memory->origins + offset_of(saved),
                   memory->saved_origins.items + memory->saved_origins.count,
                   SD_LINE * sizeof(sd_atom));
        }
    }
    assert(memory->saved_origins.count == mark->saved_origins); /* RB3 */
    assert(memory->saved_shadows.count == mark->saved_shadows); /* RB3 */
    memset(sd_shadow(mark->heap_top), 0, memory->heap_top - mark->heap_top);
    memory->heap_top = memory->fresh_heap = mark->heap_top;
    memory->transfer_count = mark->transfer_count;
    memory->booted = mark->booted;
    set_floor(mark->heap_floor);
    begin_epoch();
}

XXH128_hash_t sd_memory_hash_device(const struct sd_mark *mark)
{
    struct {
        XXH128_hash_t hash; /* Of the lines before. */
        uint64_t offset;
        uint8_t bytes[SD_LINE];
    } link = {0};
    assert_valid(mark);
    for (size_t i = mark->saved_lines; i < sd_memory.saved.count; i++) {
        link.offset = offset_of(&sd_memory.saved.items[i]);
        if (link.offset < SD_DEVICE_START)
            continue;
        memcpy(link.bytes, sd_address(link.offset), SD_LINE);
        link.hash = XXH3_128bits(&link, sizeof link);
    }
    return link.hash;
}

/* Moves the first entry for each line, from `next` up to `end`, down to `kept`. */
static void keep_firsts(const struct sd_mark *mark, struct sd_height *next, size_t end,
                        struct sd_height *kept)
{
    struct sd_memory *memory = &sd_memory;
    struct sd_map seen = {0};
    for (; next->lines < end; next->lines++) {
        const struct sd_saved_line saved = memory->saved.items[next->lines];
        uint64_t offset = offset_of(&saved);
        bool is_younger = offset >= mark->heap_top && offset < SD_HEAP_END;
        bool is_kept = !is_younger && !sd_map_put(&seen, offset, 1);
        if (is_kept)
            memory->saved.items[kept->lines++] = saved;
        if (is_kept && saved.is_mixed) {
            memmove(memory->saved_shadows.items + kept->shadows,
                    memory->saved_shadows.items + next->shadows, SD_LINE);
            kept->shadows += SD_LINE;
        }
        next->shadows += saved.is_mixed ? SD_LINE : 0;
    }
    sd_map_free(&seen);
}

void sd_memory_merge(const struct sd_mark *mark)
{
    struct sd_memory *memory = &sd_memory;
    assert_valid(mark);
    assert(memory->saved_origins.count == mark->saved_origins); /* Nothing is undecided. */
    memory->marks.count = mark->depth + 1;
    struct sd_height next = {.lines = mark->saved_lines, .shadows = mark->saved_shadows};
    struct sd_height kept = next;
    if (memory->booted.lines > next.lines) {
        keep_firsts(mark, &next, memory->booted.lines, &kept);
        memory->booted = kept; /* RB6 */
    }
    keep_firsts(mark, &next, memory->saved.count, &kept);
    memory->saved.count = kept.lines;
    memory->saved_shadows.count = kept.shadows;
}

size_t sd_memory_size(void)
{
    size_t lines =
        (sd_memory.heap_top - SD_HEAP_START + sd_memory.device_pages.count * PAGE) / SD_LINE;
    return lines * (2 * SD_LINE + sizeof *sd_memory.epochs);
}

static bool is_reset_by_boot(uint64_t offset)
{
    return (offset >= SD_IMAGE_START && offset < SD_LIBRARY_END) || sd_is_in_context(offset);
}

void sd_memory_boot(void)
{
    struct sd_memory *memory = &sd_memory;
    set_floor(memory->heap_top);
    begin_epoch(); /* So a line that is saved in this one has met its first entry (RB6). */
    size_t shadows = memory->booted.shadows;
    for (size_t i = memory->booted.lines, end = memory->saved.count; i < end; i++) {
        const struct sd_saved_line *saved = &memory->saved.items[i];
        if (i + PREFETCH_DISTANCE < end)
            __builtin_prefetch(sd_address(offset_of(saved + PREFETCH_DISTANCE)), 1);
        if (is_reset_by_boot(offset_of(saved)) && memory->epochs[saved->line] != memory->epoch) {
            sd_memory_save_line(saved->line);
            saved = &memory->saved.items[i]; /* The log may have moved. */
            copy_back(saved, shadows);
        }
        shadows += saved->is_mixed ? SD_LINE : 0;
    }
    begin_epoch();
    memory->booted =
        (struct sd_height){.lines = memory->saved.count, .shadows = memory->saved_shadows.count};
}

void sd_memory_adopt(void)
{
    struct sd_memory *memory = &sd_memory;
    free(memory->saved.items);
    memset(&memory->saved, 0, sizeof memory->saved);
    assert(memory->saved_origins.count == 0); /* Nothing has read the device. */
    memory->saved_shadows.count = memory->marks.count = 0;
    memory->booted = (struct sd_height){0};
    sd_memory_mark();
}

void sd_memory_blank_device(void)
{
    sd_inputs_give_up();
    /* Every line that has changed is in the log, which grows as they are saved again. */
    for (size_t i = 0, count = sd_memory.saved.count; i < count; i++) {
        uint64_t offset = offset_of(&sd_memory.saved.items[i]);
        if (offset < SD_DEVICE_START)
            continue;
        sd_memory_save(offset, SD_LINE);
        copy_start(offset, SD_LINE);
        memset(sd_shadow(offset), SD_READABLE | SD_WRITABLE, SD_LINE);
    }
}

void sd_memory_seal(void)
{
    sd_ready_forget_all();
    set_floor(end_of_device());
}
