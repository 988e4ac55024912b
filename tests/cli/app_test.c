/* Real programs get the verdicts that were observed on real ext4. */
#include "tests/support/program.h"

#define SQLITE(mode)                                                                               \
    "sqlite3 db 'pragma journal_mode=" mode                                                        \
    "; create table t(x); insert into t values(1)' >/dev/null"
#define SQLITE_CHECK                                                                               \
    "--check 'test \"$(sqlite3 db \"pragma integrity_check; select count(*) > 0 from t\" | xargs)\" = \"ok 1\"' -- sqlite3 db 'insert into t values(2)'"
#define GIT                                                                                        \
    "git -c user.name=t -c user.email=t@localhost -c commit.gpgsign=false -c gc.auto=0 -c maintenance.auto=false -c core.fsync=none "

static const struct {
    const char *preparation;
    const char *arguments;
    const char *finding; /* NULL if there is none. */
} programs[] = {
    {":", "-- sort -o f f", "23893 bytes are lost: /f has 0 of its 23893 bytes"},
    {":", "--option dioread_nolock=off --no-amplify -- sort -o f f", NULL},
    {":", "--no-amplify -- gzip f", "bytes are lost: /f.gz has 0 of its"},
    {":", "--fs nova -- gzip f", NULL},
    {":", "-- gzip --synchronous f", NULL},
    {":", "--threshold 20000 -- gzip f", NULL},
    {":", "--no-amplify -- bzip2 f", "bytes are lost: /f.bz2 has 0 of its"},
    {":", "-- sh -c 'seq 10001 15000 >f'", "23893 bytes are lost"},
    {"seq 9 >unrelated", "-- sh -c ': >>unrelated; seq 10001 15000 >f'", "23893 bytes are lost"},
    {"echo tiny >f", "-- sh -c 'echo other >f'", "5 bytes are lost"},
    {":", "-- sh -c 'seq 10001 15000 >>f'", NULL},
    {":", "-- sh -c 'seq 9 >new'", NULL},
    {"tar cf ../a.tar f", "--no-amplify -- tar xf ../a.tar", "23893 bytes are lost"},
    {"seq 9 >g", "-- mv g f", NULL},
    {"seq 9 >g", "--durable -- mv g f", "once the program has exited"},
    {"seq 9 >g", "--durable -- sh -c 'mv g f && sync .'", NULL},
    {":", "--option dioread_nolock=off -- sed -i s/1/one/g f", NULL},
    {":", "-- sed -i s/1/one/g f", "23893 bytes are lost"},
    {":", "--option dioread_nolock=off --option auto_da_alloc=off -- sed -i s/1/one/g f",
     "23893 bytes are lost"},
    {":",
     "-- python3 -c 'import os; f = open(\"t\", \"w\"); f.write(\"new\"); f.flush(); os.fsync(f); f.close(); os.replace(\"t\", \"f\")'",
     NULL},
    {SQLITE("delete"), SQLITE_CHECK, NULL},
    {SQLITE("wal"), SQLITE_CHECK, NULL},
    {"git init -q && git add f && " GIT "commit -qm 1 && echo more >>f",
     "--no-amplify --check 'git fsck' -- " GIT "commit -qam 2", "the check exits"},
    {"printf 'out: f\\n\\tsort f >out\\n' >Makefile",
     "--no-amplify --check 'make -s && test -s out' -- make -s", "the check exits 1"},
    {"printf 'out: f\\n\\tsort f >t; sync t; mv t out\\n' >Makefile && echo old >out && touch -d 2020-01-01 out",
     "--check 'make -s && sort f | cmp - out' -- make -s", NULL},
    {"printf 'out: f\\n\\tsort f >out\\n' >Makefile && echo old >out && touch -d 2020-01-01 out",
     "--check 'make -s && sort f | cmp - out' -- make -s", "the check exits 1"},
    /* Another file that changes must not excuse the moment at which f is gone. */
    {"echo x >log && cp f ../f", "-- sh -c 'install -v ../f f >>log'", "23893 bytes are lost"},
    {":", "-- sh -c 'gzip <f >../t && mv ../t f.gz && rm f'", "bytes are lost: /f.gz has 0 of its"},
    {":", "-- sh -c 'gzip <f >../t && sync ../t && mv ../t f.gz && rm f'", NULL},
    {":", "-- sh -c 'echo >../t && sync ../t && gzip <f >>../t && mv ../t f.gz && rm f'",
     "bytes are lost"},
    {"seq 9 >../x", "--check 'test $(ls -A | wc -l) = $(ls | wc -l)' -- mv ../x y", NULL},
    {":", "--durable -- chmod 600 f", "once the program has exited"},
    {"mkdir -m 700 d", "--check 'test $(stat -c %a d) = 700' -- touch d/x", NULL},
};

static void prepare(const char *preparation)
{
    expect(0, "mkdir D outside && cd D && seq 5000 -1 1 >f && %s", preparation);
}

START_TEST(each_program_gets_its_verdict)
{
    prepare(programs[_i].preparation);
    struct run run =
        expect(programs[_i].finding != NULL, "sundew app --dir D %s", programs[_i].arguments);
    if (!programs[_i].finding)
        return;
    assert_contains(run.out, programs[_i].finding);
    /* The trace holds all that replay needs. */
    assert_contains(expect(1, "rm -rf D && sundew replay --trust sundew-out/app-1.xml").out,
                    programs[_i].finding);
}

START_TEST(a_finding_speaks_of_the_programs_calls)
{
    prepare(":");
    struct run run = expect(1, "sundew app --dir D --json -- gzip -v f");
    assert_contains(run.err, "replaced with f.gz");
    json_t *report = json_loads(run.out, 0, NULL);
    assert_contains(text_of(report, "findings.0.suggestion"), "fsync /f.gz after call");
    const char *picture = read_text(text_of(report, "findings.0.picture"));
    static const char *const parts[] = {"program: gzip", "write /f.gz 0 ", "LOST",
                                        "unlinkat, by gzip", "PERSISTED"};
    for (size_t i = 0; i < SD_COUNT(parts); i++)
        assert_contains(picture, parts[i]);
    ck_assert_str_eq(expect(0, "ls -A D").out, "f.gz\n");
    json_decref(report);
}

/* The run would be incomplete if the replayed tree differed from the real one in any byte. */
START_TEST(every_kind_of_call_is_recorded)
{
    static const char *const ways[] = {"writes",  "copies",  "names",
                                       "outside", "threads", "mapping"};
    prepare("echo 0123456789 >old");
    expect(0, "cc -D_GNU_SOURCE -pthread $SOURCE/tests/sim/syscalls.c -o syscalls");
    bool maps = strcmp(ways[_i], "mapping") == 0;
    const char *report =
        expect(0, "sundew app --dir D --no-amplify --budget 2 --check 'ls -R' -- ../syscalls %s",
               ways[_i])
            .out;
    assert_lacks(report, "changed nothing");
    if (maps)
        assert_contains(report, "stores to the mapping of /old");
}

START_TEST(a_mapped_write_is_missed_even_if_it_is_undone)
{
    prepare(":");
    assert_contains(
        expect(
            3,
            "sundew app --dir D -- python3 -c 'import mmap; f = open(\"f\", \"r+b\"); m = mmap.mmap(f.fileno(), 0); old = m[0]; m[0] = 0; m[0] = old'")
            .out,
        "/f is written through a shared mapping");
}

START_TEST(no_detour_leads_the_output_into_the_folder)
{
    prepare(":");
    assert_contains(expect(2, "sundew app --dir D --out new/../D/x -- true").err,
                    "never writes in D");
    assert_contains(expect(2, "TMPDIR=$PWD/D sundew app --dir D --check true -- true").err,
                    "TMPDIR");
}

START_TEST(odd_names_survive)
{
    prepare("mv f \"$(printf 'a b\"\\047\\n$(touch x)\\377')\"");
    assert_contains(
        expect(1, "sundew app --dir D --check 'find . -type f -size +0 | grep -aq .' -- gzip -r .")
            .out,
        "the check exits 1");
    assert_contains(expect(1, "sundew replay --trust sundew-out/app-1.xml --trust").out,
                    "\\x0a$(touch x)\\xff");
    expect(1, "find . -name x | grep .");
}

START_TEST(a_large_folder_costs_only_what_is_touched)
{
    prepare("mkdir big && head -c 100000000 /dev/zero | split -b 100000 -a 3 - big/");
    expect(1, "sundew app --dir D --no-amplify -- gzip f");
    assert_contains(expect(2, "truncate -s 33G D/huge && sundew app --dir D -- touch ran").err,
                    "may hold 32 GiB, and /huge");
    expect(1, "test -e D/ran");
}

static const char *const mistakes[][2] = {
    {"-- true", "--dir must name"},
    {"--dir absent -- true", "absent: No such file"},
    {"--dir D/f -- true", "is not a folder"},
    {"--dir D -- no-such-program", "cannot run no-such-program"},
    {"--dir D -- false", "false failed with exit status 1"},
    {"--dir D -- sh -c 'kill -9 $$'", "killed by signal 9"},
    {"--dir D --out D/out -- true", "never writes in D"},
    {"--dir D --fs etx4 -- rm f", "did you mean 'ext4'"},
    {"--dir D --check 'no-such-checker' -- true", "even without a crash"},
    {"--dir D -- sh -c 'truncate -s 3G big; fallocate -p -l 3G big'",
     "it may write 2 GiB, and goes past that at /big"},
    {"--dir D -- truncate -s 33G big", "a file may reach 32 GiB, and goes past that at /big"},
    {"--dir D --ignore ./ -- true", "names nothing within the folder"},
    {"--dir D --check 'test -s g' -- cp f g", "as it was before the run, the check exits 1"},
    {"--dir outside -- sundew app --dir ../D --out ../inner -- true", "recording needs ptrace"},
};

START_TEST(a_mistake_is_named)
{
    prepare(":");
    assert_contains(expect(2, "sundew app %s", mistakes[_i][0]).err, mistakes[_i][1]);
    expect(0, "test -s D/f");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_program_gets_its_verdict, 0, SD_COUNT(programs));
    tcase_add_test(tests, a_finding_speaks_of_the_programs_calls);
    tcase_add_loop_test(tests, every_kind_of_call_is_recorded, 0, 6);
    tcase_add_test(tests, odd_names_survive);
    tcase_add_test(tests, a_mapped_write_is_missed_even_if_it_is_undone);
    tcase_add_test(tests, no_detour_leads_the_output_into_the_folder);
    tcase_add_test(tests, a_large_folder_costs_only_what_is_touched);
    tcase_add_loop_test(tests, a_mistake_is_named, 0, SD_COUNT(mistakes));
}
