#include "sim/machine/footprint.h"

#include "sim/machine/inputs.h"
#include "sim/machine/run.h"
#include "sim/machine/shadows.h"

static struct sd_footprint *followed;

void sd_footprint_follow(struct sd_footprint *footprint)
{
    followed = footprint;
}

void sd_footprint_note(uint64_t offset, size_t size)
{
    if (!followed || size == 0)
        return;
    sd_run_need_stack();
    /* So that a port which reads without end takes no more memory than the device has ranges. */
    if (followed->count == followed->capacity) {
        sd_footprint_compact(followed);
        SD_RESERVE(*followed, 2 * followed->count);
    }
    SD_PUSH(*followed, (struct sd_device_range){.start = offset, .end = offset + size});
}

static int compare_ranges(const void *first, const void *second)
{
    const struct sd_device_range *a = first;
    const struct sd_device_range *b = second;
    return (a->start > b->start) - (a->start < b->start);
}

void sd_footprint_compact(struct sd_footprint *footprint)
{
    if (footprint->count < 2)
        return;
    qsort(footprint->items, footprint->count, sizeof *footprint->items, compare_ranges);
    struct sd_device_range *last = footprint->items;
    SD_EACH(range, *footprint) {
        if (range->start <= last->end)
            last->end = SD_MAX(last->end, range->end);
        else
            *++last = *range;
    }
    footprint->count = (size_t)(last - footprint->items) + 1;
}

bool sd_footprint_digest(const struct sd_footprint *footprint, XXH128_hash_t *digest)
{
    SD_EACH(range, *footprint) {
        uint64_t offset = SD_DEVICE_START + range->start;
        size_t size = (size_t)(range->end - range->start);
        sd_memory_populate(offset, size);
        sd_inputs_note_read(range->start, size); /* It may stand in for those reads. */
        if (sd_shadows_of(offset, size).any & SD_UNDECIDED)
            return false;
        XXH128_hash_t bytes = XXH3_128bits(sd_address(offset), size);
        *digest =
            SD_DIGEST(SD_DIGEST_WORDS(*digest), range->start, range->end, SD_DIGEST_WORDS(bytes));
    }
    return true;
}
