#include "models/devices/values.h"

#include <assert.h>

struct sd_byte_set sd_byte_set_around(uint8_t value, uint8_t loose)
{
    /* The low six bits of a value select its bit in a word, and each loose one doubles those. */
    unsigned lowest = value & ~(unsigned)loose;
    uint64_t word = UINT64_C(1) << lowest % 64;
    for (unsigned bit = 1; bit < 64; bit *= 2)
        word |= loose & bit ? word << bit : 0;
    struct sd_byte_set set = {0};
    for (unsigned high = 0; high <= UINT8_MAX; high += 64) {
        if ((high & ~(unsigned)loose) == lowest - lowest % 64)
            set.bits[high / 64] = word;
    }
    return set;
}

/* The bits of this word that stand for values below `end`. */
static uint64_t mask_below(sd_atom end, size_t word)
{
    if (word == end / 64)
        return (UINT64_C(1) << end % 64) - 1;
    return word < end / 64 ? UINT64_MAX : 0;
}

struct sd_byte_set sd_byte_set_between(const struct sd_byte_set *set, sd_atom first, sd_atom end)
{
    struct sd_byte_set part;
    for (size_t i = 0; i < SD_VALUE_WORDS; i++)
        part.bits[i] = set->bits[i] & mask_below(end, i) & ~mask_below(first, i);
    return part;
}

bool sd_byte_set_within(const struct sd_byte_set *set, const struct sd_byte_set *other)
{
    for (size_t i = 0; i < SD_VALUE_WORDS; i++) {
        if (set->bits[i] & ~other->bits[i])
            return false;
    }
    return true;
}

static uint32_t count_bits(uint64_t word)
{
    if (word == 0 || word == UINT64_MAX)
        return word ? 64 : 0;
    return (uint32_t)__builtin_popcountll(word);
}

uint32_t sd_byte_set_rank(const struct sd_byte_set *set, sd_atom value)
{
    uint32_t rank = 0;
    for (size_t i = 0; i < SD_VALUE_WORDS; i++)
        rank += count_bits(set->bits[i] & mask_below(value, i));
    return rank;
}

uint32_t sd_byte_set_size(const struct sd_byte_set *set)
{
    return sd_byte_set_rank(set, SD_FIRST_SYMBOL);
}

sd_atom sd_byte_set_at(const struct sd_byte_set *set, uint32_t rank)
{
    sd_atom word = 0;
    while (rank >= count_bits(set->bits[word])) {
        rank -= count_bits(set->bits[word++]);
        assert(word < SD_VALUE_WORDS);
    }
    uint64_t bits = set->bits[word];
    for (; rank > 0; rank--)
        bits &= bits - 1;
    return 64 * word + (sd_atom)__builtin_ctzll(bits);
}
