#include "explore/explain/remains.h"

#include <inttypes.h>
#include <string.h>

enum {
    TORN_BYTES_SHOWN = 8,
    RUNS_SHOWN = 4
};

enum byte_fate {
    UNCHANGED, /* The store would leave it as it is. */
    ARRIVED,
    MISSING,
    TORN
};

static void begin_clause(struct sd_text *text)
{
    sd_text_add(text, "%s", text->count > 0 ? "; " : "");
}

static bool is_within(const struct sd_piece *piece, const struct sd_event *store)
{
    return piece->offset - store->offset < store->size;
}

/* Such as "bytes 0-3, 7". A run passes over bytes that were not to change. False if there is none.
 */
static bool add_runs(struct sd_text *text, const enum byte_fate *fates, size_t size,
                     enum byte_fate wanted)
{
    struct sd_text list = {0};
    size_t runs = 0;
    bool is_one_byte = true;
    for (size_t first = 0; first < size; first++) {
        if (fates[first] != wanted)
            continue;
        size_t last = first;
        for (size_t i = first; i < size && (fates[i] == wanted || fates[i] == UNCHANGED); i++)
            last = fates[i] == wanted ? i : last;
        is_one_byte = runs == 0 && last == first;
        if (runs < RUNS_SHOWN)
            sd_text_add(&list, last > first ? "%s%zu-%zu" : "%s%zu", runs ? ", " : "", first, last);
        runs++;
        first = last;
    }
    if (runs > 0)
        sd_text_add(text, "byte%s %s%s", is_one_byte ? "" : "s", list.items,
                    runs > RUNS_SHOWN ? " and more" : "");
    free(list.items);
    return runs > 0;
}

/* Bytes count from the store's first. It says nothing if all have arrived. */
static void add_arrivals(struct sd_text *text, const struct sd_cut *cut,
                         const struct sd_event *store, size_t number)
{
    enum byte_fate *fates = sd_alloc((store->size + 1) * sizeof *fates);
    bool has_missing = false;
    bool has_torn = false;
    for (size_t i = 0; i < cut->count; i++) {
        const struct sd_piece *piece = &cut->pieces[i];
        for (size_t j = 0; piece->event == number && is_within(piece, store) && j < piece->size;
             j++) {
            size_t place = piece->offset - store->offset + j;
            if (!cut->persisted[i] && piece->is_torn)
                fates[place] = TORN;
            else if (store->before[place] != store->after[place])
                fates[place] = cut->persisted[i] ? ARRIVED : MISSING;
            has_missing = has_missing || fates[place] == MISSING;
            has_torn = has_torn || fates[place] == TORN;
        }
    }
    struct sd_text arrived = {0};
    bool has_arrived = (has_missing || has_torn) && add_runs(&arrived, fates, store->size, ARRIVED);
    if (has_arrived)
        sd_text_add(text, "%s arrived%s", arrived.items, has_missing ? " and " : "");
    if (has_missing && add_runs(text, fates, store->size, MISSING))
        sd_text_add(text, has_arrived ? " did not" : " did not arrive");
    free(arrived.items);
    free(fates);
}

/* Those that the store leaves neither old nor new. */
static void add_torn_bytes(struct sd_text *text, const struct sd_cut *cut,
                           const struct sd_event *store, size_t number)
{
    size_t shown = 0;
    size_t others = 0;
    uint64_t start = 0;
    for (size_t i = 0; i < cut->count; i++) {
        const struct sd_piece *piece = &cut->pieces[i];
        if (piece->event != number || cut->persisted[i] || !piece->is_torn ||
            !is_within(piece, store))
            continue;
        if (shown == 0) {
            start = piece->offset;
            begin_clause(text);
        }
        if (shown == TORN_BYTES_SHOWN || piece->offset != start + shown) {
            others++;
            continue;
        }
        sd_text_add(text, "%s", shown++ == 0 ? "it leaves " : " ");
        if (*piece->before == SD_UNREADABLE_BYTE)
            sd_text_add(text, "unreadable");
        else
            sd_text_add(text, "0x%02" PRIx32, *piece->before);
    }
    if (shown > 0)
        sd_text_add(text, " at offset 0x%" PRIx64, start);
    if (others > 0)
        sd_text_add(text, ", and %zu more torn byte%s", others, sd_plural(others));
}

static void add_hidden(struct sd_text *text, const struct sd_model *model, const struct sd_cut *cut,
                       const struct sd_event *store, size_t number)
{
    for (size_t i = 0; model->describe_hidden && i < cut->count; i++) {
        const struct sd_piece *piece = &cut->pieces[i];
        if (piece->event != number || is_within(piece, store))
            continue;
        const char *words = model->describe_hidden(
            model, piece->offset, cut->persisted[i] ? *piece->after : *piece->before,
            cut->persisted[i]);
        if (words && !strstr(sd_text_string(text), words)) {
            begin_clause(text);
            sd_text_add(text, "%s", words);
        }
    }
}

const char *sd_note_remains(const struct sd_model *model, const struct sd_cut *cut,
                            const struct sd_event *events, size_t store, const char *note,
                            struct sd_arena *arena)
{
    struct sd_text text = {0};
    size_t first = 0;
    size_t end;
    while (first < cut->count && cut->pieces[first].event != store)
        first++;
    if (first == cut->count || sd_cut_fate(cut, first, &end) != SD_TORN)
        return note;
    add_arrivals(&text, cut, &events[store], store);
    add_torn_bytes(&text, cut, &events[store], store);
    add_hidden(&text, model, cut, &events[store], store);
    if (text.count == 0)
        return note;
    sd_text_add(&text, "%s%s", *note ? "; " : "", note);
    return sd_text_finish(&text, arena);
}
