#include "models/formats/litmus.h"

#include "base/file.h"
#include "base/typed.h"
#include "base/unicode.h"
#include "models/devices/x86.h"

#include <string.h>
#include <strings.h>

enum word {
    STORE,
    NTSTORE,
    CLFLUSH,
    CLFLUSHOPT,
    CLWB,
    SFENCE,
    MFENCE,
    XCHG,
    LOAD,
    LINE,
    THREAD,
    IF,
    WORD_COUNT
};

static const char *const keywords[WORD_COUNT] = {"store", "ntstore", "clflush", "clflushopt",
                                                 "clwb",  "sfence",  "mfence",  "xchg",
                                                 "load",  "line",    "thread",  "if"};
static const size_t argument_counts[WORD_COUNT] = {2, 2, 1, 1, 1, 0, 0, 2, 2};

struct reader {
    struct sd_litmus *litmus;
    SD_VEC(struct sd_variable) registers; /* The current thread's. An offset is the number. */
    long line;
};

static enum sd_status check_name(const char *name, struct sd_error *err)
{
    if (*name < 'a' || *name > 'z' || name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_")]) {
        sd_error_set(err, "'%.80s' is not a name; names match [a-z][a-z0-9_]*", name);
        sd_error_name_character(err, name, true);
        return SD_EINPUT;
    }
    return SD_OK;
}

static enum sd_status read_value(const char *word, uint64_t *value, struct sd_error *err)
{
    if (!sd_parse_number(word, value) || (word[0] == '0' && word[1]))
        return sd_fail(
            err, SD_EINPUT,
            "'%.80s' is not a value; values are decimal, below 2^64, without sign or leading zeros",
            word);
    return SD_OK;
}

static struct sd_variable *find(struct sd_variable *items, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++) {
        if (strcmp(items[i].name, name) == 0)
            return &items[i];
    }
    return NULL;
}

static enum sd_status find_variable(struct reader *reader, const char *name,
                                    struct sd_variable **variable, struct sd_error *err)
{
    struct sd_litmus *litmus = reader->litmus;
    SD_TRY(check_name(name, err));
    *variable = find(litmus->variables.items, litmus->variables.count, name);
    if (*variable)
        return SD_OK;
    SD_PUSH(litmus->variables, (struct sd_variable){.name = name, .offset = litmus->memory_size});
    litmus->memory_size += SD_LINE;
    *variable = &SD_LAST(litmus->variables);
    return SD_OK;
}

static enum sd_status find_register(struct reader *reader, const char *name,
                                    struct sd_variable **found, struct sd_error *err)
{
    SD_TRY(check_name(name, err));
    *found = find(reader->registers.items, reader->registers.count, name);
    if (*found)
        return SD_OK;
    SD_PUSH(reader->registers,
            (struct sd_variable){.name = name, .offset = reader->litmus->register_count++});
    *found = &SD_LAST(reader->registers);
    return SD_OK;
}

static enum sd_status read_layout(struct reader *reader, const char **names, size_t count,
                                  struct sd_error *err)
{
    struct sd_litmus *litmus = reader->litmus;
    if (litmus->thread_count > 0)
        return sd_fail(err, SD_EINPUT, "line statements come before the first thread");
    if (count == 0 || count > SD_LINE / SD_WORD)
        return sd_fail(err, SD_EINPUT, "a line holds 1 to 8 variables, not %zu", count);
    for (size_t i = 0; i < count; i++) {
        SD_TRY(check_name(names[i], err));
        if (find(litmus->variables.items, litmus->variables.count, names[i]))
            return sd_fail(err, SD_EINPUT, "'%.80s' is placed twice", names[i]);
        SD_PUSH(
            litmus->variables,
            (struct sd_variable){.name = names[i], .offset = litmus->memory_size + i * SD_WORD});
    }
    litmus->memory_size += SD_LINE;
    return SD_OK;
}

static struct sd_event event_of(enum word word, uint64_t offset)
{
    if (word == SFENCE || word == MFENCE)
        return (struct sd_event){.kind = SD_FENCE};
    if (word == CLFLUSH || word == CLFLUSHOPT || word == CLWB)
        return (struct sd_event){.kind = word == CLFLUSH ? SD_CLFLUSH : SD_CLWB,
                                 .offset = offset - offset % SD_LINE,
                                 .size = SD_LINE};
    return (struct sd_event){.kind = word == NTSTORE ? SD_NT_STORE : SD_STORE,
                             .locked = word == XCHG,
                             .grain = SD_WORD,
                             .size = SD_WORD,
                             .offset = offset};
}

/* `instruction` brings the guard. */
static enum sd_status read_instruction(struct reader *reader, enum word word,
                                       const char **arguments, size_t count,
                                       struct sd_litmus_instruction instruction,
                                       struct sd_error *err)
{
    if (count != argument_counts[word])
        return sd_fail(err, SD_EINPUT, "%s takes %zu argument%s, not %zu", keywords[word],
                       argument_counts[word], sd_plural(argument_counts[word]), count);
    struct sd_variable *variable = NULL;
    instruction.is_load = word == LOAD;
    instruction.waits = word == MFENCE || word == XCHG;
    if (word == LOAD) {
        SD_TRY(find_register(reader, arguments[0], &variable, err));
        instruction.target = variable->offset;
    }
    if (count > 0)
        SD_TRY(find_variable(reader, arguments[word == LOAD], &variable, err));
    if (count > 1 && word != LOAD)
        SD_TRY(read_value(arguments[1], &instruction.value, err));
    instruction.event = event_of(word, variable ? variable->offset : 0);
    instruction.event.thread = (uint8_t)(reader->litmus->thread_count - 1);
    SD_PUSH(reader->litmus->instructions, instruction);
    if (instruction.event.thread > 0 && reader->litmus->instructions.count > SD_LITMUS_LENGTH_LIMIT)
        return sd_fail(err, SD_EINPUT, "a program of several threads has at most %d instructions",
                       SD_LITMUS_LENGTH_LIMIT);
    return SD_OK;
}

static enum sd_status read_guarded(struct reader *reader, const char **words, size_t count,
                                   struct sd_error *err)
{
    if (count < 4 || strcmp(words[1], "==") != 0)
        return sd_fail(err, SD_EINPUT, "a guard reads: if REGISTER == VALUE INSTRUCTION");
    struct sd_variable *tested;
    uint64_t value;
    size_t word;
    SD_TRY(find_register(reader, words[0], &tested, err));
    SD_TRY(read_value(words[2], &value, err));
    if (strcasecmp(words[3], keywords[IF]) == 0)
        return sd_fail(err, SD_EINPUT, "guards do not nest");
    SD_TRY(sd_match_word(words[3], "instruction", keywords, LINE, &word, err));
    return read_instruction(
        reader, (enum word)word, words + 4, count - 4,
        (struct sd_litmus_instruction){.guard = tested->offset + 1, .expected = value}, err);
}

static enum sd_status read_statement(struct reader *reader, const struct sd_words *words,
                                     struct sd_error *err)
{
    size_t word;
    size_t count = words->count - 1;
    SD_TRY(sd_match_word(words->items[0], "statement", keywords, WORD_COUNT, &word, err));
    if (word == LINE)
        return read_layout(reader, words->items + 1, count, err);
    if (word == THREAD) {
        if (count > 0)
            return sd_fail(err, SD_EINPUT, "thread takes no argument");
        if (reader->litmus->thread_count++ == SD_LITMUS_THREAD_LIMIT)
            return sd_fail(err, SD_EINPUT, "a program has at most %d threads",
                           SD_LITMUS_THREAD_LIMIT);
        reader->registers.count = 0;
        return SD_OK;
    }
    if (reader->litmus->thread_count == 0)
        return sd_fail(err, SD_EINPUT, "an instruction must follow a thread statement");
    return word == IF ? read_guarded(reader, words->items + 1, count, err)
                      : read_instruction(reader, (enum word)word, words->items + 1, count,
                                         (struct sd_litmus_instruction){0}, err);
}

static enum sd_status visit_statement(void *context, const struct sd_typed *typed,
                                      struct sd_error *err)
{
    struct reader *reader = context;
    const struct sd_litmus *litmus = reader->litmus;
    reader->line = typed->line;
    if (typed->words.count > 0)
        SD_TRY(read_statement(reader, &typed->words, err));
    if (SD_MAX(litmus->instructions.count, litmus->variables.count) > SD_LITMUS_SIZE_LIMIT)
        return sd_fail(err, SD_EINPUT,
                       "a program has at most %d instructions, and as many variables",
                       SD_LITMUS_SIZE_LIMIT);
    return SD_OK;
}

static bool is_keyword(const char *text)
{
    enum word word = 0;
    while (word < WORD_COUNT && strcasecmp(text, keywords[word]) != 0)
        word++;
    return word < WORD_COUNT;
}

static int compare_variables(const void *a, const void *b)
{
    return strcmp(((const struct sd_variable *)a)->name, ((const struct sd_variable *)b)->name);
}

enum sd_status sd_litmus_read(const char *file, struct sd_arena *arena, struct sd_litmus *litmus,
                              struct sd_error *err)
{
    *litmus = (struct sd_litmus){0};
    char *text;
    SD_TRY(sd_read_text(file, arena, &text, err));
    struct reader reader = {.litmus = litmus, .line = 1};
    struct sd_typed typed = {.rest = text, .line = 1, .arena = arena, .is_keyword = is_keyword};
    enum sd_status status = sd_typed_read(typed, file, visit_statement, &reader, err);
    free(reader.registers.items);
    SD_TRY(status);
    if (litmus->thread_count == 0 || litmus->variables.count == 0)
        return sd_fail(err, SD_EINPUT, "%s:%ld: a program needs a thread and a variable", file,
                       reader.line);
    qsort(litmus->variables.items, litmus->variables.count, sizeof *litmus->variables.items,
          compare_variables);
    return SD_OK;
}

void sd_litmus_free(struct sd_litmus *litmus)
{
    free(litmus->variables.items);
    free(litmus->instructions.items);
}
