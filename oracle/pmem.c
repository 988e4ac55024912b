#include "oracle/pmem.h"

#include <string.h>
#include <sys/wait.h>
#include <xxhash.h>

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

/* A sum over the parts forgets their order, but not how often each occurs. */
static uint64_t hash_output(const struct sd_text *output, const char *any_order)
{
    if (!any_order)
        return XXH3_64bits(output->items, output->count);
    bool by_words = strcmp(any_order, "words") == 0;
    uint64_t sum = 0;
    for (size_t start = 0, end; start < output->count; start = end + 1) {
        for (end = start; end < output->count && output->items[end] != '\n'; end++) {
            if (by_words && (output->items[end] == ' ' || output->items[end] == '\t'))
                break;
        }
        sum += by_words && end == start ? 0 : XXH3_64bits(output->items + start, end - start);
    }
    return sum;
}

enum sd_status sd_observe(struct sd_stage *stage, enum sd_wire_mode mode, struct sd_arena *arena,
                          struct sd_observation *observation, struct sd_error *err)
{
    struct sd_text output = {0};
    *observation = (struct sd_observation){.shown = ""};
    SD_TRY(sd_stage_recover(stage, mode, &observation->exit, err));
    if (!sd_has_succeeded(observation->exit))
        observation->shown = sd_stage_last_words(stage, &stage->checker, arena);
    if (!sd_has_succeeded(observation->exit) || stage->program->check)
        return SD_OK;
    sd_launcher_output(&stage->checker, 0, &output);
    enum sd_status status =
        output.count == SD_OUTPUT_LIMIT
            ? sd_fail(err, SD_ELIMIT, "the observed output is limited to %d MiB",
                      SD_OUTPUT_LIMIT >> 20)
        : stage->program->ignored ? drop_lines(&output, stage->program->ignored, err)
                                  : SD_OK;
    observation->hash = hash_output(&output, stage->program->any_order);
    for (size_t i = 0; i < SD_MIN(output.count, (size_t)KEPT_OUTPUT); i++) {
        if (!output.items[i])
            output.items[i] = '?'; /* It would end the text. */
    }
    observation->shown =
        sd_arena_substring(arena, output.items, SD_MIN(output.count, (size_t)KEPT_OUTPUT));
    free(output.items);
    return status;
}

enum sd_status sd_observe_crash_free(struct sd_stage *stage, const char *start,
                                     struct sd_words commands, size_t count, struct sd_arena *arena,
                                     struct sd_observation *observation, struct sd_error *err)
{
    struct sd_exit exit = {0};
    commands.count = count;
    SD_TRY(count == SIZE_MAX ? sd_pool_copy(start, stage->path, err)
                             : sd_stage_run(stage, start, commands, SD_WIRE_PLAIN, &exit, err));
    if (!sd_has_succeeded(exit))
        return sd_fail(err, SD_EINPUT,
                       "with no crash, the program %s when its input ends after %zu command%s: %s",
                       sd_exit_text(exit, arena), count, sd_plural(count),
                       sd_stage_last_words(stage, &stage->runner, arena));
    SD_TRY(sd_observe(stage, SD_WIRE_PLAIN, arena, observation, err));
    if (count == SIZE_MAX || sd_has_succeeded(observation->exit))
        return SD_OK;
    return sd_fail(err, SD_EINPUT, "with no crash, after %zu command%s, %s", count,
                   sd_plural(count), sd_describe_failure(stage->program, observation, arena));
}

const char *sd_describe_failure(const struct sd_pmem_program *program,
                                const struct sd_observation *found, struct sd_arena *arena)
{
    return sd_arena_format(
        arena, "%s %s%s%s", program->check ? "the check" : "the restarted program",
        sd_exit_text(found->exit, arena), *found->shown ? ": " : "", found->shown);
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
    return sd_has_succeeded(allowed->exit) && found->hash == allowed->hash;
}

struct sd_problem sd_judge_observation(const struct sd_pmem_program *program,
                                       const struct sd_observation *found,
                                       const struct sd_observation allowed[2], bool has_returned,
                                       struct sd_arena *arena)
{
    if (!sd_has_succeeded(found->exit))
        return (struct sd_problem){.kind = found->exit.has_hung            ? SD_HANG
                                           : program->check                ? SD_CHECK_FAILS
                                           : WIFEXITED(found->exit.status) ? SD_UNMOUNTABLE
                                                                           : SD_FAULT,
                                   .shape = shape_of(found),
                                   .text = sd_describe_failure(program, found, arena)};
    if (program->check || matches(found, &allowed[1]) ||
        (!has_returned && matches(found, &allowed[0])))
        return (struct sd_problem){0};
    bool has_two =
        !has_returned && sd_has_succeeded(allowed[0].exit) && allowed[0].hash != allowed[1].hash;
    size_t common = SD_MIN(count_common(found->shown, allowed[1].shown),
                           count_common(found->shown, allowed[!has_two].shown));
    size_t skipped = common > QUOTED_OUTPUT - QUOTED_LEAD ? common - QUOTED_LEAD : 0;
    return (struct sd_problem){
        .kind = has_returned ? SD_DURABILITY : SD_ATOMICITY,
        .text = sd_arena_format(arena, "the output is %s, not %s%s%s",
                                quote(found->shown, skipped, arena),
                                has_two ? quote(allowed[0].shown, skipped, arena) : "",
                                has_two ? " or " : "", quote(allowed[1].shown, skipped, arena))};
}
