/* models/devices/chip.h: what the flash chips nor, nor-ecc and nand have in common.
 *
 * CH1  A call programs its units, or erases its blocks, one after the other. Each is durable before
 *      the next starts.
 * CH2  In an interrupted unit, any of the bits that were to change have changed.
 * CH3  An interrupted erase leaves anything in its block.
 * CH4  With unstable=on, an interrupted operation leaves two such states. Boots see them in turn,
 *      until the bytes are programmed or erased again.
 * CH5  In place of CH2 and CH3, --tear byte leaves each byte old or new, and --tear word each
 *      aligned word.
 * CH6  A program or an erase that reports an injected error has done nothing, its first half, or
 *      everything.
 *
 * A chip with ECC has further rules, for which its units are its pages on NAND:
 *
 * EC1  A unit is programmed once between erases, even with 0xff.
 * EC2  An interrupted operation may leave its units uncorrectable. So does a program that fails
 *      halfway.
 * EC3  With half_programmed=on, it may leave a unit that reads as erased, yet counts as programmed.
 * EC4  With ecc=strong, a unit that is not uncorrectable reads as erased, or as it was programmed.
 *      With ecc=weak, it may pass whatever it holds.
 *
 * The hidden bytes hold what a read does not show. Each unit has a *mark* there, which a program
 * or an erase changes along with the data. A crash leaves each byte independently, so under EC4 the
 * mark alone decides what a read returns. A *bank* is the data, the spare areas and the marks, and
 * CH4 has two:
 *
 *     data | spare | marks | [data | spare | marks] | decoded data, spare | one erased unit |
 *     two flags for each block | the current bank
 */
#ifndef SD_MODELS_DEVICES_CHIP_H
#define SD_MODELS_DEVICES_CHIP_H

#include "models/devices/options.h"
#include "models/devices/pending.h"

struct sd_chip {
    /* A device's `shape` sets these. */
    const char *title;
    const char *unit_name;
    uint32_t step; /* What is programmed at once. 0: a unit. */
    bool has_ecc;
    bool allows_blind_writes;
    const bool *born_bad; /* By block, or NULL. */

    bool is_unstable;
    bool is_strong;
    bool hides_halves; /* EC3 */
    bool faults;       /* A read of an uncorrectable unit does not return. */
    uint8_t blank;

    /* Offsets. The first two are within a bank. */
    uint64_t spares;
    uint64_t marks;
    uint64_t bank_size;
    uint64_t decoded;
    uint64_t erased_unit;
    uint64_t blocks;
    uint64_t current_bank;
};

static inline const struct sd_chip *sd_chip_of(const struct sd_model *model)
{
    return model->own;
}

extern const struct sd_terms sd_chip_terms;

/* Sets the geometry, or rejects it. `usual` has the sizes that the port leaves 0. */
enum sd_status sd_chip_measure(struct sd_model *model, const struct sundew_config *config,
                               struct sundew_geometry usual, struct sd_error *err);

/* Then reads the common options, lays out the hidden bytes, and keeps a copy of `chip`. */
void sd_chip_assemble(struct sd_model *model, const struct sundew_config *config,
                      struct sd_chip chip, struct sd_arena *arena);

/* Appends one of the model's assumptions. */
void sd_chip_assume(struct sd_model *model, const char *assumption);

/* The offset at which this boot sees the device. */
uint64_t sd_chip_bank(const struct sd_request *request);

/* With ECC: how many bytes at the start of the range lie in units that may be programmed. */
size_t sd_chip_fresh(const struct sd_request *request, uint64_t offset, size_t size);

/* Refuses a program against EC1 or EC3. */
void sd_chip_check_fresh(const struct sd_request *request);

/* These check nothing. */
void sd_chip_program(const struct sd_request *request);
void sd_chip_erase(const struct sd_request *request);

void sd_chip_read(const struct sd_request *request);
void sd_chip_read_spare(const struct sd_request *request);

enum sd_block_flag {
    SD_BLOCK_WORN,
    SD_BLOCK_MARKED, /* To set it is an operation of its own, which a crash may undo. */
    SD_BLOCK_FLAG_COUNT
};
bool sd_chip_block_is(const struct sd_request *request, uint64_t offset, enum sd_block_flag flag);
void sd_chip_flag_block(const struct sd_request *request, uint64_t offset, enum sd_block_flag flag);

bool sd_chip_force(struct sd_pending *pending, const struct sd_event *event, bool *forced);
void sd_chip_split(struct sd_pending *pending, const struct sd_event *store, uint32_t number);
const char *sd_chip_describe(const struct sd_model *model, uint64_t offset, sd_atom value,
                             bool has_persisted);
void sd_chip_state_assumptions(const struct sd_tuning *tuning, struct sd_words *words);

/* clang-format off */
#define SD_CHIP_OPTIONS \
    {.name = "read_size"}, {.name = "program_size"}, {.name = "erase_size"}, \
    {.name = "unstable", .choices = "off|on"}

#define SD_CHIP_MEMBERS \
    .terms = &sd_chip_terms, \
    .takes = {.finest_tear = SD_TEAR_BIT, .default_tear = SD_TEAR_BIT}, \
    .force = sd_chip_force, \
    .split = sd_chip_split, \
    .has_loose_pieces = true, \
    .describe_hidden = sd_chip_describe, \
    .state_assumptions = sd_chip_state_assumptions, \
    .cures = {.why_none = "programs and erases complete in order, so reorder them, or let recovery cope with this state"}
/* clang-format on */

#endif
