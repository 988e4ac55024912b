/* Whatever window a slice is cut for, its trees expand into those of the whole program. */
#include "subjects/app/windows/slice.h"
#include "tests/support/recordings.h"

/* Spreads the calls over many pages, so that there are gaps. Long writes would leave none. */
static struct sd_program spread(struct sd_program program)
{
    SD_EACH(recorded, program.calls) {
        struct sd_call *call = &recorded->call;
        call->offset *= 40;
        call->length *= call->op == SD_TRUNCATE || call->op == SD_FALLOCATE ? 30 : 1;
    }
    return program;
}

static void compare_trees(struct sd_slicer *slicer, struct sd_live_tree *whole,
                          const struct sd_tree *small)
{
    struct sd_arena arena = {0};
    struct sd_view view;
    struct sd_histogram bytes;
    sd_tree_view(small, &arena, &view);
    const struct sd_view found = sd_slice_expand(slicer, &view, &arena);
    const struct sd_view wanted = sd_live_tree_view(whole, &arena);
    ck_assert_msg(XXH128_isEqual(digest_view(&found), digest_view(&wanted)),
                  "from %zu to %zu of: %.3000s", slicer->slice.window.start, whole->call_count,
                  recording_text(slicer->changes.program));
    sd_slice_count(slicer, &view, &bytes);
    ck_assert_mem_eq(&bytes, sd_live_tree_count(whole), sizeof bytes);
    sd_arena_free(&arena);
}

START_TEST(a_slice_expands_into_the_whole_program)
{
    uint64_t seed = 1 + (uint64_t)_i;
    const struct sd_program program = spread(random_recording(&seed, 60, (enum call_mix)(_i % 3)));
    struct sd_slicer slicer;
    struct sd_live_tree whole;
    sd_slicer_init(&slicer, &program, 1);
    sd_live_tree_init(&whole, &slicer.changes, true);
    for (size_t round = 0; round < 12; round++) {
        size_t start = program.setup_count + random_below(&seed, 54);
        const struct sd_slice *slice = &slicer.slice;
        struct sd_tree small;
        sd_slicer_cut(&slicer, (struct sd_call_window){start, start, start + 6});
        sd_tree_init(&small, &(struct sundew_config){0}, &test_arena);
        for (size_t made = 1; made <= slice->program.calls.count; made++) {
            sd_program_apply(&small, &slice->program.calls.items[made - 1].call, &test_arena);
            if (made < slice->program.setup_count)
                continue;
            sd_live_tree_seek(&whole, slice->made.items[made].most);
            compare_trees(&slicer, &whole, &small);
        }
    }
    sd_live_tree_free(&whole);
    sd_slicer_free(&slicer);
}

/* /a is unsynced time and again, before and after the one write to /d/b. */
START_TEST(a_busy_file_crowds_out_no_other_unsynced_write)
{
#define COMMITS "write /a 0 1; fsync /a; write /a 0 1; fsync /a; "
    const struct sd_program program =
        recording_of(COMMITS "write /d/b 0 1; " COMMITS "write /a 0 1; fsync /a");
    size_t end = program.calls.count;
    struct sd_slicer slicer;
    sd_slicer_init(&slicer, &program, 1);
    sd_slicer_cut(&slicer, (struct sd_call_window){end - 1, end - 1, end});
    ck_assert_int_eq(slicer.roles[sd_live_tree_find(&slicer.base, "/d/b")], SD_SQUEEZED);
    sd_slicer_free(&slicer);
}

START_TEST(windows_crash_each_call_once)
{
    uint64_t seed = 1;
    const struct sd_program program = random_recording(&seed, 700, MOSTLY_DATA);
    struct sd_changes changes;
    sd_changes_init(&changes, &program);
    struct sd_windows windows =
        sd_list_windows(&changes, sd_list_joined_writes(&changes, 1, &test_arena), 1);
    size_t next = program.setup_count;
    ck_assert_uint_ge(windows.count, 700 / 64);
    SD_EACH(window, windows) {
        ck_assert(window->first == next && window->first < window->end);
        ck_assert(window == windows.items || window->start < window->first);
        next = window->end;
    }
    ck_assert_uint_eq(next, program.calls.count);
    free(windows.items);
    sd_changes_free(&changes);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_slice_expands_into_the_whole_program, 0, 18);
    tcase_add_test(tests, a_busy_file_crowds_out_no_other_unsynced_write);
    tcase_add_test(tests, windows_crash_each_call_once);
}
