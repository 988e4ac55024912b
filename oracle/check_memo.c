#include "oracle/check_memo.h"

#include "base/path.h"
#include "sim/record/program/checker.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

enum {
    BYTES_A_BUCKET = 256,
    LONG_LOOK = 1 << 20, /* From here on, a page that never changes is known by its address. */
    LARGEST_TABLE = 1 << 30
};

enum step_kind {
    LOOKS,
    LOOKS_AT_EVERYTHING, /* MEMO2 */
    COMPARES_FILES,      /* Those that it has looked at: their ages, and which are one. */
    PASSES,
    OBJECTS
};

/* What a run did next, once it had had certain answers. It is complete before it is linked in. */
struct step {
    XXH128_hash_t after; /* Of those looks and answers. */
    uint32_t next;       /* In its bucket: an offset in the table, or 0. */
    uint8_t kind;
    uint8_t look;
    uint64_t offset;
    uint64_t length;
    char text[]; /* A path, or an objection. */
};

struct table {
    atomic_size_t used;
    _Atomic uint64_t runs;
    _Atomic uint32_t buckets[];
};

struct sd_check_memo {
    struct table *shared;
    struct table *own;
    size_t size;
    bool prunes;
};

struct question {
    const struct sd_program *program;
    const struct sd_crash_tree *tree;
    struct sd_arena *arena;
    XXH3_state_t *hash;
    struct sd_looks looks; /* On the path so far. */
};

/* ---- Tables ---- */

static size_t count_buckets(const struct sd_check_memo *memo)
{
    return (memo->size / BYTES_A_BUCKET + 2) / 2 * 2;
}

static void empty_table(const struct sd_check_memo *memo, struct table *table)
{
    table->used = sizeof *table + count_buckets(memo) * sizeof *table->buckets;
}

static struct table *map_table(const struct sd_check_memo *memo, int sharing)
{
    struct table *table = mmap(NULL, memo->size, PROT_READ | PROT_WRITE,
                               sharing | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (table == MAP_FAILED)
        abort();
    empty_table(memo, table);
    return table;
}

void sd_check_memo_open(struct sd_program *program, size_t size, bool prunes)
{
    struct sd_check_memo *memo = program->memo = sd_alloc(sizeof *memo);
    memo->size = SD_MIN(SD_MAX(size, (size_t)SD_PAGE), (size_t)LARGEST_TABLE);
    memo->prunes = prunes;
    memo->shared = map_table(memo, MAP_SHARED);
    memo->own = map_table(memo, MAP_PRIVATE);
}

void sd_check_memo_close(struct sd_program *program)
{
    struct sd_check_memo *memo = program->memo;
    if (!memo)
        return;
    munmap(memo->shared, memo->size);
    munmap(memo->own, memo->size);
    free(memo);
    program->memo = NULL;
}

bool sd_check_memo_prunes(const struct sd_check_memo *memo)
{
    return memo->prunes;
}

uint64_t sd_check_memo_runs(const struct sd_check_memo *memo)
{
    return memo->shared->runs;
}

static _Atomic uint32_t *bucket_of(const struct sd_check_memo *memo, struct table *table,
                                   XXH128_hash_t after)
{
    return &table->buckets[after.low64 % count_buckets(memo)];
}

/* The first with these answers, from an offset on along its bucket. */
static const struct step *find_step(const struct table *table, uint32_t offset, XXH128_hash_t after)
{
    while (offset) {
        const struct step *step = (const void *)((const char *)table + offset);
        if (XXH128_isEqual(step->after, after))
            return step;
        offset = step->next;
    }
    return NULL;
}

/* False if the table is full. */
static bool add_step(const struct sd_check_memo *memo, struct table *table,
                     const struct step *wanted, const char *text)
{
    _Atomic uint32_t *bucket = bucket_of(memo, table, wanted->after);
    for (const struct step *step = find_step(table, *bucket, wanted->after); step;
         step = find_step(table, step->next, wanted->after)) {
        if (step->kind == wanted->kind && step->look == wanted->look &&
            step->offset == wanted->offset && step->length == wanted->length &&
            strcmp(step->text, text) == 0)
            return true;
    }
    size_t size = (sizeof *wanted + strlen(text) + sizeof(uint64_t)) & ~(sizeof(uint64_t) - 1);
    size_t offset = atomic_fetch_add(&table->used, size);
    if (offset + size > memo->size)
        return false;
    struct step *step = (void *)((char *)table + offset);
    *step = *wanted;
    memcpy(step->text, text, strlen(text) + 1);
    step->next = *bucket;
    while (!atomic_compare_exchange_weak(bucket, &step->next, (uint32_t)offset)) {
    }
    return true;
}

/* ---- Answers ---- */

/* Zeroed if there is none. A bystander is the same in every tree, so it counts as none. */
static struct sd_entry find_entry(const struct sd_crash_tree *tree, const char *path)
{
    if (tree->live) {
        uint32_t node = sd_live_tree_find(tree->live, path);
        return node == SD_NO_NODE ? (struct sd_entry){0} : sd_live_tree_entry(tree->live, node);
    }
    const struct sd_entry *entry = sd_view_find(&tree->view, *path ? path : "/");
    if (!entry)
        return (struct sd_entry){0};
    struct sd_entry found = *entry;
    found.inode = entry->first_link + 1;
    return found;
}

static XXH128_hash_t digest_name(const char *name, enum sundew_type type)
{
    XXH128_hash_t text = sd_digest_string(name);
    return SD_DIGEST(SD_DIGEST_WORDS(text), type);
}

static XXH128_hash_t digest_listing(const struct sd_crash_tree *tree,
                                    const struct sd_entry *directory)
{
    XXH128_hash_t sum = {0};
    const struct sd_live_tree *live = tree->live;
    if (live) {
        for (uint32_t slot = live->nodes[directory->inode - 1].first_slot; slot != SD_NO_SLOT;
             slot = live->slots[slot].next)
            sd_digest_add(&sum, digest_name(live->changes->slots.items[slot].name,
                                            live->nodes[live->slots[slot].node].attributes.type));
        return sum;
    }
    const char *path = directory->path[1] ? directory->path : "";
    for (size_t i = directory->first_link + 1; i < tree->view.count; i++) {
        const char *below = sd_path_below(tree->view.items[i].path, path);
        if (!below)
            break;
        if (!strchr(below + 1, '/'))
            sd_digest_add(&sum, digest_name(below + 1, tree->view.items[i].attributes.type));
    }
    return sum;
}

static void hash_bytes(XXH3_state_t *hash, const struct sd_content *content, uint64_t start,
                       uint64_t end)
{
    static const uint8_t hole[SD_PAGE];
    for (size_t length; start < end; start += length) {
        const uint8_t *page = content->pages[start / SD_PAGE].bytes;
        length = sd_until_boundary(start, end - start, SD_PAGE);
        XXH3_128bits_update(hash, (page ? page : hole) + start % SD_PAGE, length);
    }
}

static XXH128_hash_t digest_bytes(const struct question *question, const struct sd_entry *file,
                                  uint64_t start, uint64_t end)
{
    const struct sd_live_tree *live = question->tree->live;
    end = SD_MAX(start, SD_MIN(end, file->content.size));
    const uint64_t facts[] = {end, live && end - start >= LONG_LOOK};
    XXH3_128bits_reset(question->hash);
    XXH3_128bits_update(question->hash, facts, sizeof facts);
    if (!facts[1])
        hash_bytes(question->hash, &file->content, start, end);
    for (size_t length; facts[1] && start < end; start += length) {
        size_t page = start / SD_PAGE;
        length = sd_until_boundary(start, end - start, SD_PAGE);
        bool lasts = sd_live_tree_page_lasts(live, (uint32_t)file->inode - 1, page);
        uintptr_t address = lasts ? (uintptr_t)file->content.pages[page].bytes : UINTPTR_MAX;
        XXH3_128bits_update(question->hash, &address, sizeof address);
        if (!lasts)
            hash_bytes(question->hash, &file->content, start, start + length);
    }
    return XXH3_128bits_digest(question->hash);
}

static XXH128_hash_t answer_look(const struct question *question, const struct sd_look *look)
{
    if (look->kind == SD_LOOKS_AT_OUTPUT)
        return SD_DIGEST(question->tree->printed);
    const struct sd_entry entry = find_entry(question->tree, look->path);
    enum sundew_type type = entry.attributes.type;
    XXH128_hash_t detail = {0};
    if (type == SUNDEW_SYMLINK)
        detail = digest_bytes(question, &entry, 0, entry.content.size);
    else if (type == SUNDEW_DIRECTORY && look->kind == SD_LOOKS_AT_LISTING)
        detail = digest_listing(question->tree, &entry);
    else if (type == SUNDEW_FILE && look->kind == SD_LOOKS_AT_BYTES)
        detail = digest_bytes(question, &entry, look->offset, look->offset + look->length);
    else if (type == SUNDEW_FILE && look->kind == SD_LOOKS_AT_STATUS)
        detail = SD_DIGEST(entry.content.size, entry.attributes.links);
    return SD_DIGEST(type, entry.attributes.mode, SD_DIGEST_WORDS(detail));
}

static int compare_times(const void *first, const void *second)
{
    uint32_t a = *(const uint32_t *)first;
    uint32_t b = *(const uint32_t *)second;
    return (a > b) - (a < b);
}

/* A copy keeps the order of the files' ages. Those from before the run also have a place among the
 * bystanders, which the others all follow. A time of 0 is none. */
static void hash_ages(XXH3_state_t *hash, const struct sd_program *program, const uint32_t *times,
                      size_t count)
{
    uint32_t start = sd_stamp_time((uint32_t)program->setup_count);
    uint32_t *sorted = memcpy(sd_alloc((count + 1) * sizeof *times), times, count * sizeof *times);
    struct sd_map ranks = {0};
    qsort(sorted, count, sizeof *sorted, compare_times);
    for (size_t i = 0; i < count; i++) {
        if (sorted[i] > start && !sd_map_get(&ranks, sorted[i]))
            sd_map_put(&ranks, sorted[i], start + (uint32_t)ranks.count + 1);
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t age = times[i] > start ? sd_map_get(&ranks, times[i]) : times[i];
        XXH3_128bits_update(hash, &age, sizeof age);
    }
    sd_map_free(&ranks);
    free(sorted);
}

static XXH128_hash_t compare_files(const struct question *question)
{
    const struct sd_looks *looks = &question->looks;
    uint32_t *times = sd_alloc((looks->count + 1) * sizeof *times);
    struct sd_map first_looks = {0};
    XXH3_128bits_reset(question->hash);
    for (size_t i = 0; i < looks->count; i++) {
        const struct sd_look *look = &looks->items[i];
        if (look->kind == SD_LOOKS_AT_OUTPUT)
            continue;
        const struct sd_entry entry = find_entry(question->tree, look->path);
        if (entry.attributes.type != SUNDEW_FILE)
            continue;
        if (!sd_map_get(&first_looks, entry.inode))
            sd_map_put(&first_looks, entry.inode, (uint32_t)i + 1);
        uint32_t first = sd_map_get(&first_looks, entry.inode);
        XXH3_128bits_update(question->hash, &first, sizeof first);
        times[i] = look->kind == SD_LOOKS_AT_STATUS ? entry.attributes.mtime : 0;
    }
    hash_ages(question->hash, question->program, times, looks->count);
    sd_map_free(&first_looks);
    free(times);
    return XXH3_128bits_digest(question->hash);
}

static XXH3_state_t *new_hash(void)
{
    XXH3_state_t *hash = XXH3_createState();
    if (!hash)
        abort();
    XXH3_128bits_reset(hash);
    return hash;
}

XXH128_hash_t sd_crash_tree_name(const struct sd_program *program, const struct sd_view *crash_tree)
{
    XXH3_state_t *hash = new_hash();
    uint32_t *times = sd_alloc((crash_tree->count + 1) * sizeof *times);
    SD_EACH(entry, *crash_tree) {
        const uint64_t facts[] = {strlen(entry->path), entry->first_link, entry->attributes.type,
                                  entry->attributes.mode, entry->content.size};
        XXH3_128bits_update(hash, facts, sizeof facts);
        XXH3_128bits_update(hash, entry->path, facts[0]);
        hash_bytes(hash, &entry->content, 0, entry->content.size);
        if (entry->attributes.type == SUNDEW_FILE)
            times[entry - crash_tree->items] = entry->attributes.mtime;
    }
    hash_ages(hash, program, times, crash_tree->count);
    XXH128_hash_t name = XXH3_128bits_digest(hash);
    XXH3_freeState(hash);
    free(times);
    return name;
}

static XXH128_hash_t answer_everything(const struct question *question)
{
    size_t used = question->arena->used;
    const struct sd_view view = sd_crash_tree_view(question->tree, question->arena);
    XXH128_hash_t name = sd_crash_tree_name(question->program, &view);
    sd_arena_release(question->arena, used);
    return SD_DIGEST(SD_DIGEST_WORDS(name), question->tree->printed);
}

/* Takes the step, and returns where the path then stands. The question borrows the text. */
static XXH128_hash_t take(struct question *question, const struct step *step, const char *text)
{
    XXH128_hash_t answer;
    if (step->kind == LOOKS) {
        SD_PUSH(question->looks, (struct sd_look){.kind = (enum sd_look_kind)step->look,
                                                  .path = text,
                                                  .offset = step->offset,
                                                  .length = step->length});
        answer = answer_look(question, &SD_LAST(question->looks));
    } else {
        question->looks.is_everything = step->kind == LOOKS_AT_EVERYTHING;
        answer =
            question->looks.is_everything ? answer_everything(question) : compare_files(question);
    }
    XXH128_hash_t path = sd_digest_string(text);
    return SD_DIGEST(SD_DIGEST_WORDS(step->after), step->kind, step->look, step->offset,
                     step->length, SD_DIGEST_WORDS(path), SD_DIGEST_WORDS(answer));
}

/* ---- Paths ---- */

struct fork {
    const struct step *step;
    size_t look_count;
};

/* MEMO1. Returns the verdict's step, or NULL. */
static const struct step *recall(struct question *question, struct table *table)
{
    const struct sd_check_memo *memo = question->program->memo;
    SD_VEC(struct fork) forks = {0};
    XXH128_hash_t after = {0};
    question->looks.count = 0;
    const struct step *step = find_step(table, *bucket_of(memo, table, after), after);
    while (step && step->kind != PASSES && step->kind != OBJECTS) {
        const struct step *other = find_step(table, step->next, step->after);
        if (other)
            SD_PUSH(forks, (struct fork){other, question->looks.count});
        after = take(question, step, step->text);
        step = find_step(table, *bucket_of(memo, table, after), after);
        if (!step && forks.count > 0) {
            step = SD_LAST(forks).step;
            question->looks.count = forks.items[--forks.count].look_count;
        }
    }
    free(forks.items);
    return step;
}

/* False if the table is full. A path without its end does no harm. */
static bool remember(struct question *question, struct table *table, const struct sd_looks *looks,
                     const char *objection)
{
    const struct sd_check_memo *memo = question->program->memo;
    struct step step = {0};
    question->looks.count = 0;
    for (size_t i = 0; !looks->is_everything && i < looks->count; i++) {
        const struct sd_look *look = &looks->items[i];
        const char *path = look->path ? look->path : "";
        step = (struct step){.after = step.after,
                             .kind = LOOKS,
                             .look = (uint8_t)look->kind,
                             .offset = look->offset,
                             .length = look->length};
        if (!add_step(memo, table, &step, path))
            return false;
        step.after = take(question, &step, path);
    }
    step = (struct step){.after = step.after,
                         .kind = looks->is_everything ? LOOKS_AT_EVERYTHING : COMPARES_FILES};
    if (!add_step(memo, table, &step, ""))
        return false;
    step = (struct step){.after = take(question, &step, ""), .kind = objection ? OBJECTS : PASSES};
    return add_step(memo, table, &step, objection ? objection : "");
}

static const char *run(struct question *question, const volatile sig_atomic_t *stop,
                       struct sd_looks *looks)
{
    struct sd_check_memo *memo = question->program->memo;
    const struct sd_view view = sd_crash_tree_view(question->tree, question->arena);
    const char *objection = sd_checker_ask(question->program->checker, &view,
                                           question->tree->printed, stop, question->arena, looks);
    looks->is_everything = looks->is_everything || looks->is_void || !memo->prunes;
    if (looks->is_void)
        return objection;
    memo->shared->runs++;
    if (remember(question, memo->shared, looks, objection) || /* MEMO3 */
        remember(question, memo->own, looks, objection))
        return objection;
    memset((void *)memo->own->buckets, 0, count_buckets(memo) * sizeof *memo->own->buckets);
    empty_table(memo, memo->own);
    remember(question, memo->own, looks, objection);
    return objection;
}

const char *sd_check_memo_ask(const struct sd_program *program, const struct sd_crash_tree *tree,
                              const volatile sig_atomic_t *stop, struct sd_arena *arena,
                              struct sd_looks *looks)
{
    struct question question = {
        .program = program, .tree = tree, .arena = arena, .hash = new_hash()};
    const struct step *verdict = recall(&question, program->memo->own);
    if (!verdict)
        verdict = recall(&question, program->memo->shared);
    const char *objection = NULL;
    if (verdict) {
        *looks = (struct sd_looks){.items = SD_KEEP(arena, question.looks),
                                   .count = question.looks.count,
                                   .is_everything = question.looks.is_everything};
        SD_EACH(look, *looks)
            look->path = sd_arena_string(arena, look->path);
        objection = verdict->kind == OBJECTS ? sd_arena_string(arena, verdict->text) : NULL;
    } else {
        objection = run(&question, stop, looks);
    }
    XXH3_freeState(question.hash);
    free(question.looks.items);
    return objection;
}
