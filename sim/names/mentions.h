/* sim/names/mentions.h: the variables that a statement mentions, and the members and elements
 * that it takes of them.
 *
 * The text only chooses among the expressions that could name something. Whether one does is
 * settled by its value, so a macro or an edited source can cost a name, but not make a false one.
 */
#ifndef SD_SIM_NAMES_MENTIONS_H
#define SD_SIM_NAMES_MENTIONS_H

#include "sim/names/scopes.h"

struct sd_mention;

struct sd_mention_step {
    enum sd_mention_step_kind {
        SD_FOLLOWS_POINTER,
        SD_TAKES_MEMBER,
        SD_TAKES_ELEMENT
    } kind;
    struct sd_type type; /* Of its result. */
    const char *name;    /* Of a member. */
    uint64_t number;     /* A member's offset, or a constant subscript. */
    bool is_constant;
    const struct sd_mention *subscript; /* If that is a mention and no more. Otherwise NULL. */
};

/* Such as `fs->table[i].size`. One that ends in a pointer goes on to follow it. */
struct sd_mention {
    const char *name;
    struct sd_variable variable;
    bool is_assigned; /* By the statement, which calls nothing and assigns nothing else. */
    struct sd_mention_step *items;
    size_t count;
};

struct sd_mentions {
    struct sd_mention *items;
    size_t count;
};

/* Of the statement at the start of `source`, as it is seen within the first `depth` scopes. */
struct sd_mentions sd_mentions_read(const char *source, struct sd_debug_index *index,
                                    const struct sd_scopes *scopes, size_t depth,
                                    struct sd_arena *arena);

#endif
