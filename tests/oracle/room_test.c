/* A device that is full is no finding, and one that only says so is. */
#include "tests/support/program.h"

#define CRAMPED "$PORTS/cramped.so --jobs 1"

START_TEST(the_probe_does_not_blame_the_port_for_what_it_has_filled)
{
    static const char *const runs[][2] = {
        {"seq -f 'creat /f%g' 94", "nova"},
        {"seq -f 'creat /f%g' 124", "ext4 --option megabytes=1 --background 0"},
        {"seq -f 'creat /f%g' 3", CRAMPED},
        {"seq -f 'creat /f%g' 5", CRAMPED " --crashes 2"},
        {"seq -f 'creat /f%g' 4", CRAMPED " --option stock=on"},
        /* A new one holds the three files, but with nothing to spare. */
        {"seq -f 'creat /f%g' 2", CRAMPED " --bug mount_reserves_a_block"}};
    expect(0, "%s >setup && echo creat /a >w && sundew check %s --setup setup --workload w",
           runs[_i][0], runs[_i][1]);
}

START_TEST(a_refusal_with_room_to_spare_is_a_finding)
{
    static const char *const bugs[][2] = {{"mount_loses_slots", "creat /a"},
                                          {"mount_loses_blocks", "creat /a"},
                                          {"unlink_keeps_block", "creat /a"}};
    write_text("setup", _i == 2 ? "creat /b\ncreat /c\ncreat /d\n" : "creat /b\n");
    write_text("w", bugs[_i][1]);
    assert_contains(
        expect(1, "sundew check " CRAMPED " --bug %s --setup setup --workload w", bugs[_i][0]).out,
        "returns ENOSPC");
}

START_TEST(a_workload_that_outgrows_the_device_is_left_undone)
{
    static const char *const workloads[] = {
        "seq -f 'creat /f%g' 7", "for f in a b c d; do echo creat /$f; echo write /$f 0 4; done",
        "seq -f 'creat /f%g' 6; echo thread; echo creat /a"};
    write_text("w", expect(0, "(%s)", workloads[_i]).out);
    assert_contains(expect(3, "sundew check " CRAMPED " --workload w").out, "the device is full");
}

/* Its inode table and its root never shrink, so deleting the files frees next to nothing. */
START_TEST(a_port_that_is_full_of_empty_files_is_not_to_blame)
{
    expect(0, "seq -f 'creat /f%%g' 210 >setup && echo mkdir /d >w");
    assert_contains(expect(3, "sundew check nova-fortis --setup setup --workload w").out,
                    "the device is full");
}

START_TEST(space_that_the_running_port_has_lost_excuses_nothing)
{
    expect(0,
           "for i in 1 2 3; do printf 'creat /a\\nwrite /a 0 4\\nunlink /a\\n'; done | tee setup");
    write_text("w", "creat /a\nwrite /a 0 4\n");
    expect(0, "cat w >>setup && sundew check " CRAMPED " --setup setup --workload w");
    assert_contains(
        expect(1, "sundew check " CRAMPED " --bug unlink_keeps_block --setup setup --workload w")
            .out,
        "write returns ENOSPC");
}

START_TEST(the_fuzzer_reports_a_port_that_can_store_nothing)
{
    expect(0, "sundew new myfs && sed -e 's/if (fresh == BLOCKS)/if (true)/' "
              "-e 's/space->free += .*;/space->free = 0;/' myfs/myfs.c >full.c && "
              "! cmp -s myfs/myfs.c full.c && sundew cc full.c -o full.so");
    assert_contains(expect(1, "sundew fuzz ./full.so --runs 50 --seed 1 --jobs 1").out, "ENOSPC");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_probe_does_not_blame_the_port_for_what_it_has_filled, 0, 6);
    tcase_add_loop_test(tests, a_refusal_with_room_to_spare_is_a_finding, 0, 3);
    tcase_add_loop_test(tests, a_workload_that_outgrows_the_device_is_left_undone, 0, 3);
    tcase_add_test(tests, a_port_that_is_full_of_empty_files_is_not_to_blame);
    tcase_add_test(tests, space_that_the_running_port_has_lost_excuses_nothing);
    tcase_add_test(tests, the_fuzzer_reports_a_port_that_can_store_nothing);
}
