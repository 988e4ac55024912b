#include "sim/mutants/tokens.h"

#include <ctype.h>
#include <string.h>

enum {
    TEXT_LIMIT = 160
};

#define ASSIGNMENTS "= += -= *= /= %= &= |= ^= <<= >>="
#define COMPARISONS "< <= > >= == !="

static bool is_among(const char *text, size_t length, const char *words)
{
    while (*words) {
        size_t word = strcspn(words, " ");
        if (word == length && memcmp(words, text, length) == 0)
            return true;
        words += word + (words[word] == ' ');
    }
    return false;
}

bool sd_token_is(const struct sd_tokens *tokens, uint32_t index, const char *words)
{
    return index < tokens->all.count &&
           is_among(tokens->all.items[index].text, tokens->all.items[index].length, words);
}

static bool is_in_word(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || byte == '$' || (byte & 0x80) != 0;
}

bool sd_token_is_name(const struct sd_tokens *tokens, uint32_t index)
{
    if (index >= tokens->all.count)
        return false;
    char first = tokens->all.items[index].text[0];
    return is_in_word(first) && !isdigit((unsigned char)first);
}

/* ---- Tokens ---- */

/* Of the blank or the comment that begins here, or 0. */
static size_t blank_length(const char *text)
{
    size_t length = 0;
    if (sd_starts_with(text, "/*")) {
        const char *end = strstr(text + 2, "*/");
        return end ? (size_t)(end + 2 - text) : strlen(text);
    }
    if (sd_starts_with(text, "//")) {
        while (text[length] && (text[length] != '\n' || text[length - 1] == '\\'))
            length++;
        return length;
    }
    if (sd_starts_with(text, "\\\n"))
        return 2;
    return isspace((unsigned char)*text) ? 1 : 0;
}

static size_t token_length(const char *text)
{
    size_t length = 1;
    if (*text == '"' || *text == '\'') {
        while (text[length] && text[length] != *text && text[length] != '\n')
            length += text[length] == '\\' && text[length + 1] ? 2 : 1;
        return length + (text[length] == *text);
    }
    if (is_in_word(*text)) {
        while (is_in_word(text[length]))
            length++;
        return length;
    }
    for (length = strnlen(text, 3); length > 1; length--) {
        if (is_among(text, length, ASSIGNMENTS " " COMPARISONS " -> ++ -- << >> && ||"))
            break;
    }
    return length;
}

static void split(struct sd_tokens *tokens, const char *text)
{
    const char *line_start = text;
    uint32_t line = 1;
    bool in_directive = false;
    while (*text) {
        size_t length = blank_length(text);
        if (*text == '#' || *text == '\n')
            in_directive = *text == '#';
        if (length == 0) {
            length = token_length(text);
            if (!in_directive)
                SD_PUSH(tokens->all, (struct sd_token){.text = text,
                                                       .length = (uint32_t)length,
                                                       .line = line,
                                                       .column = (uint32_t)(text - line_start) + 1,
                                                       .partner = (uint32_t)tokens->all.count});
        }
        for (; length > 0; length--) {
            if (*text++ == '\n') {
                line++;
                line_start = text;
            }
        }
    }
}

/* Each kind is matched apart, since the branches of an #if often leave braces unbalanced. */
static void match(struct sd_tokens *tokens, const char *opening, const char *closing)
{
    SD_VEC(uint32_t) open = {0};
    for (uint32_t i = 0; i < tokens->all.count; i++) {
        if (sd_token_is(tokens, i, opening)) {
            SD_PUSH(open, i);
        } else if (open.count > 0 && sd_token_is(tokens, i, closing)) {
            uint32_t partner = open.items[--open.count];
            tokens->all.items[i].partner = partner;
            tokens->all.items[partner].partner = i;
        }
    }
    free(open.items);
}

/* ---- Statements ---- */

/* The token after this one, or after the group that it opens. */
static uint32_t past(const struct sd_tokens *tokens, uint32_t index)
{
    return SD_MAX(index, tokens->all.items[index].partner) + 1;
}

/* `if (...)`, a loop's head, or a macro that stands for one. */
static bool is_head(const struct sd_tokens *tokens, uint32_t index)
{
    if (!sd_token_is_name(tokens, index) || !sd_token_is(tokens, index + 1, "("))
        return false;
    if (sd_token_is(tokens, index, "if while for switch"))
        return true;
    return !sd_token_is(tokens, index, "return typeof __typeof__ _Alignas __attribute__") &&
           sd_token_is_name(tokens, past(tokens, index + 1));
}

static bool is_expression(const struct sd_tokens *tokens, uint32_t first)
{
    if (sd_token_is(tokens, first, "asm __asm__"))
        return true;
    if (sd_token_is(tokens, first,
                    "return goto break continue char short int long unsigned void struct union "
                    "typeof __typeof__ _Alignas _Atomic __attribute__"))
        return false;
    return !sd_token_is_name(tokens, first) ||
           !(sd_token_is_name(tokens, first + 1) || sd_token_is(tokens, first + 1, "*"));
}

/* Returns where it ends: at a semicolon, or at the brace of a block. */
static uint32_t read_statement(struct sd_tokens *tokens, uint32_t first, bool is_body)
{
    bool has_value = false;
    uint32_t end = first;
    while (end < tokens->all.count && !sd_token_is(tokens, end, has_value ? "; }" : "; { }")) {
        has_value = has_value || sd_token_is(tokens, end, "= return");
        end = past(tokens, end);
    }
    if (!sd_token_is(tokens, end, ";"))
        return end;
    SD_PUSH(tokens->statements,
            (struct sd_simple_statement){.tokens = {first, end},
                                         .is_expression = is_expression(tokens, first),
                                         .is_body = is_body});
    for (uint32_t i = first; i <= end; i++)
        tokens->all.items[i].statement = (uint32_t)tokens->statements.count;
    return end;
}

static void find_statements(struct sd_tokens *tokens)
{
    bool is_body = false;
    for (uint32_t i = 0; i < tokens->all.count;) {
        if (sd_token_is(tokens, i, "; { } else do")) {
            is_body = sd_token_is_name(tokens, i++);
        } else if (sd_token_is(tokens, i, "case") || sd_token_is(tokens, i + 1, ":")) {
            while (i < tokens->all.count && !sd_token_is(tokens, i, ":"))
                i++;
            i++;
        } else if (is_head(tokens, i)) {
            is_body = true;
            i = past(tokens, i + 1);
        } else {
            i = read_statement(tokens, i, is_body);
        }
    }
}

void sd_tokens_read(struct sd_tokens *tokens, const char *text)
{
    *tokens = (struct sd_tokens){0};
    split(tokens, text);
    match(tokens, "(", ")");
    match(tokens, "[", "]");
    match(tokens, "{", "}");
    find_statements(tokens);
}

void sd_tokens_free(struct sd_tokens *tokens)
{
    free(tokens->all.items);
    free(tokens->statements.items);
}

/* ---- Questions ---- */

uint32_t sd_token_at(const struct sd_tokens *tokens, uint32_t line, uint32_t column)
{
    size_t low = 0;
    for (size_t high = tokens->all.count; low < high;) {
        size_t middle = (low + high) / 2;
        const struct sd_token *token = &tokens->all.items[middle];
        if (token->line == line && token->column == column)
            return (uint32_t)middle;
        if (token->line < line || (token->line == line && token->column < column))
            low = middle + 1;
        else
            high = middle;
    }
    return SD_NO_TOKEN;
}

uint32_t sd_tokens_skip_to(const struct sd_tokens *tokens, uint32_t index, const char *words)
{
    while (index < tokens->all.count && !sd_token_is(tokens, index, words))
        index = past(tokens, index);
    return index;
}

static bool ends_condition(const struct sd_tokens *tokens, uint32_t index, bool is_comparison)
{
    return index >= tokens->all.count ||
           sd_token_is(tokens, index, ASSIGNMENTS " && || ? : , ; { } return else do") ||
           (!is_comparison && sd_token_is(tokens, index, COMPARISONS));
}

struct sd_token_range sd_tokens_condition(const struct sd_tokens *tokens, uint32_t index)
{
    bool is_comparison = sd_token_is(tokens, index, COMPARISONS);
    uint32_t first = SD_MIN(index, tokens->all.items[index].partner);
    while (!ends_condition(tokens, first - 1, is_comparison) &&
           !sd_token_is(tokens, first - 1, "( [")) {
        uint32_t earlier = tokens->all.items[first - 1].partner;
        if (sd_token_is(tokens, earlier - 1, "if while for"))
            break;
        first = earlier;
    }
    uint32_t end = past(tokens, index);
    while (!ends_condition(tokens, end, is_comparison) && !sd_token_is(tokens, end, ") ]"))
        end = past(tokens, end);
    return (struct sd_token_range){first, end - 1};
}

const char *sd_tokens_text(const struct sd_tokens *tokens, struct sd_token_range range,
                           struct sd_arena *arena)
{
    struct sd_text text = {0};
    for (uint32_t i = range.first; i <= range.last; i++) {
        const struct sd_token *token = &tokens->all.items[i];
        if (i > range.first && token[-1].text + token[-1].length != token->text)
            sd_text_add(&text, " ");
        if (text.count + token->length > TEXT_LIMIT) {
            sd_text_add(&text, "...");
            break;
        }
        sd_text_printable(&text, token->text, token->length);
    }
    return sd_text_finish(&text, arena);
}
