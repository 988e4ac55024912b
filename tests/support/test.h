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

void write_text(const char *path, const char *text);
char *read_text(const char *path);

/* A number below `limit`, from a sequence that `*seed` fixes. */
uint32_t random_below(uint64_t *seed, uint32_t limit);

#endif
