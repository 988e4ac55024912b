/* explore/crashes/tears.h: splits the live states by whether a checksum's bytes are whole.
 *
 * An *instant* lies between two stores. Bytes are *whole* if they have the values that some instant
 * gave them, and *torn* otherwise. Each whole version is a part of the live states, to which the
 * space can be narrowed. All torn states together are one more part, to which it cannot. So that
 * part leaves the space as it is, and notes a *tear*: the versions that it excludes.
 *
 * For example, one copy of 64 words is pending. Its instants are before and after it, so there are
 * three parts: all old, all new, and the 2^64 - 2 other states.
 *
 * TE1  A class is the live states that have no version of any tear. It may turn out to be empty.
 * TE2  The space thus holds more than the class. If all of that passes, so does the class; but a
 *      failure proves nothing.
 * TE3  A checksum that continues another is whole only at the instants at which that one was.
 * TE4  Where there is too much to list, the one part is whole, and recovery inspects as usual.
 * TE5  A recovery that the memo lacks asks again what the memo has asked, and gets the same
 * answers.
 */
#ifndef SD_EXPLORE_CRASHES_TEARS_H
#define SD_EXPLORE_CRASHES_TEARS_H

#include "models/devices/space.h"
#include "sim/machine/memory.h"

/* Instant N follows the stores whose events are below N. */
struct sd_instants {
    uint32_t first;
    uint32_t last;
};

struct sd_version {
    size_t first_value; /* It has one for each symbol of its tear. */
    struct sd_instants instants;
};

struct sd_tear_record {
    size_t first_symbol;
    size_t symbol_count;
    size_t first_version;
    size_t version_count;
};

/* Of the class that is being visited. A zeroed one has none. */
struct sd_tears {
    SD_VEC(struct sd_tear_record) noted;
    struct sd_tear_record offered; /* By the last split. Its symbols have cells. */
    bool offers_torn;
    struct sd_instants chain; /* TE3 */

    SD_VEC(bool) answers; /* TE5 */
    size_t answered;

    SD_VEC(sd_atom) symbols;
    SD_VEC(sd_atom) values;
    SD_VEC(struct sd_version) versions;
    SD_VEC(uint32_t) instants; /* Scratch. */
};

void sd_tears_clear(struct sd_tears *tears);
void sd_tears_free(struct sd_tears *tears);

/* TE5. `recall` is false if the question is a new one. */
void sd_tears_rewind(struct sd_tears *tears);
bool sd_tears_recall(struct sd_tears *tears, bool *is_whole);

/* Returns the number of parts. The newest version comes first, and the torn states last. The space
 * has none below it. */
uint32_t sd_tears_split(struct sd_tears *tears, struct sd_space *space,
                        const struct sd_pending *pending, const struct sd_checksum_input *input);

/* The part in which each offered symbol has the value that `wanted` gives it, or else the last. */
uint32_t sd_tears_find(const struct sd_tears *tears, sd_atom (*wanted)(void *, sd_atom),
                       void *context);

/* Goes on in one part of the last split. True if it is whole. */
bool sd_tears_take(struct sd_tears *tears, struct sd_space *space, uint32_t part);

/* The exact size of the class (TE1). */
void sd_tears_count(const struct sd_tears *tears, struct sd_space *space, mpz_t count);

#endif
