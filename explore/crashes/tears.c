#include "explore/crashes/tears.h"

#include <assert.h>
#include <string.h>

/* TE4 */
enum {
    INSTANT_LIMIT = 64,
    TERM_LIMIT = 4096 /* Of the sum that counts a class. */
};

static const struct sd_instants any_instant = {.last = UINT32_MAX};

void sd_tears_clear(struct sd_tears *tears)
{
    tears->noted.count = tears->symbols.count = tears->values.count = tears->versions.count = 0;
    tears->answers.count = tears->answered = 0;
}

void sd_tears_free(struct sd_tears *tears)
{
    free(tears->noted.items);
    free(tears->symbols.items);
    free(tears->values.items);
    free(tears->versions.items);
    free(tears->instants.items);
    free(tears->answers.items);
}

void sd_tears_rewind(struct sd_tears *tears)
{
    tears->answered = 0;
}

bool sd_tears_recall(struct sd_tears *tears, bool *is_whole)
{
    if (tears->answered == tears->answers.count)
        return false;
    *is_whole = tears->answers.items[tears->answered++];
    return true;
}

/* ---- One symbol, which has a cell ---- */

static bool can_be(const struct sd_cell *cell, sd_atom symbol, sd_atom value)
{
    if (cell->loose)
        return sd_byte_set_has(&cell->loose->live, value);
    for (uint32_t i = 0; i < cell->option_count; i++) {
        if (cell->options[i].live && sd_option_byte(cell, &cell->options[i], symbol) == value)
            return true;
    }
    return false;
}

static bool must_be(const struct sd_cell *cell, sd_atom symbol, sd_atom value)
{
    if (cell->loose)
        return cell->loose->live_count == 1 && cell->loose->extremes[0] == value;
    for (uint32_t i = 0; i < cell->option_count; i++) {
        if (cell->options[i].live && sd_option_byte(cell, &cell->options[i], symbol) != value)
            return false;
    }
    return true;
}

/* An option's `piece` is its newest, and none holds more of the earlier pieces than the one that
 * holds them all. */
static sd_atom value_at(const struct sd_cell *cell, const struct sd_pending *pending,
                        sd_atom symbol, uint32_t instant)
{
    const struct sd_option *found = cell->options;
    for (uint32_t i = 1; i < cell->option_count; i++) {
        const struct sd_option *option = &cell->options[i];
        if (pending->pieces.items[option->piece].event < instant && option->depth > found->depth)
            found = option;
    }
    if (cell->loose)
        return found == cell->options ? cell->loose->old : cell->loose->new;
    return sd_option_byte(cell, found, symbol);
}

/* ---- One version ---- */

static const sd_atom *values_of(const struct sd_tears *tears, const struct sd_tear_record *tear,
                                size_t version)
{
    return tears->values.items + tears->versions.items[tear->first_version + version].first_value;
}

/* False if no live state has it. The caller undoes the narrowing either way. */
static bool narrow_to(const struct sd_tears *tears, const struct sd_tear_record *tear,
                      const sd_atom *values, struct sd_space *space)
{
    for (size_t i = 0; i < tear->symbol_count; i++) {
        sd_atom symbol = tears->symbols.items[tear->first_symbol + i];
        if (!can_be(sd_space_cell(space, symbol), symbol, values[i]))
            return false;
        sd_space_narrow(space, symbol, values[i]);
    }
    return true;
}

static bool is_certain(const struct sd_tears *tears, const struct sd_tear_record *tear,
                       const sd_atom *values, const struct sd_space *space)
{
    for (size_t i = 0; i < tear->symbol_count; i++) {
        sd_atom symbol = tears->symbols.items[tear->first_symbol + i];
        if (!must_be(sd_space_cell(space, symbol), symbol, values[i]))
            return false;
    }
    return true;
}

/* Whether one tear excludes every live state. It spares a recovery for most empty classes. */
static bool is_excluded(const struct sd_tears *tears, const struct sd_space *space)
{
    SD_EACH(tear, tears->noted) {
        for (size_t i = 0; i < tear->version_count; i++) {
            if (is_certain(tears, tear, values_of(tears, tear, i), space))
                return true;
        }
    }
    return false;
}

/* ---- Splitting ---- */

/* Those that are settled count too, so that the same bytes are split in the same way again. */
static void list_pending_symbols(struct sd_tears *tears, const struct sd_space *space,
                                 const struct sd_checksum_input *input)
{
    tears->offered = (struct sd_tear_record){.first_symbol = tears->symbols.count,
                                             .first_version = tears->versions.count};
    for (size_t i = 0; i < input->count; i++) {
        if (sd_space_cell(space, input->symbols[i]))
            SD_PUSH(tears->symbols, input->symbols[i]);
    }
    tears->offered.symbol_count = tears->symbols.count - tears->offered.first_symbol;
}

/* Keeps the list descending. */
static void add_instant(struct sd_tears *tears, uint32_t instant)
{
    size_t place = 0;
    while (place < tears->instants.count && tears->instants.items[place] > instant)
        place++;
    if (place < tears->instants.count && tears->instants.items[place] == instant)
        return;
    SD_PUSH(tears->instants, instant);
    uint32_t *items = tears->instants.items;
    memmove(items + place + 1, items + place, (tears->instants.count - 1 - place) * sizeof *items);
    items[place] = instant;
}

/* The chain's first, and each later one at which an offered symbol may change. False if there are
 * too many. */
static bool list_instants(struct sd_tears *tears, const struct sd_space *space,
                          const struct sd_pending *pending)
{
    const struct sd_cell *previous = NULL;
    tears->instants.count = 0;
    add_instant(tears, tears->chain.first);
    for (size_t i = tears->offered.first_symbol; i < tears->symbols.count; i++) {
        const struct sd_cell *cell = sd_space_cell(space, tears->symbols.items[i]);
        for (uint32_t j = 1; cell != previous && j < cell->option_count; j++) {
            uint32_t instant = pending->pieces.items[cell->options[j].piece].event + 1;
            if (instant > tears->chain.first && instant <= tears->chain.last)
                add_instant(tears, instant);
            if (tears->instants.count > INSTANT_LIMIT)
                return false;
        }
        previous = cell;
    }
    return true;
}

/* The instants come newest first, so an equal version only has to reach further back. */
static void add_version(struct sd_tears *tears, const struct sd_space *space,
                        const struct sd_pending *pending, struct sd_instants instants)
{
    struct sd_tear_record *offered = &tears->offered;
    size_t first = tears->values.count;
    for (size_t i = offered->first_symbol; i < tears->symbols.count; i++) {
        sd_atom symbol = tears->symbols.items[i];
        sd_atom value = value_at(sd_space_cell(space, symbol), pending, symbol, instants.first);
        SD_PUSH(tears->values, value);
    }
    for (size_t i = 0; i < offered->version_count; i++) {
        if (memcmp(values_of(tears, offered, i), tears->values.items + first,
                   offered->symbol_count * sizeof(sd_atom)) == 0) {
            tears->versions.items[offered->first_version + i].instants.first = instants.first;
            tears->values.count = first;
            return;
        }
    }
    SD_PUSH(tears->versions, (struct sd_version){.first_value = first, .instants = instants});
    offered->version_count++;
}

/* Drops the versions that the class cannot have, and finds out whether any state has none. */
static void weigh_versions(struct sd_tears *tears, struct sd_space *space)
{
    struct sd_tear_record *offered = &tears->offered;
    struct sd_version *versions = tears->versions.items + offered->first_version;
    size_t mark = sd_space_mark(space);
    size_t kept = 0;
    mpz_t rest;
    mpz_t count;
    mpz_inits(rest, count, NULL);
    sd_space_count(space, rest);
    for (size_t i = 0; i < offered->version_count; i++) {
        if (narrow_to(tears, offered, values_of(tears, offered, i), space)) {
            sd_space_count(space, count);
            mpz_sub(rest, rest, count);
            if (!is_excluded(tears, space))
                versions[kept++] = versions[i];
        }
        sd_space_undo(space, mark);
    }
    offered->version_count = kept;
    tears->versions.count = offered->first_version + kept;
    tears->offers_torn = mpz_sgn(rest) > 0;
    mpz_clears(rest, count, NULL);
}

static bool has_room(const struct sd_tears *tears)
{
    size_t terms = 1 + tears->instants.count;
    for (size_t i = 0; i < tears->noted.count && terms <= TERM_LIMIT; i++)
        terms *= 1 + tears->noted.items[i].version_count;
    return terms <= TERM_LIMIT;
}

static uint32_t count_parts(const struct sd_tears *tears)
{
    return (uint32_t)SD_MAX(tears->offered.version_count + tears->offers_torn, (size_t)1);
}

uint32_t sd_tears_split(struct sd_tears *tears, struct sd_space *space,
                        const struct sd_pending *pending, const struct sd_checksum_input *input)
{
    assert(!space->below);
    if (!input->continues)
        tears->chain = any_instant;
    tears->offers_torn = false;
    list_pending_symbols(tears, space, input);
    if (tears->offered.symbol_count == 0 || !list_instants(tears, space, pending) ||
        !has_room(tears))
        return 1;
    uint32_t last = tears->chain.last;
    SD_EACH(instant, tears->instants) {
        add_version(tears, space, pending, (struct sd_instants){.first = *instant, .last = last});
        last = *instant - 1;
    }
    weigh_versions(tears, space);
    return count_parts(tears);
}

uint32_t sd_tears_find(const struct sd_tears *tears, sd_atom (*wanted)(void *, sd_atom),
                       void *context)
{
    const struct sd_tear_record *offered = &tears->offered;
    for (uint32_t part = 0; part < offered->version_count; part++) {
        const sd_atom *values = values_of(tears, offered, part);
        size_t i = 0;
        while (i < offered->symbol_count &&
               values[i] == wanted(context, tears->symbols.items[offered->first_symbol + i]))
            i++;
        if (i == offered->symbol_count)
            return part;
    }
    return count_parts(tears) - 1;
}

bool sd_tears_take(struct sd_tears *tears, struct sd_space *space, uint32_t part)
{
    const struct sd_tear_record *offered = &tears->offered;
    assert(part < count_parts(tears));
    if (part < offered->version_count) {
        bool is_live = narrow_to(tears, offered, values_of(tears, offered, part), space);
        assert(is_live);
        tears->chain = tears->versions.items[offered->first_version + part].instants;
    } else if (offered->version_count > 0) {
        SD_PUSH(tears->noted, *offered);
    }
    SD_PUSH(tears->answers, part < offered->version_count || !tears->offers_torn);
    return tears->answers.items[tears->answered++];
}

/* ---- Counting ---- */

/* Adds or subtracts the live states that have no version of the tears from `first` on. The versions
 * of one tear are disjoint. */
static void add_states(const struct sd_tears *tears, size_t first, bool adds,
                       struct sd_space *space, mpz_t term, mpz_t sum)
{
    sd_space_count(space, term);
    (adds ? mpz_add : mpz_sub)(sum, sum, term);
    size_t mark = sd_space_mark(space);
    for (size_t index = first; index < tears->noted.count; index++) {
        const struct sd_tear_record *tear = &tears->noted.items[index];
        for (size_t i = 0; i < tear->version_count; i++) {
            if (narrow_to(tears, tear, values_of(tears, tear, i), space))
                add_states(tears, index + 1, !adds, space, term, sum);
            sd_space_undo(space, mark);
        }
    }
}

void sd_tears_count(const struct sd_tears *tears, struct sd_space *space, mpz_t count)
{
    if (tears->noted.count == 0) {
        sd_space_count(space, count);
        return;
    }
    mpz_t term;
    mpz_init(term);
    mpz_set_ui(count, 0);
    add_states(tears, 0, true, space, term, count);
    assert(mpz_sgn(count) >= 0);
    mpz_clear(term);
}
