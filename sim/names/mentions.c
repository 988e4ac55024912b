#include "sim/names/mentions.h"

#include <ctype.h>
#include <string.h>

enum {
    LINE_LIMIT = 8,
    TOKEN_LIMIT = 256,
    STEP_LIMIT = 16
};

struct reader {
    struct sd_words tokens;
    struct sd_debug_index *index;
    const struct sd_scopes *scopes;
    size_t depth;
    struct sd_arena *arena;
};

static bool is_in_word(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

/* What follows a comment or a literal that begins here, or `text` itself. */
static const char *skip_inert(const char *text)
{
    if (sd_starts_with(text, "//"))
        return text + strcspn(text, "\n");
    if (sd_starts_with(text, "/*")) {
        const char *end = strstr(text + 2, "*/");
        return end ? end + 2 : text + strlen(text);
    }
    if (*text != '"' && *text != '\'')
        return text;
    const char *end = text + 1;
    while (*end && *end != *text && *end != '\n')
        end += *end == '\\' && end[1] ? 2 : 1;
    return end + (*end == *text);
}

static size_t token_length(const char *text)
{
    size_t length = 0;
    while (is_in_word(text[length]))
        length++;
    if (length > 0)
        return length;
    return sd_starts_with(text, "->") || (text[1] == '=' && strchr("=!<>+-*/%&|^", *text)) ? 2 : 1;
}

/* The statement goes on to the end of the first line that can end one. */
static void split(const char *text, struct sd_arena *arena, struct sd_words *tokens)
{
    int open = 0;
    for (size_t lines = 0; *text && lines < LINE_LIMIT && tokens->count < TOKEN_LIMIT;) {
        if (*text == '\n' && open <= 0 && tokens->count > 0 && strchr(";{})", *SD_LAST(*tokens)))
            return;
        lines += *text == '\n';
        if (isspace((unsigned char)*text)) {
            text++;
        } else if (skip_inert(text) != text) {
            text = skip_inert(text);
        } else {
            open += (*text == '(' || *text == '[') - (*text == ')' || *text == ']');
            SD_PUSH(*tokens, sd_arena_substring(arena, text, token_length(text)));
            text += token_length(text);
        }
    }
}

static const char *token_at(const struct reader *reader, size_t position)
{
    return position < reader->tokens.count ? reader->tokens.items[position] : "";
}

static bool is_at(const struct reader *reader, size_t position, const char *token)
{
    return strcmp(token_at(reader, position), token) == 0;
}

static const struct sd_type *type_so_far(const struct sd_mention *mention)
{
    return mention->count ? &SD_LAST(*mention).type : &mention->variable.type;
}

static bool follow_pointer(struct sd_mention *mention)
{
    if (type_so_far(mention)->kind != SD_POINTER_TYPE)
        return false;
    struct sd_type type = sd_type_within(type_so_far(mention));
    mention->items[mention->count++] =
        (struct sd_mention_step){.kind = SD_FOLLOWS_POINTER, .type = type};
    return true;
}

static bool take_member(struct sd_mention *mention, const char *name)
{
    struct sd_member member;
    if (!sd_member_find(type_so_far(mention), name, &member) || member.bits)
        return false;
    mention->items[mention->count++] = (struct sd_mention_step){
        .kind = SD_TAKES_MEMBER, .type = member.type, .name = name, .number = member.offset};
    return true;
}

static bool read_mention(const struct reader *reader, size_t *position, struct sd_mention *mention);

static size_t after_brackets(const struct reader *reader, size_t position)
{
    size_t open = 0;
    do {
        open += is_at(reader, position, "[");
        open -= is_at(reader, position++, "]");
    } while (open > 0 && position < reader->tokens.count);
    return position;
}

/* The subscript's tokens run from `first` up to the bracket at `end`. */
static bool take_element(const struct reader *reader, size_t first, size_t end,
                         struct sd_mention *mention)
{
    struct sd_mention_step step = {.kind = SD_TAKES_ELEMENT};
    if (type_so_far(mention)->kind == SD_ARRAY_TYPE)
        step.type = sd_type_within(type_so_far(mention));
    else if (follow_pointer(mention))
        step.type = *type_so_far(mention);
    if (step.type.size == 0)
        return false;
    step.is_constant = first + 1 == end && sd_parse_number(token_at(reader, first), &step.number);
    struct sd_mention subscript;
    if (read_mention(reader, &first, &subscript) && first == end)
        step.subscript = sd_arena_copy(reader->arena, &subscript, sizeof subscript);
    mention->items[mention->count++] = step;
    return true;
}

/* Moves `position` past as much of it as is understood. */
static bool read_mention(const struct reader *reader, size_t *position, struct sd_mention *mention)
{
    struct sd_mention_step steps[STEP_LIMIT];
    size_t at = *position;
    *mention = (struct sd_mention){.name = token_at(reader, at++), .items = steps};
    bool is_found = is_in_word(*mention->name) && !isdigit((unsigned char)*mention->name) &&
                    sd_find_variable(reader->index, reader->scopes, reader->depth, mention->name,
                                     &mention->variable);
    for (bool goes_on = is_found; goes_on && mention->count + 3 < STEP_LIMIT;) {
        size_t next = is_at(reader, at, "[") ? after_brackets(reader, at) : at + 2;
        if (is_at(reader, at, "["))
            goes_on = take_element(reader, at + 1, next - 1, mention);
        else if (is_at(reader, at, "->"))
            goes_on = follow_pointer(mention) && take_member(mention, token_at(reader, at + 1));
        else
            goes_on = is_at(reader, at, ".") && take_member(mention, token_at(reader, at + 1));
        at = goes_on ? next : at;
    }
    /* `p = q` stores to nothing that p points to, though `*p = 1` does. */
    bool is_set = is_at(reader, at, "=") && !is_at(reader, *position - 1, "*");
    if (is_found && !is_set)
        follow_pointer(mention);
    mention->items = SD_KEEP(reader->arena, *mention);
    *position = at;
    return is_found;
}

static bool is_assignment(const char *token)
{
    return strcmp(token, "=") == 0 || (*token && token[1] == '=' && strchr("+-*/%&|^", *token));
}

/* Whether ++ or -- begins here, other than in `[variable++]`, where it cannot store to the device.
 */
static bool may_step_memory(const struct reader *reader, size_t position)
{
    const char *token = token_at(reader, position);
    bool steps =
        (*token == '+' || *token == '-') && !token[1] && is_at(reader, position + 1, token);
    return steps && !(is_at(reader, position - 2, "[") && is_at(reader, position + 2, "]"));
}

/* Whether it has one assignment, and nothing else that could store. */
static bool only_assigns(const struct reader *reader)
{
    size_t assignments = 0;
    for (size_t i = 0; i < reader->tokens.count; i++) {
        assignments += is_assignment(token_at(reader, i));
        bool calls = is_in_word(*token_at(reader, i)) && is_at(reader, i + 1, "(") &&
                     !is_at(reader, i, "sizeof");
        if (calls || may_step_memory(reader, i))
            return false;
    }
    return assignments == 1;
}

struct sd_mentions sd_mentions_read(const char *source, struct sd_debug_index *index,
                                    const struct sd_scopes *scopes, size_t depth,
                                    struct sd_arena *arena)
{
    struct reader reader = {.index = index, .scopes = scopes, .depth = depth, .arena = arena};
    SD_VEC(struct sd_mention) found = {0};
    split(source, arena, &reader.tokens);
    for (size_t i = 0; i < reader.tokens.count; i++) {
        struct sd_mention mention;
        size_t end = i;
        if ((i > 0 && (is_at(&reader, i - 1, ".") || is_at(&reader, i - 1, "->"))) ||
            !read_mention(&reader, &end, &mention))
            continue;
        mention.is_assigned =
            i == 0 && is_assignment(token_at(&reader, end)) && only_assigns(&reader);
        SD_PUSH(found, mention);
    }
    struct sd_mentions mentions = {.items = SD_KEEP(arena, found), .count = found.count};
    free(found.items);
    free(reader.tokens.items);
    return mentions;
}
