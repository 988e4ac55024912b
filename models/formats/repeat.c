#include "models/formats/repeat.h"

#include "models/reference/call.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

enum {
    DEPTH_LIMIT = 8,
    WORK_LIMIT = 4 * SD_CALL_LIMIT /* Of rounds, so that blocks which make no call end too. */
};

/* The rounds that are under way, innermost first. */
struct round {
    char letter;
    uint64_t number;
    const struct round *outer;
};

bool sd_is_repeat_keyword(const char *word)
{
    return strcasecmp(word, "repeat") == 0 || strcasecmp(word, "end") == 0;
}

static const char *substitute(const char *word, const struct round *rounds, struct sd_arena *arena)
{
    if (!strchr(word, '$'))
        return word;
    struct sd_text text = {0};
    while (*word) {
        const struct round *round = *word == '$' ? rounds : NULL;
        while (round && round->letter != word[1])
            round = round->outer;
        if (round)
            sd_text_add(&text, "%" PRIu64, round->number);
        else
            sd_text_bytes(&text, word, 1);
        word += round ? 2 : 1;
    }
    return sd_text_finish(&text, arena);
}

static enum sd_status add_call(struct sd_repeater *repeater, const struct sd_held_statement *held,
                               const struct round *rounds, struct sd_error *err)
{
    struct sd_words words = {0};
    SD_EACH(word, held->words)
        SD_PUSH(words, substitute(*word, rounds, repeater->arena));
    enum sd_status status = repeater->add(repeater->context, &words, held->line, err);
    free(words.items);
    if (status != SD_OK) {
        struct sd_error cause = *err;
        sd_error_set(err, "%.900s (line %ld, in round %" PRIu64 " of its repeat)", cause.message,
                     held->line, rounds->number);
    }
    return status;
}

static enum sd_status write_out(struct sd_repeater *repeater, size_t first,
                                const struct round *outer, struct sd_error *err)
{
    const struct sd_held_statement *all = repeater->held.items;
    struct round round = {.letter = all[first].letter, .outer = outer};
    for (round.number = 1; round.number <= all[first].count; round.number++) {
        if (++repeater->work > WORK_LIMIT)
            return sd_fail(err, SD_EINPUT, "repeats are limited to %d rounds in all", WORK_LIMIT);
        for (size_t i = first + 1; i < all[first].end; i = SD_MAX(i, all[i].end) + 1)
            SD_TRY(all[i].end ? write_out(repeater, i, &round, err)
                              : add_call(repeater, &all[i], &round, err));
    }
    return SD_OK;
}

static enum sd_status begin(struct sd_repeater *repeater, const struct sd_words *words, long line,
                            struct sd_error *err)
{
    const char *count = words->count > 1 ? words->items[1] : "";
    const char *letter = words->count > 2 ? words->items[2] : "i";
    if (!*count || count[strspn(count, "0123456789")] || words->count > 3 ||
        !isalpha((unsigned char)letter[0]) || letter[1])
        return sd_fail(err, SD_EINPUT, "usage: repeat COUNT [LETTER], then calls, then end");
    if (repeater->open.count == DEPTH_LIMIT)
        return sd_fail(err, SD_EINPUT, "repeats nest at most %d deep", DEPTH_LIMIT);
    SD_PUSH(repeater->open, repeater->held.count);
    SD_PUSH(repeater->held, (struct sd_held_statement){.line = line,
                                                       .count = strtoull(count, NULL, 10),
                                                       .letter = *letter});
    return SD_OK;
}

static enum sd_status end(struct sd_repeater *repeater, const struct sd_words *words,
                          struct sd_error *err)
{
    if (repeater->open.count == 0)
        return sd_fail(err, SD_EINPUT, "end follows no repeat");
    if (words->count > 1)
        return sd_fail(err, SD_EINPUT, "end takes no argument");
    size_t first = repeater->open.items[--repeater->open.count];
    if (first + 1 == repeater->held.count)
        return sd_fail(err, SD_EINPUT, "the repeat holds no call");
    repeater->held.items[first].end = repeater->held.count;
    SD_PUSH(repeater->held, (struct sd_held_statement){0});
    if (repeater->open.count > 0)
        return SD_OK;
    enum sd_status status = write_out(repeater, first, NULL, err);
    repeater->held.count = 0;
    return status;
}

enum sd_status sd_repeater_take(struct sd_repeater *repeater, const struct sd_words *words,
                                long line, struct sd_error *err)
{
    if (strcasecmp(words->items[0], "repeat") == 0)
        return begin(repeater, words, line, err);
    if (strcasecmp(words->items[0], "end") == 0)
        return end(repeater, words, err);
    if (repeater->open.count == 0)
        return repeater->add(repeater->context, words, line, err);
    struct sd_words kept = {.items = SD_KEEP(repeater->arena, *words), .count = words->count};
    SD_PUSH(repeater->held, (struct sd_held_statement){.words = kept, .line = line});
    return SD_OK;
}

enum sd_status sd_repeater_finish(const struct sd_repeater *repeater, const char *file,
                                  struct sd_error *err)
{
    if (repeater->open.count == 0)
        return SD_OK;
    sd_error_set(err, "this repeat has no end");
    sd_error_locate(err, file, repeater->held.items[SD_LAST(repeater->open)].line);
    return SD_EINPUT;
}

void sd_repeater_free(struct sd_repeater *repeater)
{
    free(repeater->held.items);
    free(repeater->open.items);
}
