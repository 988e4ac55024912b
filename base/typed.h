/* base/typed.h: splits what people type or paste into statements and words.
 *
 * It reads what sd_split_words does, which serves for what Sundew itself stores, and also:
 *
 * TYP1  Any of Unicode's spaces is a space, and any of its line ends ends a statement.
 * TYP2  A semicolon ends a statement, unless it lies within a word and no keyword follows it.
 * TYP3  Typographic quotes quote as the plain ones do.
 * TYP4  An invisible character around a word is dropped. Within a word that is not quoted, it is
 *       refused, as a control character is.
 * TYP5  A report's note at the end of a line, such as "(myfs, x86)", is a comment. */
#ifndef SD_BASE_TYPED_H
#define SD_BASE_TYPED_H

#include "base/text.h"

/* Set the first four fields to start. */
struct sd_typed {
    const char *rest;
    long line; /* Of the statement that was read last. */
    struct sd_arena *arena;
    bool (*is_keyword)(const char *word); /* Whether a statement can begin with it. */

    struct sd_words words;
    const char *comment; /* The text after the statement's #, to the end of its line, or NULL. */
    bool has_ended_line;
};

/* Receives each statement, those with only a comment too. */
typedef enum sd_status sd_typed_visit(void *context, const struct sd_typed *typed,
                                      struct sd_error *err);

/* An error names the file, the line, and any odd character of the statement. */
enum sd_status sd_typed_read(struct sd_typed typed, const char *file, sd_typed_visit *visit,
                             void *context, struct sd_error *err);

/* Replaces `words` with all those of a list, such as an attribute's. */
enum sd_status sd_typed_list(const char *text, struct sd_arena *arena, struct sd_words *words,
                             struct sd_error *err);

#endif
