/* What is stored depends on names, and not on the order of an enum or on the oracle's wording. The
 * numbers here are those that stored files hold: a change that fails this test outdates them. */
#include "oracle/codes.h"
#include "oracle/problem.h"
#include "tests/support/program.h"

#define CHECK "sundew check " TINY " --jobs 1 --bounds %s --seq 2 --bug %s"

/* No address is part of these, so they hold for any build of the port. */
static const struct {
    const char *bug;
    const char *trace;
    const char *key;
} keys[] = {{"wrong_error", "unlink-1.xml", "11440383111218433067"},
            {"loses_size_at_unmount", "truncate-1.xml", "11586675342726416676"},
            {"leaks", "rename-1.xml", "1340579185861408114"},
            {"name_unfenced", "creat-1.xml", "4794102565324307528"},
            {"never_mounts", "mkfs-1.xml", "15578469513144329531"}};

START_TEST(a_key_is_that_of_stored_traces)
{
    expect(1, CHECK, tiny_bounds(), keys[_i].bug);
    expect(0, "grep -q 'key=\"%s\"' sundew-out/%s", keys[_i].key, keys[_i].trace);
}

START_TEST(a_baseline_names_its_signs)
{
    expect(0, CHECK " --baseline b.xml --update-baseline", tiny_bounds(), "wrong_error");
    assert_contains(read_text("b.xml"),
                    "signs=\"wrong-result\" earlier-crash=\"no\" runs=\"5168d15b1054e238\"");
    expect(0, CHECK " --baseline b.xml", tiny_bounds(), "wrong_error");

    /* It may list the shape instead. */
    expect(0, "sed -i s/wrong-result/599d9b69/ b.xml");
    expect(0, CHECK " --baseline b.xml", tiny_bounds(), "wrong_error");
    expect(0, "sed -i s/599d9b69/wrong-read/ b.xml");
    expect(1, CHECK " --baseline b.xml", tiny_bounds(), "wrong_error");
}

START_TEST(a_problem_may_be_reworded)
{
    struct sd_problem old = sd_problem(&test_arena, SD_UNUSABLE, "probe-fails", "one wording");
    struct sd_problem new = sd_problem(&test_arena, SD_UNUSABLE, "probe-fails", "another");
    ck_assert(sd_problems_alike(&old, &new));
    sd_problem_name_call(&new, SD_WRITE);
    ck_assert_uint_eq(new.shape, old.shape + 9);
    ck_assert_str_eq(sd_problem_sign(&new, &test_arena), "probe-fails/write");
}

START_TEST(a_new_name_needs_no_list)
{
    ck_assert_uint_eq(sd_code_of(SD_CALL_NAMES, "abc"), 0x32d153ff); /* XXH32 */
    ck_assert_ptr_null(sd_listed_name(SD_CALL_NAMES, 25));
    ck_assert_ptr_null(sd_listed_name(SD_KIND_NAMES, 23));
}

START_TEST(no_two_calls_or_kinds_share_a_code)
{
    for (enum sd_op op = 0; op < SD_OP_COUNT; op++) {
        for (enum sd_op other = 0; other < op; other++)
            ck_assert_uint_ne(sd_op_code(op), sd_op_code(other));
    }
    /* Some keys have room for only a byte of it. */
    for (enum sd_kind kind = 0; kind < SD_KIND_COUNT; kind++) {
        for (enum sd_kind other = 0; other < kind; other++)
            ck_assert_uint_ne((uint8_t)sd_kind_code(kind), (uint8_t)sd_kind_code(other));
    }
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_key_is_that_of_stored_traces, 0, SD_COUNT(keys));
    tcase_add_test(tests, a_baseline_names_its_signs);
    tcase_add_test(tests, a_problem_may_be_reworded);
    tcase_add_test(tests, a_new_name_needs_no_list);
    tcase_add_test(tests, no_two_calls_or_kinds_share_a_code);
}
