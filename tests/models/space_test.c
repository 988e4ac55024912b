/* A space holds exactly the subsets of pending pieces that rules P2 and P3 allow. */
#include "tests/support/test.h"

#include "models/devices/space.h"
#include "models/devices/x86.h"

enum {
    MEMORY = 2 * SD_LINE,
    PIECE_LIMIT = 11,
    EVENTS = 9
};

static bool is_allowed(const struct sd_pending *pending, uint32_t subset)
{
    for (size_t i = 0; i < pending->pieces.count; i++) {
        const struct sd_piece *piece = &pending->pieces.items[i];
        for (size_t j = 0; subset >> i & 1 && j < i; j++) {
            const struct sd_piece *older = &pending->pieces.items[j];
            bool overlaps = older->offset < piece->offset + piece->size &&
                            piece->offset < older->offset + older->size;
            bool ordered = piece->cached && older->cached && older->event < piece->event &&
                           sd_group_of(pending->model, older->offset) ==
                               sd_group_of(pending->model, piece->offset);
            if ((overlaps || ordered) && !(subset >> j & 1))
                return false;
        }
    }
    return true;
}

static sd_atom byte_in(const struct sd_pending *pending, uint32_t subset, uint64_t offset)
{
    sd_atom value = SD_FIRST_SYMBOL;
    for (size_t i = 0; i < pending->pieces.count; i++) {
        const struct sd_piece *piece = &pending->pieces.items[i];
        if (offset - piece->offset < piece->size && (value == SD_FIRST_SYMBOL || subset >> i & 1))
            value = (subset >> i & 1 ? piece->after : piece->before)[offset - piece->offset];
    }
    return value;
}

static struct sd_event random_event(uint64_t *seed, sd_atom *memory)
{
    static const struct sd_event_kind *const kinds[] = {
        SD_STORE, SD_STORE, SD_STORE, SD_STORE, SD_NT_STORE, SD_NT_STORE, SD_CLWB, SD_FENCE};
    struct sd_event event = {
        .kind = kinds[random_below(seed, SD_COUNT(kinds))], .size = SD_LINE, .grain = SD_WORD};
    event.offset = (uint64_t)random_below(seed, 2) * SD_LINE;
    if (!sd_is_store(&event))
        return event;
    event.offset += random_below(seed, 16);
    event.size = 1 + random_below(seed, 12);
    event.grain = event.size < 4 && random_below(seed, 2) ? 1 : SD_WORD;
    event.before = sd_arena_copy(&test_arena, memory + event.offset, event.size * sizeof *memory);
    for (size_t i = 0; i < event.size; i++)
        memory[event.offset + i] = random_below(seed, 3);
    event.after = sd_arena_copy(&test_arena, memory + event.offset, event.size * sizeof *memory);
    return event;
}

/* Narrows at random, and compares the count and the alternatives with a plain list of subsets. */
static void compare(struct sd_space *space, const struct sd_pending *pending, uint64_t *seed)
{
    static uint32_t subsets[1 << PIECE_LIMIT];
    size_t count = 0;
    for (uint32_t subset = 0; subset < 1U << pending->pieces.count; subset++) {
        if (is_allowed(pending, subset))
            subsets[count++] = subset;
    }
    mpz_t states;
    mpz_init(states);
    struct sd_atoms atoms = {0};
    for (int round = 0; round < 5; round++) {
        ck_assert(sd_space_is_sound(space));
        sd_space_count(space, states);
        ck_assert_uint_eq(mpz_get_ui(states), count);
        const struct sd_piece *piece =
            &pending->pieces.items[random_below(seed, (uint32_t)pending->pieces.count)];
        uint64_t offset = piece->offset + random_below(seed, piece->size);
        unsigned expected = 0;
        unsigned found = 0;
        for (size_t i = 0; i < count; i++)
            expected |= 1U << byte_in(pending, subsets[i], offset);
        atoms.count = 0;
        sd_space_alternatives(space, sd_space_symbol(space, offset), &atoms);
        SD_EACH(atom, atoms)
            found |= 1U << *atom;
        ck_assert_uint_eq(found, expected);

        sd_atom chosen = atoms.items[random_below(seed, (uint32_t)atoms.count)];
        size_t kept = 0;
        sd_space_narrow(space, sd_space_symbol(space, offset), chosen);
        for (size_t i = 0; i < count; i++) {
            if (byte_in(pending, subsets[i], offset) == chosen)
                subsets[kept++] = subsets[i];
        }
        count = kept;
    }
    free(atoms.items);
    mpz_clear(states);
}

START_TEST(counts_and_alternatives_match_plain_enumeration)
{
    uint64_t seed = 7;
    size_t compared = 0;
    for (int round = 0; round < 600; round++) {
        sd_atom memory[MEMORY] = {0};
        struct sd_event events[EVENTS];
        struct sd_pending pending = {.model = _i ? &sd_eadr : &sd_x86};
        struct sd_space space;
        for (size_t i = 0; i < EVENTS; i++)
            events[i] = random_event(&seed, memory);
        sd_space_init(&space);
        sd_space_watch(&space, NULL, &pending, events, EVENTS);
        for (uint32_t i = 0; i < EVENTS; i++) {
            sd_pending_begin(&pending, &events[i]);
            sd_pending_finish(&pending, &events[i], i);
            sd_space_advance(&space, &events[i]);
            if (pending.pieces.count == 0 || pending.pieces.count > PIECE_LIMIT)
                continue;
            assert_ok(sd_space_build(&space, &pending, &test_error));
            compare(&space, &pending, &seed);
            sd_space_undo(&space, 0);
            compared++;
        }
        sd_space_free(&space);
        sd_pending_free(&pending);
    }
    ck_assert_uint_gt(compared, 2000);
}

static unsigned long count_states(struct sd_space *space)
{
    mpz_t states;
    mpz_init(states);
    sd_space_count(space, states);
    unsigned long count = mpz_get_ui(states);
    mpz_clear(states);
    return count;
}

START_TEST(the_example_in_the_header_holds)
{
    static const sd_atom values[] = {0, 1, 2};
    const struct sd_event events[] = {
        {.kind = SD_STORE, .grain = 1, .size = 1, .before = &values[0], .after = &values[1]},
        {.kind = SD_STORE,
         .grain = 1,
         .size = 1,
         .offset = 1,
         .before = &values[0],
         .after = &values[1]},
        {.kind = SD_STORE, .grain = 1, .size = 1, .before = &values[1], .after = &values[2]}};
    struct sd_pending pending = {.model = &sd_x86};
    struct sd_space space;
    for (uint32_t i = 0; i < SD_COUNT(events); i++)
        sd_pending_finish(&pending, &events[i], i);
    sd_space_init(&space);
    sd_space_watch(&space, NULL, &pending, NULL, 0);
    assert_ok(sd_space_build(&space, &pending, &test_error));
    ck_assert_uint_eq(count_states(&space), 4);
    sd_space_narrow(&space, sd_space_symbol(&space, 1), 0);
    ck_assert_uint_eq(count_states(&space), 2);
    struct sd_option *newest_x = &space.cells.items->options[2];
    ck_assert(!newest_x->live);

    newest_x->live = true; /* Against SP1. */
    ck_assert(!sd_space_is_sound(&space));
    sd_space_free(&space);
    sd_pending_free(&pending);
}

START_TEST(sets_of_values_match_plain_loops)
{
    uint64_t seed = 3;
    for (int round = 0; round < 500; round++) {
        uint8_t value = (uint8_t)random_below(&seed, 256);
        uint8_t loose = (uint8_t)random_below(&seed, 256);
        sd_atom first = random_below(&seed, 128);
        sd_atom end = first + random_below(&seed, 192);
        struct sd_byte_set around = sd_byte_set_around(value, loose);
        struct sd_byte_set set = sd_byte_set_between(&around, first, end);
        uint32_t rank = 0;
        bool agrees = true;
        for (sd_atom other = 0; other <= SD_UNREADABLE_BYTE; other++) {
            bool belongs =
                ((other ^ value) & ~(unsigned)loose) == 0 && other >= first && other < end;
            agrees = agrees && sd_byte_set_has(&set, other) == belongs &&
                     sd_byte_set_rank(&set, other) == rank;
            if (belongs)
                agrees = agrees && sd_byte_set_at(&set, rank++) == other;
        }
        ck_assert(agrees && sd_byte_set_size(&set) == rank);
    }
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_example_in_the_header_holds);
    tcase_add_test(tests, sets_of_values_match_plain_loops);
    tcase_add_loop_test(tests, counts_and_alternatives_match_plain_enumeration, 0, 2);
}
