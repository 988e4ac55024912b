/* Bad input exits 2 and names the place, the cause and the nearest valid word. */
#include "tests/support/program.h"

#define WORKLOAD "check nova --workload f"
#define CONTRACT "check nova --contract ./f"
#define BOUNDS "check nova --bounds ./f"

static const char *const mistakes[][3] = {
    {"chek nova", "", "did you mean 'check'"},
    {"check", "", "usage: sundew check TARGET"},
    {"check nvoa", "", "unknown port 'nvoa'; did you mean 'nova'"},
    {"check nova extra", "", "unexpected argument 'extra'"},
    {"check nova --sqe 2", "", "did you mean '--seq'"},
    {"check nova --seq 0", "", "--seq takes a number from 1"},
    {"check nova --seq 12", "", "too many workloads"},
    {"check nova --seq", "", "--seq needs a value"},
    {"check nova --jobs -1", "", "--jobs takes a number"},
    {"check nova --time nan", "", "positive number of seconds"},
    {"check nova --shard 2/2", "", "I from 0 to N-1"},
    {"check nova --cap 2", "", "only to --strategy flytrap"},
    {"check nova --gdb", "", "does not apply"},
    {"pmem --without delay", "", "did you mean 'read-pruning'"},
    {"check nova --without delays", "", "--without delays does not apply"},
    {"fuzz nova --runs 1 --without read-pruning", "", "--without read-pruning does not apply"},
    {"pmem --pool f --without idle-skipping -- true", "", "--without idle-skipping does not apply"},
    {"check nova --bug flytarp-4", "", "did you mean 'flytrap-4'"},
    {"check nova --option dta=cow", "", "did you mean 'data'"},
    {"check nova --option data=caw", "", "did you mean 'cow'"},
    {"check nova --model eadt", "", "did you mean 'eadr'"},
    {"check nova --bounds wied", "", "did you mean 'wide'"},
    {"check nova --contract torn-date", "", "did you mean 'torn-data'"},
    {"check nova --out f/out", "", "f/out"},
    {"check nova --junit f/report.xml", "", "f"},
    {"check nova --baseline absent.xml", "", "--update-baseline"},
    {"check nova >/dev/full", "", "standard output"},
    {WORKLOAD, "", "f:1: the file holds no call"},
    {WORKLOAD, "creat /a\nrenmae /a /b\n", "f:2: unknown call 'renmae'; did you mean 'rename'"},
    {WORKLOAD, "creat a\n", "f:1: paths are absolute; did you mean '/a'"},
    {WORKLOAD, "\n\nwrite /a 0 4k\n", "f:3: '4k' is not a decimal number"},
    {WORKLOAD, "open f /a craet\n", "did you mean 'creat'"},
    {WORKLOAD, "open file /a creat\nclose flie\n",
     "f:2: unknown descriptor 'flie'; did you mean 'file'"},
    {WORKLOAD, "creat \"/a\n", "f:1: "},
    {WORKLOAD, "crash\n", "f:1: crash must follow"},
    {WORKLOAD, "# define\nfoo\n# run\nopne foo O_RDWR 0777\n",
     "f:4: unknown command 'opne'; did you mean 'open'"},
    {CONTRACT, "<contract version='1' name='c'>\n<rlue calls='write'/></contract>",
     "f:2: unknown element 'rlue'; did you mean 'rule'"},
    {CONTRACT, "<contract version='1' name='c'>\n<rule calls='wirte'/></contract>",
     "f:2: unknown call 'wirte'; did you mean 'write'"},
    {CONTRACT, "<contract version='1' name='c'><rule calls='rename' atomic='no'/></contract>",
     "only write, truncate and fallocate"},
    {CONTRACT, "<contract version='2' name='c'/>", "needs a newer Sundew"},
    {CONTRACT, "<contract version='1' name='c'>\n\n<rule></contract>", "f:3: "},
    {CONTRACT, "<!DOCTYPE contract [<!ENTITY x SYSTEM 'other'>]><contract version='1' name='c'/>",
     "DOCTYPE"},
    {BOUNDS, "<bounds version='1' name='b'>\n<calls>\nmkdri /a</calls></bounds>",
     "f:3: unknown call 'mkdri'"},
    {BOUNDS, "<bounds version='1' name='b'><include bounds='./f'/></bounds>", "circle"},
    {"replay f", "<bounds version='1'/>", "expected 'trace'"},
    {"draw f out.svg", "", "f:1: "},
    {"draw f out.jpg", "", "picture format"},
    {"new 'a b'", "", "cannot name a project"},
    {"new f/x", "", "f/x"},
};

START_TEST(a_mistake_is_named)
{
    write_text("f", mistakes[_i][1]);
    const char *message = expect(2, "sundew %s", mistakes[_i][0]).err;
    ck_assert(sd_starts_with(message, "error: "));
    assert_contains(message, mistakes[_i][2]);
}

static const char *const clean_files[][2] = {
    {WORKLOAD,
     "mkdir /d\nopen f /d/a creat\nwrite f 0 100\nfallocate f 0 5000 keep-size\nclose f\n"},
    {WORKLOAD, "# define\nfoo\n# run\nopen foo O_RDWR|O_CREAT 0777\nwrite foo 0 100\nclose foo\n"},
    {CONTRACT, "<contract version='1' name='c'>\n<rule calls='write' atomic='no'/>\n</contract>\n"},
    {BOUNDS, "<bounds version='1' name='b'>\n<calls>\nmkdir /{d,e}\n</calls>\n</bounds>\n"},
    {"litmus f", "line x y\nthread\nstore x 1\nclwb x\nstore y 2\n"},
};

/* A byte-order mark, CRLF, tabs, blank lines, upper-case keywords and no last newline. */
START_TEST(an_untidy_file_reads_like_a_clean_one)
{
    write_text("f", clean_files[_i][1]);
    json_t *clean = expect_json(0, "%s", clean_files[_i][0]);
    expect(
        0,
        "{ printf '\\357\\273\\277'; sed -E 's/^(<\\/?)?[a-z]+/\\U&/; s/keep-size|creat$/\\U&/; s/ /\\t /g; s/$/\\r\\n\\r/' f; } | head -c -4 >g && mv g f");
    json_t *untidy = expect_json(0, "%s", clean_files[_i][0]);
    json_object_del(clean, "cpu_seconds");
    json_object_del(clean, "worker_kilobytes");
    json_object_del(untidy, "cpu_seconds");
    json_object_del(untidy, "worker_kilobytes");
    ck_assert(json_equal(clean, untidy));
}

START_TEST(list_describes_a_port)
{
    json_t *list = expect_json(0, "list nova");
    ck_assert_uint_gt(size_of(list, "options"), 0);
    json_int_t numbers = 0;
    for (size_t i = 0; i < size_of(list, "bugs"); i++) {
        json_t *number = member(list, formatted("bugs.%zu.flytrap", i));
        numbers |= json_is_null(number) ? 0 : 1 << json_integer_value(number);
    }
    ck_assert_int_eq(numbers, 0x1fe);
    assert_contains(expect(0, "sundew list").out, "nova-fortis");
}

START_TEST(the_manual_names_every_command_and_flag)
{
    expect(
        0,
        "for command in $(sundew --help | sed -n 's/^  sundew \\([a-z]*\\).*/\\1/p'); do\n"
        "  for word in $command $(sundew $command --help | sed -n 's/^  \\(--[a-z0-9-]*\\).*/\\1/p'); do\n"
        "    sed 's/\\\\-/-/g' $SOURCE/packaging/sundew.1 | grep -qwe $word || { echo man: $word; exit 1; }\n"
        "    grep -qwe $word $SOURCE/docs/command-line.md || { echo docs: $word; exit 1; }\n"
        "  done\n"
        "done; test -n \"$word\"");
}

/* A row of that table is a list of flags, and an x for each command that takes them. */
START_TEST(the_table_of_flags_by_command_is_true)
{
    write_text("table.awk", "/^## / { inside = /Flags by command/ }\n"
                            "inside && /^\\| Flags/ { split($0, commands, \"|\") }\n"
                            "inside && /^\\| `--/ { for (i = 3; i < NF; i++) if ($i ~ /x/)\n"
                            "  for (n = split($2, flags, \" \"); n; n--)\n"
                            "    print commands[i] flags[n] }\n");
    const char *table =
        expect(0, "awk -F '|' -f table.awk $SOURCE/docs/command-line.md | tr -d '`' | "
                  "sed 's/^ //' | sort")
            .out;
    const char *help =
        expect(0,
               "for command in $(sundew --help | sed -n 's/^  sundew \\([a-z]*\\).*/\\1/p'); do\n"
               "  sundew $command --help | sed -n \"s/^  \\(--[a-z0-9-]*\\).*/$command \\1/p\"\n"
               "done | grep -v -e --help -e '^cc ' | sort")
            .out;
    assert_contains(help, "app --first\n");
    write_text("table", table);
    write_text("help", help);
    expect(0, "diff table help");
}

START_TEST(the_sample_finding_of_the_readme_is_real)
{
    expect(0, "sed -n '/^    \\$ sundew/,/^$/s/^    //p' $SOURCE/README.md >sample");
    expect(1, "sh -c \"$(sed -n '1s/^. //p' sample)\" >printed");
    expect(0, "grep -q LOST sample && ! sed 1d sample | grep -vxF -f printed");
}

START_TEST(bash_completes_words)
{
    write_text(
        "complete.sh",
        ". $SOURCE/packaging/sundew.bash\nCOMP_WORDS=(sundew \"$@\")\nCOMP_CWORD=$#\n"
        "_sundew sundew \"${COMP_WORDS[-1]}\" \"${COMP_WORDS[-2]}\"\necho \"${COMPREPLY[*]}\"\n");
    ck_assert_str_eq(expect(0, "bash complete.sh mu").out, "mutate\n");
    ck_assert_str_eq(expect(0, "bash complete.sh check pm").out, "pmfs\n");
    ck_assert_str_eq(expect(0, "bash complete.sh check --seq 2 pm").out, "pmfs\n");
    ck_assert_str_eq(expect(0, "bash complete.sh check --seq 2 nova --bug flytrap-4").out,
                     "flytrap-4\n");
    ck_assert_str_eq(expect(0, "bash complete.sh check --first pm").out, "pmfs\n");
    ck_assert_str_eq(expect(0, "bash complete.sh check --out pm").out, "\n");
    ck_assert_str_eq(expect(0, "bash complete.sh pmem --without re").out, "read-pruning\n");
    ck_assert_str_eq(expect(0, "bash complete.sh cc --pr").out, "--program\n");
    ck_assert_str_eq(expect(0, "bash complete.sh check nova --cr").out, "--crashes\n");
    ck_assert_str_eq(expect(0, "bash complete.sh check nova --bounds wide-").out, "wide-data\n");
    ck_assert_str_eq(expect(0, "bash complete.sh check nova --option da").out, "data=\n");
    ck_assert_str_eq(expect(0, "bash complete.sh check " TINY " --bug lea").out, "leaks\n");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_mistake_is_named, 0, SD_COUNT(mistakes));
    tcase_add_loop_test(tests, an_untidy_file_reads_like_a_clean_one, 0, SD_COUNT(clean_files));
    tcase_add_test(tests, list_describes_a_port);
    tcase_add_test(tests, the_manual_names_every_command_and_flag);
    tcase_add_test(tests, the_table_of_flags_by_command_is_true);
    tcase_add_test(tests, the_sample_finding_of_the_readme_is_real);
    tcase_add_test(tests, bash_completes_words);
}
