/* Linux's own JFFS2 and UBIFS, as build-ports leaves them. */
#include "tests/support/program.h"

#define CHECK "sundew check " BUILD_ROOT "/kernel/%s.so --background 0 --budget 4 "

/* Both take a half-programmed page for an erased one; see docs/linux-flash.md. */
#define WHOLE_PAGES "--option device.half_programmed=off "

static const char *const names[] = {"jffs2", "ubifs"};
static const char *const chips[] = {"--model nand " WHOLE_PAGES, "--model nor",
                                    "--model nor-ecc --option device.program_size=64 " WHOLE_PAGES};

static const char *const synced_write = "creat /foo\nwrite /foo 0 600\nfsync /foo\n";

START_TEST(a_synced_write_shows_nothing_new_on_any_chip)
{
    write_text("w", synced_write);
    for (size_t i = 0; i < SD_COUNT(chips); i++)
        expect(0, CHECK "--workload w %s --baseline $SOURCE/fsimpl/linux/baselines/%s.xml",
               names[_i], chips[i], names[_i]);
}

START_TEST(what_stays_in_the_write_buffer_is_lost_and_replays)
{
    write_text("w", "mkdir /A\n");
    const char *text =
        expect(1, CHECK WHOLE_PAGES "--workload w --first --contract torn-data", names[_i]).out;
    assert_contains(text, "violation[durability]");
    expect(1, "sundew replay --trust sundew-out/*-1.xml");
}

START_TEST(a_commit_flushes_the_write_buffer)
{
    const char *check = formatted(CHECK WHOLE_PAGES "--workload w", names[_i]);
    write_text("w", "mkdir /A\nmkdir /B\ncrash\nrmdir /A\n");
    assert_contains(expect(0, "%s", check).out, "ENOENT");
    write_text("w", "mkdir /A\nbackground commit\nmkdir /B\ncrash\nrmdir /A\n");
    assert_lacks(expect(0, "%s", check).out, "ENOENT");
}

START_TEST(the_shipped_baseline_accepts_the_known_faults)
{
    /* UBIFS meets half-programmed pages at so many lines that explaining them all takes long. */
    static const char *const options[] = {"", WHOLE_PAGES};
    const char *name = names[_i];
    struct run run = expect(0,
                            CHECK "%s --bounds $SOURCE/tests/kernel/faults/%s.xml "
                                  "--baseline $SOURCE/fsimpl/linux/baselines/%s.xml",
                            name, options[_i], name, name);
    assert_contains(run.out, "the baseline accepts");
}

START_TEST(bad_blocks_are_passed_over)
{
    write_text("w", "mkdir /A\n");
    expect(0, CHECK WHOLE_PAGES "--workload w --option device.bad_blocks=0,30", names[_i]);
}

/* UBI's thread then wants to move a block that the mount is reading. */
START_TEST(ubifs_recovers_from_a_crash_after_a_failed_program)
{
    write_text("w", "creat /foo\nwrite /foo 0 64\nfail program 1\nfsync /foo\n");
    expect(0, CHECK WHOLE_PAGES "--workload w", "ubifs");
}

START_TEST(bad_input_is_named)
{
    assert_contains(expect(2, CHECK "--option mount=nonsense", names[_i]).err, "nonsense");
    assert_contains(expect(2, CHECK "--option device.size=65536", names[_i]).err,
                    "device.size must be at least");
    assert_contains(expect(2, CHECK "--option device.erase_size=4096", names[_i]).err,
                    "device.erase_size of at least");
}

START_TEST(jffs2_starts_from_an_image_of_the_real_mkfs)
{
    expect(0, "mkdir root && echo text >root/old && PATH=$PATH:/usr/sbin "
              "mkfs.jffs2 -r root -e 16KiB --pad=262144 -o start.img");
    write_text("w", "unlink /old\n");
    assert_lacks(expect(0, CHECK "--workload w --model nor --start start.img", "jffs2").out,
                 "ENOENT");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_synced_write_shows_nothing_new_on_any_chip, 0, SD_COUNT(names));
    tcase_add_loop_test(tests, what_stays_in_the_write_buffer_is_lost_and_replays, 0,
                        SD_COUNT(names));
    tcase_add_loop_test(tests, a_commit_flushes_the_write_buffer, 0, SD_COUNT(names));
    tcase_add_loop_test(tests, the_shipped_baseline_accepts_the_known_faults, 0, SD_COUNT(names));
    tcase_add_loop_test(tests, bad_blocks_are_passed_over, 0, SD_COUNT(names));
    tcase_add_loop_test(tests, bad_input_is_named, 0, SD_COUNT(names));
    tcase_add_test(tests, ubifs_recovers_from_a_crash_after_a_failed_program);
    tcase_add_test(tests, jffs2_starts_from_an_image_of_the_real_mkfs);
}
