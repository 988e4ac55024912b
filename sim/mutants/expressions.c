/* sim/mutants/expressions.c: negates conditions, and shifts bounds by one. */
#include "sim/mutants/sites.h"

#include <string.h>

/* x86 numbers its conditions so that the lowest bit negates one. */
enum {
    NEGATED = 1,
    BELOW = 0x2,
    BELOW_OR_EQUAL = 0x6,
    LESS = 0xc,
    LESS_OR_EQUAL = 0xe,
    CONDITION_BITS = 0xf
};

struct condition {
    const struct sd_listed *choice;
    struct sd_listed origin; /* It has the condition's place in the source. */
    bool is_of_call;         /* It tests what a function has returned. */
};

struct finder {
    const struct sd_listing *listing;
    struct sd_arena *arena;
    struct sd_sites *sites;
    SD_VEC(struct condition) conditions;
};

static const struct sd_tokens *tokens_of(const struct finder *finder,
                                         const struct sd_listed *listed)
{
    return &finder->listing->files.items[listed->file].tokens;
}

static bool is_same_place(const struct sd_listed *a, const struct sd_listed *b)
{
    return a->copy == b->copy && a->file == b->file && a->token == b->token;
}

/* The call of a hook is followed by an access to memory, but a function's result is in a register.
 */
static bool is_result_of_call(const struct sd_listed *origin)
{
    const struct sd_listed *before = origin;
    while (is_same_place(before, origin) && before->role != SD_CODE_FLAG &&
           !before->has_memory_operand)
        before--;
    return before->role == SD_CODE_CALL && is_same_place(before, origin);
}

/* A test of a local truth value has the place of its branch: the && or || after it, its loop, or
 * the start of the whole condition, whose last operand it then is. */
static uint32_t find_tested_local(const struct sd_tokens *tokens, uint32_t branch)
{
    bool is_loop = sd_token_is(tokens, branch, "while for");
    uint32_t end = is_loop ? branch + 2 : branch;
    if (sd_token_is(tokens, branch, "for"))
        end = sd_tokens_skip_to(tokens, end, "; )") + 1;
    if (!sd_token_is(tokens, branch, "&& ||"))
        end = sd_tokens_skip_to(tokens, end, ") ] ? : , ;");
    do
        end--;
    while (sd_token_is(tokens, end, ")"));
    bool is_local = sd_token_is_name(tokens, end) && !sd_token_is(tokens, end - 1, ". -> ,") &&
                    !(sd_token_is(tokens, end - 1, "(") && sd_token_is_name(tokens, end - 2) &&
                      !sd_token_is(tokens, end - 2, "if while return"));
    return is_local ? end : branch;
}

/* False if the choice stands for no condition of the source: it picks a case of a switch, repeats
 * one that was stored as a value, or compares floating-point numbers, which takes two choices. */
static bool find_origin(const struct finder *finder, struct condition *condition)
{
    const struct sd_listed *test = condition->choice - 1;
    while (test->role != SD_CODE_FLAG && !test->sets_flags)
        test--;
    const struct sd_listed *origin = test;
    if (test->role == SD_CODE_TEST && !test->slot) {
        /* What gave the value, or the hook of its load, has its true place. */
        origin--;
        while (test->has_memory_operand && origin->role == SD_CODE_OTHER)
            origin--;
        if (origin->role == SD_CODE_CHOICE || origin->role == SD_CODE_FLAG)
            return false;
    } else if (test->role != SD_CODE_TEST && test->role != SD_CODE_COMPARE &&
               test->role != SD_CODE_ADD) {
        return false;
    }
    if (origin->token == SD_NO_TOKEN)
        return false;
    const struct sd_tokens *tokens = tokens_of(finder, origin);
    condition->origin = *origin;
    condition->is_of_call = !test->has_memory_operand && is_result_of_call(origin);
    if (test->role == SD_CODE_TEST && test->slot)
        condition->origin.token = find_tested_local(tokens, test->token);
    /* A pointer or a number that a loop tests has the place of the loop. */
    if (test->role == SD_CODE_COMPARE && sd_token_is(tokens, origin->token, "while") &&
        sd_token_is(tokens, sd_tokens_skip_to(tokens, origin->token + 2, ") && || ?"), ")"))
        condition->origin.token = origin->token + 2;
    return !sd_token_is(tokens, condition->origin.token,
                        "if while for do switch return && || ? { } ; asm __asm__");
}

/* Returns how many conditions the token has. A macro or an inlined helper may have several. */
static unsigned count_at_token(const struct finder *finder, const struct condition *condition,
                               unsigned *number)
{
    const struct condition *first = condition;
    const struct condition *end = finder->conditions.items + finder->conditions.count;
    uint32_t function = condition->origin.function;
    while (first > finder->conditions.items && first[-1].origin.function == function)
        first--;
    unsigned count = 0;
    for (; first < end && first->origin.function == function; first++) {
        count += is_same_place(&first->origin, &condition->origin);
        if (first == condition)
            *number = count;
    }
    return count;
}

/* Whether a call, which may be of a macro, is all that an `if`, a loop or an operator tests. */
static bool is_tested_call(const struct sd_tokens *tokens, uint32_t name)
{
    uint32_t before = name - 1;
    uint32_t after = tokens->all.items[name + 1].partner + 1;
    if (sd_token_is(tokens, before, "!") || sd_token_is(tokens, after, "?"))
        return !sd_token_is(tokens, after, "-> . [");
    bool opens = sd_token_is(tokens, before, "(") && sd_token_is(tokens, before - 1, "if while");
    return (opens || sd_token_is(tokens, before, "&& ||")) &&
           sd_token_is(tokens, after, ") && || ;");
}

/* A condition within a macro or an inlined helper has the place of its call. No line shows it, so
 * it is left alone unless it is all that the call means. */
static bool can_be_named(const struct finder *finder, const struct condition *condition)
{
    const struct sd_tokens *tokens = tokens_of(finder, &condition->origin);
    uint32_t token = condition->origin.token;
    unsigned number = 0;
    unsigned count = count_at_token(finder, condition, &number);
    if (!sd_token_is_name(tokens, token))
        return number == 1; /* A second tests the value that the first has made. */
    if (count > 1)
        return false;
    return !sd_token_is(tokens, token + 1, "(") || condition->is_of_call ||
           is_tested_call(tokens, token);
}

static void negate(struct finder *finder, const struct condition *condition)
{
    const struct sd_listed *origin = &condition->origin;
    const struct sd_tokens *tokens = tokens_of(finder, origin);
    struct sd_arena *arena = finder->arena;
    uint8_t *after;
    struct sd_site site = sd_site_new(finder->listing, origin, condition->choice,
                                      condition->choice->length, &after, arena);
    site.slip = SD_NEGATE;
    after[condition->choice->opcode] ^= NEGATED;
    site.change =
        sd_arena_format(arena, "negate `%s`",
                        sd_tokens_text(tokens, sd_tokens_condition(tokens, origin->token), arena));
    SD_PUSH(*finder->sites, site);
}

static void shift_comparison(struct finder *finder, const struct condition *condition)
{
    const struct sd_listed *origin = &condition->origin;
    const struct sd_listed *choice = condition->choice;
    const struct sd_tokens *tokens = tokens_of(finder, origin);
    struct sd_arena *arena = finder->arena;
    if (!sd_token_is(tokens, origin->token, "< <= > >="))
        return;
    /* If the compiler has swapped the operands or adjusted a constant, the change would be another
     * than the one that is named. */
    unsigned code = sd_code_at(choice->address)[choice->opcode] & (CONDITION_BITS - NEGATED);
    bool is_signed = code >= LESS;
    unsigned strict = is_signed ? LESS : BELOW;
    unsigned loose = is_signed ? LESS_OR_EQUAL : BELOW_OR_EQUAL;
    if (code != (sd_token_is(tokens, origin->token, "< >=") ? strict : loose))
        return;
    uint8_t *after;
    struct sd_site site =
        sd_site_new(finder->listing, origin, choice, choice->length, &after, arena);
    site.slip = SD_SHIFT;
    after[choice->opcode] ^= (uint8_t)(strict ^ loose);

    const struct sd_token *sign = &tokens->all.items[origin->token];
    struct sd_token_range whole = sd_tokens_condition(tokens, origin->token);
    site.change = sd_arena_format(
        arena, "`%s` becomes `%s %c%s %s`", sd_tokens_text(tokens, whole, arena),
        sd_tokens_text(tokens, (struct sd_token_range){whole.first, origin->token - 1}, arena),
        sign->text[0], sign->length == 1 ? "=" : "",
        sd_tokens_text(tokens, (struct sd_token_range){origin->token + 1, whole.last}, arena));
    SD_PUSH(*finder->sites, site);
}

static void shift_sum(struct finder *finder, const struct sd_listed *sum)
{
    const struct sd_tokens *tokens = tokens_of(finder, sum);
    if (!sd_token_is(tokens, sum->token, "+ -") ||
        !sd_token_is(tokens, sum->token + 1, "1 1U 1u 1L 1UL 1ul 1ULL 1ull") ||
        sd_token_is(tokens, sum->token + 2, "* / %"))
        return;
    uint8_t *after;
    struct sd_site site =
        sd_site_new(finder->listing, sum, sum, sum->length, &after, finder->arena);
    site.slip = SD_SHIFT;
    memset(after + sum->constant.offset, 0, sum->constant.size);
    struct sd_token_range range = sd_tokens_condition(tokens, sum->token);
    range.last = sum->token - 1;
    const char *left = sd_tokens_text(tokens, range, finder->arena);
    site.change = sd_arena_format(finder->arena, "`%s %c 1` becomes `%s`", left,
                                  tokens->all.items[sum->token].text[0], left);
    SD_PUSH(*finder->sites, site);
}

void sd_sites_in_expressions(const struct sd_listing *listing, struct sd_arena *arena,
                             struct sd_sites *sites)
{
    struct finder finder = {.listing = listing, .arena = arena, .sites = sites};
    SD_EACH(listed, listing->code) {
        if (listed->role == SD_CODE_ADD && listed->token != SD_NO_TOKEN)
            shift_sum(&finder, listed);
        struct condition condition = {.choice = listed};
        if (listed->role == SD_CODE_CHOICE && find_origin(&finder, &condition))
            SD_PUSH(finder.conditions, condition);
    }
    SD_EACH(condition, finder.conditions) {
        if (!can_be_named(&finder, condition))
            continue;
        negate(&finder, condition);
        shift_comparison(&finder, condition);
    }
    free(finder.conditions.items);
}
