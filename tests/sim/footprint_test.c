/* A footprint covers exactly the bytes that were asked for. */
#include "sim/machine/footprint.h"
#include "tests/support/test.h"

enum {
    SIZE = 200,
    ROUNDS = 500
};

START_TEST(compacting_keeps_the_bytes_and_parts_the_ranges)
{
    uint64_t seed = 1;
    for (size_t round = 0; round < ROUNDS; round++) {
        struct sd_footprint footprint = {0};
        bool asked[SIZE] = {false};
        bool covered[SIZE] = {false};
        for (uint32_t left = random_below(&seed, 20); left > 0; left--) {
            uint64_t start = random_below(&seed, SIZE - 20);
            uint64_t end = start + 1 + random_below(&seed, 20);
            SD_PUSH(footprint, (struct sd_device_range){.start = start, .end = end});
            memset(asked + start, true, end - start);
        }
        sd_footprint_compact(&footprint);
        SD_EACH(range, footprint) {
            ck_assert(range == footprint.items || range[-1].end < range->start);
            memset(covered + range->start, true, range->end - range->start);
        }
        ck_assert_mem_eq(covered, asked, SIZE);
        free(footprint.items);
    }
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, compacting_keeps_the_bytes_and_parts_the_ranges);
}
