/* Stores in the port's own words, and the device's map, tried on tests/ports/naming.c. */
#include "subjects/subjects.h"
#include "tests/support/program.h"
#include "traces/trace.h"

#define TRACE "sundew-out/trace.xml"

/* As its trace has it, and so without the port. */
static const struct sd_segment *crashed_call(const char *port, const char *unit)
{
    static struct sd_finding finding;
    expect(1, "sundew check %s --unit %s --jobs 1 --first", port, unit);
    expect(0, "mv sundew-out/*-1.xml " TRACE);
    assert_ok(sd_trace_read(TRACE, sd_profiles, &test_arena, &finding, &test_error));
    return &finding.segments.items[1];
}

/* Such as "*node: 32 bytes; tail: 0 → 7". */
static const char *words_at(const struct sd_segment *call, uint64_t offset)
{
    struct sd_text text = {0};
    SD_EACH(store, *call) {
        if (store->kind->role != SD_ROLE_STORE || store->offset != offset)
            continue;
        sd_text_add(&text, "%s: %s", store->target ? store->target : "?", store->change);
        SD_EACH(change, store->changes)
            sd_text_add(&text, "; %s: %s → %s%s", change->name, change->before, change->after,
                        change->is_lost ? " (lost)" : "");
    }
    return sd_text_finish(&text, &test_arena);
}

static const char draft[] = "copy of draft: 32 bytes; tail: 0 → 7; state: FREE → TAKEN; "
                            "delta: 0 → -2; name: 0 → \"foo\"; high: 0 → 5; sequence: 0 → 9";

START_TEST(stores_are_named_as_the_code_names_them)
{
    const struct sd_segment *call = crashed_call("$PORTS/naming.so", "memory");
    ck_assert_str_eq(words_at(call, 64), "node->tail: 0 → 0x2080");
    ck_assert_str_eq(words_at(call, 96), "node->tail: 0 → 0x11"); /* NM3: the helper's caller. */
    ck_assert_str_eq(words_at(call, 128), draft);
    ck_assert_str_eq(words_at(call, 160), "?: 0 → 0x2222222222222222"); /* NM2 */
    ck_assert_str_eq(words_at(call, 200), "mount.pool->nodes[4].state: FREE → TAKEN");
    ck_assert_str_eq(words_at(call, 240), "pool->nodes[5].name[0..2]: 0 → \"abc\"");
    ck_assert_str_eq(words_at(call, 280), "part of pool->nodes[6]: 0 → 0x808; high: 0 → 0x101");
    ck_assert_str_eq(words_at(call, 320), "pool->either[0].right: 0 → 0x44");
    ck_assert_str_eq(words_at(call, 328), "*word: 0 → 0x33"); /* Neither member of the union. */
    ck_assert_str_eq(words_at(call, 376), "pool->grid[1][2]: 0 → 0x55");
    ck_assert_str_eq(words_at(call, 384), "pool->slots[0]: 0 → 0x77");
    ck_assert_str_eq(words_at(call, 400), "pool->count: 0 → 1"); /* And not slots[2]. */
    ck_assert_str_eq(call->items[0].source.function, "set_tail");
}

START_TEST(optimised_code_is_named_from_its_registers)
{
    expect(0, "sundew cc -O2 $SOURCE/tests/ports/naming.c -o fast.so");
    const struct sd_segment *call = crashed_call("./fast.so", "memory");
    ck_assert_str_eq(words_at(call, 64), "node->tail: 0 → 0x2080");
    ck_assert_str_eq(words_at(call, 128), draft);
    ck_assert_str_eq(words_at(call, 160), "?: 0 → 0x2222222222222222");
}

/* NM1: the text now says that the store is to another member. */
START_TEST(an_edited_or_missing_source_makes_no_false_name)
{
    expect(0, "cp $SOURCE/tests/ports/naming.c . && sundew cc naming.c -o own.so");
    expect(0, "sed -i 's/node->tail = 0x2080/node->delta = 1/' naming.c");
    ck_assert_str_eq(words_at(crashed_call("./own.so", "memory"), 64), "node->tail: 0 → 0x2080");
    expect(0, "rm naming.c");
    ck_assert_str_eq(words_at(crashed_call("./own.so", "memory"), 64), "?: 0 → 0x2080");
}

START_TEST(a_block_write_names_its_fields_and_bytes)
{
    const struct sd_segment *call = crashed_call("$PORTS/naming.so", "disk");
    ck_assert_str_eq(words_at(call, 0),
                     "copy of *head and what follows: 512 bytes; tail: 0 → 0x66");
    ck_assert_str_eq(words_at(call, 512),
                     "?: 1024 bytes; byte 512: 0 → 1 (lost); node[0].tail: 0 → 0x66; "
                     "node[2].tail: 0 → 1; byte 300: 0 → 1");
}

START_TEST(the_map_tells_durable_from_pending_and_lost)
{
    struct sd_text text = {0};
    const struct sd_segment *call = crashed_call("$PORTS/naming.so", "disk");
    SD_EACH(region, call->map) {
        sd_text_add(&text, "[%s", region->label);
        SD_EACH(extent, *region)
            sd_text_add(&text, " %d+%d:%d %s%s", (int)extent->offset, (int)extent->size,
                        (int)extent->event, sd_standing_names[extent->standing],
                        extent->culprit ? "!" : "");
        sd_text_add(&text, "]");
    }
    ck_assert_str_eq(sd_text_finish(&text, &test_arena),
                     "[ 0+512:1 durable][table 512+512:3 pending! 1024+512:3 lost!]"
                     "[ 1536+512:4 pending!]");
    expect(0, "sundew draw " TRACE " drawn.svg");
    const char *picture = read_text("drawn.svg");
    const char *const parts[] = {"sector 1&#45;2", "◐ 3", "✕ 3", "■ 1", "✕ byte 512: 0 → 1"};
    for (size_t i = 0; i < SD_COUNT(parts); i++)
        assert_contains(picture, parts[i]);

    expect(0, "sed -i 's/<extent offset=\"1024\"/<extent offset=\"9999\"/' " TRACE);
    assert_contains(expect(2, "sundew draw " TRACE " drawn.svg").err, "outside its region");
}

START_TEST(a_tear_that_no_read_shows_is_mapped_as_torn)
{
    const struct sd_segment *call = crashed_call("$PORTS/naming.so", "chip");
    ck_assert_uint_eq(call->map.count, 1);
    ck_assert_uint_eq(call->map.items[0].size, 4096);
    ck_assert_uint_eq(call->map.items[0].count, 1);
    ck_assert_int_eq(call->map.items[0].items[0].standing, SD_STANDS_TORN);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, stores_are_named_as_the_code_names_them);
    tcase_add_test(tests, optimised_code_is_named_from_its_registers);
    tcase_add_test(tests, an_edited_or_missing_source_makes_no_false_name);
    tcase_add_test(tests, a_block_write_names_its_fields_and_bytes);
    tcase_add_test(tests, the_map_tells_durable_from_pending_and_lost);
    tcase_add_test(tests, a_tear_that_no_read_shows_is_mapped_as_torn);
}
