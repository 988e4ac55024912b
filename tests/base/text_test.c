#include "base/unicode.h"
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

START_TEST(a_cut_splits_no_character)
{
    static const size_t lengths[] = {0, 1, 1, 3, 3, 3, 6, 7, 7};
    for (size_t limit = 0; limit < SD_COUNT(lengths); limit++)
        ck_assert_uint_eq(sd_whole_characters("a\u00e9\u2013\x80", limit), lengths[limit]);
}

START_TEST(a_text_file_reads_the_same_in_each_encoding)
{
    static const struct {
        const char *bytes;
        size_t size;
    } files[] = {{"\xc3\xa9\n", 3},
                 {"\xef\xbb\xbf\xc3\xa9\r\n", 7},
                 {"\xff\xfe\xe9\0\r\0\n\0", 8},
                 {"\xfe\xff\0\xe9\0\n", 6}};
    for (size_t i = 0; i < SD_COUNT(files); i++) {
        assert_ok(sd_write_file("f", files[i].bytes, files[i].size, &test_error));
        ck_assert_str_eq(read_text("f"), "\u00e9\n");
    }
    assert_ok(sd_write_file("f", "\xff\xfe", 2, &test_error));
    ck_assert_str_eq(read_text("f"), "");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_cut_splits_no_character);
    tcase_add_test(tests, a_text_file_reads_the_same_in_each_encoding);
    tcase_add_test(tests, any_word_survives_quoting);
    tcase_add_test(tests, a_misspelt_word_gets_the_nearest);
    tcase_add_test(tests, every_line_end_reads_alike);
}
