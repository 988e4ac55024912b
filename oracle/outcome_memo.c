#include "oracle/outcome_memo.h"

#include <assert.h>
#include <string.h>

/* In a remembered view, a symbol is SD_FIRST_SYMBOL + its place on the device. */
enum {
    DEVICE_LIMIT = 1 << 30
};

/* Everything but the device that a recovery depends on. */
static XXH128_hash_t question_of(const struct sd_oracle *oracle,
                                 const struct sd_reference *reference, enum sd_extent extent,
                                 struct sd_arena *arena)
{
    XXH128_hash_t question =
        SD_DIGEST(extent, sd_probe_end(reference, 0), reference->nearly_full, oracle->capacity);
    /* Looking up an absent name may read the device, so their order counts. */
    const struct sd_words paths = sd_reference_paths(reference, oracle->looks_up_all, arena);
    SD_EACH(path, paths) {
        XXH128_hash_t name = sd_digest_string(*path);
        question = SD_DIGEST(SD_DIGEST_WORDS(question), SD_DIGEST_WORDS(name));
    }
    return question;
}

static XXH128_hash_t after(XXH128_hash_t path, const struct sd_input *input)
{
    return SD_DIGEST(SD_DIGEST_WORDS(path), input->offset, input->is_byte,
                     SD_DIGEST_WORDS(input->answer));
}

/* ---- Views ---- */

typedef struct sd_page page_copier(struct sd_outcome_memo *memo, struct sd_page page, size_t size,
                                   struct sd_arena *arena);

static const void *share(struct sd_outcome_memo *memo, const void *data, size_t size)
{
    XXH128_hash_t digest = XXH3_128bits(data, size);
    uint32_t position = sd_digest_map_get(&memo->page_index, digest);
    if (position)
        return memo->pages.items[position - 1];
    SD_PUSH(memo->pages, sd_arena_copy(&memo->arena, data, size));
    sd_digest_map_put(&memo->page_index, digest, (uint32_t)memo->pages.count);
    return SD_LAST(memo->pages);
}

static struct sd_page store_page(struct sd_outcome_memo *memo, struct sd_page page, size_t size,
                                 struct sd_arena *arena)
{
    (void)arena;
    if (!page.atoms)
        return (struct sd_page){.bytes = share(memo, page.bytes, size)};
    sd_atom atoms[SD_PAGE];
    for (size_t i = 0; i < size; i++) {
        atoms[i] = page.atoms[i];
        if (atoms[i] >= SD_FIRST_SYMBOL)
            atoms[i] = SD_FIRST_SYMBOL + (sd_atom)sd_inputs_place(&memo->inputs, atoms[i]);
    }
    return (struct sd_page){.atoms = share(memo, atoms, size * sizeof *atoms)};
}

static struct sd_page fetch_page(struct sd_outcome_memo *memo, struct sd_page page, size_t size,
                                 struct sd_arena *arena)
{
    (void)memo;
    if (!page.atoms)
        return (struct sd_page){.bytes = sd_arena_copy(arena, page.bytes, size)};
    sd_atom *atoms = sd_arena_copy(arena, page.atoms, size * sizeof *atoms);
    for (size_t i = 0; i < size; i++) {
        if (atoms[i] < SD_FIRST_SYMBOL)
            continue;
        uint64_t offset = SD_DEVICE_START + (uint64_t)(atoms[i] - SD_FIRST_SYMBOL);
        assert(*sd_shadow(offset) & SD_UNDECIDED); /* IN1 */
        atoms[i] = sd_memory.origins[offset];
    }
    return (struct sd_page){.atoms = atoms};
}

static struct sd_view copy_view(struct sd_outcome_memo *memo, struct sd_view view,
                                page_copier *copy_page, struct sd_arena *arena)
{
    view.items = SD_KEEP(arena, view);
    SD_EACH(entry, view) {
        uint64_t size = entry->content.size;
        struct sd_page *pages = SD_NEW(arena, struct sd_page, sd_page_count(size));
        for (size_t i = 0; i < sd_page_count(size); i++) {
            struct sd_page page = entry->content.pages[i];
            if (page.bytes || page.atoms)
                pages[i] =
                    copy_page(memo, page, SD_MIN(size - i * SD_PAGE, (uint64_t)SD_PAGE), arena);
        }
        entry->content.pages = pages;
        entry->path = sd_arena_string(arena, entry->path);
        entry->xattrs = sd_xattrs_copy(entry->xattrs, arena);
    }
    return view;
}

/* ---- The trie ---- */

/* Leaves the inputs that it has asked for in memo->inputs. A recovery would ask for them too. */
static const struct sd_view *find(struct sd_outcome_memo *memo, XXH128_hash_t path)
{
    for (uint32_t position; (position = sd_digest_map_get(&memo->path, path));) {
        const struct sd_memo_step *step = &memo->steps.items[position - 1];
        if (step->view)
            return step->view;
        if (!sd_inputs_ask(&memo->inputs, step->offset, step->is_byte))
            break;
        path = after(path, &SD_LAST(memo->inputs.list));
    }
    return NULL;
}

static void add_step(struct sd_outcome_memo *memo, XXH128_hash_t path, struct sd_memo_step step)
{
    if (sd_digest_map_get(&memo->path, path))
        return;
    SD_PUSH(memo->steps, step);
    sd_digest_map_put(&memo->path, path, (uint32_t)memo->steps.count);
}

static void make_room(struct sd_outcome_memo *memo)
{
    size_t size = sd_digest_map_size(&memo->path) + sd_digest_map_size(&memo->page_index) +
                  memo->steps.capacity * sizeof *memo->steps.items + memo->arena.used;
    if (size > memo->size_limit)
        sd_outcome_memo_free(memo);
}

static void add(struct sd_outcome_memo *memo, XXH128_hash_t path, const struct sd_view *view)
{
    SD_EACH(input, memo->inputs.list) {
        add_step(memo, path,
                 (struct sd_memo_step){.offset = input->offset, .is_byte = input->is_byte});
        path = after(path, input);
    }
    struct sd_view *kept = SD_NEW(&memo->arena, struct sd_view, 1);
    *kept = copy_view(memo, *view, store_page, &memo->arena);
    add_step(memo, path, (struct sd_memo_step){.view = kept});
}

void sd_oracle_recall(const struct sd_oracle *oracle, struct sd_outcome_memo *memo,
                      const struct sd_reference *reference, enum sd_extent extent,
                      struct sd_arena *arena, struct sd_outcome *outcome)
{
    make_room(memo);
    sd_inputs_clear(&memo->inputs);
    XXH128_hash_t question = question_of(oracle, reference, extent, arena);
    const struct sd_view *known = find(memo, question);
    if (known) {
        *outcome = (struct sd_outcome){.view = copy_view(memo, *known, fetch_page, arena)};
        return;
    }
    sd_inputs_follow(&memo->inputs);
    sd_oracle_recover(oracle, reference, (struct sd_probing){.extent = extent}, NULL, arena,
                      outcome);
    sd_inputs_follow(NULL);
    if (!outcome->early.kind && !outcome->late.kind && !memo->inputs.is_incomplete &&
        sd_memory.device_size <= DEVICE_LIMIT)
        add(memo, question, &outcome->view);
}

void sd_outcome_memo_free(struct sd_outcome_memo *memo)
{
    sd_digest_map_free(&memo->path);
    sd_digest_map_free(&memo->page_index);
    free(memo->steps.items);
    free(memo->pages.items);
    sd_arena_free(&memo->arena);
    sd_inputs_free(&memo->inputs);
    *memo = (struct sd_outcome_memo){.size_limit = memo->size_limit};
}
