/* The copies of Linux's machine for persistent memory, compiled without a kernel. Each case has
 * what x86's code does, in arch/x86/lib: N is a non-temporal piece, C a cached one, W the
 * write-back of a line, and F a fence. */
#include "tests/support/program.h"

static const char kernel[] =
    "#include <stdbool.h>\n"
    "#include <stdio.h>\n"
    "#include <stdlib.h>\n"
    "#define KERNEL_VERSION(major, minor, patch) (minor)\n"
    "#define __user\n"
    "#define IS_ALIGNED(n, power) ((n) % (power) == 0)\n"
    "#define ALIGN_DOWN(n, power) ((n) - (n) % (power))\n"
    "#define min_t(type, a, b) ((a) < (b) ? (a) : (b))\n"
    "#define wmb() printf(\"F \")\n"
    "#define mb wmb\n"
    "#define memcpy(to, from, size) piece('C', to, from, size)\n"
    "#define sundew_copy_nt(to, from, size) piece('N', to, from, size)\n"
    "static _Alignas(64) char device[256], source[256];\n"
    "static void piece(char kind, char *to, const char *from, size_t size)\n"
    "{\n"
    "    if (to - device != from - source) abort();\n"
    "    printf(\"%c%td+%zu \", kind, to - device, size);\n"
    "}\n"
    "void arch_wb_cache_pmem(void *address, size_t size);\n";

static const char driver[] =
    "void sundew_flush(const void *address, unsigned long size)\n"
    "{\n"
    "    size_t at = (const char *)address - device;\n"
    "    for (size_t line = at / 64; line * 64 < at + size; line++) printf(\"W%zu \", line);\n"
    "}\n"
    "int main(int count, char **words)\n"
    "{\n"
    "    int at = atoi(words[2]), size = atoi(words[3]);\n"
    "    if (*words[1] == 'k') __memcpy_flushcache(device + at, source + at, size);\n"
    "    if (*words[1] == 'n') copy_to_nontemporal(device + at, source + at, size);\n"
    "    if (*words[1] == 'u') copy_from_user_flushcache(device + at, source + at, size);\n"
    "}\n";

/* The program is named after the minor version. */
static const char *const cases[][2] = {
    {"12 kernel 0 128", "N0+128 "},
    {"12 kernel 4 67", "C4+4 W0 N8+60 C68+3 W1 "},
    {"12 kernel 61 2", "C61+2 W0 "},
    {"12 kernel 3 0", ""},
    {"12 nocache 0 128", "N0+128 F "},
    {"12 nocache 1 70", "C1+3 N4+64 F C68+3 "},
    {"12 nocache 4 3", "F C4+3 "},
    {"12 nocache 1 2", "C1+2 "},
    {"12 nocache 3 1", "C3+1 F "},
    {"12 user 0 128", "N0+128 F "},
    {"12 user 4 4", "N4+4 F "},
    {"12 user 0 68", "N0+68 F W1 "},
    {"12 user 62 5", "C62+2 F C64+3 W0 W1 "},
    {"1 nocache 1 70", "C1+7 N8+60 C68+3 F "},
    {"1 nocache 4 7", "N4+4 C8+3 F "},
    {"1 nocache 1 7", "C1+7 F "},
    {"1 user 4 12", "C4+4 N8+8 F W0 "},
};

START_TEST(each_copy_has_the_events_of_x86)
{
    write_text("kernel.h", kernel);
    write_text("driver.c", driver);
    expect(0, "sed '/^#include/d' $SOURCE/fsimpl/linux/arch/machines/pm/streaming.c | "
              "cat kernel.h - driver.c >all.c && "
              "cc -DLINUX_VERSION_CODE=12 all.c -o 12 && cc -DLINUX_VERSION_CODE=1 all.c -o 1");
    for (size_t i = 0; i < SD_COUNT(cases); i++) {
        const char *events = expect(0, "./%s", cases[i][0]).out;
        ck_assert_msg(strcmp(events, cases[i][1]) == 0, "%s: %s", cases[i][0], events);
    }
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, each_copy_has_the_events_of_x86);
}
