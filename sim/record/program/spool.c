#include "sim/record/program/spool.h"

#include <sys/mman.h>

enum {
    PRIVATE_BYTES = 1 << 20,
    SEGMENT = 64 << 20
};

uint8_t *sd_spool_take(struct sd_spool *spool, size_t size)
{
    spool->total += size;
    if (spool->is_brief || spool->total <= PRIVATE_BYTES)
        return sd_arena_zeroed(spool->arena, size);
    if (size > spool->left) {
        size_t length = SD_MAX(size, (size_t)SEGMENT);
        void *segment =
            mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        if (segment == MAP_FAILED) /* The arena knows what to do without memory. */
            return sd_arena_zeroed(spool->arena, size);
        spool->next = segment;
        spool->left = length;
    }
    spool->left -= size;
    spool->next += size;
    return spool->next - size;
}
