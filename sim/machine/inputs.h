/* sim/machine/inputs.h: all that a boot on a block device depends on, in terms that mean the same
 * at any crash point of any workload.
 *
 * IN1  A line of the device is an input if the run has not written it, and looks at a copy that it
 *      has read. Its answer covers every version that it can still have. Until then the copy is
 *      *withheld*: it has no rights, so no access passes unseen. What was only read ahead, or is
 *      overwritten whole, thus is no input.
 * IN2  When it is looked at, each byte on which those versions agree is decided. So the run cannot
 *      tell which other bytes the stretch has watched.
 * IN3  A byte is an input if the explorer branches on it. With IN1, that fixes every other value.
 *
 * Two runs that get the same answers to the inputs of one of them therefore do the same. */
#ifndef SD_SIM_MACHINE_INPUTS_H
#define SD_SIM_MACHINE_INPUTS_H

#include "base/digest.h"
#include "sim/machine/memory.h"

enum {
    SD_INPUTS_DEVICE_LIMIT = 1 << 30,

    /* The shadow of a withheld byte, but for SD_UNDECIDED. No other has both bits. */
    SD_WITHHELD = SD_BLOCK_HEADER | SD_STATISTIC
};

struct sd_input {
    uint32_t offset;
    uint32_t size; /* Of whole lines, or 1 for a byte. */
    XXH128_hash_t answer;
};

/* A zeroed one is empty. */
struct sd_inputs {
    SD_VEC(struct sd_input) list;
    bool is_incomplete; /* The run has depended on something else too. */

    struct sd_map listed; /* By 32 lines: a bit for each that is in the list. */
    struct sd_map lines;  /* By a symbol's line: 1 + its line of the device. */

    /* In order. A rollback takes back the last ones. */
    SD_VEC(struct sd_transfer {
        uint64_t sector;
        uint64_t copy; /* Where a read has left it withheld, or 0 for a write. */
    })
    transfers;
    struct sd_map last_writes;
    struct sd_decider decider;
};

void sd_inputs_clear(struct sd_inputs *inputs);
void sd_inputs_free(struct sd_inputs *inputs);

/* Appends the input with its present answer, for which the explorer may branch. False if there is
 * none to be had. */
bool sd_inputs_ask(struct sd_inputs *inputs, uint32_t offset, uint32_t size);

/* Likewise for those of the lines that are not yet in the list. */
void sd_inputs_add(struct sd_inputs *inputs, uint32_t offset, uint32_t size);

/* Until it is called with NULL, the run's further inputs are appended. After that, the port is fit
 * only to be rolled back. */
void sd_inputs_follow(struct sd_inputs *inputs);

/* The device offset of an undecided byte that the run has looked at. */
uint64_t sd_inputs_place(const struct sd_inputs *inputs, sd_atom symbol);

/* For the device: after a read, after a write, before anything else depends on some sectors, and if
 * anything else changes it. */
void sd_inputs_note_copy(uint64_t offset, const void *buffer, size_t size);
void sd_inputs_note_write(uint64_t offset, size_t size);
void sd_inputs_note_read(uint64_t offset, size_t size);
void sd_inputs_give_up(void);

/* Before an access to this range of memory: gives its withheld bytes their rights back. */
void sd_inputs_reveal(uint64_t offset, size_t size, bool overwrites);

#endif
