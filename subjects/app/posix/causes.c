#include "subjects/app/posix/causes.h"

#include "models/posix/files.h"

#include <assert.h>
#include <string.h>

extern const char sd_real_systems[]; /* It describes each liberty. */

enum liberty {
    JUNK,
    ZERO_BLOCKS,
    ZERO_TAIL,
    TORN_BLOCK,
    TORN_NEW_BLOCK,
    SIZE_WITHIN_WRITE,
    SHORT_REPLACEMENT,
    UNORDERED_METADATA,
    NAME_LOST_PAST_OWN_SYNC,
    NAME_LOST_PAST_OTHER_SYNC,
    DATA_LOST_PAST_WRITEBACK,
    DATA_LOST_PAST_RANGED_SYNC,
    LIBERTY_COUNT
};

static const char *const liberty_names[LIBERTY_COUNT] = {
    [JUNK] = "junk",
    [ZERO_BLOCKS] = "zero-blocks",
    [ZERO_TAIL] = "zero-tail",
    [TORN_BLOCK] = "torn-block",
    [TORN_NEW_BLOCK] = "torn-new-block",
    [SIZE_WITHIN_WRITE] = "size-within-write",
    [SHORT_REPLACEMENT] = "short-replacement",
    [UNORDERED_METADATA] = "unordered-metadata",
    [NAME_LOST_PAST_OWN_SYNC] = "name-lost-past-own-sync",
    [NAME_LOST_PAST_OTHER_SYNC] = "name-lost-past-other-sync",
    [DATA_LOST_PAST_WRITEBACK] = "data-lost-past-writeback",
    [DATA_LOST_PAST_RANGED_SYNC] = "data-lost-past-ranged-sync"};

enum rule {
    SECTORS = 2,
    MAPPINGS,
    SIZES,
    FRESH_SPACE,
    ATOMIC_NAMES,
    UNORDERED_NAMES,
    NAMES_AND_DATA,
    ATTRIBUTES,
    FILE_SYNC,
    DIRECTORY_SYNC,
    SYNCHRONOUS_WRITE,
    MSYNC,
    NO_OTHER_SYNC = 16,
    OUTPUT = SD_OUTPUT_RULE,
    RULE_COUNT
};

static const char *const rule_texts[RULE_COUNT] = {
    [SECTORS] = "each sector persists by itself",
    [MAPPINGS] = "a store to a mapping can persist at once",
    [SIZES] = "a size persists apart from the data",
    [FRESH_SPACE] = "fresh space can hold zeros or junk",
    [ATOMIC_NAMES] = "a change of names can be lost as a whole",
    [UNORDERED_NAMES] = "names persist in any order",
    [NAMES_AND_DATA] = "names and data do not wait for each other",
    [ATTRIBUTES] = "a mode persists by itself",
    [FILE_SYNC] = "a sync of a file covers none of its names",
    [DIRECTORY_SYNC] = "a sync of a directory covers only the names in it",
    [SYNCHRONOUS_WRITE] = "a synchronous write covers only its own sectors",
    [MSYNC] = "msync covers only its range",
    [NO_OTHER_SYNC] = "a writeback is no sync",
    [OUTPUT] = "what was printed has been seen"};

enum {
    SECTORS_A_PAGE = SD_PAGE / SD_SECTOR
};

/* ---- Fates ---- */

static void lose_call(enum sd_fate *fates, size_t call, bool is_whole)
{
    fates[call] = is_whole || fates[call] == SD_LOST ? SD_LOST : SD_TORN;
}

static void lose_size(const struct sd_posix *posix, const struct sd_posix_choice *loss,
                      enum sd_fate *fates)
{
    const struct sd_pending_file *file = &posix->files[loss->node];
    for (size_t i = file->calls.count; i-- > 0;) {
        const struct sd_change *change = &posix->changes->by_call[file->calls.items[i]];
        if (change->size.after == loss->value)
            return;
        bool is_within = change->size.before < loss->value && loss->value < change->size.after;
        if (change->size.before != change->size.after)
            lose_call(fates, file->calls.items[i], !is_within);
        if (is_within || change->size.before == loss->value)
            return;
    }
}

static size_t count_versions(const struct sd_posix *posix, size_t call)
{
    struct sd_posix_state all = {0};
    sd_posix_flip(posix, (struct sd_posix_part){.call = call, .end = UINT64_MAX}, &all);
    free(all.items);
    return all.count;
}

void sd_posix_fates_of(const struct sd_posix *posix, const struct sd_posix_state *losses,
                       enum sd_fate *fates)
{
    size_t made = sd_posix_made(posix);
    uint32_t *lost_versions = sd_alloc((made + 1) * sizeof *lost_versions);
    for (size_t i = 0; i < made; i++)
        fates[i] = posix->changes->by_call[i].kind ? SD_PERSISTED : SD_NO_FATE;
    SD_EACH(loss, *losses) {
        const struct sd_pending_file *file = &posix->files[loss->node];
        if (loss->kind == SD_POSIX_NAME) {
            fates[posix->names.effects.items[loss->index].call] = SD_LOST;
        } else if (loss->kind == SD_POSIX_MODE) {
            fates[file->mode_call - 1] = SD_LOST;
        } else if (loss->kind == SD_POSIX_SIZE) {
            lose_size(posix, loss, fates);
        } else {
            const struct sd_pending_sector *sector = sd_file_sector(file, loss->index);
            for (uint64_t version = loss->value; version < sector->count; version++)
                lost_versions[sector->items[version].call] += !sector->items[version].is_cleared;
        }
    }
    for (size_t i = 0; i < made; i++) {
        if (lost_versions[i] > 0)
            lose_call(fates, i, lost_versions[i] >= count_versions(posix, i));
    }
    free(lost_versions);
}

/* ---- Causes ---- */

struct inquiry {
    const struct sd_posix *posix;
    const struct sd_posix_state *losses;
    enum sd_fate *fates;
    struct sd_posix_causes causes;
};

static void rest_on(struct inquiry *inquiry, enum rule rule)
{
    inquiry->causes.rules |= 1U << rule;
}

static void take(struct inquiry *inquiry, enum liberty liberty)
{
    inquiry->causes.liberties |= 1U << liberty;
}

/* The losses are sorted, so a page's are neighbours. */
static bool tears_page(const struct inquiry *inquiry, const struct sd_posix_choice *loss)
{
    const struct sd_pending_file *file = &inquiry->posix->files[loss->node];
    const struct sd_posix_choice *all = inquiry->losses->items;
    size_t position = (size_t)(loss - all);
    uint32_t call = sd_file_sector(file, loss->index)->items[loss->value].call;
    uint64_t first = loss->index - loss->index % SECTORS_A_PAGE;
    for (uint64_t index = first; index < first + SECTORS_A_PAGE; index++) {
        const struct sd_pending_sector *sector = sd_file_sector(file, index);
        uint64_t version = sector ? sector->count : 0;
        for (size_t i = position - SD_MIN(position, (size_t)SECTORS_A_PAGE);
             i < SD_MIN(position + SECTORS_A_PAGE, inquiry->losses->count); i++) {
            if (all[i].kind == SD_POSIX_SECTOR && all[i].node == loss->node &&
                all[i].index == index)
                version = all[i].value;
        }
        if (sector && version > sd_sector_version_before(sector, call))
            return true;
    }
    return false;
}

static void weigh_sector(struct inquiry *inquiry, const struct sd_posix_choice *loss)
{
    const struct sd_pending_file *file = &inquiry->posix->files[loss->node];
    const struct sd_pending_sector *sector = sd_file_sector(file, loss->index);
    const struct sd_change *change =
        &inquiry->posix->changes->by_call[sector->items[loss->value].call];
    uint64_t page = loss->index / SECTORS_A_PAGE;
    uint64_t page_start = page * SD_PAGE;
    bool is_new = page >= file->allocated.count || !file->allocated.items[page];
    rest_on(inquiry, SECTORS);
    if (tears_page(inquiry, loss))
        take(inquiry, is_new ? TORN_NEW_BLOCK : TORN_BLOCK);
    if (loss->value >= sector->junk_count)
        return;
    if (sector->items[loss->value].is_cleared && !loss->has_junk) {
        rest_on(inquiry, SIZES); /* What a truncation cut off has come back. */
        return;
    }
    rest_on(inquiry, FRESH_SPACE);
    bool is_tail = page_start < change->size.before && change->size.before < page_start + SD_PAGE &&
                   change->size.before < change->size.after;
    if (loss->has_junk)
        take(inquiry, JUNK);
    else
        take(inquiry, is_tail ? ZERO_TAIL : ZERO_BLOCKS);
}

static void weigh_size(struct inquiry *inquiry, const struct sd_posix_choice *loss)
{
    bool was_size = false;
    SD_EACH(call, inquiry->posix->files[loss->node].calls) {
        const struct sd_change *change = &inquiry->posix->changes->by_call[*call];
        was_size = was_size || change->size.before == loss->value;
    }
    rest_on(inquiry, SIZES);
    if (!was_size && loss->value % SD_PAGE != 0)
        take(inquiry, SIZE_WITHIN_WRITE);
}

static bool lies_in(const struct sd_posix *posix, uint32_t node, uint32_t directory)
{
    while (node != directory && node != SD_ROOT_NODE)
        node = posix->names.parents[node];
    return node == directory;
}

static bool is_directory(const struct sd_posix *posix, uint32_t node)
{
    return posix->changes->nodes.items[node].type == SUNDEW_DIRECTORY;
}

/* What follows the first call on names or modes that is lost. */
static void weigh_lost_metadata(struct inquiry *inquiry, size_t lost)
{
    const struct sd_posix *posix = inquiry->posix;
    const struct sd_change *changes = posix->changes->by_call;
    bool is_name = changes[lost].kind == SD_CHANGES_NAMES;
    bool has_grown = false;
    bool is_past_sync = false;
    for (size_t i = lost + 1; i < sd_posix_made(posix); i++) {
        const struct sd_sync sync = sd_sync_of(posix->changes, i);
        bool persists = inquiry->fates[i] == SD_PERSISTED;
        has_grown =
            has_grown || changes[i].kind == SD_CHANGES_NAMES ||
            (sd_changes_data(&changes[i]) && changes[i].size.before != changes[i].size.after);
        if (is_name && persists && changes[i].kind == SD_CHANGES_NAMES)
            rest_on(inquiry, UNORDERED_NAMES);
        if (persists && changes[i].kind == SD_CHANGES_NAMES && !is_past_sync &&
            !(i + 1 < sd_posix_made(posix) && sd_sync_of(posix->changes, i + 1).reach))
            take(inquiry, UNORDERED_METADATA);
        if (!is_name || sync.reach == SD_NO_SYNC || sync.reach == SD_SYNC_OF_ALL)
            continue;
        bool is_own = lies_in(posix, sync.node, changes[lost].node) && changes[lost].names.count &&
                      changes[lost].names.items[changes[lost].names.count - 1].after != SD_NO_NODE;
        if (is_own || is_directory(posix, sync.node))
            rest_on(inquiry, is_directory(posix, sync.node) ? DIRECTORY_SYNC : FILE_SYNC);
        /* A sync that has no metadata to write commits nothing. */
        if (is_own || has_grown)
            take(inquiry, is_own ? NAME_LOST_PAST_OWN_SYNC : NAME_LOST_PAST_OTHER_SYNC);
        is_past_sync = is_past_sync || is_own || has_grown;
    }
}

static bool is_by(const struct sd_posix *posix, size_t call, const char *system_call)
{
    return sd_starts_with(posix->changes->program->calls.items[call].source, system_call);
}

/* What follows the first call on a file's data that is lost. */
static void weigh_lost_data(struct inquiry *inquiry, size_t lost, bool is_short)
{
    const struct sd_posix *posix = inquiry->posix;
    const struct sd_change *changes = posix->changes->by_call;
    uint32_t node = changes[lost].node;
    bool is_written_back = false;
    for (size_t i = lost + 1; i < sd_posix_made(posix); i++) {
        const struct sd_call *call = &posix->changes->program->calls.items[i].call;
        const struct sd_sync sync = sd_sync_of(posix->changes, i);
        bool is_its = changes[i].node == node;
        bool persists = inquiry->fates[i] == SD_PERSISTED;
        if (persists && changes[i].kind == SD_CHANGES_NAMES)
            rest_on(inquiry, NAMES_AND_DATA);
        if (persists && changes[i].kind == SD_CHANGES_BYTES &&
            is_by(posix, i, "stores to a mapping"))
            rest_on(inquiry, MAPPINGS);
        if (persists && is_its && is_short && call->op == SD_RENAME &&
            changes[i].names.items[1].before != SD_NO_NODE)
            take(inquiry, SHORT_REPLACEMENT);
        if (is_its && call->op == SD_WRITEBACK && !sync.reach) {
            rest_on(inquiry, NO_OTHER_SYNC);
            is_written_back = is_written_back || call->flags & SD_WAITS;
        }
        if (is_its && sync.reach == SD_SYNC_OF_RANGE) {
            rest_on(inquiry, is_by(posix, i, "msync") ? MSYNC : SYNCHRONOUS_WRITE);
            take(inquiry, DATA_LOST_PAST_RANGED_SYNC);
        }
        if (sync.reach == SD_SYNC_OF_NODE && is_directory(posix, sync.node))
            rest_on(inquiry, DIRECTORY_SYNC);
        if (sync.reach && is_written_back)
            take(inquiry, DATA_LOST_PAST_WRITEBACK);
    }
}

static void weigh_later_calls(struct inquiry *inquiry)
{
    enum {
        FILE_LIMIT = 16
    };
    const struct sd_posix *posix = inquiry->posix;
    struct sd_map files = {0};
    bool has_lost_metadata = false;
    for (size_t i = posix->changes->program->setup_count; i < sd_posix_made(posix); i++) {
        const struct sd_change *change = &posix->changes->by_call[i];
        if (inquiry->fates[i] < SD_LOST)
            continue;
        if (!sd_changes_data(change)) {
            if (!has_lost_metadata)
                weigh_lost_metadata(inquiry, i);
            has_lost_metadata = true;
        } else if (files.count < FILE_LIMIT && !sd_map_put(&files, change->node, 1)) {
            weigh_lost_data(inquiry, i, (inquiry->causes.rules >> SIZES & 1) != 0);
        }
    }
    sd_map_free(&files);
}

struct sd_posix_causes sd_posix_causes_of(const struct sd_posix *posix,
                                          const struct sd_posix_state *losses)
{
    struct inquiry inquiry = {.posix = posix,
                              .losses = losses,
                              .fates = sd_alloc((sd_posix_made(posix) + 1) * sizeof(enum sd_fate))};
    sd_posix_fates_of(posix, losses, inquiry.fates);
    SD_EACH(loss, *losses) {
        if (loss->kind == SD_POSIX_SECTOR)
            weigh_sector(&inquiry, loss);
        else if (loss->kind == SD_POSIX_SIZE)
            weigh_size(&inquiry, loss);
        else
            rest_on(&inquiry, loss->kind == SD_POSIX_NAME ? ATOMIC_NAMES : ATTRIBUTES);
    }
    weigh_later_calls(&inquiry);
    free(inquiry.fates);
    return inquiry.causes;
}

/* ---- Real file systems ---- */

struct systems {
    struct sd_words names;
    uint32_t liberties[32];
};

static struct systems read_systems(struct sd_arena *arena)
{
    struct systems systems = {.names.items = SD_NEW(arena, const char *, 32)};
    for (char *rest = sd_arena_string(arena, sd_real_systems); rest;) {
        char *line = strsep(&rest, "\n");
        if (!*line || *line == '#')
            continue;
        assert(systems.names.count < SD_COUNT(systems.liberties));
        systems.names.items[systems.names.count] = strsep(&line, " ");
        while (line) {
            const char *word = strsep(&line, " ");
            size_t liberty = 0;
            while (liberty < LIBERTY_COUNT && strcmp(word, liberty_names[liberty]) != 0)
                liberty++;
            assert(liberty < LIBERTY_COUNT);
            systems.liberties[systems.names.count] |= 1U << liberty;
        }
        systems.names.count++;
    }
    return systems;
}

uint32_t sd_real_systems_with(uint32_t liberties)
{
    struct sd_arena arena = {0};
    const struct systems systems = read_systems(&arena);
    uint32_t found = 0;
    for (size_t i = 0; i < systems.names.count; i++)
        found |= (liberties & ~systems.liberties[i]) == 0 ? 1U << i : 0;
    sd_arena_free(&arena);
    return found;
}

static void add_list(struct sd_text *text, const char *const *words, uint32_t chosen)
{
    for (uint32_t left = chosen; left; left &= left - 1) {
        if (left != chosen)
            sd_text_add(text, "%s", left & (left - 1) ? ", " : " and ");
        sd_text_add(text, "%s", words[__builtin_ctz(left)]);
    }
}

bool sd_loses_nothing(uint32_t rules)
{
    return (rules & ~(1U << OUTPUT)) == 0;
}

const char *sd_posix_causes_text(uint32_t rules, uint32_t systems, struct sd_arena *arena)
{
    const struct sd_words names = read_systems(arena).names;
    const char *cited[RULE_COUNT];
    uint32_t others = ((1U << names.count) - 1) & ~systems;
    struct sd_text text = {0};
    for (unsigned rule = 0; rule < RULE_COUNT; rule++)
        cited[rule] =
            rules >> rule & 1 ? sd_arena_format(arena, "P%u (%s)", rule, rule_texts[rule]) : NULL;
    sd_text_add(&text, "%s", rules ? "it rests on " : "");
    add_list(&text, cited, rules);
    if (sd_loses_nothing(rules))
        sd_text_add(&text, "%snothing is lost, so killing the program is enough",
                    rules ? "; " : "");
    sd_text_add(&text, "; by their known behaviour, ");
    add_list(&text, names.items, systems);
    sd_text_add(&text, "%s%s", systems ? " can show it" : "", systems && others ? ", and " : "");
    add_list(&text, names.items, others);
    sd_text_add(&text, "%s", others ? " cannot" : "");
    sd_text_add(&text, "%s", systems ? "" : " show it with their default options");
    return sd_text_finish(&text, arena);
}
