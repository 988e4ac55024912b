/* sim/libc/heap.c: the port's malloc. Blocks lie between red zones, and freed ones are not reused
 * until the heap is large, so that overruns and stale pointers fault. */
#include "sim/machine/allocations.h"
#include "sim/machine/imports.h"
#include "sim/machine/injection.h"
#include "sim/machine/watch.h"

#include <errno.h>
#include <string.h>

enum {
    ALIGNMENT = 16,
    RED_ZONE = 32,
    JUNK = 0xaa,
    ENDLESS_REQUESTS = 1 << 20,
    REUSE_ABOVE = 32 * SD_MIB
};

/* The last bytes of the red zone before a block. */
struct header {
    uint64_t size;
    uint64_t next_free;
};

static struct header *header_of(uint64_t block)
{
    return (struct header *)sd_address(block - sizeof(struct header));
}

static uint64_t round_up(uint64_t size, uint64_t alignment)
{
    return (size + alignment - 1) / alignment * alignment;
}

static uint64_t *free_list(uint64_t size)
{
    uint64_t *list = &SD_LIBRARY->free_lists[round_up(size, ALIGNMENT) / ALIGNMENT % SD_FREE_LISTS];
    sd_memory_save(sd_offset(list), sizeof *list);
    return list;
}

static bool is_reusing(void)
{
    return sd_memory.heap_top - sd_memory.heap_floor > REUSE_ABOVE;
}

/* A request for more than any device holds is the port's mistake, and any other Sundew's lack. */
static void report_exhaustion(size_t size)
{
    static const char text[] = "the %d MiB heap is exhausted by a request for %zu bytes";
    static const struct sd_limit heap = {.text = "Sundew gives a port 256 MiB of heap",
                                         .endless_after = ENDLESS_REQUESTS,
                                         .endless = SD_FAULT_MEMORY};
    int megabytes = (SD_HEAP_END - SD_HEAP_START) / SD_MIB;
    if (size > SD_DEVICE_LIMIT)
        sd_run_fault(SD_FAULT_MEMORY, text, megabytes, size);
    sd_run_outgrow(&heap, text, megabytes, size);
}

/* 0 if there is none. */
static uint64_t find_room(size_t size, size_t alignment)
{
    uint64_t *list = is_reusing() ? free_list(size) : NULL;
    if (list && *list && *list % alignment == 0 &&
        round_up(header_of(*list)->size, ALIGNMENT) == round_up(size, ALIGNMENT)) {
        uint64_t block = *list;
        *list = header_of(block)->next_free;
        return block;
    }
    uint64_t block = round_up(sd_memory.heap_top + RED_ZONE, alignment);
    if (block > SD_HEAP_END || size > SD_HEAP_END - block) {
        report_exhaustion(size);
        return 0;
    }
    sd_memory.heap_top = block + round_up(size, ALIGNMENT);
    return block;
}

static void *allocate(size_t size, size_t alignment, int fill)
{
    sd_run_need_stack();
    uint64_t old_top = sd_memory.heap_top;
    uint64_t block = find_room(size, alignment);
    if (!block)
        return NULL;
    if (sd_notes_allocations)
        sd_note_allocation(block, size, old_top);
    if (block < sd_memory.fresh_heap)
        sd_memory_save(block - sizeof(struct header),
                       sizeof(struct header) + round_up(size, ALIGNMENT));
    *header_of(block) = (struct header){.size = size};
    *sd_shadow(block - 1) = SD_BLOCK_HEADER;
    memset(sd_shadow(block), 0, round_up(size, ALIGNMENT));
    memset(sd_shadow(block), SD_READABLE | SD_WRITABLE, size);
    return memset(sd_address(block), fill, size);
}

/* Whether the port's request meets an injected error. The library's own never do. */
static bool is_refused(void)
{
    if (!sd_inject(SD_FAILED_ALLOCATION))
        return false;
    sd_memory_save(sd_offset(&SD_LIBRARY->error_number), sizeof SD_LIBRARY->error_number);
    SD_LIBRARY->error_number = ENOMEM;
    return true;
}

void *sd_port_try_malloc(size_t size)
{
    return is_refused() ? NULL : allocate(size, ALIGNMENT, JUNK);
}

void *sd_port_malloc(size_t size)
{
    return allocate(size, ALIGNMENT, JUNK);
}

static size_t product(size_t count, size_t size)
{
    return size && count > SIZE_MAX / size ? SIZE_MAX : count * size;
}

static void *allocate_zeroed(size_t count, size_t size)
{
    return is_refused() ? NULL : allocate(product(count, size), ALIGNMENT, 0);
}

static bool is_alignment(size_t alignment)
{
    return alignment != 0 && !(alignment & (alignment - 1)) && alignment <= SD_HEAP_END;
}

void *sd_port_aligned_alloc(size_t alignment, size_t size)
{
    if (!is_alignment(alignment))
        return NULL;
    return allocate(size, SD_MAX(alignment, (size_t)ALIGNMENT), JUNK);
}

static void *allocate_aligned(size_t alignment, size_t size)
{
    return is_refused() ? NULL : sd_port_aligned_alloc(alignment, size);
}

static int allocate_aligned_into(void **result, size_t alignment, size_t size)
{
    if (!is_alignment(alignment))
        return EINVAL;
    void *block = allocate_aligned(alignment, size);
    if (block)
        sd_port_store(result, &block, sizeof block);
    return block ? 0 : ENOMEM;
}

static size_t live_size(const void *pointer)
{
    uint64_t block = sd_offset(pointer);
    uint8_t shadow =
        block > sd_memory.heap_floor && block <= sd_memory.heap_top ? *sd_shadow(block - 1) : 0;
    if (shadow == (SD_BLOCK_HEADER | SD_FREED))
        sd_run_fault(SD_FAULT_MEMORY, "a heap block is freed twice");
    if (shadow != SD_BLOCK_HEADER)
        sd_run_fault(SD_FAULT_MEMORY, "free of a pointer that malloc did not return in this mount");
    return header_of(block)->size;
}

void sd_port_free(void *block)
{
    if (!block)
        return;
    uint64_t offset = sd_offset(block);
    if (sd_watch.is_concurrent)
        sd_threads_free_block(offset, live_size(block));
    size_t size = live_size(block);
    sd_run_need_stack();
    if (offset < sd_memory.fresh_heap + sizeof(struct header))
        sd_memory_save(offset - sizeof(struct header), sizeof(struct header) + size);
    *sd_shadow(offset - 1) = SD_BLOCK_HEADER | SD_FREED;
    memset(sd_shadow(offset), SD_FREED, size);
    if (is_reusing()) {
        uint64_t *list = free_list(size);
        header_of(offset)->next_free = *list;
        *list = offset;
    }
}

static void *reallocate(void *block, size_t size)
{
    size_t old_size = block ? live_size(block) : 0;
    if (is_refused())
        return NULL;
    void *larger = sd_port_memmove(sd_port_malloc(size), block, SD_MIN(size, old_size));
    sd_port_free(block);
    return larger;
}

static void *reallocate_array(void *block, size_t count, size_t size)
{
    return reallocate(block, product(count, size));
}

const struct sd_import sd_heap_imports[] = {
    SD_IMPORT("malloc", sd_port_try_malloc),
    SD_IMPORT("calloc", allocate_zeroed),
    SD_IMPORT("realloc", reallocate),
    SD_IMPORT("reallocarray", reallocate_array),
    SD_IMPORT("aligned_alloc", allocate_aligned),
    SD_IMPORT("memalign", allocate_aligned),
    SD_IMPORT("posix_memalign", allocate_aligned_into),
    SD_IMPORT("free", sd_port_free),
    {0},
};
