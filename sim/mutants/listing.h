/* sim/mutants/listing.h: a port's own unoptimised instructions, each with its place in the source.
 */
#ifndef SD_SIM_MUTANTS_LISTING_H
#define SD_SIM_MUTANTS_LISTING_H

#include "sim/machine/memory.h"
#include "sim/machine/port.h"
#include "sim/mutants/tokens.h"

struct sd_listed_file {
    const char *path;
    struct sd_tokens tokens;
    const char *trouble; /* Why its code cannot be mutated, or NULL. */
    bool has_optimised_code;
};

enum sd_role_in_code {
    SD_CODE_OTHER,
    SD_CODE_FLAG,    /* Sundew's, at the start of each block. */
    SD_CODE_FRAME,   /* It enters or leaves a function. */
    SD_CODE_JUMP,    /* Without a condition. */
    SD_CODE_CALL,    /* Of anything but the following. */
    SD_CODE_STORE,   /* The call of a store's hook or of a copy, or a non-temporal store. */
    SD_CODE_CHOICE,  /* The compiler's conditional jump, set or move. */
    SD_CODE_COMPARE, /* Of integers. */
    SD_CODE_TEST,    /* Of a value that is 0 or 1. */
    SD_CODE_ADD      /* Or subtract, a constant. */
};

/* Bytes of an instruction. */
struct sd_code_field {
    uint8_t offset;
    uint8_t size; /* 0 if it has no such field. */
};

struct sd_listed {
    uint32_t address;
    uint8_t length;
    enum sd_role_in_code role;
    uint32_t block;
    uint32_t function;
    uint32_t copy;   /* Tells apart functions, and the inlined calls within them. */
    uint32_t file;   /* Void without a token. */
    uint32_t token;  /* SD_NO_TOKEN if it has no line, or its file has trouble. */
    uint32_t target; /* The address that `distance` leads to. */
    uint8_t opcode;  /* The offset of the byte whose low bits are a choice's condition. */
    bool is_branch;  /* Sundew's own checks included. */
    bool sets_flags;
    struct sd_code_field distance; /* From its own end. */
    struct sd_code_field constant;

    /* A bit for each general and vector register, but for those that hold the frame. */
    uint64_t reads;
    uint64_t writes;

    bool has_memory_operand;
    int64_t slot; /* Stands for the place in the frame that it accesses, or is 0. */
    bool writes_slot;
};

struct sd_listing {
    SD_VEC(struct sd_listed) code; /* By address. */
    SD_VEC(struct sd_listed_file) files;
    struct sd_arena arena;
};

void sd_listing_read(struct sd_listing *listing, struct sd_port *port);
void sd_listing_free(struct sd_listing *listing);

static inline const uint8_t *sd_code_at(uint32_t address)
{
    return sd_address(SD_IMAGE_START + address);
}

#endif
