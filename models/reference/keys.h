/* models/reference/keys.h: the keys and values that a key-value store declares, and how a call
 * spells them. A key is a word. Where keys are numbers, that is the number in plain decimal. */
#ifndef SD_MODELS_REFERENCE_KEYS_H
#define SD_MODELS_REFERENCE_KEYS_H

#include "models/reference/call.h"

/* The flags of a put, whose value otherwise depends on its stamp. */
enum {
    SD_ALL_ZEROS = SD_OWN_FLAG,
    SD_ALL_ONES = SD_OWN_FLAG << 1
};

enum {
    SD_VALUE_SIZE_LIMIT = 16 /* How many sizes sd_value_sizes lists. */
};

struct sd_key_limits {
    bool are_numbers;
    uint64_t first_key; /* The range of the numbers, or else of the keys' sizes. */
    uint64_t last_key;
    uint64_t value_min;
    uint64_t value_max;
    bool reserves_values;

    /* In bytes: what the device writes at once, and what it erases or else may fit a record in. */
    uint64_t unit;
    uint64_t block;
};

/* Refuses a call whose key or value lies beyond the limits. */
enum sd_status sd_key_limits_check(const struct sd_key_limits *limits, const struct sd_call *call,
                                   struct sd_error *err);

/* How many keys sd_key_at has. That is all the numbers, but only some of the texts. */
uint64_t sd_key_count(const struct sd_key_limits *limits);

/* Each index gives another key. They ascend, as far as keys of one size go. */
const char *sd_key_at(const struct sd_key_limits *limits, uint64_t index, struct sd_arena *arena);

/* Keys at the limits, and keys that a careless comparison takes for each other. Sorted. */
struct sd_words sd_odd_keys(const struct sd_key_limits *limits, struct sd_arena *arena);

/* The nearest size that a value may have. */
uint64_t sd_value_size_near(const struct sd_key_limits *limits, uint64_t size);

/* The sizes at the limits and around the device's boundaries, ascending. Returns their number. */
size_t sd_value_sizes(const struct sd_key_limits *limits, uint64_t sizes[SD_VALUE_SIZE_LIMIT]);

/* The `length` bytes that a put stores. */
void sd_put_value(const struct sd_call *put, uint8_t *value);

#endif
