/* explore/crashes/memo.h: remembers recoveries by what they inspected.
 *
 * Within a stretch, a recovery is a function of the symbols that it asks for. The memo is the trie
 * of those questions and their answers, so a class that recurs at a later point is not run again.
 */
#ifndef SD_EXPLORE_CRASHES_MEMO_H
#define SD_EXPLORE_CRASHES_MEMO_H

#include "sim/machine/memory.h"

enum {
    SD_WHOLE_VALUE = UINT16_MAX,
    SD_CHECKSUM_BYTE = UINT16_MAX - 1,
    SD_NEW_CHECKSUM = UINT16_MAX - 2,
    SD_CONTINUED_CHECKSUM = UINT16_MAX - 3
};

/* What the symbol is, or how it compares with a value. A checksum has one for each of its symbols,
 * and then one whose `symbol` is their count, and whose value says whether they are whole. */
struct sd_answer {
    sd_atom symbol;
    uint16_t compared_with; /* Or one of the four above. */
    uint8_t value;          /* Of a comparison: 1 + the order. */
};

struct sd_recovered {
    const void *outcome;
    const struct sd_event *events; /* Kept only if a further crash may cut them. */
    size_t event_count;
    struct sd_memo *further; /* The memo of the recoveries from that crash. */
    struct sd_memo *later;   /* Likewise, if it strikes a later step. */
};

/* A run of answers that leads to a result. Other runs branch off it. NULL is the empty memo. */
struct sd_memo {
    const struct sd_answer *answers;
    size_t count;
    size_t position; /* Where it leaves its parent, whose answer there has another value. */
    struct sd_memo *branches; /* By rising position. */
    struct sd_memo *next;
    struct sd_recovered recovered;
};

/* Asks the decider what the recovery would. NULL once an answer is new. */
struct sd_recovered *sd_memo_find(struct sd_memo *memo, struct sd_decider decider);

/* Adds a run that sd_memo_find missed. NULL if it asked other questions than an earlier run that
 * got the same answers. */
struct sd_recovered *sd_memo_add(struct sd_memo **root, const struct sd_answer *answers,
                                 size_t count, struct sd_arena *arena);

#endif
