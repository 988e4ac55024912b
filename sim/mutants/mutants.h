/* sim/mutants/mutants.h: small slips in a port's logic, made in its compiled code.
 *
 * MUT1  A mutant is one change to the source. It patches every copy of that code.
 * MUT2  A patch keeps the size of the code, so nothing else moves.
 * MUT3  Sundew's hooks and checks go or move only with their whole statement.
 * MUT4  Only unoptimised code is mutated, in which a statement is one stretch of instructions. */
#ifndef SD_SIM_MUTANTS_MUTANTS_H
#define SD_SIM_MUTANTS_MUTANTS_H

#include "sim/machine/port.h"

enum sd_slip {
    SD_NEGATE, /* A condition. */
    SD_SHIFT,  /* A bound by one: < and <= trade places, or a + 1 or - 1 goes. */
    SD_DROP,   /* A statement. */
    SD_SWAP,   /* Two neighbouring statements that store. */
    SD_SLIP_COUNT
};

extern const char *const sd_slip_names[SD_SLIP_COUNT];

struct sd_patch {
    uint32_t address;
    uint32_t size;
    uint32_t
        code_block; /* The mutant acts as the port does until one of its patches' blocks runs. */
    const uint8_t *before;
    const uint8_t *after;
};

struct sd_code_mutant {
    const char *name; /* FILE:LINE:COLUMN:SLIP */
    enum sd_slip slip;
    struct sd_source_line source;
    const char *change; /* Such as "`a < b` becomes `a <= b`". */
    const struct sd_patch *patches;
    size_t patch_count;
};

struct sd_code_mutants {
    struct sd_code_mutant *items; /* By file, line and column. */
    size_t count;
    size_t capacity;
};

/* Appends them all, and to `left_out` a sentence for each file that cannot be mutated. Their
 * strings and patches go to the arena. */
void sd_mutants_find(struct sd_port *port, struct sd_arena *arena, struct sd_code_mutants *mutants,
                     struct sd_words *left_out);

/* Whether the pattern is the mutant's name, or a start of it that ends before a colon. The file may
 * be given with any of its folders. */
bool sd_mutant_matches(const struct sd_code_mutant *mutant, const char *pattern);

/* Makes the change, or takes it back: in the loaded code, and in the image's copy of its file. */
void sd_mutant_apply(const struct sd_code_mutant *mutant, struct sd_image *image);
void sd_mutant_revert(const struct sd_code_mutant *mutant, struct sd_image *image);

#endif
