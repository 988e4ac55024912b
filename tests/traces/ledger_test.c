/* Ledgers of the first release, each with the report that its `merge` gave, and those of today. */
#include "explore/run/ledger.h"
#include "explore/run/ledger_diagnostics.h"
#include "tests/support/program.h"

#define STORED "$SOURCE/tests/traces/version-1/"
#define FALSELY_CLEAN "sundew check ext4 --bug stale-tail-revealed --first --jobs 1 --out o"

static json_t *copy_ledgers(const char *name)
{
    expect(0,
           "cp -r " STORED "ledgers/%s o && cp " STORED
           "replayed-block.workload . && chmod -R u+w .",
           name);
    return json_load_file("o/report.json", 0, NULL);
}

static void assert_same(json_t *former, json_t *report, const char *const *keys)
{
    for (; *keys; keys++)
        ck_assert_str_eq(json_of(report, *keys), json_of(former, *keys));
}

static void assert_has_keys(json_t *former, json_t *object)
{
    const char *key;
    json_t *value;
    json_object_foreach(former, key, value)
        ck_assert_msg(json_object_get(object, key), "%s is gone", key);
}

static const char *const counts[] = {"workloads",
                                     "workloads_planned",
                                     "crash_points",
                                     "crash_states",
                                     "crash_states_covered",
                                     "recoveries",
                                     NULL};

static const char *const violated[] = {"violated", "background"};

/* The release had a finding for each. */
static void assert_has_symptom(json_t *report, json_t *former)
{
    for (size_t i = 0; i < size_of(report, "findings"); i++) {
        json_t *symptoms = member(report, formatted("findings.%zu.symptoms", i));
        for (size_t j = 0; j < json_array_size(symptoms); j++) {
            json_t *symptom = json_array_get(symptoms, j);
            if (strcmp(text_of(symptom, "kind"), text_of(former, "kind")) == 0 &&
                strstr(json_of(symptom, "calls"), formatted("\"%s\"", text_of(former, "calls.0"))))
                return;
        }
    }
    ck_abort_msg("no finding has this symptom: %s", text_of(former, "summary"));
}

START_TEST(a_merge_gives_the_findings_and_the_counts_of_the_release)
{
    static const char *const parts[] = {"kind", "summary", "workload", NULL};
    static const size_t causes[] = {2, 1};
    json_t *former = copy_ledgers(violated[_i]);
    json_t *report = expect_json(1, "merge o");
    assert_same(former, report, counts);
    assert_has_keys(former, report);
    assert_has_keys(member(former, "bounds"), member(report, "bounds"));
    ck_assert_uint_eq(size_of(report, "findings"), causes[_i]);
    for (size_t i = 0; i < size_of(former, "findings"); i++) {
        json_t *finding = json_array_get(member(former, "findings"), i);
        assert_has_keys(finding, member(report, "findings.0"));
        assert_has_symptom(report, finding);
    }
    assert_same(member(former, "findings.0"), member(report, "findings.0"), parts);
    json_decref(former);
}

/* LED5. The release passed this port, which fails. */
START_TEST(what_the_release_called_clean_is_bounded)
{
    json_t *former = copy_ledgers("clean");
    json_t *report = expect_json(3, "merge o --exhaustive");
    ck_assert_str_eq(text_of(former, "verdict"), "clean");
    ck_assert_str_eq(text_of(report, "verdict"), "bounded");
    assert_same(former, report, counts);
    assert_contains(json_of(report, "limits"), "now runs seq-1 of ace, and seq-1 of syncs");
    assert_contains(json_of(report, "limits"), "dioread_nolock=off");
    assert_contains(json_of(report, "bounds.options"), "dioread_nolock=off");
    assert_contains(expect(0, "sundew merge o").out,
                    "bounded: no finding in 56 workloads, but an earlier release");
    json_decref(former);
}

/* LED5, LED7 */
START_TEST(resuming_says_why_it_starts_afresh_and_keeps_the_ledger)
{
    json_decref(copy_ledgers("clean"));
    const char *notes = expect(1, FALSELY_CLEAN " --resume").err;
    assert_contains(notes, "its results no longer count");
    assert_contains(notes, "ran only the bounds ace");
    expect(0, "cmp o/0-of-1.ledger.* " STORED "ledgers/clean/0-of-1.ledger");
    ck_assert_int_eq(number_of(expect_json(0, "merge o/0-of-1.ledger.*"), "workloads"), 56);
    expect(1, "sundew merge o");
}

START_TEST(a_failure_that_does_not_recur_leaves_the_merge_incomplete)
{
    json_decref(copy_ledgers("background"));
    expect(0, "sed -i 's/\"--bug\",\"[a-z-]*\",//' o/0-of-1.ledger");
    json_t *report = expect_json(3, "merge o");
    assert_contains(json_of(report, "notes"), "does not recur");
}

/* LED4 */
START_TEST(shards_of_two_releases_do_not_add_up)
{
    json_decref(copy_ledgers("violated"));
    expect(
        0,
        "rm o/1-of-2.ledger && sundew check nova --jobs 1 --workload replayed-block.workload --shard 1/2 --out o");
    assert_contains(expect(2, "sundew merge o").err, "different releases");
}

/* LED4: the tag only finds candidates. A ledger of version 2 has no digest. */
START_TEST(the_digest_decides_whether_a_run_is_the_same)
{
    const char *check = "sundew check " TINY " --jobs 1 --workload w --out o";
    write_text("w", "creat /a\n");
    expect(0, "%s && sed -i 's/\"digest\":\\[\"[0-9a-f]*/\"digest\":[\"1/' o/0-of-1.ledger", check);
    assert_contains(expect(2, "%s --resume", check).err, "is of a different run");
    expect(0, "sed -i 's/\"digest\"/\"unknown\"/; s/_ledger\":3/_ledger\":2/' o/0-of-1.ledger");
    ck_assert_str_eq(text_of(expect_json(0, "merge o"), "verdict"), "clean");

    /* A user's port must be the one that the shards checked, in whichever release. */
    expect(0, "sed -i 's/_ledger\":2/_ledger\":1/' o/0-of-1.ledger");
    assert_contains(expect(2, "sundew merge o").err, "differs from what the shards checked");
}

/* LED9 */
START_TEST(each_diagnostic_is_stored_by_name)
{
    for (unsigned kind = 0; kind < SD_DIAGNOSTIC_KIND_COUNT; kind++) {
        struct sd_diagnostic read;
        json_t *value = sd_diagnostic_json(&(struct sd_diagnostic){.kind = (uint8_t)kind});
        ck_assert(json_is_string(json_object_get(value, "kind")));
        ck_assert(sd_diagnostic_read(value, &read));
        ck_assert_uint_eq(read.kind, kind);
        json_decref(value);
    }
    const struct sd_diagnostic shortfall = {
        .address = 7, .kind = SD_FELL_SHORT, .shortfall = SD_MANY_FAILURES, .op = SD_RENAME};
    json_t *forms[] = {sd_diagnostic_json(&shortfall), json_pack("[iiii]", 7, 14, 2, 5)};
    ck_assert_str_eq(text_of(forms[0], "why"), "failures");
    ck_assert_str_eq(text_of(forms[0], "call"), "rename");
    for (size_t i = 0; i < SD_COUNT(forms); i++) {
        struct sd_diagnostic read;
        ck_assert(sd_diagnostic_read(forms[i], &read));
        ck_assert_mem_eq(&read, &shortfall, sizeof read);
        json_decref(forms[i]);
    }
}

/* LED9 */
START_TEST(errors_and_background_actions_are_stored_by_name)
{
    write_text("w", "unlink /b\ncreat /a\n");
    expect(0, "sundew check " TINY " --jobs 1 --workload w --out e");
    assert_contains(read_text("e/0-of-1.ledger"), "\"kind\":\"call-fails\",\"why\":\"ENOENT\"");
    assert_contains(expect(0, "sundew merge e").out, "ENOENT");
    json_t *whole = expect_json(
        1, "check ext4 --jobs 1 --bug freed-block-not-revoked --out o --workload " STORED
           "replayed-block.workload");
    assert_contains(read_text("o/0-of-1.ledger"), ",\"commit\"]]");
    assert_contains(json_of(whole, "findings.0.calls"), "background-commit");
    ck_assert_str_eq(json_of(expect_json(1, "merge o"), "findings.0.symptoms"),
                     json_of(whole, "findings.0.symptoms"));
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_merge_gives_the_findings_and_the_counts_of_the_release, 0,
                        SD_COUNT(violated));
    tcase_add_test(tests, what_the_release_called_clean_is_bounded);
    tcase_add_test(tests, resuming_says_why_it_starts_afresh_and_keeps_the_ledger);
    tcase_add_test(tests, a_failure_that_does_not_recur_leaves_the_merge_incomplete);
    tcase_add_test(tests, shards_of_two_releases_do_not_add_up);
    tcase_add_test(tests, the_digest_decides_whether_a_run_is_the_same);
    tcase_add_test(tests, each_diagnostic_is_stored_by_name);
    tcase_add_test(tests, errors_and_background_actions_are_stored_by_name);
}
