/* base/unicode.h: the characters that arrive with pasted text, and their names. */
#ifndef SD_BASE_UNICODE_H
#define SD_BASE_UNICODE_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What a character stands for. Each kind holds its ASCII form too, if it has one. */
enum sd_character_kind {
    SD_CHAR_PLAIN,
    SD_CHAR_END, /* Of the string. */
    SD_CHAR_SPACE,
    SD_CHAR_LINE_END,
    SD_CHAR_INVISIBLE,
    SD_CHAR_JOINER, /* Invisible, but part of the spelling of some scripts and of emoji. */
    SD_CHAR_CONTROL,
    SD_CHAR_SEMICOLON,
    SD_CHAR_DASH,
    SD_CHAR_DOUBLE_QUOTE,
    SD_CHAR_SINGLE_QUOTE,
    SD_CHAR_STRAY, /* A byte that is not UTF-8. */
};

struct sd_character {
    enum sd_character_kind kind;
    uint32_t code; /* Of a stray byte: its value. */
    size_t length;
};

/* The first character of a terminated string. */
struct sd_character sd_character_at(const char *text);

/* The length of the longest beginning that has at most `limit` bytes and splits no character. */
size_t sd_whole_characters(const char *text, size_t limit);

static inline bool sd_is_ascii(struct sd_character character)
{
    return character.code < 0x80;
}

static inline bool sd_is_quote(struct sd_character character)
{
    return character.kind == SD_CHAR_DOUBLE_QUOTE || character.kind == SD_CHAR_SINGLE_QUOTE;
}

/* Whether it leaves no mark of its own on the screen. */
bool sd_is_blank(struct sd_character character);

/* Both pass spaces and invisible characters, and the second line ends too. */
const char *sd_past_blanks(const char *text);
const char *sd_past_blank_lines(const char *text);

/* Such as "U+2013 EN DASH". */
struct sd_character_name {
    char text[128];
};
struct sd_character_name sd_character_name(struct sd_character character);

/* Adds to the message the name of the first character of `text` that is not plain ASCII. Letters
 * are passed over unless `text` had to be a keyword. A message names one character at most. */
void sd_error_name_character(struct sd_error *err, const char *text, bool is_keyword);

#endif
