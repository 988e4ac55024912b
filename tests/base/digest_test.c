#include "base/digest.h"
#include "tests/support/test.h"

START_TEST(keys_that_share_a_half_stay_apart)
{
    enum {
        SIDE = 20
    };
    struct sd_digest_map map = {0};
    for (uint32_t round = 0; round < 2; round++) {
        for (uint32_t i = 0; i < SIDE * SIDE; i++) {
            XXH128_hash_t key = {.low64 = i % SIDE, .high64 = i / SIDE};
            ck_assert_uint_eq(sd_digest_map_put(&map, key, i + 1), round ? i + 1 : 0);
            ck_assert_uint_eq(sd_digest_map_get(&map, key), i + 1);
        }
    }
    ck_assert_uint_eq(sd_digest_map_get(&map, (XXH128_hash_t){.high64 = SIDE}), 0);
    sd_digest_map_clear(&map);
    ck_assert_uint_eq(sd_digest_map_get(&map, (XXH128_hash_t){0}), 0);
    sd_digest_map_free(&map);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, keys_that_share_a_half_stay_apart);
}
