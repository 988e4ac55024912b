/* `sundew mutate --logic` makes the slips that it names, and tells their fates apart. */
#include "tests/support/program.h"

#define MUTATE "mutate ./queue.so --logic --jobs 1 "

static void compile(const char *flags)
{
    expect(0, "cp $SOURCE/tests/ports/logic/queue.c . && sundew cc %s queue.c -o queue.so", flags);
}

static json_t *find(json_t *report, const char *change)
{
    size_t index;
    json_t *mutant;
    json_array_foreach(member(report, "mutants"), index, mutant)
    {
        if (strcmp(text_of(mutant, "change"), change) == 0)
            return mutant;
    }
    ck_abort_msg("no mutant is: %s", change);
}

/* In order, each followed by a blank. */
static const char *names_of(json_t *report)
{
    const char *names = "";
    for (size_t i = 0; i < size_of(report, "mutants"); i++)
        names = formatted("%s%s ", names, text_of(report, formatted("mutants.%zu.name", i)));
    return names;
}

START_TEST(each_slip_has_its_fate)
{
    static const char *const rows[][3] = {
        {"negate `count < ROOM`", "changed", "first differs"},
        {"`count < ROOM` becomes `count <= ROOM`", "unchanged", ""},
        {"negate `size > 0`", "unchanged", ""},
        {"negate `!has_room`", "changed", "first differs"},
        {"drop `queue->spare = 1;`", "unreached", ""},
        {"drop `statistics.calls++;`", "unchanged", ""},
        {"drop `statistics.bytes += (unsigned)SMALLER(size, 8);`", "unchanged", ""},
        {"swap `statistics.calls++;` and `statistics.bytes += (unsigned)SMALLER(size, 8);`",
         "unchanged", ""},
        {"drop `queue->hint = count;`", "changed", "first differs"},
        {"swap `queue->hint = count;` and `queue->items[count] = count + 7;`", "changed", ""},
        {"drop `queue->items[count] = count + 7;`", "killed", "items[i] == i + 7"},
        {"swap `queue->items[count] = count + 7;` and `queue->count = count + 1;`", "killed",
         "items[i] == i + 7"},
        {"`count + 1` becomes `count`", "killed", "count >= returned"},
        {"drop `sundew_persist(queue, sizeof *queue);`", "killed", "count >= returned"},
        {"`i < queue->count` becomes `i <= queue->count`", "killed", "items[i] == i + 7"},
        {"drop `left--;`", "killed", "hang"}};
    compile("");
    const char *sums = expect(0, "cksum queue.c queue.so").out;
    json_t *report = expect_json(0, MUTATE "--junit junit.xml --sarif r.sarif");
    for (size_t i = 0; i < SD_COUNT(rows); i++) {
        json_t *mutant = find(report, rows[i][0]);
        ck_assert_msg(strcmp(text_of(mutant, "status"), rows[i][1]) == 0, "%s is %s", rows[i][0],
                      text_of(mutant, "status"));
        assert_contains(text_of(mutant, "detail"), rows[i][2]);
    }
    json_t *hint = find(report, "drop `queue->hint = count;`");
    ck_assert_str_eq(text_of(hint, "source"),
                     line_with("tests/ports/logic/queue.c", "queue->hint = count"));
    ck_assert_str_eq(text_of(hint, "code"), "queue->hint = count;");

    /* Neither the assertions, nor the macro's condition, nor a check of Sundew's. */
    size_t negations = 0;
    for (size_t i = 0; i < size_of(report, "mutants"); i++) {
        assert_lacks(text_of(report, formatted("mutants.%zu.code", i)), "assert");
        negations += strcmp(text_of(report, formatted("mutants.%zu.kind", i)), "negate") == 0;
    }
    ck_assert_uint_eq(negations, 5);
    ck_assert_str_eq(expect(0, "cksum queue.c queue.so").out, sums);

    json_int_t survivors = number_of(report, "logic.changed") +
                           number_of(report, "logic.unchanged") +
                           number_of(report, "logic.unreached");
    const char *junit = read_text("junit.xml");
    assert_contains(junit, formatted("failures=\"%d\" errors=\"0\"", (int)survivors));
    assert_contains(junit, "type=\"unreached\"");
    ck_assert_str_eq(expect(0, "grep -c 'ruleId.*surviving-mutant' r.sarif").out,
                     formatted("%d\n", (int)survivors));
}
END_TEST

START_TEST(a_draw_repeats_and_shards_divide_it)
{
    compile("");
    const char *whole = names_of(expect_json(0, MUTATE "--runs 6 --seed 3"));
    ck_assert_str_eq(names_of(expect_json(0, MUTATE "--runs 6 --seed 3 --jobs 3")), whole);
    ck_assert_str_ne(names_of(expect_json(0, MUTATE "--runs 6 --seed 4")), whole);
    const char *parts = "";
    for (int shard = 0; shard < 2; shard++) {
        json_t *report = expect_json(0, MUTATE "--runs 6 --seed 3 --shard %d/2", shard);
        ck_assert_uint_eq(size_of(report, "mutants"), 3);
        ck_assert_int_eq(number_of(report, "workloads"), 1);
        for (int i = 0; i < 3; i++) {
            const char *name = text_of(report, formatted("mutants.%d.name", i));
            assert_contains(whole, name);
            assert_lacks(parts, name);
        }
        parts = formatted("%s%s", parts, names_of(report));
    }
}
END_TEST

START_TEST(a_named_mutant_is_saved_as_a_port)
{
    compile("");
    const char *line = line_with("tests/ports/logic/queue.c", "queue->items[count] =");
    ck_assert_str_eq(names_of(expect_json(0, MUTATE "--only %s", line)),
                     formatted("%s:5:drop %s:5:swap ", line, line));
    const char *saved = text_of(expect_json(0, MUTATE "--only %s:5:swap", line), "mutants.0.saved");
    expect(1, "sundew check %s --jobs 1", saved);

    write_text(saved, "the user's");
    assert_contains(expect(0, "sundew " MUTATE "--only %s:5:swap", line).out, "-5-swap.2.so");
    ck_assert_str_eq(read_text(saved), "the user's");
    assert_contains(expect(2, "sundew " MUTATE "--only queue.c:1").err, "matches no mutant");
    assert_contains(expect(2, "sundew mutate ./queue.so --runs 1").err, "only with --logic");
}
END_TEST

START_TEST(only_unoptimised_code_with_its_source_is_mutated)
{
    compile("-O2");
    assert_contains(expect(2, "sundew " MUTATE).err, "queue.c was compiled with -O");
    write_text("extra.c", "int twice(int a)\n{\n    return a > 3 ? a : 2 * a;\n}\n");
    expect(0, "sundew cc -O2 -c extra.c && sundew cc queue.c extra.o -o queue.so");
    assert_contains(expect(0, "sundew " MUTATE "--only queue.c:%s",
                           strchr(line_with("tests/ports/logic/queue.c", "spare = 1"), ':') + 1)
                        .out,
                    "Not mutated: extra.c was compiled with -O.");
    assert_contains(expect(2, "sed -i 1d queue.c; sundew " MUTATE).err, "queue.c has changed");
    assert_contains(expect(2, "rm queue.c; sundew " MUTATE).err, "queue.c cannot be read");
}
END_TEST

START_TEST(the_port_must_pass_as_it_is)
{
    expect(0, "sundew cc $SOURCE/tests/ports/causes/account.c -o account.so");
    assert_contains(expect(1, "sundew mutate ./account.so --logic").out, "Nothing was mutated");
    ck_assert_uint_eq(size_of(expect_json(1, "mutate ./account.so --logic"), "mutants"), 0);
}
END_TEST

START_TEST(a_mutant_that_runs_out_of_time_is_unknown)
{
    const char *line = line_with("fsimpl/pmfs/journal.c", "transaction->taken.count = 0");
    json_t *report =
        expect_json(3, "mutate pmfs --logic --jobs 1 --only %s:5:swap --mutant-time 0.001", line);
    ck_assert_str_eq(text_of(report, "mutants.0.status"), "unknown");
    assert_contains(text_of(report, "mutants.0.detail"), "out of time");
}
END_TEST

/* The slow twin: every workload, on the saved port. */
START_TEST(leaving_out_batches_changes_no_fate)
{
    write_text("one", "creat /a\n");
    write_text("two", "creat /a\nlink /a /b\n");
    write_text("three", "mkdir /d\nrename /d /e\n");
    const char *search = "--workload one two three --jobs 1";
    json_t *drawn = expect_json(0, "mutate pmfs --logic --only pmfs/names.c --runs 12 %s", search);
    const char *only = "";
    for (int i = 0; i < 12; i++)
        only = formatted("%s --only %s", only, text_of(drawn, formatted("mutants.%d.name", i)));
    json_t *report = expect_json(0, "mutate pmfs --logic %s %s", only, search);
    ck_assert_int_gt(number_of(report, "logic.killed"), 0);
    ck_assert_int_gt(number_of(report, "logic.unreached"), 0);
    for (int i = 0; i < 12; i++) {
        json_t *mutant = member(report, formatted("mutants.%d", i));
        expect(strcmp(text_of(mutant, "status"), "killed") == 0, "sundew check %s --first %s",
               text_of(mutant, "saved"), search);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, each_slip_has_its_fate);
    tcase_add_test(tests, a_draw_repeats_and_shards_divide_it);
    tcase_add_test(tests, a_named_mutant_is_saved_as_a_port);
    tcase_add_test(tests, only_unoptimised_code_with_its_source_is_mutated);
    tcase_add_test(tests, the_port_must_pass_as_it_is);
    tcase_add_test(tests, a_mutant_that_runs_out_of_time_is_unknown);
    tcase_add_test(tests, leaving_out_batches_changes_no_fate);
}
