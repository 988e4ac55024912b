/* sundew/check.h: checks a unit (sundew/unit.h) from an ordinary test program. Link with -lsundew.
 *
 *     struct sundew_result result = sundew_check_unit("./journal.so", "transfer", NULL);
 *     ck_assert_msg(result.verdict == SUNDEW_CLEAN, "%.4000s", result.text);
 *     sundew_result_free(&result);
 *
 * The check runs in a forked process. Call it from one thread at a time. It prints nothing. A
 * fault in Sundew itself gives SUNDEW_INCOMPLETE, with an error as the text. */
#ifndef SUNDEW_CHECK_H
#define SUNDEW_CHECK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum sundew_verdict {
    SUNDEW_CLEAN,
    SUNDEW_BOUNDED,
    SUNDEW_VIOLATED,
    SUNDEW_INCOMPLETE,
    SUNDEW_BAD_INPUT, /* Or an output that cannot be written. */
};

/* Zero is the default for each. They mean what the flags of `sundew check` do. */
struct sundew_settings {
    const char *model;
    unsigned crashes;
    unsigned budget;
    bool tear_bytes;
    const char *const *options; /* KEY=VALUE. Both lists end with NULL. */
    const char *const *bugs;
    const char *out; /* The folder for traces and pictures. By default no file is written. */
    bool tear_words; /* --tear word, which only flash does not have by default. */
    uint64_t seq;    /* Of a unit with choices, or of a key-value store. */
    uint64_t reserved[6];
};

struct sundew_result {
    enum sundew_verdict verdict;
    size_t findings;
    char *text; /* The report as `sundew check` prints it, or the error. */
    char *json; /* As with --json; NULL after an error. */
};

/* `unit` names a unit or a key-value store, and may be NULL if the file defines only one.
 * `settings` may be NULL. */
struct sundew_result sundew_check_unit(const char *file, const char *unit,
                                       const struct sundew_settings *settings);

void sundew_result_free(struct sundew_result *result);

#ifdef __cplusplus
}
#endif

#endif
