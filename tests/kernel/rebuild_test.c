/* Edits to the source that build-ports has built, and a file system from outside it. */
#include "tests/support/program.h"

#define KERNEL BUILD_ROOT "/kernel"
#define EDITED KERNEL "/source/fs/jbd2/commit.c"
#define DAX KERNEL "/source/fs/dax.c"
#define SUNDEW "XDG_CACHE_HOME=" KERNEL "/cache SUNDEW_LINUX_SOURCE=" KERNEL "/source sundew "

/* Each goes before the line that begins a commit. */
#define BEFORE_A_COMMIT(code) "s|^\\tJ_ASSERT(journal->j_running_transaction != NULL);|" code " &|"

static struct run check_after(const char *edit, const char *flags, int exit_code)
{
    write_text("w", "creat /foo\nfsync /foo\n");
    write_text("edit.sed", edit);
    expect(0, "test -f " KERNEL "/commit.c.before || cp " EDITED " " KERNEL "/commit.c.before");
    expect(0, "sed -f edit.sed " KERNEL "/commit.c.before >" EDITED);
    expect(1, "cmp " KERNEL "/commit.c.before " EDITED);
    struct run run = shell(SUNDEW "check linux:ext4 --workload w --background 0 --first %s", flags);
    expect(0, "cp " KERNEL "/commit.c.before " EDITED " && rm " KERNEL "/commit.c.before");
    ck_assert_msg(run.exit_code == exit_code, "%.2000s%.1000s", run.out, run.err);
    return run;
}

START_TEST(an_edit_that_does_not_compile_is_quoted)
{
    const char *err = check_after(BEFORE_A_COMMIT("no_such_variable++;"), "", 2).err;
    assert_contains(err, "undeclared identifier 'no_such_variable'");
    assert_contains(err, "does not compile");
}

static const struct {
    const char *edit;
    const char *finding;
} bugs[] = {
    {"s/REQ_PREFLUSH | REQ_FUA/REQ_FUA/", "LOST"},
    /* The commit block sets out with the log. Only a disk with a queue shows that. */
    {"s/^\\tif (\\(!\\?\\)jbd2_has_feature_async_commit(journal)) {/if (\\1true) {/", "LOST"},
    {BEFORE_A_COMMIT("WARN_ON(journal->j_commit_interval);"), "WARNING at fs/jbd2/commit.c:"},
    {BEFORE_A_COMMIT("printk(KERN_ERR \"out of cheese\");"), "out of cheese"},
    {BEFORE_A_COMMIT("((struct super_block *)journal->j_private)->s_flags += SB_RDONLY;"),
     "read-only"},
    {BEFORE_A_COMMIT("{ int *p = kmalloc(4, GFP_NOFS); kfree(p); WRITE_ONCE(*p, 1); }"), "freed"},
};

START_TEST(a_planted_bug_is_found)
{
    const char *out = check_after(bugs[_i].edit, "", 1).out;
    assert_contains(out, bugs[_i].finding);
}

START_TEST(a_swallowed_error_is_found)
{
    const char *out = check_after("s/err = \\(journal_wait_on_commit_record\\)/\\1/",
                                  "--faults 1 --fail barrier", 1)
                          .out;
    assert_contains(out, "fail barrier 1");
    assert_contains(out, "/foo was synced, but is lost");
}

START_TEST(a_dropped_flush_of_dax_is_found)
{
    write_text("w", "creat /a; write /a 0 100; mmap-write /a 8 16; msync /a 0 100");
    expect(0, "cp " DAX " " KERNEL "/dax.c.before && sed -i '/dax_flush(dax_dev, page_/d' " DAX);
    struct run run = shell(SUNDEW "check linux:ext4 --option mount=dax --workload w --first");
    expect(0, "cp " KERNEL "/dax.c.before " DAX " && rm " KERNEL "/dax.c.before");
    assert_contains(run.out, "violation[durability]: after a crash once msync has returned");
}

START_TEST(a_module_replaces_the_kernels_own)
{
    write_text("w", "creat /foo\n");
    expect(0, "cp -r " KERNEL "/source/fs/ext2 'my ext2' && "
              "sed -i 's|^\\tsbi = kzalloc(sizeof(.sbi), GFP_KERNEL);|panic(\"it is mine\"); &|' "
              "'my ext2/super.c' && ls -R 'my ext2' >before");
    expect(0, SUNDEW "linux ext2 --module 'my ext2' -o mine.so");
    expect(0, "ls -R 'my ext2' | cmp - before");
    assert_contains(expect(2, "sundew check ./mine.so --workload w").err, "panic: it is mine");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, an_edit_that_does_not_compile_is_quoted);
    tcase_add_loop_test(tests, a_planted_bug_is_found, 0, SD_COUNT(bugs));
    tcase_add_test(tests, a_swallowed_error_is_found);
    tcase_add_test(tests, a_dropped_flush_of_dax_is_found);
    tcase_add_test(tests, a_module_replaces_the_kernels_own);
}
