/* models/formats/repeat.h: writes out the `repeat COUNT [LETTER]` ... `end` blocks of a workload.
 */
#ifndef SD_MODELS_FORMATS_REPEAT_H
#define SD_MODELS_FORMATS_REPEAT_H

#include "base/text.h"

/* Set the first three members. */
struct sd_repeater {
    enum sd_status (*add)(void *context, const struct sd_words *words, long line,
                          struct sd_error *err);
    void *context;
    struct sd_arena *arena;

    SD_VEC(struct sd_held_statement {
        struct sd_words words;
        long line;
        size_t end; /* Of a repeat: the index of its `end`. */
        uint64_t count;
        char letter;
    })
    held;
    SD_VEC(size_t) open; /* The indices of the repeats that await their `end`. */
    size_t work;
};

bool sd_is_repeat_keyword(const char *word);

/* Passes the statement to `add`, at once or when the outermost block ends. */
enum sd_status sd_repeater_take(struct sd_repeater *repeater, const struct sd_words *words,
                                long line, struct sd_error *err);

/* Refuses a block that is still open. */
enum sd_status sd_repeater_finish(const struct sd_repeater *repeater, const char *file,
                                  struct sd_error *err);
void sd_repeater_free(struct sd_repeater *repeater);

#endif
