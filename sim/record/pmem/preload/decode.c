/* sim/record/pmem/preload/decode.c: how much memory an x86-64 instruction touches. Only the plain
 * stores are known exactly; anything else passes for a load of the largest size that it can have.
 */
#include "sim/record/pmem/preload/preload.h"

#include <string.h>

/* The prefix that selects among vector instructions, as VEX numbers it. */
enum selector {
    NONE,
    PREFIX_66,
    PREFIX_F3,
    PREFIX_F2
};

/* An instruction of the map that 0F leads to. */
static struct access decode_vector(uint8_t operation, enum selector selector, size_t length,
                                   bool is_wide)
{
    bool is_scalar = selector >= PREFIX_F3;
    if (operation == 0x11)
        return (struct access){!is_scalar ? length : selector == PREFIX_F3 ? 4 : 8, true};
    if (((operation == 0x29 || operation == 0x2b) && !is_scalar) ||
        (operation == 0x7f && selector != NONE) || (operation == 0xe7 && selector == PREFIX_66))
        return (struct access){length, true};
    if (operation == 0xd6 && selector == PREFIX_66)
        return (struct access){8, true};
    if (operation == 0x7e && selector == PREFIX_66)
        return (struct access){is_wide ? 8 : 4, true};
    return (struct access){operation == 0xae || operation == 0xc7 ? 0 : length, false};
}

static struct access decode_extended(const uint8_t *code)
{
    bool is_short = *code == 0xc5;
    bool is_evex = *code == 0x62;
    unsigned map = is_short ? 1 : code[1] & (is_evex ? 7U : 31U);
    uint8_t details = code[is_short ? 1 : 2];
    uint8_t operation = code[is_short ? 2 : is_evex ? 4 : 3];
    size_t length = (size_t)16 << (is_evex ? code[3] >> 5 & 3 : details >> 2 & 1);
    bool is_masked = is_evex && code[3] & 7;
    if (map == 2 && ((operation & 0xfc) == 0x90 || (operation & 0xfc) == 0xa0))
        return (struct access){0}; /* A gather or a scatter. */
    if (map != 1 || is_masked)
        return (struct access){is_evex ? 64 : length, false};
    return decode_vector(operation, (enum selector)(details & 3), length,
                         !is_short && details & 0x80);
}

struct access decode(const uint8_t *code)
{
    static const uint8_t prefixes[] = {0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65,
                                       0x66, 0x67, 0xf0, 0xf2, 0xf3};
    enum selector selector = NONE;
    bool is_half = false;
    for (; memchr(prefixes, *code, sizeof prefixes); code++) {
        is_half = is_half || *code == 0x66;
        selector = *code == 0xf3 ? PREFIX_F3 : *code == 0xf2 ? PREFIX_F2 : selector;
    }
    bool is_wide = (*code & 0xf8) == 0x48;
    code += (*code & 0xf0) == 0x40;
    size_t size = is_wide ? 8 : is_half ? 2 : 4;
    if (*code == 0xc4 || *code == 0xc5 || *code == 0x62)
        return decode_extended(code);
    if (*code == 0x0f && (code[1] & 0xf6) == 0xb6)
        return (struct access){1 + (code[1] & 1U), false};
    if (*code == 0x0f)
        return decode_vector(code[1], selector == NONE && is_half ? PREFIX_66 : selector, 16,
                             is_wide);
    if ((*code & 0xfe) == 0xaa)
        return (struct access){*code & 1 ? size : 1, true}; /* stos traps after each round. */
    if ((*code >= 0xa4 && *code <= 0xaf) || (*code >= 0xd8 && *code <= 0xdf))
        return (struct access){0}; /* Other string instructions, and the x87's. */
    if ((*code & 0xfe) == 0x88 || (*code & 0xfe) == 0xc6)
        return (struct access){*code & 1 ? size : 1, true};
    return (struct access){*code == 0xff || *code == 0x8f || is_wide ? 8 : 4, false};
}
