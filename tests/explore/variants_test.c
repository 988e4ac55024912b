/* A suite goes through the variants that a port declares; and the suites for Linux. */
#include "tests/support/program.h"

#define CHECK "check $PORTS/linux_calls.so --bounds s.xml"

static void write_suite(void)
{
    write_text("s.xml", "<bounds version='1' name='s'><each name='v' of='variants'>"
                        "<part name='$(v)' variant='$(v)'><search><stage>"
                        "<calls>creat /a; sync; setxattr /a user.a 8; fsync /a</calls>"
                        "<calls>creat /a; direct-write /a 0 4096</calls>"
                        "</stage></search></part></each></bounds>");
}

START_TEST(each_part_has_the_calls_and_the_contract_of_its_variant)
{
    static const struct {
        const char *name;
        json_int_t workloads;
    } parts[] = {{"default", 1}, {"deferred", 1}, {"direct", 2}, {"future", 0}};
    write_suite();
    json_t *report = expect_json(0, CHECK " --jobs %d", _i);
    ck_assert_uint_eq(size_of(report, "parts"), SD_COUNT(parts));
    for (size_t i = 0; i < SD_COUNT(parts); i++) {
        ck_assert_str_eq(text_of(report, formatted("parts.%zu.name", i)), parts[i].name);
        ck_assert_int_eq(number_of(report, formatted("parts.%zu.workloads", i)),
                         parts[i].workloads);
    }
    assert_contains(json_of(report, "notes"),
                    "the variant future (unknown value of durable 'never'");
}

START_TEST(a_trace_records_its_variant)
{
    write_suite();
    json_t *report =
        expect_json(1, CHECK " --jobs 1 --bug fsync_omits_xattrs --bug direct_write_is_dropped");
    ck_assert_str_eq(text_of(report, "bounds.contract"), "atomic-data");
    bool has_each[2] = {false};
    for (size_t i = 0; i < size_of(report, "findings"); i++) {
        const char *trace = text_of(report, formatted("findings.%zu.trace", i));
        bool is_direct = strstr(read_text(trace), "direct-write");
        has_each[is_direct] = true;
        assert_contains(read_text(trace), is_direct ? "direct=on" : "durable=sync");
        assert_contains(expect(1, "sundew replay %s --trust", trace).out, "still fails.");
    }
    ck_assert(has_each[0] && has_each[1]);
    assert_contains(expect(1, "sundew " CHECK " --jobs 1 --bug direct_write_is_dropped").out,
                    "found with: --option direct=on\n");
}

START_TEST(what_the_user_has_chosen_stays)
{
    write_suite();
    assert_contains(expect(0, "sundew " CHECK " --jobs 1 --option durable=return").out,
                    "the variant deferred (it would override --option durable=return)");
    expect(1, "sundew " CHECK " --jobs 1 --contract atomic-data");
}

START_TEST(a_run_of_variants_is_sharded_and_merged)
{
    write_suite();
    shell("for i in 0 1; do sundew " CHECK
          " --jobs 1 --bug direct_write_is_dropped --shard $i/2; done");
    json_t *report = expect_json(1, "merge sundew-out --trust");
    assert_contains(json_of(report, "findings.0.workload"), "direct-write");
}

START_TEST(variants_are_listed_and_named_exactly)
{
    assert_contains(expect(0, "sundew list $PORTS/linux_calls.so").out,
                    "deferred: --option durable=sync");
    write_text("s.xml", "<bounds version='1' name='s'><part name='p' variant='defered'>"
                        "<search><stage><calls>sync</calls></stage></search></part></bounds>");
    assert_contains(expect(2, "sundew " CHECK).err, "did you mean 'deferred'");
}

/* The switch has no effect under the default options. */
START_TEST(linux_features_finds_a_bug_of_one_variant)
{
    json_t *report = expect_json(1, "check $PORTS/linux_calls.so --jobs 1 --bounds linux-features"
                                    " --first --bug direct_write_is_dropped");
    assert_contains(json_of(report, "findings.0.workload"), "direct-write");
}

START_TEST(fsyncs_finds_a_forgotten_orphan)
{
    write_text("s.xml",
               "<bounds version='1' name='s'><include bounds='fsyncs' only='nameless'/></bounds>");
    expect(0, "sundew check ext4 --jobs 1 --bounds s.xml");
    expect(1, "sundew check ext4 --jobs 1 --bounds s.xml --first --bug orphans-not-recovered");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_part_has_the_calls_and_the_contract_of_its_variant, 1, 3);
    tcase_add_test(tests, linux_features_finds_a_bug_of_one_variant);
    tcase_add_test(tests, fsyncs_finds_a_forgotten_orphan);
    tcase_add_test(tests, a_trace_records_its_variant);
    tcase_add_test(tests, what_the_user_has_chosen_stays);
    tcase_add_test(tests, a_run_of_variants_is_sharded_and_merged);
    tcase_add_test(tests, variants_are_listed_and_named_exactly);
}
