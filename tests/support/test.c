#include "tests/support/test.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

enum {
    TIMEOUT_SECONDS = 480,
    OPEN_FOLDERS = 16,
    EXIT_SKIPPED = 77 /* CTest's SKIP_RETURN_CODE. */
};

struct sd_arena test_arena;
struct sd_error test_error;
static char root[] = "/tmp/sundew-test-XXXXXX";

void write_text(const char *path, const char *text)
{
    assert_ok(sd_write_file(path, text, strlen(text), &test_error));
}

char *read_text(const char *path)
{
    char *text;
    assert_ok(sd_read_text(path, &test_arena, &text, &test_error));
    return text;
}

uint32_t random_below(uint64_t *seed, uint32_t limit)
{
    *seed = *seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)((*seed >> 32) * limit >> 32);
}

/* Each test has a process of its own, so a file tells the program of it. */
static const char *skips_path(void)
{
    return formatted("%s/skips", root);
}

void note_skip(const char *file, int line, const char *lacking)
{
    FILE *skips = fopen(skips_path(), "a");
    ck_assert_ptr_nonnull(skips);
    fprintf(skips, "%s:%d: skipped for want of %s\n", file, line, lacking);
    ck_assert_int_eq(fclose(skips), 0);
}

static void enter_fresh_folder(void)
{
    char *folder = formatted("%s/XXXXXX", root);
    ck_assert(mkdtemp(folder) && chdir(folder) == 0);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

int main(void)
{
    if (!mkdtemp(root))
        return EXIT_FAILURE;
    TCase *tests = tcase_create("all");
    tcase_set_timeout(tests, TIMEOUT_SECONDS);
    tcase_add_checked_fixture(tests, enter_fresh_folder, NULL);
    add_tests(tests);
    Suite *suite = suite_create(program_invocation_short_name);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failures = srunner_ntests_failed(runner);
    srunner_free(runner);
    char *skips;
    bool has_skipped = sd_read_text(skips_path(), &test_arena, &skips, &test_error) == SD_OK;
    if (has_skipped)
        fputs(skips, stdout);
    nftw(root, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    if (failures)
        return EXIT_FAILURE;
    return has_skipped ? EXIT_SKIPPED : EXIT_SUCCESS;
}
