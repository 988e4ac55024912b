#include "oracle/observation.h"

#include <string.h>
#include <sys/wait.h>

enum {
    KEPT_OUTPUT = 2048,
    QUOTED_OUTPUT = 48,
    QUOTED_LEAD = 16
};

/* Lines that hold a NUL byte stay. */
static enum sd_status drop_lines(struct sd_text *output, const char *pattern, struct sd_error *err)
{
    regex_t expression;
    size_t kept = 0;
    SD_TRY(sd_pattern_compile(&expression, pattern, err));
    for (size_t start = 0, length; start < output->count; start += length) {
        char *line = output->items + start;
        char *end = memchr(line, '\n', output->count - start);
        length = end ? (size_t)(end - line) + 1 : output->count - start;
        if (end)
            *end = '\0';
        bool is_ignored =
            strlen(line) == length - (end != NULL) && regexec(&expression, line, 0, NULL, 0) == 0;
        if (end)
            *end = '\n';
        memmove(output->items + kept, line, length);
        kept += is_ignored ? 0 : length;
    }
    output->count = kept;
    regfree(&expression);
    return SD_OK;
}

enum sd_status sd_pattern_compile(regex_t *expression, const char *pattern, struct sd_error *err)
{
    char cause[128];
    int failure = regcomp(expression, pattern, REG_EXTENDED | REG_NOSUB);
    if (!failure)
        return SD_OK;
    regerror(failure, expression, cause, sizeof cause);
    return sd_fail(err, SD_EINPUT, "--ignore takes an extended regular expression, not '%.80s': %s",
                   pattern, cause);
}

static bool is_separator(char letter, bool by_words)
{
    return letter == '\n' || (by_words && (letter == ' ' || letter == '\t'));
}

/* Sorting the parts forgets their order, but not how often each occurs. */
static XXH128_hash_t hash_output(const struct sd_text *output, const char *any_order)
{
    if (!any_order)
        return XXH3_128bits(output->items, output->count);
    bool by_words = strcmp(any_order, "words") == 0;
    SD_VEC(XXH128_hash_t) parts = {0};
    for (size_t start = 0, end; start < output->count; start = end + 1) {
        end = start;
        while (end < output->count && !is_separator(output->items[end], by_words))
            end++;
        if (!by_words || end > start)
            SD_PUSH(parts, XXH3_128bits(output->items + start, end - start));
    }
    if (parts.count > 0)
        qsort(parts.items, parts.count, sizeof *parts.items, XXH128_cmp);
    XXH128_hash_t hash = XXH3_128bits(parts.items, parts.count * sizeof *parts.items);
    free(parts.items);
    return hash;
}

enum sd_status sd_observe_output(struct sd_text *output, const char *ignored, const char *any_order,
                                 struct sd_arena *arena, struct sd_observation *observation,
                                 struct sd_error *err)
{
    if (ignored)
        SD_TRY(drop_lines(output, ignored, err));
    observation->hash = hash_output(output, any_order);
    size_t kept = SD_MIN(output->count, (size_t)KEPT_OUTPUT);
    for (size_t i = 0; i < kept; i++) {
        if (!output->items[i])
            output->items[i] = '?'; /* It would end the text. */
    }
    observation->shown = sd_arena_substring(arena, output->items, kept);
    return SD_OK;
}

static const char *quote(const char *output, size_t skipped, struct sd_arena *arena)
{
    size_t length = strlen(output);
    while (length > 0 && strchr(" \n", output[length - 1]))
        length--;
    skipped = SD_MIN(skipped, length);
    char *part = sd_arena_substring(arena, output + skipped,
                                    SD_MIN(length - skipped, (size_t)QUOTED_OUTPUT));
    for (char *end = part; (end = strchr(end, '\n'));)
        *end = ' ';
    return sd_arena_format(arena, "\"%s%s%s\"", skipped ? "…" : "", sd_printable(arena, part),
                           length - skipped > QUOTED_OUTPUT ? "…" : "");
}

static size_t count_common(const char *a, const char *b)
{
    size_t count = 0;
    while (a[count] && a[count] == b[count])
        count++;
    return count;
}

/* Its status and its last words, but for those that hold a digit. */
static uint32_t shape_of(const struct sd_observation *found)
{
    uint32_t shape = (uint32_t)found->exit.status;
    if (found->exit.has_hung || !WIFEXITED(found->exit.status))
        return 0;
    for (const char *word = found->shown; *word; word += strspn(word, " ")) {
        size_t length = strcspn(word, " ");
        shape = strcspn(word, "0123456789") < length ? shape : XXH32(word, length, shape);
        word += length;
    }
    return shape;
}

static bool matches(const struct sd_observation *found, const struct sd_observation *allowed)
{
    return sd_has_succeeded(allowed->exit) && sd_outputs_equal(found, allowed);
}

static struct sd_problem failure_of(const char *who, enum sd_kind kind,
                                    const struct sd_observation *found, struct sd_arena *arena)
{
    return (struct sd_problem){.kind = found->exit.has_hung ? SD_HANG : kind,
                               .shape = shape_of(found),
                               .text = sd_arena_format(arena, "%s %s%s%s", who,
                                                       sd_exit_text(found->exit, arena),
                                                       *found->shown ? ": " : "", found->shown)};
}

struct sd_problem sd_judge_check(const struct sd_observation *found, struct sd_arena *arena)
{
    if (sd_has_succeeded(found->exit))
        return (struct sd_problem){0};
    return failure_of("the check", SD_CHECK_FAILS, found, arena);
}

/* How much to leave out, for a quote to show where two outputs part. */
static size_t skip_for(size_t common)
{
    return common > QUOTED_OUTPUT - QUOTED_LEAD ? common - QUOTED_LEAD : 0;
}

static const char *quote_both(const char *found, const char *allowed, struct sd_arena *arena)
{
    size_t skipped = skip_for(count_common(found, allowed));
    return sd_arena_format(arena, "%s, not %s", quote(found, skipped, arena),
                           quote(allowed, skipped, arena));
}

/* One quote of what was found serves both, if it shows both differences. */
static const char *describe_between(const char *found, const char *old, const char *new,
                                    struct sd_arena *arena)
{
    size_t from_old = count_common(found, old);
    size_t from_new = count_common(found, new);
    size_t skipped = skip_for(SD_MIN(from_old, from_new));
    if (SD_MAX(from_old, from_new) >= skipped + QUOTED_OUTPUT)
        return sd_arena_format(arena, "neither old (%s) nor new (%s)",
                               quote_both(found, old, arena), quote_both(found, new, arena));
    return sd_arena_format(arena, "%s, not %s or %s", quote(found, skipped, arena),
                           quote(old, skipped, arena), quote(new, skipped, arena));
}

struct sd_problem sd_judge_output(const struct sd_observation *found,
                                  const struct sd_observation allowed[2], bool has_returned,
                                  struct sd_arena *arena)
{
    if (!sd_has_succeeded(found->exit))
        return failure_of("the restarted program",
                          WIFEXITED(found->exit.status) ? SD_UNMOUNTABLE : SD_FAULT, found, arena);
    if (matches(found, &allowed[1]) || (!has_returned && matches(found, &allowed[0])))
        return (struct sd_problem){0};
    bool has_two = !has_returned && sd_has_succeeded(allowed[0].exit) &&
                   !sd_outputs_equal(&allowed[0], &allowed[1]);
    const char *text =
        has_two ? describe_between(found->shown, allowed[0].shown, allowed[1].shown, arena)
                : quote_both(found->shown, allowed[1].shown, arena);
    return (struct sd_problem){.kind = has_returned ? SD_DURABILITY : SD_ATOMICITY,
                               .text = sd_arena_format(arena, "the output is %s", text)};
}
