/* sim/threads/callers.h: the running thread's stack, with no frame of the port's passed over. */
#ifndef SD_SIM_THREADS_CALLERS_H
#define SD_SIM_THREADS_CALLERS_H

#include "sim/machine/memory.h"
#include "sim/machine/run.h"

/* The innermost first. Returns how many it has found. */
__attribute__((no_sanitize("address"))) static inline size_t sd_list_callers(uint32_t *addresses,
                                                                             size_t limit)
{
    const uintptr_t *frame = __builtin_frame_address(0);
    uintptr_t highest = (uintptr_t)sd_address(sd_memory.stack_top - 16);
    size_t count = 0;
    for (;;) {
        if (frame[1] - (uintptr_t)sd_run.code < sd_run.code_size)
            addresses[count++] = (uint32_t)(frame[1] - 1 - (uintptr_t)sd_address(SD_IMAGE_START));
        if (count == limit || frame[0] <= (uintptr_t)frame || frame[0] > highest || frame[0] % 8)
            return count;
        frame = (const uintptr_t *)frame[0];
    }
}

#endif
