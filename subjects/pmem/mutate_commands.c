#include "subjects/pmem/mutate_commands.h"

#include "base/file.h"
#include "models/formats/pmem.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum {
    LINE_LIMIT = 200,
    PROCESS_LIMIT = 4
};

static const char digits[] = "0123456789";

static enum sd_status read_entry(char *line, struct sd_arena *arena, struct sd_words *entries,
                                 struct sd_error *err)
{
    struct sd_words words = {0};
    line += strspn(line, " \t");
    char *quote = line + strcspn(line, "=\" ");
    quote += *quote == '=';
    enum sd_status status =
        *quote == '"' && *line != '#' ? sd_split_words(quote, arena, &words, err) : SD_OK;
    const char *entry = words.count == 1 ? words.items[0] : line;
    free(words.items);
    if (status == SD_OK && (strlen(entry) > SD_COMMAND_LENGTH_LIMIT || strchr(entry, '\n')))
        return sd_fail(err, SD_EINPUT, "an entry is one line of up to %d bytes",
                       SD_COMMAND_LENGTH_LIMIT);
    if (*entry && *entry != '#')
        SD_PUSH(*entries, entry);
    return status;
}

enum sd_status sd_dictionary_read(const char *file, struct sd_arena *arena,
                                  struct sd_words *entries, struct sd_error *err)
{
    char *text;
    long number = 1;
    SD_TRY(sd_read_text(file, arena, &text, err));
    for (char *line; (line = sd_next_line(&text)); number++) {
        if (read_entry(line, arena, entries, err) != SD_OK) {
            sd_error_locate(err, file, number);
            return SD_EINPUT;
        }
    }
    return SD_OK;
}

struct mutator {
    struct sd_random *random;
    struct sd_arena arena;
    struct sd_words input;
    struct sd_words dictionary;
    struct sd_words lines;
};

static const char *pick(struct mutator *mutator, const struct sd_words *words)
{
    return words->items[sd_random_below(mutator->random, words->count)];
}

static const char *pick_command(struct mutator *mutator)
{
    if (mutator->dictionary.count > 0 && sd_one_in(mutator->random, 3))
        return pick(mutator, &mutator->dictionary);
    const char *line = mutator->lines.count > 0 && sd_one_in(mutator->random, 3)
                           ? pick(mutator, &mutator->lines)
                           : pick(mutator, &mutator->input);
    return sd_ends_process(line) ? "" : line;
}

/* Keys matter by whether they are there, and by their neighbours. */
static uint64_t pick_number(struct mutator *mutator)
{
    static const uint64_t edges[] = {0,         255,        256,       65535,     65536,
                                     INT32_MAX, UINT32_MAX, INT64_MAX, UINT64_MAX};
    struct sd_random *random = mutator->random;
    const char *line = pick(mutator, mutator->lines.count ? &mutator->lines : &mutator->input);
    uint64_t known = strtoull(line + strcspn(line, digits), NULL, 10);
    if (sd_one_in(random, 32))
        return SD_PICK(random, edges);
    if (sd_one_in(random, 2))
        return known;
    return sd_one_in(random, 2) ? known + sd_random_below(random, 5) - SD_MIN(known, 2U)
                                : sd_random_scale(random, 8);
}

static const char *replace(struct mutator *mutator, const char *line, size_t start, size_t length,
                           const char *part)
{
    const char *changed =
        sd_arena_format(&mutator->arena, "%.*s%s%s", (int)start, line, part, line + start + length);
    return strlen(changed) <= SD_COMMAND_LENGTH_LIMIT && *changed != '#' ? changed : line;
}

/* Replaces the first number from `from` on. A line without one gets it at the end of its last word.
 */
static const char *renumber(struct mutator *mutator, const char *line, size_t from, uint64_t number)
{
    from += strcspn(line + from, digits);
    if (!line[from] && (strpbrk(line, digits) || !strchr(line, ' ')))
        return line;
    return replace(mutator, line, from, strspn(line + from, digits),
                   sd_arena_format(&mutator->arena, "%" PRIu64, number));
}

static const char *vary(struct mutator *mutator, const char *line)
{
    struct sd_random *random = mutator->random;
    size_t start = sd_random_below(random, strlen(line) + 1);
    while (start > 0 && line[start - 1] != ' ')
        start--;
    if (sd_ends_process(line) || !sd_one_in(random, 6))
        return sd_ends_process(line) ? line : renumber(mutator, line, start, pick_number(mutator));
    const char *donor = pick_command(mutator);
    const char *word = start && strchr(donor, ' ') ? strrchr(donor, ' ') + 1 : donor;
    size_t length = strcspn(word, " ");
    struct sd_text part = {0};
    for (uint64_t times = start && !isdigit((unsigned char)*word) && sd_one_in(random, 4)
                              ? sd_random_scale(random, 7)
                              : 1;
         times > 0; times--)
        sd_text_bytes(&part, word, length);
    return replace(mutator, line, start, strcspn(line + start, " "),
                   sd_text_finish(&part, &mutator->arena));
}

static void insert(struct mutator *mutator, size_t position, const char *line)
{
    struct sd_words *lines = &mutator->lines;
    size_t processes = 1;
    SD_EACH(known, *lines)
        processes += sd_ends_process(*known);
    if (lines->count >= LINE_LIMIT + mutator->input.count ||
        (sd_ends_process(line) && processes >= PROCESS_LIMIT) || !*line)
        return;
    position = SD_MIN(position, lines->count);
    SD_RESIZE(*lines, lines->count + 1);
    memmove(lines->items + position + 1, lines->items + position,
            (lines->count - 1 - position) * sizeof line);
    lines->items[position] = line;
}

/* One command on a row of keys, which is what fills, splits and empties nodes. */
static void insert_run(struct mutator *mutator, size_t position)
{
    struct sd_random *random = mutator->random;
    const char *line = pick_command(mutator);
    uint64_t first = pick_number(mutator);
    uint64_t step = 1 + sd_one_in(random, 3) * sd_random_below(random, 8);
    bool descends = sd_one_in(random, 3);
    for (uint64_t i = 0, count = 2 + sd_random_below(random, sd_one_in(random, 3) ? 30 : 10);
         i < count; i++)
        insert(mutator, position + (descends ? 0 : i),
               renumber(mutator, line, 0, first + i * step));
}

static void edit(struct mutator *mutator, const struct sd_words *other)
{
    enum edit {
        ADD,
        RUN,
        CHANGE,
        DELETE,
        SPLICE,
        RESTART
    };
    static const enum edit edits[] = {ADD, ADD,    ADD,    ADD,    ADD,    RUN,    RUN,    RUN,
                                      RUN, CHANGE, CHANGE, DELETE, DELETE, SPLICE, SPLICE, RESTART};
    struct sd_random *random = mutator->random;
    struct sd_words *lines = &mutator->lines;
    enum edit kind = lines->count ? SD_PICK(random, edits) : ADD;
    /* What precedes a restart is a snapshot, which is worth keeping. */
    size_t first = lines->count;
    while (first > 0 && !sd_ends_process(lines->items[first - 1]))
        first--;
    first = sd_one_in(random, 8) ? 0 : first;
    size_t position = first + sd_random_below(random, lines->count - first + 1);
    size_t count = sd_random_scale(random, 3);
    if (kind == CHANGE || kind == DELETE)
        position = SD_MIN(position, lines->count - 1);
    else if (!sd_one_in(random, 4))
        position = lines->count;
    if (kind == RUN)
        insert_run(mutator, position);
    if (kind == CHANGE)
        lines->items[position] = vary(mutator, lines->items[position]);
    if (kind == DELETE) {
        count = SD_MIN(count, lines->count - position);
        memmove(lines->items + position, lines->items + position + count,
                (lines->count - position - count) * sizeof *lines->items);
        lines->count -= count;
    }
    if (kind == RESTART)
        insert(mutator, position++, SD_RESTART_LINE);
    for (size_t i = other->count - SD_MIN(other->count, 2 * count);
         kind == SPLICE && i < other->count; i++)
        insert(mutator, position++, sd_ends_process(other->items[i]) ? "" : other->items[i]);
    while ((kind == ADD || kind == RESTART) && count-- > 0)
        insert(mutator, position++, vary(mutator, pick_command(mutator)));
}

void sd_script_mutate(struct sd_words input, struct sd_words dictionary, struct sd_random *random,
                      const char *parent, const char *other, struct sd_text *child)
{
    struct mutator mutator = {.random = random, .input = input, .dictionary = dictionary};
    struct sd_words donor = {0};
    struct sd_error ignored; /* The corpus has accepted both. */
    sd_commands_parse(sd_arena_string(&mutator.arena, parent), "", &mutator.lines, &ignored);
    sd_commands_parse(sd_arena_string(&mutator.arena, other), "", &donor, &ignored);
    for (size_t i = 0; !*parent && i < input.count; i++)
        SD_PUSH(mutator.lines, input.items[i]);
    while (!*parent && sd_one_in(random, 2))
        edit(&mutator, &donor);
    for (uint64_t count = *parent ? sd_random_scale(random, 2) : 0; count > 0; count--)
        edit(&mutator, &donor);
    SD_EACH(line, mutator.lines)
        sd_text_add(child, "%s\n", *line);
    free(mutator.lines.items);
    free(donor.items);
    sd_arena_free(&mutator.arena);
}
