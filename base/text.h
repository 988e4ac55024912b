/* base/text.h: building, escaping and matching text. */
#ifndef SD_BASE_TEXT_H
#define SD_BASE_TEXT_H

#include "base/alloc.h"
#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

/* A growing, always terminated string. A zeroed one is empty; free(items) releases it. */
struct sd_text {
    char *items;
    size_t count;
    size_t capacity;
};

void sd_text_bytes(struct sd_text *text, const char *bytes, size_t length);
void sd_text_add(struct sd_text *text, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
const char *sd_text_string(const struct sd_text *text);

/* Moves the string into the arena and leaves `text` empty. */
char *sd_text_finish(struct sd_text *text, struct sd_arena *arena);

/* Appends valid UTF-8: control characters and stray bytes become \xNN. */
void sd_text_printable(struct sd_text *text, const char *bytes, size_t length);
char *sd_printable(struct sd_arena *arena, const char *bytes);

/* Appends one word that sd_split_words and typed.h read back unchanged, quoted only where it must
 * be. */
void sd_text_word(struct sd_text *text, const char *word);
char *sd_quoted(struct sd_arena *arena, const char *word);

/* Appends one word for a POSIX shell. */
void sd_text_shell_word(struct sd_text *text, const char *word);

/* Up to `limit` bytes of it, with `from`, a path that differs in each run, changed to `to`. */
char *sd_last_line(struct sd_text *text, const char *from, const char *to, size_t limit,
                   struct sd_arena *arena);

/* To follow a message: each line that is not empty, printable and indented on a line of its own.
 * It stops once it has `limit` bytes. */
char *sd_quote_lines(const char *lines, size_t limit, struct sd_arena *arena);

/* "s" unless the count is 1. */
const char *sd_plural(uint64_t count);

/* 1 to 64 letters, digits, - and _, not starting with -: safe in a file name and in any syntax. */
bool sd_is_plain_name(const char *text);

bool sd_starts_with(const char *text, const char *prefix);
bool sd_ends_with(const char *text, const char *suffix);

/* Reads a decimal number with no sign. False if it is malformed or exceeds 64 bits. */
bool sd_parse_number(const char *text, uint64_t *number);

/* Lists of numbers such as "0-3,7"; NULL is the empty one. Reading sets the flags that it names,
 * ignores numbers from `count` on, and is false if the list is malformed. */
bool sd_ranges_read(const char *list, bool *flags, size_t count);
char *sd_ranges_write(const bool *flags, size_t count, struct sd_arena *arena);

struct sd_words {
    const char **items;
    size_t count;
    size_t capacity;
};

char *sd_words_join(const struct sd_words *words, const char *separator, struct sd_arena *arena);

/* The words as one command for a POSIX shell. */
char *sd_shell_command(const struct sd_words *words, struct sd_arena *arena);

/* Sorts bytewise, and drops repeats. */
void sd_words_sort(struct sd_words *words);
bool sd_words_hold(const struct sd_words *sorted, const char *word);

/* Over the first 63 characters, ignoring case. Swapping two neighbours counts as one edit. */
size_t sd_edit_distance(const char *a, const char *b);

/* Finds `word`, ignoring case. Otherwise fails with "unknown WHAT 'word'; did you mean ...". */
enum sd_status sd_match_word(const char *word, const char *what, const char *const *valid,
                             size_t count, size_t *index, struct sd_error *err);

#endif
