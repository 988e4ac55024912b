/* Runs each litmus case of several threads as compiled code, under the scheduler and its store
 * buffers. litmus_test.c runs the same cases on the small interpreter. */
#include "models/formats/litmus.h"
#include "tests/support/engine.h"
#include "tests/support/program.h"

#include <inttypes.h>

enum {
    CASE_COUNT = 12
};

/* Loads and stores are marked, or they would race. */
static const char prelude[] = "#include <sundew/sundew.h>\n"
                              "#include <sundew/sync.h>\n"

                              "static long long *memory;\n"
                              "#define AT(offset) (memory + (offset) / 8)\n"
                              "static void keep(void *device, size_t size) { memory = device; }\n";

static const char *statement_of(const struct sd_litmus_instruction *instruction)
{
    const struct sd_event *event = &instruction->event;
    const char *place = formatted("AT(%" PRIu64 ")", event->offset);
    if (instruction->is_load)
        return formatted("r[%zu] = READ_ONCE(*%s)", instruction->target, place);
    if (event->kind == SD_FENCE)
        return instruction->waits ? "__builtin_ia32_mfence()" : "__builtin_ia32_sfence()";
    if (event->kind == SD_CLFLUSH)
        return formatted("__builtin_ia32_clflush(%s)", place);
    if (event->kind == SD_CLWB)
        return formatted("WEAK_FLUSH(%s)", place);
    if (event->kind == SD_NT_STORE) /* Unoptimised, clang stores a constant with a plain mov. */
        return formatted("{ long long v = %" PRIu64 "; __builtin_ia32_movnti64(%s, v); }",
                         instruction->value, place);
    if (event->locked)
        return formatted("__atomic_exchange_n(%s, %" PRIu64 ", __ATOMIC_SEQ_CST)", place,
                         instruction->value);
    return formatted("WRITE_ONCE(*%s, %" PRIu64 ")", place, instruction->value);
}

static void add_thread(struct sd_text *source, const struct sd_litmus *litmus, const char *unit,
                       unsigned thread)
{
    sd_text_add(source, "static void %s_%u(void *unused) {\nlong long r[%zu] = {0};\n", unit,
                thread, litmus->register_count + 1);
    SD_EACH(instruction, litmus->instructions) {
        if (instruction->event.thread != thread)
            continue;
        if (instruction->guard)
            sd_text_add(source, "if (r[%zu] == %" PRIu64 ") ", instruction->guard - 1,
                        instruction->expected);
        sd_text_add(source, "%s;\n", statement_of(instruction));
    }
    sd_text_add(source, "}\n");
}

/* Its recovery reports the variables as `sundew litmus` prints them. */
static void add_unit(struct sd_text *source, const struct sd_litmus *litmus, const char *unit)
{
    for (unsigned thread = 0; thread < litmus->thread_count; thread++)
        add_thread(source, litmus, unit, thread);

    sd_text_add(source, "static void %s_run(void *device, size_t size) {\n", unit);
    for (unsigned thread = 0; thread < litmus->thread_count; thread++)
        sd_text_add(source, "sundew_thread t%u = sundew_spawn(%s_%u, 0, \"t\");\n", thread, unit,
                    thread);
    for (unsigned thread = 0; thread < litmus->thread_count; thread++)
        sd_text_add(source, "sundew_join(t%u);\n", thread);

    sd_text_add(source,
                "}\nstatic void %s_report(void *device, size_t size, size_t a, size_t b) {\n"
                "memory = device;\nsundew_error(\"",
                unit);
    SD_EACH(variable, litmus->variables)
        sd_text_add(source, "%s%s=%%lld", variable == litmus->variables.items ? "" : " ",
                    variable->name);
    sd_text_add(source, "\"");
    SD_EACH(variable, litmus->variables)
        sd_text_add(source, ", *AT(%" PRIu64 ")", variable->offset);
    sd_text_add(source,
                ");\n}\nSUNDEW_UNIT(%s) = {.api_version = SUNDEW_API_VERSION, .setup = keep,\n"
                ".device_size = %" PRIu64 ", .recover = %s_report,\n"
                ".operations = SUNDEW_OPERATIONS({\"run\", %s_run})};\n",
                unit, litmus->memory_size, unit, unit);
}

/* Writes cases.c, whose unit caseN stands for the Nth of `stems`. */
static void translate_cases(struct sd_words *stems)
{
    struct sd_words names = {0};
    struct sd_text source = {0};
    sd_text_add(&source, "%s", prelude);
    sd_list_folder(SOURCE_ROOT "/tests/litmus", ".litmus", &test_arena, &names);
    SD_EACH(name, names) {
        const char *stem = formatted(SOURCE_ROOT "/tests/litmus/%s", *name);
        struct sd_litmus litmus;
        assert_ok(sd_litmus_read(formatted("%s.litmus", stem), &test_arena, &litmus, &test_error));
        if (litmus.thread_count > 1) {
            add_unit(&source, &litmus, formatted("case%zu", stems->count));
            SD_PUSH(*stems, stem);
        }
        sd_litmus_free(&litmus);
    }
    write_text("cases.c", sd_text_finish(&source, &test_arena));
    free(names.items);
}

/* Every allowed state is met within the default bound, and no other by a deeper search. */
static const struct search {
    const char *model;
    const char *suffix;
    uint64_t preemptions;
    unsigned without;
} searches[] = {
    {"x86", "expected", SD_DEFAULT_PREEMPTIONS, 0},
    {"x86", "expected", SD_DEFAULT_PREEMPTIONS, 1U << SD_SCHEDULE_REDUCTION},
    {"x86", "expected", 4, 0},
    {"eadr", "eadr", SD_DEFAULT_PREEMPTIONS, 0},
    {"eadr", "eadr", SD_DEFAULT_PREEMPTIONS, 1U << SD_SCHEDULE_REDUCTION},
    {"eadr", "eadr", 4, 0},
};

static const char *states_of(size_t index, const struct search *search)
{
    struct sd_target target;
    open_target(&target,
                (struct sd_settings){.target = "./cases.so",
                                     .symbol = formatted("case%zu", index),
                                     .model = search->model,
                                     .preemptions = search->preemptions,
                                     .without = search->without},
                NULL, NULL);
    const char *states = unit_outcomes(&target, (struct sd_crash_tuning){0}, false, NULL);
    sd_target_close(&target);
    return states;
}

/* Optimised code gets its hooks in another way. The model takes the two weak flushes for one. */
static const char *const builds[] = {"-O0 -DWEAK_FLUSH=__builtin_ia32_clwb",
                                     "-O2 -DWEAK_FLUSH=__builtin_ia32_clflushopt"};

START_TEST(compiled_threads_leave_exactly_the_expected_states)
{
    struct sd_words stems = {0};
    struct sd_text differences = {0};
    translate_cases(&stems);
    ck_assert_uint_eq(stems.count, CASE_COUNT);
    expect(0, "sundew cc %s cases.c -o cases.so", builds[_i]);
    for (size_t i = 0; i < stems.count; i++) {
        for (size_t m = 0; m < SD_COUNT(searches); m++) {
            const char *file = formatted("%s.%s", stems.items[i], searches[m].suffix);
            const char *states = states_of(i, &searches[m]);
            if (strcmp(states, read_text(file)) == 0)
                continue;
            write_text("states", states);
            sd_text_add(&differences, "%s, search %zu\n%s", strrchr(file, '/'), m,
                        shell("diff '%s' states", file).out);
        }
    }
    ck_assert_msg(differences.count == 0, "%.3000s", differences.items);
    free(stems.items);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, compiled_threads_leave_exactly_the_expected_states, 0,
                        SD_COUNT(builds));
}
