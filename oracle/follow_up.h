/* oracle/follow_up.h: goes on from a recovered tree, on the port and on the reference.
 *
 * It runs in *rounds*. Each makes some calls (rounds.c), remounts, and compares the whole tree.
 *
 * FU1  The calls depend only on the recovered tree's names and attributes, never on which of its
 *      bytes are undecided. So each state of a class, run by itself, gets the class's calls.
 * FU2  Any call may be refused for lack of space, and must then change nothing. Whether a
 *      refusal is right is for the first part of the probe to say (room.c).
 * FU3  The first round respects carried bytes (carried.h). The others run only where no byte is
 *      undecided. */
#ifndef SD_ORACLE_FOLLOW_UP_H
#define SD_ORACLE_FOLLOW_UP_H

#include "oracle/oracle.h"

/* A step costs the reference as much as the tree is large, so a round uses only so many. */
enum {
    SD_ROUND_FILE_LIMIT = 6,
    SD_ROUND_DIRECTORY_LIMIT = 3
};

struct sd_follow_up {
    const struct sd_oracle *oracle;
    struct sd_reference reference;
    const struct sd_view *origin; /* As recovery has shown it. */
    struct sd_view view;          /* At the start of this round. */
    struct sd_arena *arena;
    uint32_t first_stamp;
    struct sd_calls calls; /* So far. */
    size_t round_start;    /* Of the calls. */
    struct sd_log *log;    /* NULL unless a crash may strike the next step. */
    SD_VEC(struct sd_later_step) steps;
    struct sd_problem problem;
    bool has_emptied; /* The probe, before the first call. */
    bool is_over;     /* There is a problem, or no room to go on. */
};

/* Makes the call, unless the port lacks it or the follow-up is over. True if it has succeeded. */
bool sd_follow_up_call(struct sd_follow_up *follow_up, struct sd_call call);

/* ---- rounds.c ---- */

typedef void sd_round(struct sd_follow_up *follow_up);

sd_round sd_first_round;

/* On an empty file system, from which these entries have just been deleted. */
void sd_refill_round(struct sd_follow_up *follow_up, const struct sd_view *deleted);

/* The list ends with NULL. */
extern sd_round *const sd_further_rounds[];

#endif
