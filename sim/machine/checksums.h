/* sim/machine/checksums.h: lets a checksum of undecided bytes be one choice of the explorer's.
 *
 * The decider says only whether the bytes are *whole* or *torn*. Of whole bytes, the real checksum
 * is taken. Torn ones stay undecided, and the checksum is taken of a *stand-in* for each: a value
 * that depends on its symbol alone. So it matches no checksum of other bytes, but does match when
 * recovery takes it again.
 *
 * A *rehearsal* runs a checksum function without deciding anything. It shows which bytes the
 * function really reads, whatever its arguments say.
 *
 * CK1  What is asked and returned depends only on the decider's answers.
 * CK2  A checksum *continues* the one before if it depends on that one's result. All that continue
 *      a torn one are torn, unasked.
 * CK3  A function whose reads depend on their values is run on the real ones.
 * CK4  Bytes keep their symbols even when they are whole, so that a later checksum of them is asked
 *      about in the same way.
 * CK5  Recovery fails, and so runs again with real checksums, where a stand-in could mislead: if a
 *      rehearsal changes what the next one does, if the bytes seem to change nothing, or if a
 *      checksum follows a load that has taken the symbol from a torn byte. */
#ifndef SD_SIM_MACHINE_CHECKSUMS_H
#define SD_SIM_MACHINE_CHECKSUMS_H

#include "sim/machine/memory.h"
#include "sim/machine/run.h"

/* A function of at most six arguments in registers. It may be run several times for one call. */
struct sd_checksum_function {
    uintptr_t entry;
    unsigned argument_count;
    unsigned result_size; /* In bytes. 0 if it has none. */
    uint32_t
        output_sizes[SD_REGISTER_ARGUMENTS]; /* Of what each points to, unless that is const. */
    bool is_built_in;
};

/* Both result registers. */
struct sd_checksum_result {
    uint64_t low;
    uint64_t high;
};

/* For the running port. `arguments` are the six registers. */
struct sd_checksum_result sd_checksum_call(const struct sd_checksum_function *function,
                                           const uint64_t *arguments);

/* Of an undecided byte, outside a checksum, once the decider has stand-ins. */
void sd_checksum_note_load(sd_atom symbol);

uint32_t sd_crc32c(uint32_t seed, const void *data, size_t size);

#endif
