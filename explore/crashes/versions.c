#include "explore/crashes/versions.h"

#include "base/digest.h"

#include <assert.h>
#include <string.h>

/* Below a first crash, a line holds no symbol. */
static void narrow(uint8_t *restrict bytes, const sd_atom *restrict atoms)
{
    for (size_t i = 0; i < SD_LINE; i++)
        bytes[i] = (uint8_t)atoms[i];
}

static uint64_t find_differences(const struct sd_cell *cell, const sd_atom *newest)
{
    uint64_t differing = 0;
    for (uint32_t i = 0; i < cell->option_count; i++) {
        const struct sd_option *option = &cell->options[i];
        if (!option->live || option->bytes == newest ||
            memcmp(option->bytes, newest, SD_LINE * sizeof *newest) == 0)
            continue;
        for (size_t j = 0; j < SD_LINE; j++)
            differing |= (uint64_t)(option->bytes[j] != newest[j]) << j;
    }
    return differing;
}

void sd_describe_line(const struct sd_space *space, sd_atom symbol,
                      struct sd_line_versions *versions)
{
    /* On a block device a line is one cell. */
    const struct sd_cell *cell = sd_space_cell(space, symbol);
    assert(!space->below && (!cell || cell->size == SD_LINE));
    const sd_atom *newest =
        cell ? sd_cell_extreme(cell, true)->bytes
             : &space->visible.items[symbol - symbol % SD_LINE - space->first_symbol];
    narrow(versions->bytes, newest);
    versions->differing = cell ? find_differences(cell, newest) : 0;
    versions->digest = (XXH128_hash_t){0};
    for (uint32_t i = 0; versions->differing && i < cell->option_count; i++) {
        const struct sd_option *option = &cell->options[i];
        if (option->live)
            sd_digest_add(
                &versions->digest,
                XXH3_128bits_withSeed(option->bytes, SD_LINE * sizeof *newest,
                                      (uint64_t)option->first_stage << 32 | option->last_stage));
    }
}
