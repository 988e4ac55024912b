#include "models/formats/expression.h"

#include <assert.h>
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum {
    NESTING_LIMIT = 32,
    LIST_LIMIT = 10000,
    LENGTH_LIMIT = 4095,
    NAME_LIMIT = 64
};

struct parser {
    const char *text; /* The whole, for errors. */
    const char *rest;
    const struct sd_suite_variables *variables;
    unsigned depth;
    struct sd_error *err;
};

static enum sd_status refuse(const struct parser *parser, const char *why)
{
    return sd_fail(parser->err, SD_EINPUT, "in '%.*s': %s",
                   (int)SD_MIN(strcspn(parser->text, "\n"), (size_t)80), parser->text, why);
}

static void skip_blanks(struct parser *parser)
{
    parser->rest += strspn(parser->rest, " \t\r\n");
}

static bool take(struct parser *parser, const char *token)
{
    skip_blanks(parser);
    if (!sd_starts_with(parser->rest, token))
        return false;
    parser->rest += strlen(token);
    return true;
}

static size_t name_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return length;
}

static const struct sd_suite_variable *find(const struct parser *parser, size_t length)
{
    for (size_t i = parser->variables->count; i-- > 0;) {
        const struct sd_suite_variable *variable = &parser->variables->items[i];
        if (strlen(variable->name) == length && memcmp(variable->name, parser->rest, length) == 0)
            return variable;
    }
    return NULL;
}

static enum sd_status refuse_name(const struct parser *parser, const char *name)
{
    struct sd_words known = {0};
    size_t index;
    SD_EACH(variable, *parser->variables)
        SD_PUSH(known, variable->name);
    if (sd_match_word(name, "variable", known.items, known.count, &index, parser->err) == SD_OK) {
        assert(index < known.count);
        sd_error_set(parser->err, "unknown variable '%s'; did you mean '%s'?", name,
                     known.items[index]);
    }
    free(known.items);
    return SD_EINPUT;
}

static enum sd_status read_whole(struct parser *parser, uint64_t *value);

static enum sd_status close_bracket(struct parser *parser)
{
    return take(parser, ")") ? SD_OK : refuse(parser, "a ) is missing");
}

static enum sd_status read_extreme(struct parser *parser, bool is_greatest, uint64_t *value)
{
    SD_TRY(read_whole(parser, value));
    while (take(parser, ",")) {
        uint64_t other;
        SD_TRY(read_whole(parser, &other));
        if (is_greatest == (other > *value))
            *value = other;
    }
    return close_bracket(parser);
}

static enum sd_status read_factor(struct parser *parser, uint64_t *value)
{
    if (take(parser, "min("))
        return read_extreme(parser, false, value);
    if (take(parser, "max("))
        return read_extreme(parser, true, value);
    if (take(parser, "(")) {
        SD_TRY(read_whole(parser, value));
        return close_bracket(parser);
    }
    size_t length = name_length(parser->rest);
    if (length == 0)
        return refuse(parser, "a number or a variable is missing");
    char name[NAME_LIMIT + 1] = {0};
    memcpy(name, parser->rest, SD_MIN(length, (size_t)NAME_LIMIT));
    const struct sd_suite_variable *variable = find(parser, length);
    parser->rest += length;
    if (isdigit((unsigned char)*name))
        return sd_parse_number(name, value) ? SD_OK : refuse(parser, "a number is malformed");
    if (!variable)
        return refuse_name(parser, name);
    *value = variable->number;
    return variable->word ? refuse(parser, "a word stands for a number") : SD_OK;
}

static enum sd_status read_product(struct parser *parser, uint64_t *value)
{
    SD_TRY(read_factor(parser, value));
    while (take(parser, "*") || take(parser, "/") || take(parser, "%")) {
        char sign = parser->rest[-1];
        uint64_t right;
        SD_TRY(read_factor(parser, &right));
        if (sign != '*' && right == 0)
            return refuse(parser, "it divides by zero");
        if (sign != '*')
            *value = sign == '/' ? *value / right : *value % right;
        else if (__builtin_mul_overflow(*value, right, value))
            return refuse(parser, "a product is too large");
    }
    return SD_OK;
}

static enum sd_status read_sum(struct parser *parser, uint64_t *value)
{
    SD_TRY(read_product(parser, value));
    while (take(parser, "+") || take(parser, "-")) {
        char sign = parser->rest[-1];
        uint64_t right;
        SD_TRY(read_product(parser, &right));
        if (sign == '-')
            *value -= SD_MIN(*value, right);
        else if (__builtin_add_overflow(*value, right, value))
            return refuse(parser, "a sum is too large");
    }
    return SD_OK;
}

static enum sd_status read_comparison(struct parser *parser, uint64_t *value)
{
    SD_TRY(read_sum(parser, value));
    bool if_less = take(parser, "<");
    bool if_greater = !if_less && take(parser, ">");
    bool if_equal = take(parser, "=");
    if (!if_less && !if_greater && !if_equal)
        return SD_OK;
    uint64_t right;
    SD_TRY(read_sum(parser, &right));
    *value = (if_less && *value < right) || (if_greater && *value > right) ||
             (if_equal && *value == right);
    return SD_OK;
}

static enum sd_status read_whole(struct parser *parser, uint64_t *value)
{
    if (parser->depth++ == NESTING_LIMIT)
        return refuse(parser, "brackets nest too deeply");
    SD_TRY(read_comparison(parser, value));
    while (take(parser, "and ")) {
        uint64_t right;
        SD_TRY(read_comparison(parser, &right));
        *value = *value && right;
    }
    parser->depth--;
    return SD_OK;
}

static enum sd_status read_end(struct parser *parser)
{
    skip_blanks(parser);
    return *parser->rest ? refuse(parser, "an operator is missing") : SD_OK;
}

enum sd_status sd_evaluate(const char *text, const struct sd_suite_variables *variables,
                           uint64_t *value, struct sd_error *err)
{
    struct parser parser = {.text = text, .rest = text, .variables = variables, .err = err};
    SD_TRY(read_whole(&parser, value));
    return read_end(&parser);
}

static void add_new(struct sd_numbers *numbers, uint64_t number)
{
    SD_EACH(known, *numbers) {
        if (*known == number)
            return;
    }
    SD_PUSH(*numbers, number);
}

enum sd_status sd_evaluate_list(const char *text, const struct sd_suite_variables *variables,
                                struct sd_numbers *numbers, struct sd_error *err)
{
    struct parser parser = {.text = text, .rest = text, .variables = variables, .err = err};
    uint64_t listed = 0;
    do {
        uint64_t first;
        SD_TRY(read_whole(&parser, &first));
        uint64_t last = first;
        if (take(&parser, ".."))
            SD_TRY(read_whole(&parser, &last));
        for (uint64_t i = 0; last >= first && i <= last - first; i++) {
            if (listed++ == LIST_LIMIT)
                return sd_fail(err, SD_EINPUT, "a list is limited to %d numbers", LIST_LIMIT);
            add_new(numbers, first + i);
        }
    } while (take(&parser, ","));
    return read_end(&parser);
}

/* 0 if there is none. */
static enum sd_status read_length(struct parser *parser, uint64_t *length)
{
    *length = 0;
    if (take(parser, ":"))
        SD_TRY(read_whole(parser, length));
    if (*length > LENGTH_LIMIT)
        return sd_fail(parser->err, SD_EINPUT, "a length is limited to %d, and this is %" PRIu64,
                       LENGTH_LIMIT, *length);
    return close_bracket(parser);
}

static enum sd_status add_repeated(struct parser *parser, struct sd_text *result)
{
    const char *unit = parser->rest;
    size_t size = strcspn(unit, "'");
    if (!unit[size] || size == 0 || unit[size + 1] != ':')
        return refuse(parser, "text is repeated as in $('ab':10)");
    parser->rest += size + 1;
    uint64_t length;
    SD_TRY(read_length(parser, &length));
    for (size_t done = 0; done < length; done += size)
        sd_text_bytes(result, unit, SD_MIN(size, length - done));
    return SD_OK;
}

static enum sd_status add_value(struct parser *parser, struct sd_text *result)
{
    if (take(parser, "'"))
        return add_repeated(parser, result);
    const struct sd_suite_variable *variable = find(parser, name_length(parser->rest));
    if (variable && variable->word) {
        parser->rest += strlen(variable->name);
        sd_text_add(result, "%s", variable->word);
        return take(parser, ")") ? SD_OK : refuse(parser, "a word stands for a number");
    }
    uint64_t value;
    uint64_t length;
    SD_TRY(read_whole(parser, &value));
    SD_TRY(read_length(parser, &length));
    sd_text_add(result, "%0*" PRIu64, (int)length, value);
    return SD_OK;
}

enum sd_status sd_substitute(const char *text, const struct sd_suite_variables *variables,
                             struct sd_text *result, struct sd_error *err)
{
    for (const char *next; (next = strstr(text, "$("));) {
        struct parser parser = {.text = next, .rest = next + 2, .variables = variables, .err = err};
        sd_text_bytes(result, text, (size_t)(next - text));
        SD_TRY(add_value(&parser, result));
        text = parser.rest;
    }
    sd_text_bytes(result, text, strlen(text));
    return SD_OK;
}
