/* Every way of touching memory is either seen or refused. */
#include "tests/support/engine.h"
#include "tests/support/program.h"

static const char *const compilers[] = {"sundew cc -O0",
                                        "sundew cc -O2 -D_FORTIFY_SOURCE=2",
                                        "sundew cc -O3 -mavx2",
                                        "sundew cc -O1 --early-hooks",
                                        "SUNDEW_CLANG=clang-19 sundew cc -O0",
                                        "SUNDEW_CLANG=clang-19 sundew cc -O2"};

/* The logged stores alone must turn the device after set-up into the device after the pattern. */
static void check_stores(const char *unit)
{
    struct sd_target target;
    struct sd_session session;
    struct sd_workload workload = {.setup_count = 1};
    open_target(&target, (struct sd_settings){.target = "./patterns.so", .symbol = unit}, NULL,
                NULL);
    sd_session_init(&session, &target);
    sd_session_check(&session, &workload);
    size_t size = sd_memory.device_size;
    const uint8_t *initial = sd_arena_copy(&test_arena, sd_address(SD_DEVICE_START), size);
    uint8_t *image = sd_arena_copy(&test_arena, initial, size);
    sd_workload_add(&workload, (struct sd_call){.op = SD_RUN, .target = "run"});
    sd_session_check(&session, &workload);
    ck_assert_msg(session.result.failures.count == 0, "%s: %s", unit,
                  session.result.failures.items->problem.text);
    for (size_t i = SD_LAST(session.stack.frames).first_event; i < session.stack.log.events.count;
         i++) {
        const struct sd_event *event = &session.stack.log.events.items[i];
        for (size_t j = 0; sd_is_store(event) && j < event->size; j++) {
            ck_assert_msg(image[event->offset + j] == event->before[j], "%s: a wrong old value",
                          unit);
            image[event->offset + j] = (uint8_t)event->after[j];
        }
    }
    ck_assert_msg(memcmp(image, sd_address(SD_DEVICE_START), size) == 0, "%s: a store was missed",
                  unit);
    ck_assert_msg(memcmp(image, initial, size) != 0, "%s stores nothing", unit);
    free(workload.calls.items);
    sd_session_free(&session);
    sd_target_close(&target);
}

/* A load that was missed would read one value where whole images show several. */
static void check_loads(const char *unit)
{
    const char *outcomes[2];
    for (enum sd_strategy strategy = SD_LAZY; strategy <= SD_BRUTE; strategy++) {
        struct sd_target target;
        open_target(
            &target,
            (struct sd_settings){.target = "./patterns.so", .symbol = unit, .strategy = strategy},
            NULL, NULL);
        outcomes[strategy] = unit_outcomes(&target, (struct sd_crash_tuning){0}, false, NULL);
        sd_target_close(&target);
    }
    ck_assert_msg(strcmp(outcomes[SD_LAZY], outcomes[SD_BRUTE]) == 0, "%s:\n%sis not\n%s", unit,
                  outcomes[SD_LAZY], outcomes[SD_BRUTE]);
    ck_assert_msg(strchr(outcomes[SD_BRUTE], '\n')[1], "%s does not depend on torn bytes", unit);
}

START_TEST(every_pattern_is_seen)
{
    skip_unless(!strstr(compilers[_i], "avx2") || __builtin_cpu_supports("avx2"), "AVX2");
    skip_unless(!strstr(compilers[_i], "clang-19") || has_program("clang-19"), "clang-19");
    ck_assert_str_eq(
        expect(0, "%s -Wno-psabi $SOURCE/tests/sim/patterns.c -o patterns.so", compilers[_i]).err,
        "");
    json_t *units = member(expect_json(0, "list ./patterns.so"), "units");
    ck_assert_uint_gt(json_array_size(units), 100);
    for (size_t i = 0; i < json_array_size(units); i++) {
        const char *unit = json_string_value(json_array_get(units, i));
        (sd_starts_with(unit, "store") ? check_stores : check_loads)(unit);
    }
}

static const struct {
    const char *code;
    const char *message;
} refusals[] = {
    {"__asm__ volatile(\"fstpt %0\" : \"=m\"(*(long double *)p));", "cannot simulate `fstpt"},
    {"__asm__ volatile(\"xsave (%0)\" : : \"r\"(p));", "cannot simulate `xsave"},
    {"__asm__ volatile(\".byte 0x48, 0x89, 0x07\" : : \"D\"(p));", "cannot simulate `.byte"},
    {"__asm__ volatile(\"syscall\");", "cannot simulate `syscall"},
    {"__asm__ volatile(\"movsb\" : : \"D\"(p), \"S\"(p));", "cannot simulate `movsb"},
    {"__asm__ volatile(\"call *%0\" : : \"r\"(p));", "cannot simulate `call"},
    {"__asm__ volatile(\"btsq %1, (%0)\" : : \"r\"(p), \"r\"(n));", "cannot simulate `bts"},
    {"_mm_maskmoveu_si128(*(__m128i *)p, *(__m128i *)p, p);", "maskmov"},
    {"*(__m256i *)p = _mm256_i32gather_epi32(p, *(__m256i *)p, 4);", "cannot simulate `vpgather"},
    {"*(long *)p = __rdpmc(0);", "cannot simulate `rdpmc"},
    {"__asm__ volatile(\"movq %%fs:0, %0\" : \"=r\"(n));", "cannot simulate `movq %fs:0"},
    {"sscanf(p, \"%zu\", &n);", "sscanf"},
    {"*(int *)p = system(p);", "system"},
    {"struct { char x[40]; } a; __atomic_load((__typeof__(&a))p, &a, __ATOMIC_SEQ_CST);",
     "__atomic_load"},
};

START_TEST(anything_else_is_refused_with_its_place)
{
    write_text(
        "bad.c",
        formatted(
            "#include <sundew/sundew.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <x86intrin.h>\n"
            "static void run(void *p, size_t n) {\n%s\n}\n"
            "static void recover(void *p, size_t n, size_t a, size_t b) {}\n"
            "SUNDEW_UNIT(u) = {SUNDEW_API_VERSION, .device_size = 64, .recover = recover,\n"
            ".operations = SUNDEW_OPERATIONS({\"run\", run})};\n",
            refusals[_i].code));
    const char *message = expect(2, "sundew cc -w -mavx2 bad.c -o bad.so").err;
    assert_contains(message, refusals[_i].message);
    assert_contains(message, "bad.c:6");
    expect(1, "test -e bad.so");
}

START_TEST(code_from_another_compiler_is_refused)
{
    write_text("plain.c", "void poke(long *p) { *p = 1; }\n");
    expect(0, "clang -c -fPIC plain.c");
    assert_contains(expect(2, "sundew cc $SOURCE/tests/ports/tiny.c plain.o -o mixed.so").err,
                    "sundew cc");
    expect(0, "clang -shared -fPIC -I$SOURCE/include $SOURCE/tests/ports/tiny.c -o plain.so");
    assert_contains(expect(2, "sundew check ./plain.so").err, "sundew cc");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_pattern_is_seen, 0, SD_COUNT(compilers));
    tcase_add_loop_test(tests, anything_else_is_refused_with_its_place, 0, SD_COUNT(refusals));
    tcase_add_test(tests, code_from_another_compiler_is_refused);
}
