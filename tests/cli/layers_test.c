/* The layer check passes the tree, and fails once a line is planted against each of its rules. */
#include "tests/support/program.h"

static const struct {
    const char *file;
    const char *line;
} breaches[] = {
    {"explore/crashes/crash.c", "#include \"explore/run/check.h\""},
    {"explore/run/check.c", "#include <subjects/subjects.h>"},
    {"sim/machine/memory.c", "#include \"sim/compile/compile.h\""},
    {"models/devices/space.c", "#include \"../reference/tree.h\""},
    {"explore/elsewhere/new.c", "#include \"base/error.h\""},
    {"traces/rows.c", "#include \"sim/machine/memory.h\""},
    {"traces/labels.c", "#include <explore/run/check.h>"},
    {"explore/run/batch.c", "#include \"sim/record/program/checker.h\""},
    {"explore/run/verdict.c", "if (settings->pmem)"},
    {"explore/session/steps.c", "if (target->port.unit)"},
    {"explore/explain/shrink.c", "if (strcmp(name, \"app\") == 0)"},
    {"oracle/compare.c", "if (model == &sd_flash)"},
    {"traces/picture.c", "if (event->kind == SD_CLFLUSH)"},
    {"explore/crashes/lazy.c", "#include \"models/devices/x86.h\""},
    {"cli/app.c", "target = \"ext4\";"},
    {"sim/machine/port.c", "prefix = \"flytrap-\";"},
    {"oracle/walk.c", "    puts(path);"},
};

START_TEST(each_breach_is_named)
{
    expect(0, "for folder in base models sim oracle explore subjects traces library cli include "
              "fsimpl; do cp -r $SOURCE/$folder .; done; $SOURCE/.ci/check-layers .");
    expect(0, "mkdir explore/elsewhere");
    for (size_t i = 0; i < SD_COUNT(breaches); i++) {
        write_text("line", formatted("%s\n", breaches[i].line));
        expect(0, "cat line >>%s", breaches[i].file);
    }
    const char *complaints = expect(1, "$SOURCE/.ci/check-layers .").out;
    for (size_t i = 0; i < SD_COUNT(breaches); i++) {
        assert_contains(complaints, formatted("%s:", breaches[i].file));
        assert_contains(complaints, formatted(":%s\n", breaches[i].line));
    }
}

START_TEST(the_manual_names_only_source_files_that_exist)
{
    expect(0,
           "cd $SOURCE && for path in $(grep -ohE "
           "'`(base|models|sim|oracle|explore|subjects|traces|cli|tests|fsimpl)/[a-z0-9_/.-]*`' "
           "README.md docs/*.md | tr -d '`'); do test -e $path || { echo $path; exit 1; }; done; "
           "test -n \"$path\"");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, each_breach_is_named);
    tcase_add_test(tests, the_manual_names_only_source_files_that_exist);
}
