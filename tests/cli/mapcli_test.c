/* `sundew pmem` on the maps that come with PMDK, built here from libpmemobj-dev's examples. */
#include "tests/support/program.h"

/* hashmap_atomic reports on its recovery among its keys. */
#define OBSERVED                                                                                   \
    "pmem --pool pool --input input --observe p --budget 6 --jobs 1 "                              \
    "--ignore '^(count dirty|old count|rebuild)'"

static const char *const maps[] = {"btree",      "rtree",      "rbtree",        "skiplist",
                                   "hashmap_tx", "hashmap_rp", "hashmap_atomic"};

/* hashmap_atomic copies a persistent pointer that straddles two lines, and its recovery takes the
 * second half for the whole. This edit makes the first half persistent first. */
#define REPAIR                                                                                     \
    "s/^.D_RW(hashmap)->buckets = D_RO(hashmap)->buckets_tmp;/"                                    \
    "D_RW(hashmap)->buckets.oid.pool_uuid_lo = hashmap.oid.pool_uuid_lo; pmemobj_persist(pop, \\&D_RW(hashmap)->buckets, 8); &/"

/* `edit` is a sed script. */
static void build(const char *edit)
{
    expect(0, "$SOURCE/tests/programs/build-mapcli mapcli '%s' sundew cc --program", edit);
}

static void create_pool(const char *map)
{
    expect(0, "rm -f pool && ./mapcli %s pool 1 </dev/null", map);
}

START_TEST(each_map_survives_inserts_and_removes)
{
    build(REPAIR);
    write_text("input", "i 1\ni 2\nr 1\n");
    for (size_t i = 0; i < SD_COUNT(maps); i++) {
        create_pool(maps[i]);
        json_t *report = expect_json(0, OBSERVED " -- ./mapcli %s pool 1", maps[i]);
        ck_assert_int_gt(number_of(report, "crash_points"), 10);
    }
}

START_TEST(hashmap_atomics_torn_pointer_is_found)
{
    build("");
    create_pool("hashmap_atomic");
    write_text("input", "i 1\nr 1\n");
    json_t *report = expect_json(1, OBSERVED " -- ./mapcli hashmap_atomic pool 1");
    ck_assert_uint_eq(size_of(report, "findings"), 1);
    ck_assert_str_eq(text_of(report, "findings.0.kind"), "fault");
    assert_contains(text_of(report, "findings.0.sources.0"), "hashmap_atomic.c:");
}

/* A remove commits, and a second transaction then rehashes the same keys. */
START_TEST(a_hash_tables_keys_may_come_in_any_order)
{
    build("");
    write_text("input", "i 11\ni 12\ni 13\nr 11\n");
    create_pool("hashmap_tx");
    expect(1, "sundew " OBSERVED " --first -- ./mapcli hashmap_tx pool 1");
    create_pool("hashmap_tx");
    expect(0, "sundew " OBSERVED " --any-order words -- ./mapcli hashmap_tx pool 1");
}

/* pmemobj_create is not atomic, and mapcli takes any file that exists for a pool. */
START_TEST(a_half_made_pool_is_the_one_finding_in_creation)
{
    build("");
    write_text("input", "");
    for (size_t i = 0; i < SD_COUNT(maps); i++) {
        expect(0, "rm -f pool");
        json_t *report = expect_json(1, OBSERVED " -- ./mapcli %s pool 1", maps[i]);
        ck_assert_uint_eq(size_of(report, "findings"), 1);
        assert_contains(text_of(report, "findings.0.summary"), "failed to open pool");
    }
}

/* The source is not ours to keep, so its lines are looked up. */
static long line_of_rotation(void)
{
    build("");
    long line = strtol(expect(0, "sed -n '/^btree_map_rotate_right/,/^}/{/TX_ADD(rsb)/=}' "
                                 "mapcli.sources/tree_map/btree_map.c")
                           .out,
                       NULL, 10);
    ck_assert_int_gt(line, 0);
    return line;
}

START_TEST(the_fuzzer_finds_a_missing_tx_add)
{
    long line = line_of_rotation();
    build(formatted("%lds/.*//", line));
    create_pool("btree");
    write_text("input", "i 1\nr 1\n");
    json_t *report =
        expect_json(1, OBSERVED " --fuzz --runs 2000 --first -- ./mapcli btree pool 1");
    assert_contains(json_of(report, "findings.0"), formatted("btree_map.c:%ld", line + 1));
    assert_contains(json_of(report, "findings.0"), "transaction");
}

START_TEST(a_duplicated_tx_add_is_a_warning)
{
    write_text("input", "i 1\n");
    for (int is_duplicated = 0; is_duplicated < 2; is_duplicated++) {
        build(is_duplicated ? "s/TX_ADD_FIELD(map, root);/& &/" : "");
        create_pool("btree");
        json_t *report = expect_json(0, OBSERVED " -- ./mapcli btree pool 1");
        ck_assert_int_eq(strstr(json_of(report, "warnings"), "transaction") != NULL, is_duplicated);
    }
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, each_map_survives_inserts_and_removes);
    tcase_add_test(tests, a_half_made_pool_is_the_one_finding_in_creation);
    tcase_add_test(tests, a_hash_tables_keys_may_come_in_any_order);
    tcase_add_test(tests, hashmap_atomics_torn_pointer_is_found);
    tcase_add_test(tests, the_fuzzer_finds_a_missing_tx_add);
    tcase_add_test(tests, a_duplicated_tx_add_is_a_warning);
}
