#include "base/typed.h"

#include "base/file.h"
#include "base/unicode.h"

#include <string.h>

enum {
    KEYWORD_LIMIT = 15,
    NOTE_LIMIT = 4096,
    STATEMENT_WORD_LIMIT = 16, /* A report prints no longer statement. */
    LATIN_1_SPACE = 0xa0
};

/* Alone among ASCII, this byte is the no-break space of Latin-1, and part of no other character. */
static struct sd_character next_character(const char *text)
{
    struct sd_character next = sd_character_at(text);
    bool may_be_space = next.kind == SD_CHAR_STRAY && next.code == LATIN_1_SPACE;
    if (may_be_space && ((uint8_t)text[1] < 0x80 || (uint8_t)text[1] == LATIN_1_SPACE))
        next.kind = SD_CHAR_SPACE;
    return next;
}

static bool is_invisible(struct sd_character character)
{
    return character.kind == SD_CHAR_INVISIBLE || character.kind == SD_CHAR_JOINER;
}

static bool ends_line(struct sd_character character)
{
    return character.kind == SD_CHAR_END || character.kind == SD_CHAR_LINE_END;
}

static const char *past_invisible(const char *text)
{
    for (struct sd_character next; is_invisible(next = next_character(text));)
        text += next.length;
    return text;
}

static const char *end_of_line(const char *text)
{
    for (struct sd_character next; !ends_line(next = next_character(text));)
        text += next.length;
    return text;
}

static bool is_gap(const char *text)
{
    struct sd_character next = next_character(past_invisible(text));
    return ends_line(next) || next.kind == SD_CHAR_SPACE || next.code == '#' ||
           next.kind == SD_CHAR_SEMICOLON;
}

static bool starts_with_keyword(const struct sd_typed *typed, const char *text)
{
    char word[KEYWORD_LIMIT + 1] = "";
    size_t length = 0;
    for (; length < KEYWORD_LIMIT && (uint8_t)text[length] < 0x80 && !is_gap(text + length);
         length++)
        word[length] = text[length];
    return typed->is_keyword && is_gap(text + length) && typed->is_keyword(word);
}

static bool ends_bare_word(const struct sd_typed *typed, const char *text)
{
    text = past_invisible(text);
    struct sd_character next = next_character(text);
    if (next.kind != SD_CHAR_SEMICOLON)
        return is_gap(text);
    text = past_invisible(text + next.length);
    return is_gap(text) || starts_with_keyword(typed, text); /* TYP2 */
}

static enum sd_status read_bare(struct sd_typed *typed, struct sd_text *word, struct sd_error *err)
{
    for (bool follows_ascii = true;;) {
        struct sd_character next = next_character(typed->rest);
        bool is_spelling = !follows_ascii && (next.kind == SD_CHAR_JOINER ||
                                              (next.length == 1 && next.code == LATIN_1_SPACE));
        if (!is_spelling && next.kind != SD_CHAR_PLAIN && ends_bare_word(typed, typed->rest))
            return SD_OK;
        if (next.code == '#')
            return SD_OK;
        if (!is_spelling && (is_invisible(next) || next.kind == SD_CHAR_CONTROL)) /* TYP4 */
            return sd_fail(err, SD_EINPUT, "a word holds %s; delete it, or quote the word",
                           sd_character_name(next).text);
        sd_text_bytes(word, typed->rest, next.length);
        typed->rest += next.length;
        follows_ascii = sd_is_ascii(next);
    }
}

/* Languages pair their quotes differently, so any of the same kind closes a typographic one. It
 * may be an apostrophe unless the word ends there. */
static bool closes(struct sd_character opening, const char *text)
{
    struct sd_character next = next_character(text);
    if (sd_is_ascii(opening))
        return next.code == opening.code;
    return next.kind == opening.kind && is_gap(text + next.length); /* TYP3 */
}

static enum sd_status read_quoted(struct sd_typed *typed, struct sd_text *word,
                                  struct sd_error *err)
{
    const char *start = typed->rest;
    struct sd_character opening = next_character(start);
    for (typed->rest += opening.length; !closes(opening, typed->rest);) {
        char byte = *typed->rest;
        if (byte == '\0' || byte == '\n')
            return sd_fail(err, SD_EINPUT, "the quote %.*s is never closed", (int)opening.length,
                           start);
        typed->rest++;
        if (byte == '\\' && opening.kind == SD_CHAR_DOUBLE_QUOTE)
            SD_TRY(sd_read_escape(&typed->rest, &byte, err));
        sd_text_bytes(word, &byte, 1);
    }
    typed->rest += next_character(typed->rest).length;
    return is_gap(typed->rest) ? SD_OK
                               : sd_fail(err, SD_EINPUT, "a space must follow the closing quote");
}

static bool is_reports_note(const struct sd_typed *typed) /* TYP5 */
{
    const char *text = typed->rest;
    if (*text != '(' || typed->words.count == 0 || typed->words.count > STATEMENT_WORD_LIMIT)
        return false;
    bool is_closed = false;
    bool has_comma = false;
    for (const char *c = text; c < text + NOTE_LIMIT;) {
        struct sd_character next = next_character(c);
        if (ends_line(next))
            return is_closed && has_comma;
        c += next.length;
        is_closed = sd_is_blank(next) ? is_closed : next.code == ')';
        has_comma = has_comma || (next.code == ',' && is_gap(c));
    }
    return false;
}

static enum sd_status read_statement(struct sd_typed *typed, struct sd_error *err)
{
    typed->words.count = 0;
    typed->comment = NULL;
    typed->line += typed->has_ended_line;
    for (;;) {
        struct sd_character next = next_character(typed->rest);
        typed->has_ended_line = next.code == '\n';
        if (ends_line(next) || next.kind == SD_CHAR_SEMICOLON) {
            typed->rest += next.length;
            return SD_OK;
        }
        if (sd_is_blank(next)) { /* TYP1, TYP4 */
            typed->rest += next.length;
        } else if (next.code == '#' || is_reports_note(typed)) {
            const char *start = typed->rest + 1;
            typed->rest = end_of_line(start);
            if (next.code == '#')
                typed->comment =
                    sd_arena_substring(typed->arena, start, (size_t)(typed->rest - start));
        } else {
            struct sd_text word = {0};
            enum sd_status status =
                sd_is_quote(next) ? read_quoted(typed, &word, err) : read_bare(typed, &word, err);
            SD_PUSH(typed->words, sd_text_finish(&word, typed->arena));
            SD_TRY(status);
        }
    }
}

enum sd_status sd_typed_read(struct sd_typed typed, const char *file, sd_typed_visit *visit,
                             void *context, struct sd_error *err)
{
    enum sd_status status = SD_OK;
    while (status == SD_OK && *typed.rest) {
        const char *start = typed.rest;
        status = read_statement(&typed, err);
        if (status == SD_OK && (typed.words.count > 0 || typed.comment))
            status = visit(context, &typed, err);
        if (status == SD_OK)
            continue;
        size_t length = (size_t)(typed.rest - start) - (typed.comment ? strlen(typed.comment) : 0);
        sd_error_name_character(err, sd_arena_substring(typed.arena, start, length), false);
        if (file)
            sd_error_locate(err, file, typed.line);
    }
    free(typed.words.items);
    return status;
}

static enum sd_status gather(void *context, const struct sd_typed *typed, struct sd_error *err)
{
    (void)err;
    SD_EACH(word, typed->words)
        SD_PUSH(*(struct sd_words *)context, *word);
    return SD_OK;
}

enum sd_status sd_typed_list(const char *text, struct sd_arena *arena, struct sd_words *words,
                             struct sd_error *err)
{
    words->count = 0;
    return sd_typed_read((struct sd_typed){.rest = text, .arena = arena}, NULL, gather, words, err);
}
