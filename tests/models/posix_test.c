/* The weak model has exactly the states that its rules give when they are applied one by one, to
 * the reference's trees, for random tiny programs. */
#include "models/posix/states.h"
#include "tests/support/recordings.h"

enum {
    NODE_LIMIT = 16,
    CALL_LIMIT = 64,
    SECTORS = TINY_FILE_LIMIT / SD_SECTOR,
    STATE_LIMIT = 3000
};

/* ---- The slow twin ---- */

struct content {
    uint8_t bytes[TINY_FILE_LIMIT];
    bool is_written[TINY_FILE_LIMIT];
};

/* What a write covers past the end of its file. */
struct growth {
    uint64_t old_size;
    uint64_t start;
    uint64_t end;
    bool meets_cut_bytes[SECTORS];
};

struct slow_file {
    struct content history[CALL_LIMIT]; /* By the number of calls made. */
    struct growth growths[CALL_LIMIT];  /* Likewise. */
    size_t durable_at[SECTORS];
    size_t fresh_from[SECTORS]; /* As it was when the sector last had nothing pending. */
    bool is_allocated[SECTORS];
    bool has_size[TINY_FILE_LIMIT + 1];
    bool has_mode[01000];
    uint64_t durable_size;
};

struct slow_effect {
    struct sd_name names[2]; /* What each holds afterwards. */
    size_t count;
    uint32_t made; /* A directory, or SD_NO_NODE. So is the next. */
    uint32_t removed;
    uint32_t above; /* Of a rename: a bit for each directory above its target. */
    bool moves_directory;
    bool is_durable;
};

static struct slow {
    bool is_ordered;
    size_t made;
    struct sd_tree tree;
    struct slow_file files[NODE_LIMIT];
    struct slow_effect effects[CALL_LIMIT];
    size_t effect_count;
} slow;

static bool is_same_name(const struct sd_name *a, const struct sd_name *b)
{
    return a->directory == b->directory && strcmp(a->text, b->text) == 0;
}

static uint32_t holder_of(const struct sd_tree *tree, const struct sd_name *name)
{
    for (size_t i = 0; i < tree->name_count; i++) {
        if (is_same_name(&tree->names[i], name))
            return tree->names[i].node;
    }
    return SD_NO_NODE;
}

static bool is_directory(uint32_t node)
{
    return node != SD_NO_NODE && slow.tree.nodes[node].attributes.type == SUNDEW_DIRECTORY;
}

/* POSIX7 */
static bool needs(size_t later, size_t earlier)
{
    const struct slow_effect *a = &slow.effects[later];
    const struct slow_effect *b = &slow.effects[earlier];
    bool found = slow.is_ordered || (a->moves_directory && b->moves_directory) ||
                 (b->made != SD_NO_NODE && a->above >> b->made & 1);
    for (size_t j = 0; j < b->count; j++) {
        found = found || b->names[j].directory == a->removed;
        for (size_t i = 0; i < a->count; i++)
            found = found || is_same_name(&a->names[i], &b->names[j]);
    }
    return found;
}

static void note_names(const struct sd_tree *before, const struct sd_call *call)
{
    struct slow_effect effect = {.made = SD_NO_NODE, .removed = SD_NO_NODE};
    const char *paths[] = {call->op == SD_LINK ? NULL : call->path, call->new_path};
    bool renames = call->op == SD_RENAME || call->op == SD_RENAME_EXCHANGE;
    for (size_t i = 0; i < SD_COUNT(paths); i++) {
        struct sd_place place;
        if (!paths[i] || sd_tree_walk(before, paths[i], &place) != 0 || place.last != SD_PLAIN_NAME)
            continue;
        struct sd_name name = {.directory = place.directory, .text = place.name};
        uint32_t old = holder_of(before, &name);
        name.node = holder_of(&slow.tree, &name);
        if (name.node == old)
            continue;
        effect.names[effect.count++] = name;
        if (is_directory(old) && (call->op == SD_RMDIR || (call->op == SD_RENAME && i == 1)))
            effect.removed = old;
        effect.made = call->op == SD_MKDIR ? name.node : SD_NO_NODE;
        if (!renames || name.node == SD_NO_NODE)
            continue;
        effect.moves_directory = effect.moves_directory || is_directory(name.node);
        for (uint32_t up = name.directory; up != SD_ROOT_NODE; up = before->nodes[up].parent)
            effect.above |= 1U << up;
    }
    if (effect.count > 0)
        slow.effects[slow.effect_count++] = effect;
}

static void sync_names(uint32_t directory)
{
    for (size_t i = slow.effect_count; i-- > 0;) {
        struct slow_effect *effect = &slow.effects[i];
        for (size_t j = 0; j < effect->count; j++)
            effect->is_durable |=
                directory == SD_NO_NODE || effect->names[j].directory == directory;
        for (size_t j = 0; j < i; j++)
            slow.effects[j].is_durable |= effect->is_durable && needs(i, j);
    }
}

static void sync_sector(struct slow_file *file, size_t sector)
{
    for (size_t i = sector * SD_SECTOR; i < (sector + 1) * SD_SECTOR; i++) {
        file->is_allocated[sector] |= file->history[slow.made].is_written[i];
        file->history[slow.made].is_written[i] = false;
    }
    file->durable_at[sector] = slow.made;
}

static void sync_mode(uint32_t node)
{
    memset(slow.files[node].has_mode, 0, sizeof slow.files[node].has_mode);
}

static void sync_file(uint32_t node)
{
    struct slow_file *file = &slow.files[node];
    file->durable_size = slow.tree.nodes[node].content.size;
    memset(file->has_size, 0, sizeof file->has_size);
    memset(file->history[slow.made].bytes + file->durable_size, 0,
           TINY_FILE_LIMIT - file->durable_size);
    for (size_t sector = 0; sector < SECTORS; sector++) {
        sync_sector(file, sector);
        file->is_allocated[sector] &= sector * SD_SECTOR < file->durable_size;
    }
}

static void sync_range(uint32_t node, const struct sd_call *call)
{
    struct slow_file *file = &slow.files[node];
    uint64_t end = SD_MIN(call->offset + call->length, slow.tree.nodes[node].content.size);
    if (call->offset >= end)
        return;
    for (size_t sector = call->offset / SD_SECTOR; sector * SD_SECTOR < end; sector++)
        sync_sector(file, sector);
    memset(file->has_size, 0, end);
    file->durable_size = SD_MAX(file->durable_size, end);
}

static void sync_all(void)
{
    for (uint32_t node = 0; node < slow.tree.node_count; node++) {
        sync_file(node);
        sync_mode(node);
    }
    sync_names(SD_NO_NODE);
}

static bool is_same_version(const struct slow_file *file, size_t sector, size_t a, size_t b)
{
    if (file->growths[b].meets_cut_bytes[sector])
        return false;
    for (size_t i = sector * SD_SECTOR; i < (sector + 1) * SD_SECTOR; i++) {
        if (file->history[a].bytes[i] != file->history[b].bytes[i] ||
            (i % SD_SECTOR >= file->fresh_from[sector] &&
             file->history[a].is_written[i] != file->history[b].is_written[i]))
            return false;
    }
    return true;
}

static void begin_call(struct slow_file *file)
{
    for (size_t sector = 0; sector < SECTORS; sector++) {
        bool is_clean = true;
        for (size_t made = file->durable_at[sector]; made + 1 < slow.made; made++)
            is_clean = is_clean && is_same_version(file, sector, made, made + 1);
        if (!is_clean)
            continue;
        file->durable_at[sector] = slow.made - 1;
        memset(file->history[slow.made - 1].is_written + sector * SD_SECTOR, 0, SD_SECTOR);
        uint64_t held = file->durable_size - SD_MIN(file->durable_size, sector * SD_SECTOR);
        file->fresh_from[sector] = file->is_allocated[sector] ? held : 0;
    }
    file->history[slow.made] = file->history[slow.made - 1];
}

static void note_data(uint32_t node, const struct sd_call *call, uint64_t old_size)
{
    struct slow_file *file = &slow.files[node];
    const struct sd_content *content = &slow.tree.nodes[node].content;
    struct growth *growth = &file->growths[slow.made];
    *growth = (struct growth){.old_size = old_size,
                              .start = SD_MAX(old_size, call->offset),
                              .end = call->op == SD_WRITE ? call->offset + call->length : 0};
    for (uint64_t i = growth->start; i < growth->end; i++)
        growth->meets_cut_bytes[i / SD_SECTOR] |= i % SD_SECTOR < file->fresh_from[i / SD_SECTOR] ||
                                                  file->history[slow.made].is_written[i];
    sd_content_read(content, 0, file->history[slow.made].bytes, content->size);
    for (uint64_t i = call->offset; i < SD_MIN(call->offset + call->length, content->size); i++) {
        file->history[slow.made].is_written[i] |= call->op == SD_WRITE;
        file->is_allocated[i / SD_SECTOR] |= call->op == SD_FALLOCATE;
        file->has_size[i] |= call->op == SD_WRITE && i % SD_SECTOR == 0 && i > old_size;
    }
}

static void make_slowly(const struct sd_call *call)
{
    const struct sd_tree before = slow.tree;
    struct sd_place place = {.node = SD_NO_NODE};
    slow.made++;
    for (size_t node = 0; node < NODE_LIMIT; node++)
        begin_call(&slow.files[node]);
    uint32_t changed = sd_program_apply(&slow.tree, call, &test_arena);
    ck_assert_uint_le(slow.tree.node_count, NODE_LIMIT);
    if (changed != SD_NO_NODE)
        note_data(changed, call,
                  changed < before.node_count ? before.nodes[changed].content.size : 0);
    note_names(&before, call);
    if (call->op == SD_SYNC || call->op == SD_REMOUNT)
        sync_all();
    if (sd_op_is(call->op, SD_SYNCS_FILE) &&
        sd_tree_resolve(&slow.tree, call->path, false, &place) == 0) {
        if (call->flags & SD_RANGED)
            sync_range(place.node, call);
        else
            sync_file(place.node);
        if (call->op == SD_FSYNC)
            sync_mode(place.node);
        sync_names(place.node);
    }
    for (size_t node = 0; node < slow.tree.node_count; node++) {
        slow.files[node].has_size[slow.tree.nodes[node].content.size] = true;
        slow.files[node].has_mode[slow.tree.nodes[node].attributes.mode] = true;
    }
}

/* ---- Its states ---- */

/* Walks a tree of choices, each time along the next path. */
struct walk {
    size_t taken[256];
    size_t ways[256];
    size_t depth;
};

static size_t choose(struct walk *walk, size_t ways)
{
    ck_assert_uint_lt(walk->depth, SD_COUNT(walk->ways));
    walk->ways[walk->depth] = ways;
    return walk->taken[walk->depth++];
}

static bool next_path(struct walk *walk)
{
    while (walk->depth > 0 && ++walk->taken[walk->depth - 1] == walk->ways[walk->depth - 1])
        walk->taken[--walk->depth] = 0;
    bool is_left = walk->depth > 0;
    walk->depth = 0;
    return is_left;
}

static size_t choose_flag(struct walk *walk, const bool *flags, size_t count)
{
    size_t set[TINY_FILE_LIMIT + 1];
    size_t ways = 0;
    for (size_t i = 0; i < count; i++) {
        if (flags[i])
            set[ways++] = i;
    }
    return set[choose(walk, ways)];
}

static void choose_sector(struct walk *walk, const struct slow_file *file, size_t sector,
                          uint8_t *bytes)
{
    static const uint8_t junk[] = {0xa5, 0xde, 0x5a, 0xad, 0xc3, 0x3c, 0x96};
    bool is_new[2 * CALL_LIMIT] = {false}; /* An odd one is cleared for the next call's write. */
    size_t last_cleared = 0;
    is_new[2 * file->durable_at[sector]] = true;
    for (size_t made = file->durable_at[sector] + 1; made <= slow.made; made++) {
        is_new[2 * made - 1] = file->growths[made].meets_cut_bytes[sector];
        is_new[2 * made] = !is_same_version(file, sector, made - 1, made);
        last_cleared = is_new[2 * made - 1] ? made : last_cleared;
    }
    size_t chosen = choose_flag(walk, is_new, SD_COUNT(is_new));
    const struct content *version = &file->history[chosen / 2];
    const struct growth *cleared = chosen % 2 ? &file->growths[chosen / 2 + 1] : NULL;
    size_t has_junk = chosen / 2 < last_cleared ? choose(walk, 2) : SIZE_MAX;
    for (size_t i = sector * SD_SECTOR; i < (sector + 1) * SD_SECTOR; i++) {
        bool is_lost = i % SD_SECTOR >= file->fresh_from[sector] && !version->is_written[i] &&
                       file->history[slow.made].is_written[i];
        is_lost = is_lost || (cleared && cleared->start <= i && i < cleared->end);
        if (is_lost && has_junk == SIZE_MAX)
            has_junk = choose(walk, 2);
        bytes[i] = cleared && i >= cleared->old_size ? 0 : version->bytes[i];
        if (is_lost && has_junk)
            bytes[i] = junk[i % sizeof junk];
    }
}

static void rebind(struct sd_tree *tree, const struct slow_effect *effect)
{
    for (size_t i = 0; i < effect->count; i++) {
        size_t kept = 0;
        for (size_t j = 0; j < tree->name_count; j++) {
            if (!is_same_name(&tree->names[j], &effect->names[i]))
                tree->names[kept++] = tree->names[j];
        }
        tree->name_count = kept;
        if (effect->names[i].node != SD_NO_NODE)
            tree->names[tree->name_count++] = effect->names[i];
    }
}

/* A bit for each node that a crash can leave a name. */
static uint32_t list_living(void)
{
    struct sd_name names[CALL_LIMIT];
    struct sd_tree tree = {.names = names};
    uint32_t living = 1U << SD_ROOT_NODE;
    for (size_t i = 0; i < slow.effect_count; i++) {
        const struct slow_effect *effect = &slow.effects[i];
        if (effect->is_durable)
            rebind(&tree, effect);
        for (size_t j = 0; j < effect->count && !effect->is_durable; j++)
            living |= effect->names[j].node == SD_NO_NODE ? 0 : 1U << effect->names[j].node;
    }
    for (size_t i = 0; i < tree.name_count; i++)
        living |= 1U << names[i].node;
    return living;
}

static XXH128_hash_t choose_state(struct walk *walk, struct sd_arena *arena)
{
    struct sd_name names[CALL_LIMIT];
    struct sd_node nodes[NODE_LIMIT];
    struct sd_tree tree = {.names = names, .nodes = nodes, .node_count = slow.tree.node_count};
    bool persists[CALL_LIMIT];
    for (size_t i = 0; i < slow.effect_count; i++) {
        persists[i] = true;
        for (size_t j = 0; j < i; j++)
            persists[i] = persists[i] && (persists[j] || !needs(i, j));
        persists[i] = persists[i] && (slow.effects[i].is_durable || choose(walk, 2));
        if (persists[i])
            rebind(&tree, &slow.effects[i]);
    }
    uint32_t living = list_living();
    for (uint32_t node = 0; node < tree.node_count; node++) {
        const struct slow_file *file = &slow.files[node];
        uint8_t bytes[TINY_FILE_LIMIT];
        nodes[node] = slow.tree.nodes[node];
        if (!(living >> node & 1))
            continue;
        nodes[node].attributes.mode =
            (uint32_t)choose_flag(walk, file->has_mode, SD_COUNT(file->has_mode));
        if (nodes[node].attributes.type != SUNDEW_FILE)
            continue;
        for (size_t sector = 0; sector < SECTORS; sector++)
            choose_sector(walk, file, sector, bytes);
        nodes[node].content = sd_content_of(
            arena, bytes, choose_flag(walk, file->has_size, SD_COUNT(file->has_size)));
    }
    return digest_tree(&tree, arena);
}

/* Sums up the digests of all states, each as often as it occurs. */
static uint64_t sum_slowly(XXH128_hash_t *sum)
{
    struct sd_arena arena = {0};
    struct walk walk = {0};
    uint64_t count = 0;
    do {
        sd_digest_add(sum, choose_state(&walk, &arena));
        sd_arena_release(&arena, 0);
    } while (++count <= STATE_LIMIT && next_path(&walk));
    sd_arena_free(&arena);
    return count;
}

/* ---- The model ---- */

static XXH128_hash_t digest_state(struct sd_posix *posix, struct sd_posix_state *state)
{
    struct sd_arena arena = {0};
    struct sd_live_tree *tree = sd_posix_show(posix, state);
    const struct sd_view view = sd_live_tree_view(tree, &arena);
    XXH128_hash_t digest = digest_view(&view);
    sd_live_tree_end_trial(tree);
    sd_arena_free(&arena);
    return digest;
}

static uint64_t sum_quickly(struct sd_posix *posix, XXH128_hash_t *sum)
{
    struct sd_posix_variables variables = list_all_variables(posix);
    struct sd_posix_state state = {0};
    struct walk walk = {0};
    uint64_t count = 0;
    do {
        state.count = 0;
        SD_EACH(variable, variables)
            sd_posix_choose(posix, variable, choose(&walk, variable->options), &state);
        sd_digest_add(sum, digest_state(posix, &state));
        count++;
    } while (next_path(&walk));

    /* The two ways to say that nothing persists agree. */
    state = (struct sd_posix_state){state.items, 0, state.capacity, .is_from_oldest = true};
    XXH128_hash_t oldest = digest_state(posix, &state);
    sd_posix_list_losses(posix, &state);
    ck_assert(!state.is_from_oldest && XXH128_isEqual(oldest, digest_state(posix, &state)));
    free(state.items);
    free(variables.items);
    return count;
}

/* False if there are too many states to compare. */
static bool compare_point(struct sd_posix *posix, const char *calls)
{
    mpz_t exact;
    mpz_init(exact);
    ck_assert(sd_posix_count(posix, exact));
    uint64_t count = mpz_cmp_ui(exact, STATE_LIMIT) > 0 ? 0 : mpz_get_ui(exact);
    mpz_clear(exact);
    if (count == 0)
        return false;
    XXH128_hash_t wanted = {0};
    XXH128_hash_t found = {0};
    uint64_t slow_count = sum_slowly(&wanted);
    ck_assert_msg(slow_count == count, "%zu states, not %zu, after %zu of: %s", (size_t)count,
                  (size_t)slow_count, slow.made, calls);
    ck_assert_uint_eq(sum_quickly(posix, &found), count);
    ck_assert_msg(XXH128_isEqual(wanted, found), "other states after %zu of: %s", slow.made, calls);
    return true;
}

static size_t compare_program(const struct sd_program *program, bool is_ordered)
{
    struct sd_changes changes;
    struct sd_posix posix;
    size_t compared = 0;
    const char *calls = recording_text(program);
    memset(&slow, 0, sizeof slow);
    slow.is_ordered = is_ordered;
    sd_tree_init(&slow.tree, &(struct sundew_config){0}, &test_arena);
    sd_changes_init(&changes, program);
    sd_posix_init(&posix, &changes, is_ordered, false);
    SD_EACH(recorded, program->calls) {
        make_slowly(&recorded->call);
        if (slow.made <= program->setup_count)
            continue;
        sd_posix_advance(&posix);
        if (slow.made == program->calls.count || slow.made % 4 == 0)
            compared += compare_point(&posix, calls);
    }
    sd_posix_free(&posix);
    sd_changes_free(&changes);
    return compared;
}

START_TEST(random_programs_have_the_states_of_the_rules)
{
    uint64_t seed = 1 + (uint64_t)_i;
    size_t compared = 0;
    for (size_t i = 0; i < 25; i++) {
        const struct sd_program program = random_recording(&seed, 10, (enum call_mix)(_i % 3));
        compared += compare_program(&program, _i >= 3);
    }
    ck_assert_uint_ge(compared, 40);
}

/* ---- Counts by hand ---- */

static const struct {
    const char *calls;
    unsigned long states;
    unsigned long ordered_states;
} counted[] = {{"write /a 0 1024", 2 * 2, 4},                   /* POSIX2 */
               {"write /a 0 2; write /a 0 1", 3, 3},            /* One sector, three contents. */
               {"write /a 1024 600", 3 * 3 * 3, 27},            /* POSIX4, POSIX5 */
               {"truncate /a 0", 2, 2},                         /* POSIX4 */
               {"truncate /a 0; write /a 0 512", 3 * 5, 15},    /* POSIX5 */
               {"mkdir /x; mkdir /y; unlink /a", 2 * 2 * 2, 4}, /* POSIX7 */
               {"mkdir /x; rename /a /x/a", 3, 3},              /* It needs the mkdir. */
               {"mkdir /x; link /a /x/a", 4, 3},                /* But a link does not. */
               {"unlink /d/b; rmdir /d", 3, 3},
               {"creat /n; fsync /n", 2, 2}, /* POSIX10 */
               {"chmod /a 600; fdatasync /a", 2, 2},
               {"chmod /a 600; fsync /a", 1, 1},
               {"mkdir /x; creat /x/n; fsync /x", 2, 1}, /* POSIX11 */
               {"write /a 0 1; rename /a /d/a; fsync /", 2, 2},
               {"write /a 0 1; creat /n; sync", 1, 1},                  /* POSIX14 */
               {"write /a 0 1; writeback /a 0 1024 start wait", 2, 2}}; /* POSIX16 */

START_TEST(small_programs_have_the_states_counted_by_hand)
{
    const struct sd_program program = recording_of(counted[_i].calls);
    struct sd_changes changes;
    mpz_t count;
    mpz_init(count);
    sd_changes_init(&changes, &program);
    for (int is_ordered = 0; is_ordered < 2; is_ordered++) {
        struct sd_posix posix;
        sd_posix_init(&posix, &changes, is_ordered, false);
        while (sd_posix_made(&posix) < program.calls.count)
            sd_posix_advance(&posix);
        ck_assert(sd_posix_count(&posix, count));
        ck_assert_uint_eq(mpz_get_ui(count),
                          is_ordered ? counted[_i].ordered_states : counted[_i].states);
        sd_posix_free(&posix);
    }
    sd_changes_free(&changes);
    mpz_clear(count);
}

/* Seventy unlinks are independent, and the rmdir needs them all. */
START_TEST(a_count_of_names_may_exceed_a_word)
{
    struct sd_text calls = {0};
    sd_text_add(&calls, "mkdir /x");
    for (int i = 0; i < 70; i++)
        sd_text_add(&calls, "; creat /x/%d", i);
    sd_text_add(&calls, "; sync");
    for (int i = 0; i < 70; i++)
        sd_text_add(&calls, "; unlink /x/%d", i);
    sd_text_add(&calls, "; rmdir /x");
    const struct sd_program program = recording_of(sd_text_finish(&calls, &test_arena));
    struct sd_changes changes;
    struct sd_posix posix;
    char digits[32];
    mpz_t count;
    mpz_init(count);
    sd_changes_init(&changes, &program);
    sd_posix_init(&posix, &changes, false, false);
    while (sd_posix_made(&posix) < program.calls.count)
        sd_posix_advance(&posix);
    ck_assert(sd_posix_count(&posix, count));
    ck_assert_str_eq(mpz_get_str(digits, 10, count), "1180591620717411303425");
    mpz_clear(count);
    sd_posix_free(&posix);
    sd_changes_free(&changes);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, random_programs_have_the_states_of_the_rules, 0, 6);
    tcase_add_loop_test(tests, small_programs_have_the_states_counted_by_hand, 0,
                        SD_COUNT(counted));
    tcase_add_test(tests, a_count_of_names_may_exceed_a_word);
}
