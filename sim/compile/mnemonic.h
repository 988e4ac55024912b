/* sim/compile/mnemonic.h: what one line of clang's x86-64 assembly does to memory. */
#ifndef SD_SIM_COMPILE_MNEMONIC_H
#define SD_SIM_COMPILE_MNEMONIC_H

#include "sim/machine/instruction.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    SD_PREFIX_BYTE_LIMIT = 8
};

struct sd_statement {
    char mnemonic[24];
    const char *operands; /* AT&T syntax, without a comment. */
    bool handwritten;     /* Inline assembly, for which the compiler added no hook. */
    bool locked;
    bool repeated;
    uint8_t bytes[SD_PREFIX_BYTE_LIMIT]; /* Of the .byte directives just before. */
    size_t byte_count;
};

struct sd_effect {
    bool refused;
    enum sd_instruction does; /* 0 if there is nothing to report. */
    bool stores;              /* It moves a value to its memory operand, with or without a hook. */
    unsigned size;
    char address[256]; /* The memory operand, or "". */
};

struct sd_effect sd_statement_effect(const struct sd_statement *statement);

/* The plain load, store or update of one of the compiler's own statements, for code in which no
 * hook announces it. `size` is 0 where the mnemonic does not show it. */
struct sd_effect sd_plain_effect(const struct sd_statement *statement);

/* Recognises a flush or fence that is spelled wholly in bytes. `does` is 0 for anything else. */
struct sd_effect sd_bytes_effect(const uint8_t *bytes, size_t count);

#endif
