#include "sim/compile/store_order.h"

#include "base/file.h"
#include "sim/compile/mnemonic.h"

#include <stdio.h>
#include <string.h>

struct location {
    long line, column;
};

struct reader {
    struct sd_arena *arena;
    struct sd_words facts;
    const char *function;
    struct location here;
    struct location last_store; /* In this basic block, since the last call. Or on line 0. */
};

static bool is_before(struct location a, struct location b)
{
    return a.line < b.line || (a.line == b.line && a.column < b.column);
}

static void read_instruction(struct reader *reader, char *text)
{
    struct sd_statement statement = {0};
    size_t length = strcspn(text, "#");
    while (length > 0 && strchr(" \t", text[length - 1]))
        length--;
    text[length] = '\0';
    length = strcspn(text, " \t");
    snprintf(statement.mnemonic, sizeof statement.mnemonic, "%.*s", (int)length, text);
    statement.operands = text + length + strspn(text + length, " \t");
    if (text[0] == 'j' || sd_starts_with(text, "call"))
        reader->last_store.line = 0;

    struct sd_effect effect = sd_plain_effect(&statement);
    if ((effect.does != SD_DOES_STORE && effect.does != SD_DOES_UPDATE) ||
        strstr(effect.address, "(%rbp") || strstr(effect.address, "(%rsp"))
        return;
    struct location here = reader->here;
    const char *store = sd_arena_format(reader->arena, "%s: %s at %ld:%ld", reader->function,
                                        statement.mnemonic, here.line, here.column);
    SD_PUSH(reader->facts, store);
    if (reader->last_store.line != 0 && is_before(here, reader->last_store))
        SD_PUSH(reader->facts, sd_arena_format(reader->arena, "%s after %ld:%ld", store,
                                               reader->last_store.line, reader->last_store.column));
    reader->last_store = here;
}

static const char *describe_stores(const char *assembly, struct sd_arena *arena)
{
    struct reader reader = {.arena = arena, .function = ""};
    char *rest = sd_arena_string(arena, assembly);
    for (char *line; (line = sd_next_line(&rest));) {
        char *text = line + strspn(line, " \t");
        if (sd_starts_with(text, ".loc\t")) {
            text += strlen(".loc\t");
            text += strspn(text, "0123456789"); /* The file. */
            reader.here.line = strtol(text, &text, 10);
            reader.here.column = strtol(text, &text, 10);
        } else if (sd_starts_with(text, ".type") && strstr(text, "@function")) {
            reader.function = text;
            reader.last_store.line = 0;
        } else if (sd_starts_with(text, ".LBB")) {
            reader.last_store.line = 0;
        } else if (text != line && *text != '.' && *text != '#') {
            read_instruction(&reader, text);
        }
    }
    sd_words_sort(&reader.facts);
    const char *description = sd_words_join(&reader.facts, "\n", arena);
    free(reader.facts.items);
    return description;
}

bool sd_stores_agree(const char *assembly, const char *other)
{
    struct sd_arena arena = {0};
    bool agree = strcmp(describe_stores(assembly, &arena), describe_stores(other, &arena)) == 0;
    sd_arena_free(&arena);
    return agree;
}
