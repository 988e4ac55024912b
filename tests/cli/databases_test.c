/* Debian's SQLite and LMDB keep what their settings promise, and no more. docs/databases.md has the
 * whole table. */
#include "tests/support/program.h"

#define LOST "an acknowledged transaction is lost"

static const struct {
    const char *arguments;
    int exit_code;
    const char *words;
} cells[] = {
    {"sqlite delete-extra kept", 0, ""},
    {"sqlite delete-full kept", 1, LOST},
    {"lmdb default kept", 0, ""},
    {"lmdb nometasync kept", 1, LOST},
};

START_TEST(a_store_gets_its_verdict)
{
    size_t cell = (size_t)_i / 2;
    assert_contains(expect(cells[cell].exit_code,
                           "TRANSACTIONS=1 TMPDIR=$PWD $SOURCE/examples/databases/try %s --fs %s "
                           "--jobs 1 --first --budget 4",
                           cells[cell].arguments, _i % 2 ? "ext4" : "posix")
                        .out,
                    cells[cell].words);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_store_gets_its_verdict, 0, 2 * SD_COUNT(cells));
}
