/* A finding says which kind of cause it has, and its recovery lane shows what recovery made of the
 * crash. */
#include "explore/explain/partings.h"
#include "tests/support/program.h"

#define KINDS "tests/ports/causes/kinds.c"
#define REPLAY "tests/ports/causes/replay.c"
#define LAYERS "tests/ports/causes/layers.c"

static json_t *check_unit(const char *unit, const char *flags)
{
    expect(0, "sundew cc %s $SOURCE/" KINDS " -o port.so", flags);
    return member(expect_json(1, "check ./port.so --jobs 1 --unit %s", unit), "findings");
}

/* The first row of the lane with this action, at this line unless that is NULL. Or NULL. */
static json_t *find_row(json_t *lane, const char *action, const char *source)
{
    size_t index;
    json_t *row;
    json_array_foreach(member(lane, "rows"), index, row)
    {
        if (strcmp(text_of(row, "action"), action) == 0 &&
            (!source || strcmp(text_of(row, "source"), source) == 0))
            return row;
    }
    return NULL;
}

static json_t *row_of(json_t *lane, const char *action, const char *source)
{
    json_t *row = find_row(lane, action, source);
    ck_assert_msg(row, "no %s at %s in: %s", action, source, json_of(lane, "rows"));
    return row;
}

static const struct {
    const char *kind; /* Also the unit's name. */
    const char *note;
} kinds[] = {{"order", "store 1 must be durable before store 2 is made"},
             {"atomicity", "a crash fails after store 1, and passes again only after store 4"},
             {"recovery", "a crash fails after store 1, and passes again only after store 4"},
             {"omission", "restock has returned, and all that it wrote has persisted"}};

START_TEST(each_kind_of_cause_is_told)
{
    json_t *finding = member(check_unit(kinds[_i].kind, ""), "0");
    ck_assert_str_eq(text_of(finding, "cause"), kinds[_i].kind);
    assert_contains(text_of(finding, "note"), kinds[_i].note);
    assert_contains(read_text(text_of(finding, "trace")),
                    formatted("cause=\"%s\"", kinds[_i].kind));
    assert_lacks(read_text(text_of(finding, "trace")), "it, the assertion"); /* The headline's. */
}

static const struct {
    const char *unit;
    const char *kind;
    const char *note;
} claims[] = {
    {"owed_on_return", "order", "store 1 must be durable before store 2 is made"},
    {"either", "order", "store 3 is made before stores 1 and 2 are durable"},
    {"long_update", "atomicity", "fails after store 1, and passes again after store 118"}};

START_TEST(a_note_claims_only_what_was_tested)
{
    json_t *finding = member(check_unit(claims[_i].unit, ""), "0");
    ck_assert_str_eq(text_of(finding, "cause"), claims[_i].kind);
    assert_contains(text_of(finding, "note"), claims[_i].note);
}

START_TEST(an_overrun_names_its_block)
{
    assert_contains(text_of(check_unit("overrun", ""), "0.note"),
                    formatted("reaches byte 8 of a block of 8 bytes, allocated at %s (tally)",
                              line_with(KINDS, "sales = calloc")));
}

START_TEST(a_load_is_joined_to_its_store_and_its_branch)
{
    json_t *lane = member(check_unit("recovery", ""), "0.recoveries.0");
    const char *line = line_with(KINDS, "if (shop->sold)");
    json_t *load = row_of(lane, "load", line);
    ck_assert(json_is_true(member(lane, "other_passes")));
    assert_contains(text_of(load, "text"), "finds 0");
    ck_assert_str_eq(text_of(load, "other"), "has 1");
    ck_assert_int_eq(number_of(load, "event"), 4);
    ck_assert_str_eq(text_of(load, "fate"), "lost");
    ck_assert_str_eq(text_of(load, "function"), "find_sale");
    json_t *other = row_of(lane, "load", line_with(KINDS, "if (shop->stock)"));
    ck_assert_int_eq(number_of(other, "event"), 1);
    ck_assert_str_eq(text_of(other, "fate"), "persisted");
    json_t *branch = row_of(lane, "branch", line);
    ck_assert(json_is_true(member(branch, "parts")));
    assert_contains(text_of(branch, "text"), "if (shop->stock)");
    assert_contains(text_of(branch, "other"), "sale = &shop->sold;");
}

START_TEST(the_terminal_says_which_recovery_does_what)
{
    expect(0, "sundew cc $SOURCE/" KINDS " -o port.so");
    const char *text = expect(1, "sundew check ./port.so --jobs 1 --unit recovery").out;
    assert_contains(text, "lost in line 0x00c0\n");
    assert_contains(text, "finds 0 (store 4, lost); the passing one has 1\n");
    assert_contains(text, formatted("THEY PART  %s", line_with(KINDS, "if (shop->sold)")));
    assert_contains(text, "  this one goes to line");
    assert_contains(text, "  the passing one goes to line");
}

START_TEST(optimised_code_has_a_lane)
{
    json_t *lane = member(check_unit("order", "-O2"), "0.recoveries.0");
    const char *line = line_with(KINDS, "assert(shop->price == 7)");
    ck_assert_str_eq(text_of(row_of(lane, "load", line), "fate"), "lost");
    ck_assert(json_is_true(member(row_of(lane, "branch", line), "parts")));
}

START_TEST(only_an_unread_store_that_points_to_a_culprit_is_shown)
{
    json_t *lane = member(check_unit("unread", ""), "0.recoveries.0");
    row_of(lane, "unread", line_with(KINDS, "SET(shop->undo_offset"));
    ck_assert_ptr_null(find_row(lane, "unread", line_with(KINDS, "SET(shop->price, 9)")));
}

START_TEST(only_the_entry_of_a_persisted_culprit_is_named)
{
    json_t *finding = member(check_unit("nothing_to_undo", ""), "0");
    ck_assert_ptr_null(find_row(member(finding, "recoveries.0"), "unread", NULL));
    assert_lacks(text_of(finding, "note"), "log entry");
    assert_contains(text_of(check_unit("two_entries", ""), "0.note"),
                    "never reads store 1, which may be a log entry");
}

START_TEST(unread_stores_of_one_line_have_one_row)
{
    write_text("w", "creat /foo\nwrite /foo 4096 10\nwrite /foo 0 10\nwrite /foo 4106 10\n");
    const char *rows =
        json_of(expect_json(1, "check nova --bug flytrap-7 --workload w --first --jobs 1"),
                "findings.0.recoveries.0.rows");
    assert_contains(rows, "\"unread\"");
    assert_lacks(strstr(rows, "\"unread\"") + 1, "\"unread\"");
}

START_TEST(a_missing_flush_is_no_logic_bug_though_one_lies_beside_it)
{
    json_t *findings = check_unit("unflushed_pair", "");
    size_t index;
    json_t *finding;
    size_t count = 0;
    json_array_foreach(findings, index, finding)
    {
        if (!strstr(text_of(finding, "summary"), "returned == 0"))
            continue;
        count++;
        ck_assert_str_eq(text_of(finding, "cause"), "order");
        assert_contains(text_of(finding, "suggestion"), "flush");
        assert_lacks(text_of(finding, "suggestion"), "logic bug");
    }
    ck_assert_uint_eq(count, 1);
}

/* Recovery loads a copy, in a buffer on its stack. */
START_TEST(writes_through_one_driver_are_named_where_their_stacks_part)
{
    expect(0, "sundew cc $SOURCE/" LAYERS " -o port.so");
    json_t *finding = member(expect_json(1, "check ./port.so --jobs 1"), "findings.0");
    const char *body = line_with(LAYERS, "block_put(sector);");
    assert_contains(json_of(finding, "blamed"), body);
    assert_contains(json_of(finding, "blamed"), line_with(LAYERS, "block_put(SEAL);"));
    assert_contains(text_of(finding, "suggestion"), formatted("barrier after %s", body));
    ck_assert_str_eq(text_of(finding, "cause"), "order");
    assert_contains(json_of(finding, "recoveries.0.rows"), "\"lost\"");
    ck_assert_str_eq(text_of(row_of(member(finding, "recoveries.0"), "load", NULL), "function"),
                     "is_written");
}

START_TEST(a_write_that_should_come_last_is_an_order)
{
    expect(0, "sundew cc $SOURCE/" REPLAY " -o port.so");
    json_t *finding =
        member(expect_json(1, "check ./port.so --jobs 1 --unit backwards"), "findings.0");
    ck_assert_str_eq(text_of(finding, "cause"), "order");
    assert_contains(text_of(finding, "note"), "write 1 is made too early");
}

START_TEST(a_recovery_that_overwrites_a_write_names_it)
{
    expect(0, "sundew cc $SOURCE/" REPLAY " -o port.so");
    json_t *finding = member(expect_json(1, "check ./port.so --jobs 1 --unit stale"), "findings.0");
    json_t *lane = member(finding, "recoveries.0");
    assert_contains(read_text(text_of(finding, "picture")), "OVERWRITES 3");
    assert_contains(text_of(row_of(lane, "store", NULL), "text"), "over what write 3 has left");
}

START_TEST(a_torn_program_says_which_bytes_arrived)
{
    expect(0, "sundew cc $SOURCE/tests/ports/causes/torn_program.c -o port.so");
    json_t *finding = member(expect_json(1, "check ./port.so --jobs 1"), "findings.0");
    assert_contains(text_of(finding, "note"), "only a tear of program 1 fails: it passes if");
    ck_assert_str_eq(text_of(finding, "cause"), "recovery");
    assert_contains(read_text(text_of(finding, "trace")), "byte 0 arrived and byte 1 did not");
    assert_contains(json_of(finding, "recoveries.0.rows"), "finds 0xff");
}

START_TEST(a_torn_copy_says_which_bytes_arrived)
{
    expect(0, "sundew cc -DTORN $SOURCE/tests/ports/causes/fields.c -o port.so");
    json_t *finding = member(expect_json(1, "check ./port.so --jobs 1"), "findings.0");
    assert_contains(read_text(text_of(finding, "trace")), "byte 0 arrived and byte 8 did not");
}

START_TEST(each_allowed_output_is_quoted_where_it_differs)
{
    write_text("input", "set\n");
    expect(
        0,
        "sundew cc --program $SOURCE/tests/programs/long_output.c -lpmem -o cells && truncate -s 4096 pool");
    json_t *finding = member(
        expect_json(1, "pmem --jobs 1 --pool pool --input input --observe p -- ./cells pool"),
        "findings.0");
    assert_contains(text_of(finding, "summary"), "cell 39 holds");
    assert_contains(text_of(finding, "summary"), "cell 0 holds");
    ck_assert_str_eq(text_of(finding, "cause"), "atomicity");
}

START_TEST(each_crash_has_a_lane_and_the_trace_keeps_them)
{
    write_text("w", "creat /foo\n");
    json_t *finding =
        member(expect_json(
                   1, "check nova --bug undo-not-fenced --crashes 2 --workload w --first --jobs 1"),
               "findings.0");
    ck_assert_uint_eq(size_of(finding, "recoveries"), 2);
    row_of(member(finding, "recoveries.0"), "store", NULL);
    row_of(member(finding, "recoveries.1"), "branch", NULL);
    const char *trace = text_of(finding, "trace");
    expect(0, "sundew draw %s again.svg && cmp again.svg %s", trace, text_of(finding, "picture"));
    assert_contains(read_text("again.svg"), "recovery after crash 2");
    assert_contains(read_text("again.svg"), "THEY PART HERE");
    expect(0, "sed '/<action/s/\"load\"/\"none-such\"/' %s >bad.xml", trace);
    assert_contains(expect(2, "sundew draw bad.xml bad.dot").err, "none-such");
}

START_TEST(a_name_of_junk_leaves_room_for_what_is_wrong)
{
    write_text("w", "creat /foo\n");
    assert_contains(
        expect(1, "sundew check winefs --bug flytrap-19 --workload w --first --jobs 1").out,
        "\"/\\xa5\\xa5…\" is listed, but stat fails");
}

START_TEST(a_picture_has_its_options_short_operands_and_one_recovery_head)
{
    const char *name = formatted("/a%0100dz", 0);
    write_text("w", formatted("creat %s\n", name));
    json_t *finding = member(
        expect_json(1, "check nova --bug flytrap-2 --workload w --first --jobs 1"), "findings.0");
    expect(
        0,
        "sed 's|^  <recovery |<section title=\"recovery\" first=\"999\" stores=\"0\" flushes=\"0\" fences=\"0\" lost=\"0\"/>&|' %s >t.xml && sundew draw t.xml p.dot",
        text_of(finding, "trace"));
    const char *picture = read_text("p.dot");
    assert_contains(picture, formatted("options: %s", text_of(finding, "options.0")));
    assert_contains(picture, formatted("workload: creat %.20s…", name));
    assert_contains(picture, formatted("<b>creat %.20s…%019dz</b>", name, 0));
    assert_contains(picture, "whose bytes");
    assert_contains(picture, "compared with<br/>a recovery that passes");
    assert_contains(picture, "goes away if");
    assert_contains(picture, ">in nova_mount<");
    assert_lacks(strstr(picture, "<b>recovery</b>") + 1, "<b>recovery</b>");
}

/* ---- Partings ---- */

enum {
    STEP_ROOM = 4096,
    DEPTH = 3,
    BRANCHES = 3
};

struct run_of_steps {
    struct sd_trail_steps steps;
    bool flips;
    size_t branches;   /* That were met on the common path. */
    size_t flipped;    /* The one at which the runs part. */
    size_t first, end; /* Of the steps that it takes after that one. */
};

static void step(struct run_of_steps *run, uint32_t address, uint32_t depth)
{
    ck_assert_uint_lt(run->steps.count, STEP_ROOM);
    run->steps.items[run->steps.count++] =
        (struct sd_trail_step){.address = address, .level = SD_STACK_END - 64 * (depth + 1)};
}

/* A function of branches, whose two arms both call it again. So callees offer false meetings. */
static void call(struct run_of_steps *run, uint32_t depth, uint64_t seed, bool is_common)
{
    for (uint32_t i = 0; depth < DEPTH && i < BRANCHES; i++) {
        bool is_parting = is_common && run->branches++ == run->flipped;
        uint32_t arm = random_below(&seed, 2) ^ (is_parting && run->flips);
        uint64_t inner = random_below(&seed, UINT32_MAX);
        step(run, 10 * i, depth);
        run->first = is_parting ? run->steps.count : run->first;
        step(run, 10 * i + 1 + arm, depth);
        call(run, depth + 1, inner + (is_parting ? arm : 0), is_common && !is_parting);
        run->end = is_parting ? run->steps.count : run->end;
        step(run, 10 * i + 3, depth);
    }
}

START_TEST(two_runs_meet_where_the_arms_of_their_branch_join)
{
    for (uint64_t seed = 1; seed <= 100; seed++) {
        struct run_of_steps runs[2];
        for (size_t i = 0; i < 2; i++) {
            runs[i] = (struct run_of_steps){
                .steps.items = SD_NEW(&test_arena, struct sd_trail_step, STEP_ROOM),
                .flips = i,
                .flipped = seed % 39};
            call(&runs[i], 0, seed, true);
        }
        struct sd_partings partings = {0};
        sd_find_partings(&runs[0].steps, &runs[0].steps, SIZE_MAX, &partings);
        ck_assert_uint_eq(partings.count, 0);
        sd_find_partings(&runs[0].steps, &runs[1].steps, SIZE_MAX, &partings);
        ck_assert_uint_eq(partings.count, 1);
        ck_assert_uint_eq(partings.items->own.first, runs[0].first);
        ck_assert_uint_eq(partings.items->own.end, runs[0].end);
        ck_assert_uint_eq(partings.items->other.end, runs[1].end);
        ck_assert_uint_eq(sd_step_before(&runs[0].steps, runs[0].first, false), runs[0].first - 1);
        free(partings.items);
    }
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_kind_of_cause_is_told, 0, SD_COUNT(kinds));
    tcase_add_loop_test(tests, a_note_claims_only_what_was_tested, 0, SD_COUNT(claims));
    tcase_add_test(tests, an_overrun_names_its_block);
    tcase_add_test(tests, a_load_is_joined_to_its_store_and_its_branch);
    tcase_add_test(tests, the_terminal_says_which_recovery_does_what);
    tcase_add_test(tests, optimised_code_has_a_lane);
    tcase_add_test(tests, only_an_unread_store_that_points_to_a_culprit_is_shown);
    tcase_add_test(tests, only_the_entry_of_a_persisted_culprit_is_named);
    tcase_add_test(tests, unread_stores_of_one_line_have_one_row);
    tcase_add_test(tests, a_missing_flush_is_no_logic_bug_though_one_lies_beside_it);
    tcase_add_test(tests, writes_through_one_driver_are_named_where_their_stacks_part);
    tcase_add_test(tests, a_write_that_should_come_last_is_an_order);
    tcase_add_test(tests, a_recovery_that_overwrites_a_write_names_it);
    tcase_add_test(tests, a_torn_program_says_which_bytes_arrived);
    tcase_add_test(tests, a_torn_copy_says_which_bytes_arrived);
    tcase_add_test(tests, each_allowed_output_is_quoted_where_it_differs);
    tcase_add_test(tests, each_crash_has_a_lane_and_the_trace_keeps_them);
    tcase_add_test(tests, a_name_of_junk_leaves_room_for_what_is_wrong);
    tcase_add_test(tests, a_picture_has_its_options_short_operands_and_one_recovery_head);
    tcase_add_test(tests, two_runs_meet_where_the_arms_of_their_branch_join);
}
