#include "sim/machine/allocations.h"

#include "sim/machine/memory.h"
#include "sim/machine/run.h"

enum {
    NEAR = 4096 /* An access that is further from a block has little to do with it. */
};

struct sd_stray_access sd_last_stray;
bool sd_notes_allocations;

/* By address. Those beyond the heap's top have been rolled back. */
static SD_VEC(struct sd_allocation) blocks;

void sd_allocations_begin(void)
{
    sd_notes_allocations = true;
    sd_last_stray = (struct sd_stray_access){0};
}

void sd_allocations_end(void)
{
    sd_notes_allocations = false;
    free(blocks.items);
    blocks.items = NULL;
    blocks.count = blocks.capacity = 0;
}

/* How many blocks start at the offset or before. */
static size_t count_up_to(uint64_t offset)
{
    size_t low = 0;
    for (size_t high = blocks.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (blocks.items[middle].start <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void sd_note_allocation(uint64_t start, size_t size, uint64_t old_top)
{
    if (start > old_top) {
        blocks.count = count_up_to(old_top);
        SD_PUSH(blocks,
                (struct sd_allocation){.start = start, .size = size, .site = sd_run_site()});
        return;
    }
    /* A rollback may give a reused block back to its earlier owner. */
    size_t count = count_up_to(start);
    if (count > 0 && blocks.items[count - 1].start == start)
        blocks.items[count - 1].site = (struct sd_call_site){0};
}

static uint64_t distance(const struct sd_allocation *block, uint64_t offset)
{
    if (offset < block->start)
        return block->start - offset;
    return offset - SD_MIN(offset, block->start + block->size);
}

void sd_note_stray_access(uint64_t offset)
{
    sd_last_stray = (struct sd_stray_access){0};
    if (!sd_notes_allocations || offset < sd_memory.heap_floor || offset >= SD_HEAP_END)
        return;
    sd_last_stray = (struct sd_stray_access){.site = sd_run_stack(), .offset = offset};
    size_t end = count_up_to(sd_memory.heap_top);
    size_t next = SD_MIN(count_up_to(offset), end);
    uint64_t least = NEAR;
    for (size_t i = next > 0 ? next - 1 : 0; i < SD_MIN(next + 1, end); i++) {
        const struct sd_allocation *block = &blocks.items[i];
        if (block->start > sd_memory.heap_floor && distance(block, offset) < least) {
            least = distance(block, offset);
            sd_last_stray.nearest = *block;
        }
    }
}
