/* sim/names/scopes.h: the variables that a port's code can see at an address, and where they lie.
 */
#ifndef SD_SIM_NAMES_SCOPES_H
#define SD_SIM_NAMES_SCOPES_H

#include "base/digest.h"
#include "base/text.h"
#include "sim/names/frames.h"
#include "sim/names/types.h"

/* Zero it and set `dwarf` to start. */
struct sd_debug_index {
    Dwarf *dwarf;
    bool is_read; /* Of the globals and the structures, which are indexed when first needed. */
    struct sd_digest_map variables; /* From a name to 1 + an index into `entries`. */
    struct sd_digest_map structures;
    SD_VEC(struct sd_index_entry {
        Dwarf_Die die;
        bool is_ambiguous;
    })
    entries;
};

void sd_debug_index_free(struct sd_debug_index *index);

/* False if there is none of that name, or there are two that differ. */
bool sd_find_structure(struct sd_debug_index *index, const char *name, struct sd_type *type);

enum {
    SD_SCOPE_LIMIT = 48
};

/* The unit, the function, and the blocks and inlined calls that hold an address, outermost first.
 */
struct sd_scopes {
    uint32_t address;
    Dwarf_Die items[SD_SCOPE_LIMIT];
    size_t count;
};

/* It finds none where there is no debug information. */
void sd_scopes_find(struct sd_debug_index *index, uint32_t address, struct sd_scopes *scopes);

/* A register plus a number, or without a register an address in the image. */
struct sd_variable {
    struct sd_type type;
    bool has_register;
    unsigned base;
    uint64_t addend;
    bool is_value; /* The sum is its value, and not its address. */
};

/* The variable that the name means within the first `depth` scopes. False if there is none, or if
 * it is not simple to say where it is. */
bool sd_find_variable(struct sd_debug_index *index, const struct sd_scopes *scopes, size_t depth,
                      const char *name, struct sd_variable *variable);

/* The variable's sum. False if its register is lost. */
bool sd_variable_locate(const struct sd_variable *variable, const struct sd_live_frame *frame,
                        uint64_t *sum);

#endif
