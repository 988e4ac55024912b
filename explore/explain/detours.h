/* explore/explain/detours.h: the functions that one of two recoveries runs alone. */
#ifndef SD_EXPLORE_EXPLAIN_DETOURS_H
#define SD_EXPLORE_EXPLAIN_DETOURS_H

#include "explore/explain/turns.h"

/* Finds the entries of the functions that one run enters after the parting, until the two meet or
 * the checker's call returns, and that the other has not entered by then. Of more than `limit` it
 * prefers those under which differing bytes are loaded, and then the larger. They are in the order
 * of their first calls. Returns how many there are in all. */
size_t sd_list_detour(const struct sd_comparison *comparison, const struct sd_parting *parting,
                      bool is_own, size_t limit, uint32_t *entries);

#endif
