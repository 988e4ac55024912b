/* sim/machine/trail.h: what one run of a port does, in enough detail to compare it with another.
 *
 * It needs nothing of the compiler. Each block of the port's own code begins by setting a flag, and
 * for this run a call takes that instruction's place. The *traced* bytes of the device are marked
 * as undecided, so every copy carries them along and every load of one reaches a hook. They keep
 * their values, and stay marked after a load.
 *
 * TR1  The run computes what it would without a trail.
 * TR2  A *position* is the number of steps that precede something. */
#ifndef SD_SIM_MACHINE_TRAIL_H
#define SD_SIM_MACHINE_TRAIL_H

#include "base/map.h"
#include "sim/machine/event_log.h"
#include "sim/machine/image.h"

/* The level of a step that is a call from the checker. */
#define SD_ENTRY_LEVEL UINT32_MAX

/* The run enters a block, or the checker calls a function. */
struct sd_trail_step {
    uint32_t address; /* In the image. */
    uint32_t level;   /* The offset of the stack pointer, so a callee's is lower. */
};

struct sd_trail_steps {
    struct sd_trail_step *items;
    size_t count;
};

/* Of traced bytes that are neighbours on the device, wherever they have been copied. */
struct sd_trail_load {
    uint32_t position;
    uint32_t site;  /* Its index. */
    uint32_t first; /* The index of a traced byte. */
    uint32_t size;
    bool is_handed_out; /* It is a copy to the checker's buffer. */
};

struct sd_trail_entry {
    uint32_t position;
    uint32_t address; /* Or 0 if the function is not the port's. */
    bool is_probe;    /* The checker would not have logged it. */
};

struct sd_traced_bytes {
    uint64_t *items; /* Device offsets, ascending. */
    size_t count;
    size_t capacity;
};

/* A load whose name is wanted. Naming is slow, so an earlier run tells which those are. */
struct sd_named_load {
    size_t load; /* Its index. */
    size_t size;
    const char *name; /* In the loader's words, or NULL. It lies in the trail's arena. */
};

/* Zero it, and then set `traced`, and perhaps `named`. */
struct sd_trail {
    const struct sd_traced_bytes *traced;
    SD_VEC(struct sd_named_load) named;
    uint8_t *values; /* By traced byte: what it holds at first, */
    bool *is_used;   /* and whether the run loads it, or copies it to the device. */

    struct sd_trail_steps steps;
    bool is_cut_short; /* The run has gone on beyond the last step. */
    SD_VEC(struct sd_trail_entry) entries;
    SD_VEC(struct sd_trail_load) loads;
    SD_VEC(struct sd_call_site) sites;
    struct sd_map site_index;

    struct sd_log log;          /* Give it to the run. It also gets the probe's events. */
    SD_VEC(uint32_t) positions; /* By event of the log. Only a store's is exact. */
    struct sd_arena arena;
};

/* The one that is being laid, or NULL. */
extern struct sd_trail *sd_trail;

/* Roll the memory back afterwards. The trail must not move. False if the code cannot be changed. */
bool sd_trail_begin(struct sd_trail *trail, const struct sd_image *image);
void sd_trail_end(const struct sd_image *image);
void sd_trail_free(struct sd_trail *trail);

/* Of a step's block. */
bool sd_trail_begins_function(uint32_t address);

/* For the machine, while a trail is laid. Offsets are of its memory. */
void sd_trail_note_call(sd_function *function);
void sd_trail_note_return(void);
void sd_trail_note_load(uint64_t offset, size_t size);
void sd_trail_note_copy(uint64_t to, uint64_t from, size_t size);
void sd_trail_note_store(void);

#endif
