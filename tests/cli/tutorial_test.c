/* Follows the tutorials. In their console blocks a line that starts with "$ " is run, and each
 * line after it must appear in what the command prints, unless it is "...". */
#include "tests/support/program.h"

START_TEST(the_tutorial_works_as_written)
{
    char *rest =
        read_text(_i ? SOURCE_ROOT "/docs/flash-tutorial.md" : SOURCE_ROOT "/docs/tutorial.md");
    if (_i)
        expect(0, "ln -s $SOURCE/examples .");
    struct sd_text source = {0};
    const char *block = "";
    const char *output = "";
    size_t commands = 0;
    for (const char *line; (line = sd_next_line(&rest));) {
        if (sd_starts_with(line, "```")) {
            block = line + 3;
        } else if (strcmp(block, "c") == 0) {
            sd_text_add(&source, "%s\n", line);
            if (_i) /* It only quotes its example. */
                assert_contains(read_text("examples/settings/adapter.c"), line);
        } else if (strcmp(block, "console") == 0 && sd_starts_with(line, "$ ")) {
            if (commands++ == 0)
                write_text("notes.c", sd_text_finish(&source, &test_arena));
            struct run run = shell("%s", line + 2);
            ck_assert_msg(run.exit_code < 2 && !*run.err, "%s: %s", line, run.err);
            output = run.out;
        } else if (strcmp(block, "console") == 0 && strcmp(line, "...") != 0) {
            assert_contains(output, line);
        }
    }
    ck_assert_uint_gt(commands, 4);
    free(source.items);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_tutorial_works_as_written, 0, 2);
}
