/* What `sundew linux` refuses before it compiles anything. tests/kernel/ has the rest. */
#include "tests/support/program.h"

#define SUNDEW "XDG_CACHE_HOME=$PWD/cache sundew "

static void write_tree(const char *name, int version, int patch_level)
{
    expect(0, "mkdir -p %s/fs && touch %s/Kconfig", name, name);
    write_text(formatted("%s/Makefile", name),
               formatted("VERSION = %d\nPATCHLEVEL = %d\nSUBLEVEL = 3\n", version, patch_level));
}

static const struct {
    const char *arguments;
    const char *message;
} mistakes[] = {
    {"linux", "name a file system: btrfs, exfat, ext2, ext4, f2fs, jffs2, ubifs, vfat, xfs"},
    {"linux ext5", "unknown file system 'ext5'; valid: btrfs,"},
    {"check linux:ext5", "unknown file system 'ext5'"},
    {"linux ext4 btrfs", "unexpected argument 'btrfs'"},
    {"linux ext4 --sauce x", "unknown option '--sauce'"},
    {"linux ext4 --source", "--source needs a value"},
    {"linux ext4 --source absent", "absent: no such tree or tarball"},
    {"linux ext4 --module absent", "absent: not a folder with a Kbuild or a Makefile"},
    {"linux ext4 --include text", "--include needs --module"},
    {"linux ext4 --module old --include absent", "absent: no such header or folder"},
    {"linux ext4 --module old --declare size=8", "Sundew does not know, unlike ext4"},
    {"linux mine --module old --declare size", "takes KEY=VALUE, not 'size'"},
    {"linux mine --module old --declare colour=red", "unknown key 'colour'; valid: contract,"},
    {"linux mine --module old --declare size=8M", "'8M' is no number of MiB from 1 to 65536"},
    {"linux mine --module old --declare has=Space,mmap", "unknown word 'mmap'; valid: fallocate,"},
    {"linux mine --module old --declare lacks=mkdir", "unknown word 'mkdir'; valid: chmod,"},
    {"linux ext4 --config absent", "absent: cannot read"},
    {"linux ext4 --source old --config text", "text:1: expected a line such as CONFIG_"},
    {"linux ext4 -o text", "text exists and is no port"},
    {"linux ext4 -o absent/port.so", "cannot write"},
    {"check linux:ext4@5.10", "Linux 5.10 is not supported"},
    {"check linux:ext4@6.2", "run: sudo apt-get install linux-source-6.2"},
    {"check linux:ext4@old", "'old' is no version"},
    {"check linux:ext4+tape", "unknown machine 'tape'"},
    {"linux ext4+pm+threads", "a port has one machine"},
};

START_TEST(a_mistake_is_named)
{
    write_text("text", "words\n");
    write_tree("old", 5, 15);
    assert_contains(expect(2, SUNDEW "%s", mistakes[_i].arguments).err, mistakes[_i].message);
    ck_assert_str_eq(read_text("text"), "words\n");
}

START_TEST(a_source_that_will_not_do_is_named)
{
    skip_unless(has_program("flex") && has_program("bison") && has_program("bc"),
                "flex, bison and bc");
    write_tree("old", 5, 15);
    write_text("broken.tar.xz", "words\n");
    assert_contains(expect(2, SUNDEW "linux ext4 --source .").err, "not the top folder");
    assert_contains(expect(2, SUNDEW "linux EXT4 --source old").err,
                    "Linux 5.15.3 is not supported");
    assert_contains(expect(2, "tar -czf old.tgz old && " SUNDEW "linux ext4 --source=old.tgz").err,
                    "Linux 5.15.3 is not supported");
    const char *err = expect(2, SUNDEW "linux ext4 --source broken.tar.xz").err;
    assert_contains(err, "tar: ");
    assert_contains(err, "cannot unpack it");
    expect(0,
           "test $(find cache/sundew/linux/sources -mindepth 1 -maxdepth 1 -type d | wc -l) = 1");
}

START_TEST(a_missing_tool_is_named_with_its_package)
{
    write_tree("tree", 6, 12);
    expect(0, "mkdir bin && ln -s /usr/bin/* bin && rm -f bin/bison bin/xz");
    const char *err =
        expect(2, "PATH=" BUILD_ROOT ":$PWD/bin " SUNDEW "linux ext4 --source tree").err;
    assert_contains(err, "run: sudo apt-get install ");
    assert_contains(err, " bison ");
    assert_contains(err, " xz-utils");
}

static const char *const choices[][2] = {
    {"ext4 threads=0", "ext4"},
    {"ext4 threads=2", "ext4+threads"},
    {"ext4 model=x86", "ext4+pm"},
    {"ext2@6.1 model=eADR", "ext2@6.1+pm"},
    {"ext4 option=mount=dax", "ext4+pm"},
    {"ext4 'option=Mount= nodelalloc,dax=always '", "ext4+pm"},
    {"ext4 option=mount=dax=never option=mkfs=dax", "ext4"},
    {"ext4 option=mount=dax option=mount=ro", "ext4"},
    {"ext4 'option=a[$(touch ran)]=$(touch ran)' option= option=mount", "ext4"},
    {"ext4 bounds=mappings", "ext4+mmu"},
    {"ext4 bounds=mappings option=mount=dax", "ext4+pm"},
    {"ext4+mmu model=x86", "ext4+mmu"},
};

START_TEST(the_flags_choose_the_machine)
{
    ck_assert_str_eq(expect(0, "$SOURCE/fsimpl/linux/choose-port %s", choices[_i][0]).out,
                     formatted("%s\n", choices[_i][1]));
    expect(1, "test -e ran");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_mistake_is_named, 0, SD_COUNT(mistakes));
    tcase_add_loop_test(tests, the_flags_choose_the_machine, 0, SD_COUNT(choices));
    tcase_add_test(tests, a_source_that_will_not_do_is_named);
    tcase_add_test(tests, a_missing_tool_is_named_with_its_package);
}
