/* The rules of fsync-names and fsck, on trees that the reference itself makes. */
#include "tests/support/program.h"

#include "models/formats/workload.h"
#include "oracle/oracle.h"

static struct sd_reference run(const char *text, const struct sd_contract *contract)
{
    struct sd_workload workload = {0};
    struct sd_reference reference = {0};
    assert_ok(sd_workload_parse(text, "w", 1, &test_arena, &workload, &test_error));
    sd_tree_init(&reference.tree, &(struct sundew_config){0}, &test_arena);
    sd_reference_restart(&reference, &test_arena);
    SD_EACH(call, workload.calls) {
        struct sd_call steps[SD_STEP_LIMIT];
        for (size_t i = 0, count = sd_call_steps(call, steps); i < count; i++) {
            struct sd_tree tree = reference.tree;
            struct sd_call step = sd_tree_complete(&tree, &steps[i]);
            ck_assert_int_ge(sd_tree_apply(&tree, &step, &test_arena), 0);
            sd_reference_advance(&reference, contract, &tree, &step, true, &test_arena);
        }
    }
    free(workload.calls.items);
    return reference;
}

#define START                                                                                      \
    "mkdir /d; creat /d/a; write /d/a 0 5000; creat /b; write /b 0 8; setxattr /b user.a 4; sync; "

/* After START and `calls`, a crash leaves the tree of START and `left`. */
struct outcome {
    const char *calls;
    const char *left;
    const char *objection; /* NULL if it is allowed. */
};

static const char *judge(const struct outcome *outcome, const char *name)
{
    struct sd_contract contract;
    assert_ok(sd_contract_load(name, SOURCE_ROOT "/models/contracts", &test_arena, &contract,
                               &test_error));
    struct sd_reference reference = run(formatted(START "%s", outcome->calls), &contract);
    struct sd_outcome found = {.view = run(formatted(START "%s", outcome->left), &contract).view};
    return sd_oracle_judge(&(struct sd_oracle){.contract = &contract}, &found, reference.after,
                           &reference.paths, SD_DURABILITY, NULL, &test_arena)
        .text;
}

static void assert_judged(const struct outcome *outcome, const char *contract)
{
    const char *objection = judge(outcome, contract);
    if (outcome->objection)
        assert_contains(objection ? objection : "it is allowed", outcome->objection);
    else
        ck_assert_pstr_eq(objection, NULL);
}

static const struct outcome names[] = {
    {"rename /b /c; fsync /c", "", "/b exists, but its file has not had that name"}, /* U8 */
    {"rename /d /e; fsync /e", "", "/d exists, but its file has not had that name"},
    {"link /b /d/c; sync; unlink /d/c; fsync /b", "link /b /d/c", "/d/c exists, but"},
    {"creat /z; creat /x; link /x /y; sync; rename /z /x; fsync /y",
     "creat /z; creat /x; link /x /y", "/x exists, but its file has not had that name"},
    {"link /b /d/c; fsync /b", "", "synced as /d/c does not have that name"}, /* U9 */
    {"mkdir /e; link /b /e/c; fsync /b", "", "synced as /e/c does not have that name"},
    {"rename /b /c; fsync /c", "rename /b /c", NULL},
    {"rename /b /c; fdatasync /c", "", NULL},
    {"fsync /b; link /b /c", "", NULL},
    {"link /b /c; fsync /b; unlink /c", "", NULL},
    {"rename /b /c; fsync /c; rename /c /e", "rename /b /c", NULL},
    {"rename /d /e; link /b /e/c; fsync /b", "link /b /d/c", NULL},
    {"rename /b /c; fsync /d/a", "", NULL},
}; /* names */

START_TEST(a_synced_file_keeps_its_names)
{
    ck_assert_pstr_eq(judge(&names[_i], "fsync"), NULL);
    assert_judged(&names[_i], "fsync-names");
}

/* /a may also be taken for the file that the rename has replaced, with the wrong bytes. */
START_TEST(a_rename_that_leaves_both_names_is_called_that)
{
    assert_judged(&(struct outcome){"creat /a; write /a 0 8; link /a /c; sync; rename /b /a",
                                    "creat /c; write /c 0 8; link /b /a", "/a has 2 names"},
                  "fsync");
}

static const struct outcome repairs[] = {
    {"", "unlink /d/a", "/d/a is missing"}, /* R1 */
    {"", "unlink /b; mkdir /b", "/b is a directory"},
    {"creat /d/c; fsync /d/c; fsync /d", "", "/d/c is missing"},
    {"link /b /c", "unlink /b", "/b is missing"},
    {"creat /d/c; fsync /d/c", "", NULL},
    {"creat /d/c; fsync /d", "", NULL},
    {"rename /d /e", "unlink /d/a; rmdir /d", NULL},
    {"rename /b /d/b; fsync /d", "unlink /b", NULL},
    {"rename /b /d/b; fsync /d; fsync /", "unlink /b", "/d/b is missing"},
    {"rename /b /c", "link /b /c", NULL},

    {"", "write /d/a 4999 1", "byte 4999 of /d/a"}, /* R2 */
    {"", "truncate /b 9", "/b has size 9, not 8"},
    {"write /d/a 100 10; fsync /d/a", "", "byte 100 of /d/a"},
    {"write /d/a 100 10", "sync; write /d/a 100 11", "byte 110 of /d/a"},
    {"write /d/a 100 10", "write /d/a 4096 1", "byte 4096 of /d/a"},
    {"write /d/a 5000 10", "truncate /d/a 4999", "/d/a has size 4999, not 5000"},
    {"write /d/a 100 10", "sync; write /d/a 100 10", NULL},
    {"truncate /d/a 10", "write /d/a 10 9000", NULL},
    {"open f /d/a sync; write f 100 10", "", "byte 100 of /d/a"},

    {"write /b 0 1", "removexattr /b user.a", "/b lacks the attribute"}, /* R3 */
    {"setxattr /b user.a 8", "removexattr /b user.a", NULL},

    {"unlink /d/a; fsync /d", "", "/d/a exists, though its directory"}, /* R4 */
    {"unlink /b; sync", "", "/b exists, though its directory"},
    {"unlink /b", "", NULL},
    {"", "mkdir /lost+found; creat /lost+found/b; creat /FILE0.REC", NULL},
}; /* repairs */

START_TEST(fsck_spares_what_was_synced)
{
    assert_judged(&repairs[_i], "fsck");
}

START_TEST(a_trace_keeps_its_contract)
{
    const char *check = "check $PORTS/cached.so --jobs 1 --workload w --bug fsync_omits_name";
    write_text("w", "creat /a; sync; rename /a /b; fsync /b");
    expect(0, "sundew %s", check);
    json_t *report = expect_json(1, "%s --contract fsync-names", check);
    expect(1, "sundew replay %s --trust", text_of(report, "findings.0.trace"));
}

START_TEST(both_need_an_unordered_contract)
{
    write_text("c.xml", "<contract version='1' name='c' repaired='yes'/>");
    assert_contains(expect(2, "sundew check " TINY " --contract c.xml").err, "need order=");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_synced_file_keeps_its_names, 0, SD_COUNT(names));
    tcase_add_loop_test(tests, fsck_spares_what_was_synced, 0, SD_COUNT(repairs));
    tcase_add_test(tests, a_rename_that_leaves_both_names_is_called_that);
    tcase_add_test(tests, a_trace_keeps_its_contract);
    tcase_add_test(tests, both_need_an_unordered_contract);
}
