#include "subjects/app/posix/chosen.h"

#include "base/random.h"
#include "models/posix/files.h"
#include "oracle/finding.h"

enum {
    RECENT_CALLS = 64,
    GLANCED_CALLS = 4,
    RECENT_BYTES = 1 << 20,
    FILE_LIMIT = 8,     /* Of CHOSEN3. */
    RANGED_LIMIT = 4096 /* Calls among which those that a sync of a range covers are looked for. */
};

struct trial {
    struct sd_posix_search *search;
    struct sd_posix *posix;
    struct sd_posix_state state;
    struct sd_indexes due;   /* Oldest first, like the next. */
    struct sd_indexes calls; /* Those that are due or recent. */

    /* If known: the keys of the variables that the verdicts on those two trees have read. */
    bool knows_read;
    struct sd_map read_in_newest;
    struct sd_map read_in_oldest;
};

enum loss {
    ZEROS,
    JUNK,
    SIZE,
    CUT_BYTES, /* What a truncation cut off comes back. */
    LOSS_COUNT
};

static const struct sd_call *call_at(const struct trial *trial, size_t index)
{
    return &trial->posix->changes->program->calls.items[index].call;
}

static const struct sd_change *change_at(const struct trial *trial, size_t index)
{
    return &trial->posix->changes->by_call[index];
}

/* ---- Calls ---- */

static int compare_calls(const void *first, const void *second)
{
    uint32_t a = *(const uint32_t *)first;
    uint32_t b = *(const uint32_t *)second;
    return (a > b) - (a < b);
}

static void sort_calls(struct sd_indexes *calls)
{
    size_t kept = 0;
    if (calls->count > 1)
        qsort(calls->items, calls->count, sizeof *calls->items, compare_calls);
    SD_EACH(call, *calls) {
        if (kept == 0 || calls->items[kept - 1] != *call)
            calls->items[kept++] = *call;
    }
    calls->count = kept;
}

/* The list of pending calls loses the durable ones that this passes. */
static void add_recent(struct trial *trial, size_t limit)
{
    struct sd_indexes *pending = &trial->search->pending;
    size_t first = trial->calls.count;
    uint64_t bytes = 0;
    while (pending->count > 0 && trial->calls.count - first < limit && bytes < RECENT_BYTES) {
        uint32_t call = pending->items[--pending->count];
        if (!sd_posix_is_pending(trial->posix, call))
            continue;
        SD_PUSH(trial->calls, call);
        bytes += call_at(trial, call)->op == SD_WRITE ? call_at(trial, call)->length : 0;
    }
    for (size_t i = trial->calls.count; i-- > first;)
        SD_PUSH(*pending, trial->calls.items[i]);
    sort_calls(&trial->calls);
}

static void add_due(struct trial *trial, size_t call)
{
    if (sd_posix_is_pending(trial->posix, call))
        SD_PUSH(trial->due, (uint32_t)call);
}

static void add_covered(struct trial *trial, const struct sd_sync *sync)
{
    const struct sd_pending_file *file = &trial->posix->files[sync->node];
    bool is_ranged = sync->reach == SD_SYNC_OF_RANGE;
    size_t count = file->calls.count;
    for (size_t i = is_ranged ? count - SD_MIN(count, (size_t)RANGED_LIMIT) : 0; i < count; i++) {
        const struct sd_call *call = call_at(trial, file->calls.items[i]);
        if (!is_ranged || (call->offset < sync->end && sync->start < call->offset + call->length))
            add_due(trial, file->calls.items[i]);
    }
    if (file->mode_call && sync->has_mode)
        add_due(trial, file->mode_call - 1);
    struct sd_indexes effects = {0};
    sd_names_list(&trial->posix->names, sync->node, &effects);
    sd_names_add_needs(&trial->posix->names, &effects);
    SD_EACH(effect, effects)
        add_due(trial, trial->posix->names.effects.items[*effect].call);
    free(effects.items);
}

static void list_due(struct trial *trial)
{
    const struct sd_posix_search *search = trial->search;
    for (size_t call = search->first_new; call < sd_posix_made(trial->posix); call++)
        add_due(trial, call);
    if (search->point.sync.reach == SD_SYNC_OF_ALL) {
        SD_EACH(call, search->pending)
            add_due(trial, *call);
    } else if (search->point.sync.reach != SD_NO_SYNC) {
        add_covered(trial, &search->point.sync);
    }
    sort_calls(&trial->due);
    SD_EACH(call, trial->due)
        SD_PUSH(trial->calls, *call);
}

/* ---- States ---- */

static struct sd_map *read_in_base(struct trial *trial)
{
    return trial->state.is_from_oldest ? &trial->read_in_oldest : &trial->read_in_newest;
}

static bool is_read(struct trial *trial, const struct sd_posix_choice *choice)
{
    struct sd_posix_variable variable = {
        .kind = choice->kind, .node = choice->node, .index = choice->index};
    if (choice->kind == SD_POSIX_NAME)
        variable.index = trial->posix->names.effects.items[choice->index].cluster->place;
    return sd_map_get(read_in_base(trial), sd_posix_key(&variable)) != 0;
}

/* A state that differs from its base only in what was not read is of its class. */
static void try_state(struct trial *trial)
{
    bool is_new = false;
    SD_EACH(choice, trial->state)
        is_new = is_new || !trial->knows_read || is_read(trial, choice);
    if (is_new)
        sd_posix_try(trial->search, &trial->state, NULL);
    trial->state.count = 0;
    trial->state.is_from_oldest = false;
}

static void try_base(struct trial *trial, bool is_oldest)
{
    struct sd_posix_variables read = {0};
    trial->state.is_from_oldest = is_oldest;
    struct sd_map *keys = read_in_base(trial);
    trial->knows_read = trial->search->crash_trees->program->check != NULL;
    sd_posix_try(trial->search, &trial->state, trial->knows_read ? &read : NULL);
    SD_EACH(variable, read)
        sd_map_put(keys, sd_posix_key(variable), 1);
    free(read.items);
}

static void flip(struct trial *trial, size_t call, uint64_t start, uint64_t end, enum loss loss)
{
    const struct sd_posix_part part = {.call = call,
                                       .start = start,
                                       .end = end,
                                       .has_junk = loss == JUNK,
                                       .has_cut_bytes = loss == CUT_BYTES};
    sd_posix_flip(trial->posix, part, &trial->state);
}

/* Of several calls, the latest is to be lost first. */
static void lose(struct trial *trial, size_t call, enum loss loss)
{
    const struct sd_change *change = change_at(trial, call);
    flip(trial, call, 0, UINT64_MAX, loss);
    if (loss == SIZE && change->kind == SD_CHANGES_BYTES &&
        change->size.before < change->size.after)
        sd_posix_choose_size(trial->posix, change->node, change->size.before, &trial->state);
}

static enum loss loss_of(const struct trial *trial, const struct sd_posix_choice *choice)
{
    if (choice->kind != SD_POSIX_SECTOR)
        return choice->kind == SD_POSIX_SIZE ? SIZE : ZEROS;
    if (choice->has_junk)
        return JUNK;
    const struct sd_pending_sector *sector =
        sd_file_sector(&trial->posix->files[choice->node], choice->index);
    return sector->items[choice->value].is_cleared ? CUT_BYTES : ZEROS;
}

/* Unless the loss is the same as with zeros. */
static void try_loss(struct trial *trial, enum loss loss)
{
    bool is_new = loss == ZEROS;
    for (size_t i = 0; i < trial->state.count && !is_new; i++)
        is_new = loss_of(trial, &trial->state.items[i]) == loss;
    if (is_new)
        try_state(trial);
    trial->state.count = 0;
}

/* The likeliest losses come first, so that a finding shows one of those. */
static const enum loss losses[LOSS_COUNT] = {SIZE, ZEROS, CUT_BYTES, JUNK};

/* CHOSEN2 */
static void try_each_call(struct trial *trial)
{
    for (size_t i = 0; i < LOSS_COUNT; i++) {
        for (size_t j = 0; j < trial->calls.count && !sd_posix_search_is_over(trial->search); j++) {
            lose(trial, trial->calls.items[j], losses[i]);
            try_loss(trial, losses[i]);
        }
    }
}

static void try_each_alone(struct trial *trial)
{
    for (size_t i = 0; i < trial->calls.count && !sd_posix_search_is_over(trial->search); i++) {
        trial->state.is_from_oldest = true;
        flip(trial, trial->calls.items[i], 0, UINT64_MAX, ZEROS);
        try_state(trial);
    }
}

/* The calls on names, or those on the data of a file; with SD_NO_NODE, of any. Or all the others.
 */
struct group {
    bool is_of_names;
    uint32_t node;
    bool is_inverted;
};

static void try_group(struct trial *trial, struct group group)
{
    for (size_t i = 0; i < LOSS_COUNT && !sd_posix_search_is_over(trial->search); i++) {
        for (size_t j = trial->calls.count; j-- > 0;) {
            uint32_t call = trial->calls.items[j];
            bool is_name = trial->posix->names.by_call[call] != 0;
            bool is_its = group.node == SD_NO_NODE ||
                          (change_at(trial, call)->node == group.node) != group.is_inverted;
            if (is_name == group.is_of_names && is_its)
                lose(trial, call, losses[i]);
        }
        try_loss(trial, losses[i]);
    }
}

/* CHOSEN3 */
static void try_groups(struct trial *trial)
{
    struct sd_map files = {0};
    try_group(trial, (struct group){.is_of_names = true, .node = SD_NO_NODE});
    try_group(trial, (struct group){.node = SD_NO_NODE});
    for (size_t i = trial->calls.count; i-- > 0 && files.count < FILE_LIMIT;) {
        const struct sd_change *change = change_at(trial, trial->calls.items[i]);
        if (!sd_changes_data(change) || sd_map_put(&files, change->node, 1))
            continue;
        try_group(trial, (struct group){.node = change->node});
        try_group(trial, (struct group){.node = change->node, .is_inverted = true});
    }
    sd_map_free(&files);
}

static void tear(struct trial *trial, size_t call, enum loss loss)
{
    const struct sd_call *write = call_at(trial, call);
    const struct sd_change *change = change_at(trial, call);
    uint64_t end = write->offset + write->length;
    for (uint64_t start = write->offset - write->offset % SD_SECTOR;
         start < end && !sd_posix_search_is_over(trial->search); start += SD_SECTOR) {
        if (loss != SIZE)
            flip(trial, call, start, start + SD_SECTOR, loss);
        else if (start > change->size.before)
            sd_posix_choose_size(trial->posix, change->node, start, &trial->state);
        try_loss(trial, loss);
    }
}

/* CHOSEN4 */
static void try_tears(struct trial *trial)
{
    static const enum loss order[LOSS_COUNT] = {ZEROS, SIZE, CUT_BYTES, JUNK};
    for (size_t i = 0; i < LOSS_COUNT; i++) {
        SD_EACH(call, trial->due) {
            if (change_at(trial, *call)->kind == SD_CHANGES_BYTES)
                tear(trial, *call, order[i]);
        }
    }
}

static void free_trial(struct trial *trial)
{
    free(trial->state.items);
    free(trial->due.items);
    free(trial->calls.items);
    sd_map_free(&trial->read_in_newest);
    sd_map_free(&trial->read_in_oldest);
}

static bool is_amid_writes(const struct trial *trial)
{
    size_t made = sd_posix_made(trial->posix);
    const struct sd_change *last = change_at(trial, made - 1);
    return last->kind == SD_CHANGES_BYTES && last[1].kind == SD_CHANGES_BYTES &&
           last->node == last[1].node && last[1].size.before < last[1].size.after &&
           call_at(trial, made)->offset == last[1].size.before;
}

void sd_posix_try_glance(struct sd_posix_search *search)
{
    struct trial trial = {.search = search, .posix = &search->posix};
    sd_posix_try(search, &trial.state, NULL);
    if (!is_amid_writes(&trial)) {
        add_recent(&trial, GLANCED_CALLS);
        try_each_call(&trial);
        try_groups(&trial);
    }
    free_trial(&trial);
}

void sd_posix_try_singles(struct sd_posix_search *search)
{
    struct trial trial = {.search = search, .posix = &search->posix};
    list_due(&trial);
    add_recent(&trial, RECENT_CALLS);
    try_base(&trial, false); /* CHOSEN1 */
    try_base(&trial, true);
    try_each_call(&trial);
    try_groups(&trial);
    try_each_alone(&trial);
    try_tears(&trial);
    free_trial(&trial);
}

/* ---- CHOSEN5 ---- */

static void cut_write(struct trial *trial, size_t call, struct sd_random *random)
{
    const struct sd_call *write = call_at(trial, call);
    if (write->op != SD_WRITE) {
        lose(trial, call, ZEROS);
        return;
    }
    uint64_t cut = write->offset + sd_random_below(random, write->length);
    cut -= cut % SD_SECTOR;
    bool keeps_start = sd_one_in(random, 2);
    flip(trial, call, keeps_start ? cut : 0, keeps_start ? UINT64_MAX : cut,
         sd_one_in(random, 2) ? JUNK : ZEROS);
}

static void mix(struct trial *trial, struct sd_random *random)
{
    uint64_t rarity = 2 + sd_random_below(random, 3);
    for (size_t i = trial->calls.count; i-- > 0;) {
        if (!sd_one_in(random, rarity))
            continue;
        if (sd_one_in(random, 2))
            cut_write(trial, trial->calls.items[i], random);
        else
            lose(trial, trial->calls.items[i], SD_PICK(random, losses));
    }
}

void sd_posix_try_further(struct sd_posix_search *search)
{
    struct trial trial = {.search = search, .posix = &search->posix};
    struct sd_random random = {.seed = sd_posix_made(trial.posix)};
    add_recent(&trial, RECENT_CALLS);
    size_t count = trial.calls.count;
    for (uint64_t i = 0; count > 0 && i < search->share && !sd_posix_search_is_over(search); i++) {
        uint32_t first = trial.calls.items[sd_random_below(&random, count)];
        uint32_t second = trial.calls.items[sd_random_below(&random, count)];
        if (i % 3 == 0) {
            cut_write(&trial, first, &random);
        } else if (i % 3 == 1) {
            lose(&trial, SD_MAX(first, second), SD_PICK(&random, losses));
            lose(&trial, SD_MIN(first, second), SD_PICK(&random, losses));
        } else {
            mix(&trial, &random);
        }
        try_state(&trial);
    }
    free_trial(&trial);
}
