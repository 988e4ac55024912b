#include "base/keeper.h"
#include "tests/support/test.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* Leaves an orphan in a session of its own. Both hold `witness`, and the orphan says so there. */
static void leave_orphan(int witness)
{
    pid_t child = fork();
    if (child == 0 && setsid() > 0 && fork() == 0 && write(witness, "", 1) == 1)
        sleep(100);
    if (child == 0)
        _exit(0);
    waitpid(child, NULL, 0);
}

static ssize_t hear(int witness)
{
    char byte;
    return read(witness, &byte, 1);
}

START_TEST(a_keeper_ends_as_its_process_did)
{
    int status;
    pid_t keeper = sd_keeper_fork();
    if (keeper == 0)
        _exit(7);
    waitpid(keeper, &status, 0);
    ck_assert(WIFEXITED(status) && WEXITSTATUS(status) == 7);
    keeper = sd_keeper_fork();
    if (keeper == 0)
        _exit(raise(SIGUSR1));
    waitpid(keeper, &status, 0);
    ck_assert(WIFSIGNALED(status) && WTERMSIG(status) == SIGUSR1);
}

START_TEST(ending_a_keeper_ends_the_orphans)
{
    int witness[2];
    ck_assert_int_eq(pipe(witness), 0);
    pid_t keeper = sd_keeper_fork();
    if (keeper == 0) {
        leave_orphan(witness[1]);
        _exit((int)sleep(100));
    }
    close(witness[1]);
    ck_assert_int_eq(hear(witness[0]), 1);
    int status = sd_keeper_end(keeper);
    ck_assert(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
    ck_assert_int_eq(hear(witness[0]), 0);
}

START_TEST(nothing_outlasts_a_killed_process_group)
{
    int witness[2];
    ck_assert_int_eq(pipe(witness), 0);
    assert_ok(sd_make_folder("tmp", &test_error));
    setenv("TMPDIR", "tmp", true);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t owner = fork();
    if (owner == 0) {
        struct sd_kept_folder folder;
        setpgid(0, 0);
        if (sd_kept_folder_make(&folder, &test_arena, &test_error) != SD_OK)
            _exit(1);
        if (sd_keeper_fork() == 0) {
            sd_make_folder(formatted("%s/a/b", folder.path), &test_error);
            leave_orphan(witness[1]);
        }
        _exit((int)sleep(100));
    }
    close(witness[1]);
    ck_assert_int_eq(hear(witness[0]), 1);
    ck_assert_int_ne(rmdir("tmp"), 0);
    kill(-owner, SIGKILL);
    while (wait(NULL) > 0)
        continue;
    ck_assert_int_eq(hear(witness[0]), 0);
    ck_assert_int_eq(rmdir("tmp"), 0);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_keeper_ends_as_its_process_did);
    tcase_add_test(tests, ending_a_keeper_ends_the_orphans);
    tcase_add_test(tests, nothing_outlasts_a_killed_process_group);
}
