/* sim/names/frames.h: the running port's frames, with what is known of their registers. */
#ifndef SD_SIM_NAMES_FRAMES_H
#define SD_SIM_NAMES_FRAMES_H

#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    SD_REGISTER_COUNT = 16 /* As DWARF numbers them. */
};

struct sd_live_frame {
    uint32_t address; /* In the image: of the access, or within the call. */
    uint64_t registers[SD_REGISTER_COUNT];
    unsigned known; /* A bit for each of those. */
};

/* Each is false if there is no such frame. They are for code that the port has called. Without
 * `cfi`, only the frame pointer of a caller is known. */
bool sd_live_frame_innermost(struct sd_live_frame *frame);
bool sd_live_frame_leave(struct sd_live_frame *frame, Dwarf_CFI *cfi);

/* Reads up to 8 of the port's bytes, unless that would fault or decide one. Nothing sees it. */
bool sd_peek(uint64_t address, size_t size, uint64_t *value);

#endif
