/* Ports that a builder makes on demand, with a toy builder in a copy of the installation. */
#include "tests/support/program.h"

static void install_builder(const char *body)
{
    expect(0, "mkdir -p bin lib/sundew/fsimpl/toy && cp " BUILD_ROOT "/sundew bin && "
              "for name in bounds contracts include ports libsundew-vfs.a; do "
              "ln -s " BUILD_ROOT "/lib/sundew/$name lib/sundew; done");
    write_text("lib/sundew/fsimpl/toy/summary", "build a toy\n");
    write_text("lib/sundew/fsimpl/toy/build-port", formatted("#!/bin/sh\n%s\n", body));
    expect(0, "chmod +x lib/sundew/fsimpl/toy/build-port");
}

START_TEST(a_builder_is_a_command)
{
    install_builder(
        "test -x \"$SUNDEW\" && test -d \"$SUNDEW_HOME/include\" && printf '[%s]' \"$@\"");
    assert_contains(expect(0, "bin/sundew --help").out, "build a toy\n");
    ck_assert_str_eq(expect(0, "bin/sundew toy 'a b' --c").out, "[a b][--c]\n");
    ck_assert_str_eq(expect(0, "bin/sundew help toy").out, "[--help]\n");
}

START_TEST(its_target_is_built_once_and_replays_without_trust)
{
    install_builder("echo $1 >>asked; echo $PORTS/$1.so");
    expect(1, "bin/sundew check toy:tiny --bounds %s --seq 2 --bug leaks --jobs 2", tiny_bounds());
    ck_assert_str_eq(read_text("asked"), "tiny\n");
    expect(1, "bin/sundew replay $(grep -l toy:tiny sundew-out/*.xml | head -n 1)");
    assert_contains(expect(0, "bin/sundew list toy:tiny").out, "leaks");
}

START_TEST(the_flags_choose_among_its_ports_and_a_trace_keeps_the_choice)
{
    install_builder("echo $PORTS/$1.so");
    write_text("lib/sundew/fsimpl/toy/choose-port", "#!/bin/sh\necho \"$@\" >>asked; echo tiny\n");
    expect(1,
           "chmod +x lib/sundew/fsimpl/toy/choose-port && "
           "bin/sundew check toy:any --bounds %s --seq 2 --bug leaks --model x86",
           tiny_bounds());
    expect(1, "bin/sundew replay $(grep -l toy:tiny sundew-out/*.xml | head -n 1)");
    ck_assert_str_eq(read_text("asked"), "any model=x86 bounds=tiny.xml threads=0\n");
}

static const struct {
    const char *body;
    const char *target;
    const char *message;
} mistakes[] = {
    {"echo no such toy; exit 1", "toy:x", "error: no such toy\n"},
    {"kill -KILL $$", "toy:x", "the build was cut short"},
    {"touch ran", "toy:--source=x", "a target takes no flags"},
    {"touch ran", "toi:x", "did you mean 'toy'?"},
    {"touch ran", "toy:a/b", "cannot read"},
};

START_TEST(a_mistake_is_named)
{
    install_builder(mistakes[_i].body);
    assert_contains(expect(2, "bin/sundew check %s", mistakes[_i].target).err,
                    mistakes[_i].message);
    expect(1, "test -e ran");
}

START_TEST(a_build_ends_with_sundew)
{
    install_builder("exec 9>lock; flock 9; sleep 1000 & echo >started; wait");
    expect(
        0,
        "mkfifo started; bin/sundew toy & read -r line <started; kill -KILL $!; flock lock true");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_builder_is_a_command);
    tcase_add_test(tests, its_target_is_built_once_and_replays_without_trust);
    tcase_add_test(tests, the_flags_choose_among_its_ports_and_a_trace_keeps_the_choice);
    tcase_add_loop_test(tests, a_mistake_is_named, 0, SD_COUNT(mistakes));
    tcase_add_test(tests, a_build_ends_with_sundew);
}
