#include "tests/support/test.h"

START_TEST(any_word_survives_quoting)
{
    static const char alphabet[] = "ab \t\n\"'\\#<\xc3\xa9\xff\x01";
    uint64_t seed = 1;
    struct sd_words words = {0};
    for (int round = 0; round < 2000; round++) {
        char word[8] = {0};
        for (uint32_t i = random_below(&seed, sizeof word); i-- > 0;)
            word[i] = alphabet[random_below(&seed, sizeof alphabet - 1)];
        assert_ok(sd_split_words(sd_quoted(&test_arena, word), &test_arena, &words, &test_error));
        ck_assert_uint_eq(words.count, 1);
        ck_assert_str_eq(words.items[0], word);
    }
    free(words.items);
}

START_TEST(a_misspelt_word_gets_the_nearest)
{
    static const char *const valid[] = {"mkdir", "rename", "rmdir"};
    size_t index;
    assert_ok(sd_match_word("RENAME", "call", valid, SD_COUNT(valid), &index, &test_error));
    ck_assert_uint_eq(index, 1);
    ck_assert(sd_match_word("renmae", "call", valid, SD_COUNT(valid), &index, &test_error));
    assert_contains(test_error.message, "did you mean 'rename'");
}

START_TEST(every_line_end_reads_alike)
{
    write_text("file", "\xef\xbb\xbfone\r\ntwo\rthree\n");
    ck_assert_str_eq(read_text("file"), "one\ntwo\nthree\n");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, any_word_survives_quoting);
    tcase_add_test(tests, a_misspelt_word_gets_the_nearest);
    tcase_add_test(tests, every_line_end_reads_alike);
}
