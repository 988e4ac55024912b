/* Key-value stores: what the built-in bounds reach, what each durability allows, and bad input. */
#include "tests/support/program.h"

#define STORES "$PORTS/stores.so --jobs 1 --unit "

START_TEST(a_correct_store_passes)
{
    json_t *report = expect_json(0, "check " STORES "%s", _i ? "log" : "table");
    const char *parts = json_of(report, "parts");
    assert_contains(parts, "growth");
    assert_contains(parts, "wear");
    if (_i == 0)
        ck_assert_str_eq(text_of(report, "verdict"), "clean");
    ck_assert_int_eq(strstr(parts, "collisions") != NULL, _i == 0);
    ck_assert_int_eq(number_of(report, "workloads_skipped"), 0);
}

static const struct {
    const char *store;
    const char *bug;
    const char *kind;
    const char *words;
} bugs[] = {
    {"table", "unflushed-chain", "durability", "is missing"},
    {"table", "unflushed-growth", "durability", "is missing"},
    {"table", "leaves-twin", "unusable", "exists, once the probe has deleted the keys"},
    {"table", "stale-cache", "tree", "has the value of another put"},
    {"table", "lists-removed", "unreadable", "iterate lists key 0"},
    {"table", "small", "result", "declares a capacity of 300 keys"},
    {"log", "early-switch", "atomicity", "is missing"},
    {"log", "erases-once", "device", "not erased"},
    {"log", "appends-to-torn", "device", "in the probe's put"},
    {"log", "drops-when-full", "unusable", "is missing"},
    {"log", "stays-full", "unusable", "never_reclaims"},
    {"log", "ends-at-ones", "durability", "ones"},
    {"log", "compares-prefix", "tree", "aaaa"},
    {"log", "short-copy", "unusable", "byte 39 of key"},
    {"log", "first-open", "unmountable", "first-open"},
};

START_TEST(the_built_in_bounds_find_each_bug)
{
    json_t *report =
        expect_json(1, "check " STORES "%s --bug %s --first", bugs[_i].store, bugs[_i].bug);
    ck_assert_str_eq(text_of(report, "findings.0.kind"), bugs[_i].kind);
    assert_contains(json_of(report, "findings.0"), bugs[_i].words);
    assert_contains(expect(1, "sundew replay %s --trust", text_of(report, "findings.0.trace")).out,
                    "The trace still fails.");
}

START_TEST(a_finding_is_shrunk_drawn_and_accepted)
{
    static const char check[] = "check " STORES "table --bug unflushed-chain --baseline known.xml";
    json_t *report = expect_json(0, "%s --update-baseline", check);
    ck_assert_uint_eq(size_of(report, "findings"), 1);
    ck_assert_uint_eq(size_of(report, "findings.0.workload"), 4); /* Three fill the bucket. */
    assert_contains(text_of(report, "findings.0.suggestion"), "flush");
    assert_contains(read_text(text_of(report, "findings.0.picture")), "keys");
    expect(1, "sundew %s --bug unflushed-growth", check);
}

/* The probe meets the first bug after any call, and the second only after a torn put. */
START_TEST(the_probes_failures_are_one_finding_for_each_cause)
{
    static const char check[] = "check " STORES "log --seq 1 --budget 8 --bug erases-once";
    ck_assert_uint_eq(size_of(expect_json(1, "%s", check), "findings"), 1);
    ck_assert_uint_eq(size_of(expect_json(1, "%s --bug appends-to-torn", check), "findings"), 2);
}

/* The switch of banks fails, yet takes effect. The log then appends to the old bank. */
START_TEST(a_store_goes_on_after_an_error_in_a_long_workload)
{
    static const char check[] =
        "check " STORES "log --faults 1 --fail erase --tear word --budget 1";
    json_t *report = expect_json(1, "%s --bug forgets-failure --first", check);
    assert_contains(json_of(report, "findings.0.workload"), "fail erase 2");
    expect(0, "sundew %s --shard 0/8", check);
}

START_TEST(each_durability_allows_what_it_says)
{
    static const char *const names[] = {"on-return", "at-commit", "in-order", "together"};
    /* By what the store keeps, and then by what it declares. */
    static const bool passes[4][4] = {{1, 1, 1, 0}, {0, 1, 0, 0}, {0, 1, 1, 0}, {0, 1, 1, 1}};
    for (size_t declared = 0; declared < SD_COUNT(names); declared++)
        expect(!passes[_i][declared],
               "sundew check " STORES "disk --seq 2 --first --option keeps=%s --option declares=%s",
               names[_i], names[declared]);
}

START_TEST(further_crashes_strike_the_probe)
{
    json_t *report = expect_json(0, "check " STORES "disk --crashes 3 --seq 1 --option "
                                    "keeps=at-commit --option declares=at-commit");
    ck_assert_str_eq(text_of(report, "verdict"), "clean");
    write_text("w", "put a 3\ncrash\nput b 0\nremount\ndelete a\n");
    expect(0, "sundew check " STORES "log --workload w --crashes 2 --budget 8");
    expect(1, "sundew check " STORES "log --workload w --bug appends-to-torn --first");
}

START_TEST(a_long_workload_survives_its_checkpoints)
{
    expect(0, "seq 30000 | awk '{ print NR %% 50 ? \"put \" NR %% 4 \" 4\" : \"commit\" }' >long");
    write_text("w", "put 1 4\ndelete 2\n");
#ifdef __SANITIZE_ADDRESS__
    const int megabytes = 512; /* The sanitizer holds freed memory back. */
#else
    const int megabytes = 64;
#endif
    static const char check[] = "sundew check " STORES "disk --setup long --workload w";
    expect(0, "%s --memory %d --option keeps=in-order --option declares=in-order", check,
           megabytes);
}

START_TEST(the_fuzzer_grows_a_table)
{
    json_t *report = expect_json(1, "fuzz " STORES "table --bug small --first --runs 20000");
    assert_contains(text_of(report, "findings.0.summary"), "capacity");
    expect(0, "sundew fuzz " STORES "log --runs 30");
}

START_TEST(mutate_drops_the_flushes)
{
    assert_contains(expect(0, "sundew mutate " STORES "disk --seq 1").out, "1 needed");
}

static const char *const bad_workloads[][3] = {
    {"log", "put a 1\nput abcde 1",
     "w:2: the key 'abcde' has 5 bytes, but the store declares keys of 1 to 4"},
    {"log", "delete \"\"", "has 0 bytes"},
    {"log", "put a 41", "w:1: the value has 41 bytes, but the store declares values of 0 to 40"},
    {"log", "put a 4 zeros ones", "both"},
    {"log", "creat /a", "w:1: a key-value store has no call creat"},
    {"log", "put a 1; first-open", "first call"},
    {"table", "get 0", "whose keys are the numbers from 1 to"},
    {"table", "get 01", "leading zeros"},
    {"disk", "put 1 4 ones", "reserves"},
};

START_TEST(a_call_beyond_the_limits_is_refused)
{
    write_text("w", bad_workloads[_i][1]);
    assert_contains(expect(2, "sundew check " STORES "%s --workload w", bad_workloads[_i][0]).err,
                    bad_workloads[_i][2]);
}

START_TEST(other_bad_input_is_refused)
{
    assert_contains(expect(2, "sundew check " STORES "log --model block").err, "flash");
    assert_contains(expect(2, "sundew check " STORES "log --bounds ace").err, "keys, thorough");
    assert_contains(expect(2, "sundew check " STORES "log --contract fsync").err, "durability");
    assert_contains(expect(2, "sundew check " STORES "log --threads 2").err, "one thread");
    write_text("b.xml", "<bounds version='1' name='b'><calls>put {a,abcdef} 1</calls></bounds>");
    assert_contains(expect(2, "sundew check " STORES "log --bounds ./b.xml").err, "'abcdef' has 6");
    write_text("w", "delete /a\n");
    assert_contains(expect(2, "sundew check " TINY " --workload w").err,
                    "w:1: delete is a call of");
}

START_TEST(a_malformed_store_is_refused)
{
    static const char *const members[][2] = {
        {".key_max = 1, .value_max = 1", "required function get"},
        {".get = get, .value_max = 1", "either key_max"},
        {".get = get, .key_max = 1, .last_key = 1, .value_max = 1", "either key_max"},
        {".get = get, .key_max = 2000, .value_max = 1", "key_max <= 1024"},
        {".get = get, .key_max = 1", "value_max"},
        {".get = get, .key_max = 1, .value_max = 1, .durability = 1", "needs the function commit"}};
    struct sd_text source = {0};
    sd_text_add(&source, "#include <sundew/kv.h>\nstatic int f() { return 0; }\n"
                         "static int64_t get() { return 0; }\n");
    for (size_t i = 0; i < SD_COUNT(members); i++)
        sd_text_add(&source,
                    "SUNDEW_KV(s%zu) = {2, .config.device_size = 64, .open = f, .put = f, %s};\n",
                    i, members[i][0]);
    write_text("bad.c", sd_text_finish(&source, &test_arena));
    expect(0, "sundew cc -w bad.c -o bad.so");
    for (size_t i = 0; i < SD_COUNT(members); i++)
        assert_contains(expect(2, "sundew check ./bad.so --unit s%zu", i).err, members[i][1]);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_correct_store_passes, 0, 2);
    tcase_add_loop_test(tests, the_built_in_bounds_find_each_bug, 0, SD_COUNT(bugs));
    tcase_add_test(tests, a_finding_is_shrunk_drawn_and_accepted);
    tcase_add_test(tests, the_probes_failures_are_one_finding_for_each_cause);
    tcase_add_test(tests, a_store_goes_on_after_an_error_in_a_long_workload);
    tcase_add_loop_test(tests, each_durability_allows_what_it_says, 0, 4);
    tcase_add_test(tests, further_crashes_strike_the_probe);
    tcase_add_test(tests, a_long_workload_survives_its_checkpoints);
    tcase_add_test(tests, the_fuzzer_grows_a_table);
    tcase_add_test(tests, mutate_drops_the_flushes);
    tcase_add_loop_test(tests, a_call_beyond_the_limits_is_refused, 0, SD_COUNT(bad_workloads));
    tcase_add_test(tests, other_bad_input_is_refused);
    tcase_add_test(tests, a_malformed_store_is_refused);
}
