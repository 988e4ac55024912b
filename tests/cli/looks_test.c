/* What a check command is seen to read, and that its copy is right however cheaply it is made. */
#include "sim/record/program/checker.h"
#include "sim/record/program/host.h"
#include "tests/support/program.h"

#include <inttypes.h>

#define ALL "0+9223372036854775296"

static struct sd_program program;
static struct sd_view tree;

/* The crash tree is the folder T, and the bystanders are those of B. */
static void prepare(const char *preparation)
{
    expect(0, "mkdir T B T/d && seq 2000 >T/a && seq 9 >T/b && echo >T/d/c && %s", preparation);
    program = (struct sd_program){.output = "one\ntwo\n"};
    assert_ok(sd_host_read("T", &test_arena, &tree, &test_error));
    assert_ok(sd_host_read("B", &test_arena, &program.bystanders, &test_error));
    program.bystanders.items++;
    program.bystanders.count--;
    sd_view_finish(&program.bystanders);
    setenv("HERE", strtok((char *)expect(0, "pwd").out, "\n"), true);
    assert_ok(sd_checker_open(&program, &(struct sd_time_limit){0}, &test_error));
}

/* The command must pass. Returns its looks, but for those at the root. */
static const char *looks_of(const char *command)
{
    static const char *const kinds[] = {"up", "status", "listing", "bytes", "output"};
    struct sd_looks looks;
    struct sd_text text = {0};
    program.check = command;
    const char *objection = sd_checker_ask(program.checker, &tree, 4, NULL, &test_arena, &looks);
    assert_ok(sd_checker_status(program.checker, &test_error));
    ck_assert_msg(!objection, "%s: %s", command, objection);
    SD_EACH(look, looks) {
        if (look->path && !look->path[1] && look->kind == SD_LOOKS_AT_STATUS)
            continue;
        sd_text_add(&text, "%s%s", kinds[look->kind], look->path ? look->path : "");
        if (look->kind == SD_LOOKS_AT_BYTES)
            sd_text_add(&text, ":%" PRIu64 "+%" PRIu64, look->offset, look->length);
        sd_text_add(&text, " ");
    }
    const char *list = sd_text_finish(&text, &test_arena);
    return looks.is_everything ? "everything" : list;
}

static const char *const commands[][2] = {
    {":", ""},
    {"test ! -e x/y", "up/x "},
    {"test -r d/c", "up/d up/d/c "},
    {"test -s b", "up/b status/b "},
    {"read x <b", "up/b bytes/b:0+512 "},
    {"echo d/*", "up/d status/d listing/d "},
    {"echo >>b", "up/b status/b "},
    {"read x <$SUNDEW_OUTPUT", "output "},
    {"read x <same", "up/same bytes/a:0+512 bytes/same:0+512 "},
    {"read x <link", "up/link up/b bytes/b:0+512 "},
    {"mv d e", "everything"},
    {"exec 3<>$HERE/fifo", "everything"},
};

START_TEST(each_look_is_seen_and_no_other)
{
    prepare("ln T/a T/same && ln -s b T/link && mkfifo fifo");
    for (size_t i = 0; i < SD_COUNT(commands); i++)
        ck_assert_str_eq(looks_of(commands[i][0]), commands[i][1]);
    assert_contains(looks_of("mv b x && read x <x"), "bytes/b:0+512");
    assert_contains(looks_of("exec <b && rm b && read x"), "bytes/b:0+512");
    assert_contains(looks_of("! rmdir d"), "listing/d");
    assert_lacks(looks_of("truncate -s 512 a && cat a >/dev/null"), "bytes/a:512");
    looks_of("test \"$(cat $SUNDEW_OUTPUT)\" = one");
    sd_checker_close(&program);
}

START_TEST(every_way_to_read_is_seen)
{
    static const char *const ways[] = {"pread", "readv", "preadv", "aio", "splice", "sendfile"};
    prepare("cc -D_GNU_SOURCE $SOURCE/tests/programs/readers.c -o readers");
    for (size_t i = 0; i < SD_COUNT(ways); i++)
        ck_assert_str_eq(looks_of(formatted("$HERE/readers %s", ways[i])),
                         "up/a bytes/a:1024+512 ");
    ck_assert_str_eq(looks_of("$HERE/readers mmap"), "up/a status/a bytes/a:" ALL " ");
    ck_assert_str_eq(looks_of("$HERE/readers socket"), "everything");
    sd_checker_close(&program);
}

/* Each runs in the copy, and in a plain one. */
static const char *const uses[] = {
    "cksum $F",
    "tail -c 300000 $F | head -c 9",
    "cp $F x && cksum x",
    "tar -Sc $F | tar -xO | cksum",
    "printf xyz | dd of=$F bs=1 seek=200000 conv=notrunc status=none; cksum $F",
    "echo more >>$F; cksum $F",
    "truncate -s 200001 $F; truncate -s 400000 $F; cksum $F",
    "fallocate -p -o 131072 -l 8192 $F; cksum $F",
    ": >$F; truncate -s 400000 $F; cksum $F",
    "exec <$F; rm $F; truncate -s 500000 new; cksum new; cksum",
    "mv $F x; chmod 444 x; cksum x; stat -c %a x",
    "touch -r $F t; printf X | dd of=$F conv=notrunc status=none; touch -r t $F; cksum $F",
    "rm -r s; ln -s d s; mkdir z; chmod 500 d; ls s",
    "ln $F x; echo >>x; cksum $F",
    "ls -R; stat -c '%a %h' d s $F; cksum $F s/t",
};

START_TEST(a_hollow_or_reused_copy_is_like_a_plain_one)
{
    prepare("seq 99999 >T/large && seq 2 99999 >B/still && mkdir B/s && seq 5 >B/s/t");
    for (size_t i = 0; i < SD_COUNT(uses); i++) {
        const char *use = formatted("F=%s; { %s; }", _i ? "still" : "large", uses[i]);
        expect(0,
               "cp -r T P && cp -r B/* P && (cd P && %s >../wanted) && chmod -R u+w P && rm -r P",
               use);
        looks_of(formatted("%s >$HERE/found", use));
        expect(0, "cmp wanted found");
    }
    sd_checker_close(&program);
}

START_TEST(a_large_file_costs_what_is_read_and_a_bystander_stays)
{
    prepare("seq 999999 >T/large && seq 5 >B/still");
    looks_of("test $(stat -c %b large) -lt 1024 && stat -c '%i %z' still >$HERE/first");
    looks_of("sleep .02; stat -c '%i %z' still | cmp - $HERE/first");
    sd_checker_close(&program);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, each_look_is_seen_and_no_other);
    tcase_add_test(tests, every_way_to_read_is_seen);
    tcase_add_loop_test(tests, a_hollow_or_reused_copy_is_like_a_plain_one, 0, 2);
    tcase_add_test(tests, a_large_file_costs_what_is_read_and_a_bystander_stays);
}
