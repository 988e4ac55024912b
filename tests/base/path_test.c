#include "base/path.h"
#include "tests/support/program.h"

static void make_links(void)
{
    expect(0, "mkdir -p d/e out && touch d/f out/g && ln -s d/e deep && ln -s \"$PWD/d\" whole && "
              "ln -s ../out/missing d/dangling && ln -s ../out/g d/outward && "
              "ln -s d/dangling chain && ln -s loop loop");
}

START_TEST(a_path_resolves_as_realpath_says)
{
    static const char *const paths[] = {".",
                                        "/",
                                        "/..",
                                        "d//e/",
                                        "deep/..",
                                        "deep/../f",
                                        "whole/e/new/x",
                                        "chain",
                                        "d/dangling/x",
                                        "missing/../deep",
                                        "d/outward"};
    make_links();
    for (size_t i = 0; i < SD_COUNT(paths); i++)
        ck_assert_str_eq(formatted("%s\n", sd_resolve_path(paths[i], &test_arena)),
                         expect(0, "realpath -m %s", paths[i]).out);
    ck_assert(sd_ends_with(sd_resolve_path("loop/x", &test_arena), "/loop/x"));
}

START_TEST(a_dangling_symlink_lies_at_both_its_ends)
{
    make_links();
    ck_assert(sd_lies_within("d/dangling", "d") && sd_lies_within("d/dangling", "out"));
    ck_assert(!sd_lies_within("d/outward", "d") && sd_lies_within("d/outward", "out"));
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_path_resolves_as_realpath_says);
    tcase_add_test(tests, a_dangling_symlink_lies_at_both_its_ends);
}
