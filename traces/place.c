#include "traces/place.h"

#include "base/file.h"

#include <ctype.h>
#include <string.h>

/* Enough of C to follow its braces. A function's name precedes the last list of parameters before
 * its body. */
struct scanner {
    bool in_comment;
    bool in_directive;
    size_t braces;
    size_t parentheses;
    size_t conditional_braces; /* At the last #if: each branch starts from there. */
    const char *word;
    const char *name; /* Each points into the text, or is NULL. */
    const char *function;
};

bool sd_same_but_for_blanks(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, " \t");
        b += strspn(b, " \t");
        if (*a != *b || !*a)
            return *a == *b;
    }
}

static size_t word_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return length;
}

static const char *skip_literal(const char *quote)
{
    const char *cursor = quote + 1;
    while (*cursor && *cursor != *quote)
        cursor += cursor[0] == '\\' && cursor[1] ? 2 : 1;
    return *cursor ? cursor + 1 : cursor;
}

static void scan_mark(struct scanner *scanner, char mark)
{
    bool is_outside = scanner->braces == 0;
    if (mark == '(' && scanner->parentheses++ == 0 && is_outside && scanner->word &&
        !sd_starts_with(scanner->word, "__attribute__"))
        scanner->name = scanner->word;
    if (mark == ')' && scanner->parentheses > 0)
        scanner->parentheses--;
    /* Other outer braces, as of a structure or a namespace, hide no function. */
    if (mark == '{' && (!is_outside || scanner->name))
        scanner->braces++;
    if (mark == '{' && is_outside)
        scanner->function = scanner->name;
    if (mark == '}' && !is_outside)
        scanner->braces--;
    if (mark == '{' || mark == '}' || mark == ';')
        scanner->name = NULL;
}

static void scan_directive(struct scanner *scanner, const char *line)
{
    const char *name = line + strspn(line, "# \t");
    if (!scanner->in_directive && sd_starts_with(name, "if"))
        scanner->conditional_braces = scanner->braces;
    if (!scanner->in_directive && sd_starts_with(name, "el"))
        scanner->braces = scanner->conditional_braces;
    scanner->in_directive = sd_ends_with(line, "\\");
}

static void scan_line(struct scanner *scanner, const char *cursor)
{
    if (scanner->braces == 0)
        scanner->function = NULL;
    if (!scanner->in_comment && (scanner->in_directive || cursor[strspn(cursor, " \t")] == '#')) {
        scan_directive(scanner, cursor);
        return;
    }
    while (*cursor && (scanner->in_comment || !sd_starts_with(cursor, "//"))) {
        if (sd_starts_with(cursor, scanner->in_comment ? "*/" : "/*")) {
            scanner->in_comment = !scanner->in_comment;
            cursor += 2;
        } else if (scanner->in_comment) {
            cursor++;
        } else if (*cursor == '"' || *cursor == '\'') {
            cursor = skip_literal(cursor);
        } else if (word_length(cursor) > 0) {
            scanner->word = cursor;
            cursor += word_length(cursor);
        } else {
            scan_mark(scanner, *cursor++);
        }
    }
}

struct line {
    const char *text;
    const char *function;
};

struct sd_line_place sd_place_of(const struct sd_location *location, struct sd_arena *arena)
{
    struct sd_line_place place = {.function = "", .occurrence = 1, .is_unique = true};
    struct sd_arena scratch = {0};
    struct sd_error ignored;
    struct scanner scanner = {0};
    SD_VEC(struct line) lines = {0};
    char *cursor = NULL;
    if (sd_read_text(location->path, &scratch, &cursor, &ignored) != SD_OK)
        cursor = NULL;
    for (const char *text; cursor && (text = sd_next_line(&cursor));) {
        scan_line(&scanner, text);
        SD_PUSH(lines, (struct line){.text = text, .function = scanner.function});
    }
    if (location->line > 0 && location->line <= lines.count) {
        const struct line *own = &lines.items[location->line - 1];
        SD_EACH(line, lines) {
            if (line == own || !sd_same_but_for_blanks(line->text, own->text))
                continue;
            place.is_unique = false;
            place.occurrence += line < own && line->function == own->function;
        }
        if (own->function)
            place.function = sd_arena_substring(arena, own->function, word_length(own->function));
    }
    free(lines.items);
    sd_arena_free(&scratch);
    return place;
}
