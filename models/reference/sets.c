#include "models/reference/sets.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <strings.h>

struct member {
    const char *text; /* Without the blanks around it. */
    size_t length;
    bool is_range; /* A number is one too. */
    long first;
    long last;
};

/* Returns its end, or NULL if there is none. */
static const char *read_number(const char *text, long *number)
{
    if (!isdigit((unsigned char)text[*text == '-']))
        return NULL;
    char *end;
    errno = 0;
    *number = strtol(text, &end, 10);
    return errno ? NULL : end;
}

/* Moves *rest past it, and to NULL after the last. */
static struct member next_member(const char **rest)
{
    struct member member = {.text = *rest + strspn(*rest, " ")};
    member.length = strcspn(member.text, "|");
    *rest = member.text[member.length] ? member.text + member.length + 1 : NULL;
    while (member.length > 0 && member.text[member.length - 1] == ' ')
        member.length--;
    const char *end = read_number(member.text, &member.first);
    member.last = member.first;
    if (end && sd_starts_with(end, ".."))
        end = read_number(end + strlen(".."), &member.last);
    member.is_range = end == member.text + member.length;
    return member;
}

enum sd_status sd_set_list(const char *set, size_t limit, struct sd_arena *arena,
                           struct sd_words *members, struct sd_error *err)
{
    const char *rest = set;
    bool are_numbers = next_member(&rest).is_range;
    for (rest = set; rest;) {
        struct member member = next_member(&rest);
        const char *text = sd_arena_substring(arena, member.text, member.length);
        bool is_word = !member.is_range && sd_is_plain_name(text);
        if (are_numbers ? !member.is_range || member.first > member.last : !is_word)
            return sd_fail(
                err, SD_EINPUT,
                "'%.80s' does not belong in a set, which is numbers and ranges, as in \"1|8|60..64\", or else words, as in \"small|large\"",
                text);
        unsigned long more = (unsigned long)member.last - (unsigned long)member.first;
        if (members->count >= limit || (are_numbers && more >= limit - members->count))
            return sd_fail(err, SD_EINPUT, "a set is limited to %zu members", limit);
        if (is_word)
            SD_PUSH(*members, text);
        for (unsigned long i = 0; are_numbers && i <= more; i++)
            SD_PUSH(*members, sd_arena_format(arena, "%ld", member.first + (long)i));
    }
    return SD_OK;
}

bool sd_set_find(const char *set, const char *word, size_t length, long *value)
{
    bool is_number = read_number(word, value) == word + length;
    for (long index = 0; set; index++) {
        struct member member = next_member(&set);
        if (member.is_range && is_number && *value >= member.first && *value <= member.last)
            return true;
        if (!member.is_range && member.length == length &&
            strncasecmp(member.text, word, length) == 0) {
            *value = index;
            return true;
        }
    }
    return false;
}
