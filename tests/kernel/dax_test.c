/* Linux's ext4 on persistent memory, and with shared mappings, as build-ports leaves it. */
#include "tests/support/program.h"

#define KERNEL BUILD_ROOT "/kernel"
#define ON_DAX KERNEL "/ext4-pm.so --option mount=dax --background 0"

/* Each store has cached ends. */
static const char unaligned[] = "open f /a creat; write f 3 70; fsync f; write f 61 5; fsync f; "
                                "punch-hole f 9 3; fsync f; mmap-write f 1 9; msync f 1 9";

START_TEST(unaligned_stores_are_durable_once_synced)
{
    write_text("w", unaligned);
    assert_contains(expect(0, "sundew check " ON_DAX " --workload w").out, "clean:");
    expect(0, "sundew check " ON_DAX " --workload w --model eadr");
}

START_TEST(a_torn_file_is_read_without_branching)
{
    write_text("w", "creat /a; write /a 0 4096; sync; write /a 0 4096");
    /* One for each of its 512 words would be more. */
    ck_assert_int_lt(number_of(expect_json(0, "check " ON_DAX " --workload w"), "recoveries"), 200);
}

START_TEST(a_mount_without_fences_is_caught_and_replays)
{
    write_text("w", "creat /a; fsync /a");
    json_t *report = expect_json(
        1, "check " KERNEL "/ext4-pm.so --workload w --first --option mount=dax,nobarrier");
    expect(1, "sundew replay --trust %s", text_of(report, "findings.0.trace"));
}

START_TEST(mapped_stores_are_clean)
{
    static const char *const ports[] = {ON_DAX, KERNEL "/ext4-mmu.so --background 0"};
    json_t *report = expect_json(0, "check %s --bounds mappings", ports[_i]);
    ck_assert_int_eq(number_of(report, "workloads_skipped"), 0);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, unaligned_stores_are_durable_once_synced);
    tcase_add_test(tests, a_torn_file_is_read_without_branching);
    tcase_add_test(tests, a_mount_without_fences_is_caught_and_replays);
    tcase_add_loop_test(tests, mapped_stores_are_clean, 0, 2);
}
