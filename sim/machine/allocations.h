/* sim/machine/allocations.h: remembers where each heap block was allocated, while a finding is
 * explained. The record lies outside the simulated memory, so a port cannot tell. */
#ifndef SD_SIM_MACHINE_ALLOCATIONS_H
#define SD_SIM_MACHINE_ALLOCATIONS_H

#include "models/devices/event.h"

struct sd_allocation {
    uint64_t start;
    size_t size;
    struct sd_call_site site; /* Empty if it is not known. */
};

/* An access to the heap that was refused. */
struct sd_stray_access {
    struct sd_call_site site; /* As in its fault. */
    uint64_t offset;          /* Of the first byte that it may not touch. */
    struct sd_allocation nearest;
};

extern struct sd_stray_access sd_last_stray;
extern bool sd_notes_allocations;

void sd_allocations_begin(void);
void sd_allocations_end(void);

/* These are for code that the port has called. `old_top` is the heap's, before this block. */
void sd_note_allocation(uint64_t start, size_t size, uint64_t old_top);
void sd_note_stray_access(uint64_t offset);

#endif
