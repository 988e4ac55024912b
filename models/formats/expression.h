/* models/formats/expression.h: the arithmetic with which a suite derives its sizes and names.
 *
 * Numbers are whole and never negative: a difference stops at 0. From the loosest to the tightest,
 * the operators are `and`, the comparisons, + and -, and * / %. */
#ifndef SD_MODELS_FORMATS_EXPRESSION_H
#define SD_MODELS_FORMATS_EXPRESSION_H

#include "base/text.h"

struct sd_suite_variable {
    const char *name;
    uint64_t number;
    const char *word; /* If it is no number. */
};

/* A later one hides an earlier one of its name. */
struct sd_suite_variables {
    struct sd_suite_variable *items;
    size_t count;
    size_t capacity;
};

struct sd_numbers {
    uint64_t *items;
    size_t count;
    size_t capacity;
};

enum sd_status sd_evaluate(const char *text, const struct sd_suite_variables *variables,
                           uint64_t *value, struct sd_error *err);

/* Reads a list such as "1, block - 1, 2..5", and appends each number that it does not hold yet. */
enum sd_status sd_evaluate_list(const char *text, const struct sd_suite_variables *variables,
                                struct sd_numbers *numbers, struct sd_error *err);

/* Appends the text with the value of each $(...) in its place. $(N:LENGTH) pads the number with
 * leading zeros, and $('TEXT':LENGTH) repeats the text to that length. */
enum sd_status sd_substitute(const char *text, const struct sd_suite_variables *variables,
                             struct sd_text *result, struct sd_error *err);

#endif
