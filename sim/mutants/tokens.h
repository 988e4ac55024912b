/* sim/mutants/tokens.h: as much of a C file's syntax as it takes to name a change to it.
 *
 * Nothing is preprocessed. Directives are passed over, and a macro looks like a call. */
#ifndef SD_SIM_MUTANTS_TOKENS_H
#define SD_SIM_MUTANTS_TOKENS_H

#include "base/text.h"

#define SD_NO_TOKEN UINT32_MAX

struct sd_token {
    const char *text; /* Not terminated. */
    uint32_t length;
    uint32_t line;
    uint32_t column;    /* In bytes, from 1, as in a line table. */
    uint32_t partner;   /* The matching bracket, or the token itself. */
    uint32_t statement; /* 1 + the statement that it is part of, or 0. */
};

/* Tokens, both included. */
struct sd_token_range {
    uint32_t first;
    uint32_t last;
};

/* One that ends in a semicolon, and holds no other statement. */
struct sd_simple_statement {
    struct sd_token_range tokens; /* With the semicolon. */
    bool is_expression;           /* Not a declaration or a jump. */
    bool is_body;                 /* Of an `if` or a loop without braces. */
};

struct sd_tokens {
    SD_VEC(struct sd_token) all;
    SD_VEC(struct sd_simple_statement) statements;
};

/* The tokens borrow the text. */
void sd_tokens_read(struct sd_tokens *tokens, const char *text);
void sd_tokens_free(struct sd_tokens *tokens);

/* The token that begins there, or SD_NO_TOKEN. */
uint32_t sd_token_at(const struct sd_tokens *tokens, uint32_t line, uint32_t column);

/* Whether it is one of the `words`, which have a blank between them. False beyond either end. */
bool sd_token_is(const struct sd_tokens *tokens, uint32_t index, const char *words);
bool sd_token_is_name(const struct sd_tokens *tokens, uint32_t index);

/* The first of the `words` from this token on, outside the brackets that open on the way. */
uint32_t sd_tokens_skip_to(const struct sd_tokens *tokens, uint32_t index, const char *words);

/* The comparison that has this operator, or else the tested value that has this token. */
struct sd_token_range sd_tokens_condition(const struct sd_tokens *tokens, uint32_t index);

/* On one line, without comments, printable, and cut short if it is long. */
const char *sd_tokens_text(const struct sd_tokens *tokens, struct sd_token_range range,
                           struct sd_arena *arena);

#endif
