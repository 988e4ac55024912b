/* Syncs of a range, in the contract fsync and in the ext4 port. */
#include "tests/support/program.h"

#define CHECK "check --workload w --jobs 1 --background 0 "

/* An earlier write is pending, so that the second one syncs less than the whole file. */
static const char *const broken[][3] = {
    {"fsync_omits_data", "open f /a sync\nwrite f 0 4\n", "byte 0 of /a"},
    {"fsync_omits_size", "open f /a sync\nwrite f 0 4\n", "has had at least 4 bytes"},
    {"fsync_omits_name", "open f /a sync\nwrite f 0 4\n", "/a was synced, but is lost"},
    {"fsync_omits_data", "fsync /a 10 2\n", "byte 10 of /a"},
};

START_TEST(a_ranged_sync_promises_its_range)
{
    write_text("w", formatted("creat /a\nwrite /a 8 9\n%s", broken[_i][1]));
    expect(0, "sundew " CHECK "$PORTS/cached.so");
    json_t *report = expect_json(1, CHECK "$PORTS/cached.so --bug %s", broken[_i][0]);
    assert_contains(text_of(report, "findings.0.summary"), broken[_i][2]);
}

static const char *random_call(uint64_t *seed)
{
    static const char *const forms[][2] = {
        {"write f", ""},           {"write f", ""},          {"write s", ""},
        {"write f", " remap"},     {"fsync f", ""},          {"fdatasync f", ""},
        {"writeback f", " start"}, {"writeback f", " wait"}, {"fallocate f", ""}};
    static const unsigned offsets[] = {0, 100, 4000, 4096, 6000, 8192};
    static const unsigned lengths[] = {1, 100, 4096, 5000};
    uint32_t form = random_below(seed, SD_COUNT(forms) + 2);
    unsigned offset = offsets[random_below(seed, SD_COUNT(offsets))];
    if (form >= SD_COUNT(forms))
        return form == SD_COUNT(forms) ? "background commit" : formatted("truncate f %u", offset);
    return formatted("%s %u %u%s", forms[form][0], offset,
                     lengths[random_below(seed, SD_COUNT(lengths))], forms[form][1]);
}

START_TEST(ext4_keeps_the_contract_whatever_is_written_back)
{
    uint64_t seed = 1;
    for (int i = 0; i < 60; i++) {
        const char *text = "open f /a creat\nopen s /a sync\n";
        for (int call = 0; call < 7; call++)
            text = formatted("%s%s\n", text, random_call(&seed));
        write_text(formatted("w%d", i), text);
    }
    json_t *report = expect_json(
        0, "check ext4 --jobs 1 --background 0 --option dioread_nolock=%s --workload w*",
        _i ? "on" : "off");
    ck_assert_str_eq(text_of(report, "verdict"), "clean");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_ranged_sync_promises_its_range, 0, SD_COUNT(broken));
    tcase_add_loop_test(tests, ext4_keeps_the_contract_whatever_is_written_back, 0, 2);
}
