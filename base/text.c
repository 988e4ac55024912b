#include "base/text.h"

#include "base/unicode.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unistr.h>

void sd_text_bytes(struct sd_text *text, const char *bytes, size_t length)
{
    SD_RESERVE(*text, text->count + length + 1);
    memcpy(text->items + text->count, bytes, length);
    text->count += length;
    text->items[text->count] = '\0';
}

void sd_text_add(struct sd_text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    SD_RESERVE(*text, text->count + length + 1);
    va_start(arguments, format);
    vsnprintf(text->items + text->count, length + 1, format, arguments);
    va_end(arguments);
    text->count += length;
}

const char *sd_text_string(const struct sd_text *text)
{
    return text->count ? text->items : "";
}

char *sd_text_finish(struct sd_text *text, struct sd_arena *arena)
{
    char *string = sd_arena_substring(arena, sd_text_string(text), text->count);
    free(text->items);
    *text = (struct sd_text){0};
    return string;
}

/* The length of the first character, or 0 if it is not one that XML and terminals accept. */
static size_t printable_length(const unsigned char *bytes, size_t available)
{
    ucs4_t code;
    int length = u8_mbtoucr(&code, bytes, available);
    bool is_control = code < 0x20 || (code >= 0x7f && code < 0xa0);
    return length < 0 || is_control || code == 0xfffe || code == 0xffff ? 0 : (size_t)length;
}

void sd_text_printable(struct sd_text *text, const char *bytes, size_t length)
{
    for (size_t i = 0; i < length;) {
        size_t step = printable_length((const unsigned char *)bytes + i, length - i);
        if (step == 0)
            sd_text_add(text, "\\x%02x", (unsigned char)bytes[i++]);
        else
            sd_text_bytes(text, bytes + i, step);
        i += step;
    }
}

char *sd_printable(struct sd_arena *arena, const char *bytes)
{
    struct sd_text text = {0};
    sd_text_printable(&text, bytes, strlen(bytes));
    return sd_text_finish(&text, arena);
}

/* Shows what a reader of the text could not see. */
static void add_character(struct sd_text *text, const char *bytes, bool follows_ascii)
{
    struct sd_character character = sd_character_at(bytes);
    bool is_spelling = character.kind == SD_CHAR_JOINER && !follows_ascii;
    if (*bytes == '"' || *bytes == '\\')
        sd_text_bytes(text, "\\", 1);
    if (*bytes == ' ' || is_spelling || !sd_is_blank(character)) {
        sd_text_printable(text, bytes, character.length);
        return;
    }
    for (size_t i = 0; i < character.length; i++)
        sd_text_add(text, "\\x%02x", (unsigned char)bytes[i]);
}

void sd_text_word(struct sd_text *text, const char *word)
{
    struct sd_text escaped = {0};
    bool bare =
        *word && *word != '(' && !sd_is_quote(sd_character_at(word)) && !strpbrk(word, " #'");
    bool follows_ascii = true;
    for (const char *rest = word; *rest;) {
        struct sd_character next = sd_character_at(rest);
        add_character(&escaped, rest, follows_ascii);
        bare = bare && next.kind != SD_CHAR_SEMICOLON;
        follows_ascii = sd_is_ascii(next);
        rest += next.length;
    }
    bare = bare && escaped.count == strlen(word);
    sd_text_add(text, bare ? "%s" : "\"%s\"", sd_text_string(&escaped));
    free(escaped.items);
}

char *sd_quoted(struct sd_arena *arena, const char *word)
{
    struct sd_text text = {0};
    sd_text_word(&text, word);
    return sd_text_finish(&text, arena);
}

void sd_text_shell_word(struct sd_text *text, const char *word)
{
    bool bare = *word != '\0';
    for (const char *c = word; *c; c++)
        bare = bare && (isalnum((unsigned char)*c) || strchr("_-./=+:,@", *c));
    if (bare) {
        sd_text_add(text, "%s", word);
        return;
    }
    sd_text_add(text, "'");
    for (const char *c = word; *c; c++)
        sd_text_add(text, *c == '\'' ? "'\\'%c" : "%c", *c);
    sd_text_add(text, "'");
}

char *sd_quote_lines(const char *lines, size_t limit, struct sd_arena *arena)
{
    struct sd_text text = {0};
    while (*(lines += strspn(lines, "\r\n")) && text.count < limit) {
        size_t length = strcspn(lines, "\r\n");
        sd_text_add(&text, "\n  ");
        for (size_t done = 0; done < length;) {
            size_t part = strcspn(lines + done, "\t\r\n");
            sd_text_printable(&text, lines + done, part);
            done += part + 1;
            sd_text_add(&text, "%s", done <= length ? " " : "");
        }
        lines += length;
    }
    return sd_text_finish(&text, arena);
}

const char *sd_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

bool sd_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool sd_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    return length >= strlen(suffix) && strcmp(text + length - strlen(suffix), suffix) == 0;
}

bool sd_parse_number(const char *text, uint64_t *number)
{
    *number = 0;
    for (const char *c = text; *c; c++) {
        if (!isdigit((unsigned char)*c) || __builtin_mul_overflow(*number, 10U, number) ||
            __builtin_add_overflow(*number, (unsigned)(*c - '0'), number))
            return false;
    }
    return *text != '\0';
}

size_t sd_edit_distance(const char *a, const char *b)
{
    enum {
        LIMIT = 63
    };
    size_t rows = strnlen(a, LIMIT);
    size_t columns = strnlen(b, LIMIT);
    size_t cost[LIMIT + 1][LIMIT + 1] = {{0}};
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            size_t best = cost[i - 1][j - 1] + (strncasecmp(a + i - 1, b + j - 1, 1) != 0);
            best = SD_MIN(best, SD_MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = SD_MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[rows][columns];
}

enum sd_status sd_match_word(const char *word, const char *what, const char *const *valid,
                             size_t count, size_t *index, struct sd_error *err)
{
    size_t nearest = 0;
    for (*index = 0; *index < count; ++*index) {
        if (strcasecmp(word, valid[*index]) == 0)
            return SD_OK;
    }
    for (size_t i = 1; i < count; i++) {
        if (sd_edit_distance(word, valid[i]) < sd_edit_distance(word, valid[nearest]))
            nearest = i;
    }
    struct sd_text shown = {0};
    sd_text_printable(&shown, word, strnlen(word, 80));
    if (count == 0)
        sd_error_set(err, "unknown %s '%s'; there are none", what, sd_text_string(&shown));
    else
        sd_error_set(err, "unknown %s '%s'; did you mean '%s'?", what, sd_text_string(&shown),
                     valid[nearest]);
    sd_error_name_character(err, word, true);
    free(shown.items);
    *index = 0;
    return SD_EINPUT;
}

static int compare_words(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

char *sd_shell_command(const struct sd_words *words, struct sd_arena *arena)
{
    struct sd_text text = {0};
    SD_EACH(word, *words) {
        sd_text_add(&text, "%s", text.count ? " " : "");
        sd_text_shell_word(&text, *word);
    }
    return sd_text_finish(&text, arena);
}

void sd_words_sort(struct sd_words *words)
{
    if (words->count < 2)
        return;
    qsort(words->items, words->count, sizeof *words->items, compare_words);
    size_t kept = 1;
    for (size_t i = 1; i < words->count; i++) {
        if (strcmp(words->items[i], words->items[kept - 1]) != 0)
            words->items[kept++] = words->items[i];
    }
    words->count = kept;
}

bool sd_words_hold(const struct sd_words *sorted, const char *word)
{
    return sorted->count > 0 &&
           bsearch(&word, sorted->items, sorted->count, sizeof word, compare_words);
}

bool sd_is_plain_name(const char *text)
{
    size_t length =
        strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_");
    return length > 0 && length <= 64 && text[length] == '\0' && text[0] != '-';
}

char *sd_words_join(const struct sd_words *words, const char *separator, struct sd_arena *arena)
{
    struct sd_text text = {0};
    SD_EACH(word, *words)
        sd_text_add(&text, "%s%s", word == words->items ? "" : separator, *word);
    return sd_text_finish(&text, arena);
}

static bool read_bound(const char **list, size_t *number)
{
    char *end;
    if (!isdigit((unsigned char)**list))
        return false;
    *number = strtoull(*list, &end, 10);
    *list = end;
    return true;
}

bool sd_ranges_read(const char *list, bool *flags, size_t count)
{
    for (size_t first, last; list; list = *list ? list + 1 : NULL) {
        if (!read_bound(&list, &first))
            return false;
        last = first;
        if (*list == '-' && (list++, !read_bound(&list, &last)))
            return false;
        if (last < first || (*list && *list != ','))
            return false;
        for (size_t i = first; i <= last && i < count; i++)
            flags[i] = true;
    }
    return true;
}

char *sd_ranges_write(const bool *flags, size_t count, struct sd_arena *arena)
{
    struct sd_text text = {0};
    for (size_t first = 0, end; first < count; first = end + 1) {
        for (end = first; end < count && flags[end];)
            end++;
        if (end > first)
            sd_text_add(&text, "%s%zu", text.count ? "," : "", first);
        if (end > first + 1)
            sd_text_add(&text, "-%zu", end - 1);
    }
    return text.count ? sd_text_finish(&text, arena) : NULL;
}

char *sd_last_line(struct sd_text *text, const char *from, const char *to, size_t limit,
                   struct sd_arena *arena)
{
    while (text->count > 0 && text->items[text->count - 1] == '\n')
        text->items[--text->count] = '\0';
    const char *line = strrchr(sd_text_string(text), '\n');
    line = line ? line + 1 : sd_text_string(text);
    const char *place = strstr(line, from);
    line = place ? sd_arena_format(arena, "%.*s%s%s", (int)(place - line), line, to,
                                   place + strlen(from))
                 : line;
    return sd_arena_substring(arena, line, strnlen(line, limit));
}
