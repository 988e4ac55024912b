/* tests/support/test.h: what every test program shares. Each test runs in a fresh, empty folder. */
#ifndef SD_TESTS_TEST_H
#define SD_TESTS_TEST_H

#include "base/file.h"

#include <check.h>
#include <string.h>

/* Each test program defines this. */
void add_tests(TCase *tests);

extern struct sd_arena test_arena;
extern struct sd_error test_error;

#define assert_ok(call) ck_assert_msg((call) == SD_OK, "%s", test_error.message)
#define assert_contains(text, part)                                                                \
    ck_assert_msg(strstr((text), (part)), "'%s' is not in: %.3000s", (part), (text))
#define assert_lacks(text, part)                                                                   \
    ck_assert_msg(!strstr((text), (part)), "'%s' is in: %.3000s", (part), (text))
#define formatted(...) sd_arena_format(&test_arena, __VA_ARGS__)

/* Ends a test that cannot run on this machine. Its program lists what was lacking, and unless
 * another test fails, CTest shows it as skipped. */
#define skip_unless(condition, lacking)                                                            \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            note_skip(__FILE__, __LINE__, (lacking));                                              \
            return;                                                                                \
        }                                                                                          \
    } while (0)
void note_skip(const char *file, int line, const char *lacking);

void write_text(const char *path, const char *text);
char *read_text(const char *path);

/* A number below `limit`, from a sequence that `*seed` fixes. */
uint32_t random_below(uint64_t *seed, uint32_t limit);

#endif
