/* sim/machine/inputs.h: all that a boot on a block device depends on, in terms that mean the same
 * at any crash point of any workload.
 *
 * IN1  A sector is an input if it is read while it holds nothing that the run has written. Its
 *      answer covers every version that it can still have.
 * IN2  When it is read, each byte on which those versions agree is decided. So the run cannot tell
 *      which other bytes the stretch has watched.
 * IN3  A byte is an input if the explorer branches on it. With IN1, that fixes every other value.
 *
 * Two runs that get the same answers to the inputs of one of them therefore do the same. */
#ifndef SD_SIM_MACHINE_INPUTS_H
#define SD_SIM_MACHINE_INPUTS_H

#include "base/digest.h"
#include "sim/machine/memory.h"

struct sd_input {
    uint64_t offset;
    bool is_byte;
    XXH128_hash_t answer;
};

/* A zeroed one is empty. */
struct sd_inputs {
    SD_VEC(struct sd_input) list;
    bool is_incomplete; /* The run has depended on something else too. */

    struct sd_map sectors;   /* Those in the list. */
    struct sd_map lines;     /* By a symbol's line: 1 + its line of the device. */
    SD_VEC(uint64_t) writes; /* The sectors, in order. A rollback takes back the last ones. */
    struct sd_map last_writes;
    struct sd_decider decider;
};

void sd_inputs_clear(struct sd_inputs *inputs);
void sd_inputs_free(struct sd_inputs *inputs);

/* Appends the input with its present answer, for which the explorer may branch. False if there is
 * none to be had. */
bool sd_inputs_ask(struct sd_inputs *inputs, uint64_t offset, bool is_byte);

/* Until it is called with NULL, the run's further inputs are appended. */
void sd_inputs_follow(struct sd_inputs *inputs);

/* The device offset of an undecided byte that the run has read. */
uint64_t sd_inputs_place(const struct sd_inputs *inputs, sd_atom symbol);

/* For the device: before a read, after a write, and if anything else changes it. */
void sd_inputs_note_read(uint64_t offset, size_t size);
void sd_inputs_note_write(uint64_t offset, size_t size);
void sd_inputs_give_up(void);

#endif
