/* What `sundew pmem` makes of x86 instructions. The assembler encodes them. */
#include "sim/record/pmem/unseen.h"
#include "tests/support/program.h"

/* It is part of the preloaded library, which cannot be linked into a test. */
#include "sim/record/pmem/preload/decode.c" /* NOLINT(bugprone-suspicious-include) */

#include <stdio.h>
#include <sys/mman.h>

enum {
    SLOT = 32, /* Bytes for each case, padded with nops. */
    PAGE = 4096
};

static const uint8_t *assemble(const char *source, size_t count)
{
    write_text("code.s", source);
    expect(0, "as code.s -o code.o && objcopy -O binary -j .text code.o code");
    uint8_t *code = SD_NEW(&test_arena, uint8_t, count * SLOT);
    FILE *file = fopen("code", "rb");
    ck_assert_uint_eq(fread(code, SLOT, count, file), count);
    fclose(file);
    return code;
}

static const struct {
    const char *text;
    size_t size;
    bool overwrites;
} accesses[] = {{"movb %al, (%rdi)", 1, true},
                {"movw $1, (%rdi)", 2, true},
                {"movl %eax, 4(%rdi,%rcx,8)", 4, true},
                {"movnti %rax, (%rdi)", 8, true},
                {"movss %xmm0, (%rdi)", 4, true},
                {"movq %xmm0, (%rdi)", 8, true},
                {"movups %xmm0, (%rdi)", 16, true},
                {"vmovdqu %ymm0, (%rdi)", 32, true},
                {"vmovntdq %zmm0, (%rdi)", 64, true},
                {"rep stosq", 8, true},
                {"movzbl (%rdi), %eax", 1, false},
                {"movsd (%rdi), %xmm0", 8, false},
                {"vpcmpeqb (%rdi), %ymm0, %ymm1", 32, false},
                {"vaddps (%rdi){1to16}, %zmm0, %zmm1", 4, false},
                {"pushq (%rdi)", 8, false},
                {"call *(%rdi)", 8, false},
                /* These store, but keep or read some of what was there. */
                {"addl %eax, (%rdi)", 4, false},
                {"xchgq %rax, (%rdi)", 8, false},
                {"lock cmpxchg16b (%rdi)", 16, false},
                {"vmovdqu8 %zmm0, (%rdi){%k1}", 64, false},
                {"vpmaskmovd %ymm0, %ymm1, (%rdi)", 32, false},
                {"vmaskmovps %ymm0, %ymm1, (%rdi)", 32, false},
                {"maskmovdqu %xmm0, %xmm1", 16, false},
                {"vmaskmovdqu %xmm0, %xmm1", 16, false},
                /* No one range holds what these touch. */
                {"rep movsb", 0, false},
                {"repe cmpsb", 0, false},
                {"movdir64b (%rsi), %rdi", 0, false},
                {"vpgatherdd %ymm0, (%rdi,%ymm1,4), %ymm2", 0, false},
                {"vpscatterdd %zmm0, (%rdi,%zmm1,4){%k1}", 0, false},
                {"xsave (%rdi)", 0, false},
                {"fldt (%rdi)", 0, false},
                {".byte 0x06", 0, false}};

START_TEST(an_access_has_the_size_of_its_operand)
{
    const char *source = "";
    for (size_t i = 0; i < SD_COUNT(accesses); i++)
        source = formatted("%s%s\n.balign %d, 0x90\n", source, accesses[i].text, SLOT);
    const uint8_t *code = assemble(source, SD_COUNT(accesses));
    for (size_t i = 0; i < SD_COUNT(accesses); i++) {
        struct access access = decode(code + i * SLOT);
        ck_assert_msg(access.size == accesses[i].size &&
                          access.overwrites == accesses[i].overwrites,
                      "%s: %zu, %d", accesses[i].text, access.size, access.overwrites);
    }
}

START_TEST(decoding_stops_at_the_end_of_the_instruction)
{
    static const uint8_t store[] = {0x48, 0x89, 0x07}; /* movq %rax, (%rdi) */
    uint8_t *pages =
        mmap(NULL, (size_t)2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert_int_eq(mprotect(pages + PAGE, PAGE, PROT_NONE), 0);
    ck_assert_uint_eq(decode(memcpy(pages + PAGE - sizeof store, store, sizeof store)).size, 8);
}

/* The program may fault inside malloc or the dynamic linker. */
START_TEST(the_signal_handler_neither_allocates_nor_binds)
{
    expect(0, "own=$(find " BUILD_ROOT " -name libsundew-pmem.so | head -1) && "
              "zydis=$(ldd $own | awk '/Zydis/ {print $3}') && "
              "readelf -d $own | grep -q BIND_NOW && readelf -d $zydis | grep -q BIND_NOW && "
              "! nm -D -u $own $zydis | grep -E ' (malloc|calloc|realloc|free)@'");
}

static const struct {
    const char *text;
    bool flushes;
    bool fences;
} searches[] = {{"clflush (%rdi)", true, false},
                {"clflushopt 8(%r12)", true, false},
                {"clwb (%rax)", true, false},
                {"movnti %eax, (%rdi)", true, false},
                {"movntps %xmm0, (%rdi)", true, false},
                {"vmovntdq %zmm0, (%rdi)", true, false},
                {"sfence", false, true},
                {"mfence", false, true},
                {".byte 0x06; sfence", false, true},
                {"lfence; xsaveopt (%rdi); movntdqa (%rdi), %xmm0", false, false},
                {"movl $0xf8ae0f, %eax", false, false}, /* The bytes of sfence. */
                {"call .; pop %rdi; clwb (%rdi)", false, false},
                {"call .; pop %rdi; clwb (%rdi); sfence", false, true}};

START_TEST(flushes_and_fences_without_a_hook_are_found)
{
    const char *source = "";
    for (size_t i = 0; i < SD_COUNT(searches); i++)
        source = formatted("%s%s\n.balign %d, 0x90\n", source, searches[i].text, SLOT);
    const uint8_t *code = assemble(source, SD_COUNT(searches));
    for (size_t i = 0; i < SD_COUNT(searches); i++) {
        struct sd_unseen unseen = {0};
        sd_search_code(code + i * SLOT, SLOT, "module", &unseen);
        ck_assert_msg((unseen.flush != NULL) == searches[i].flushes &&
                          (unseen.fence != NULL) == searches[i].fences,
                      "%s", searches[i].text);
    }
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, an_access_has_the_size_of_its_operand);
    tcase_add_test(tests, decoding_stops_at_the_end_of_the_instruction);
    tcase_add_test(tests, the_signal_handler_neither_allocates_nor_binds);
    tcase_add_test(tests, flushes_and_fences_without_a_hook_are_found);
}
