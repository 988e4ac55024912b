/* oracle/carried.h: lets the reference go on from a tree whose file data is partly undecided.
 *
 * The reference holds only plain bytes, and deciding a torn page would split its class into 2^512.
 * So the reference takes zeros for each page that holds an undecided byte, and those bytes are
 * *carried*: a later tree must show the very same ones, whatever they are. Nothing may overwrite
 * them, cut them off, or give their file another name. */
#ifndef SD_ORACLE_CARRIED_H
#define SD_ORACLE_CARRIED_H

#include "models/devices/space.h"
#include "models/reference/view.h"

bool sd_view_is_undecided(const struct sd_view *view);

/* `found` as the reference should have it: zero where it still holds a byte that is carried from
 * `origin`, and not zero where it does not.
 *
 * With a `space`, a byte is not zero if it differs in some live state, and the space is narrowed to
 * such states. Without one, a recovery is running, and the result holds no undecided byte. */
struct sd_view sd_blank_carried(const struct sd_view *found, const struct sd_view *origin,
                                struct sd_space *space, struct sd_arena *arena);

/* While a recovery is running. */
uint8_t sd_decide_atom(sd_atom atom);

#endif
