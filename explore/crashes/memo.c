#include "explore/crashes/memo.h"

/* The link to the branch that takes this value at this position, or to where it belongs. */
static struct sd_memo **find_branch(struct sd_memo *memo, size_t position, uint8_t value,
                                    bool *found)
{
    struct sd_memo **link = &memo->branches;
    while (*link && ((*link)->position < position ||
                     ((*link)->position == position && (*link)->answers[0].value != value)))
        link = &(*link)->next;
    *found = *link && (*link)->position == position;
    return link;
}

/* No run branches off at a checksum's bytes, so they lie just before its answer. */
static bool is_whole_again(const struct sd_decider *decider, const struct sd_answer *answer)
{
    static SD_VEC(sd_atom) symbols;
    symbols.count = 0;
    for (const struct sd_answer *byte = answer - answer->symbol; byte < answer; byte++)
        SD_PUSH(symbols, byte->symbol);
    const struct sd_checksum_input input = {.symbols = symbols.items,
                                            .count = symbols.count,
                                            .continues =
                                                answer->compared_with == SD_CONTINUED_CHECKSUM};
    return decider->is_whole(decider->context, &input);
}

static uint8_t ask_again(const struct sd_decider *decider, const struct sd_answer *answer)
{
    if (answer->compared_with == SD_WHOLE_VALUE)
        return decider->decide(decider->context, answer->symbol);
    if (answer->compared_with == SD_CHECKSUM_BYTE)
        return 0;
    if (answer->compared_with >= SD_CONTINUED_CHECKSUM)
        return is_whole_again(decider, answer);
    return (uint8_t)(1 + decider->compare(decider->context, answer->symbol, answer->compared_with));
}

struct sd_recovered *sd_memo_find(struct sd_memo *memo, struct sd_decider decider)
{
    if (!memo)
        return NULL;
    for (size_t i = 0; i < memo->count; i++) {
        uint8_t value = ask_again(&decider, &memo->answers[i]);
        if (value == memo->answers[i].value)
            continue;
        bool found;
        struct sd_memo **link = find_branch(memo, i, value, &found);
        if (!found)
            return NULL;
        memo = *link;
        i = 0;
    }
    return &memo->recovered;
}

struct sd_recovered *sd_memo_add(struct sd_memo **root, const struct sd_answer *answers,
                                 size_t count, struct sd_arena *arena)
{
    struct sd_memo **link = root;
    size_t position = 0;
    for (bool found = *root != NULL; found;) {
        struct sd_memo *memo = *link;
        for (position = 0;; position++) {
            if (position == memo->count || position == count ||
                answers[position].symbol != memo->answers[position].symbol ||
                answers[position].compared_with != memo->answers[position].compared_with)
                return NULL;
            if (answers[position].value != memo->answers[position].value)
                break;
        }
        link = find_branch(memo, position, answers[position].value, &found);
        answers += position;
        count -= position;
    }
    struct sd_memo *added = SD_NEW(arena, struct sd_memo, 1);
    added->answers = sd_arena_copy(arena, answers, count * sizeof *answers);
    added->count = count;
    added->position = position;
    added->next = *link;
    *link = added;
    return &added->recovered;
}
