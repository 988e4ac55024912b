/* explore/explain/remains.h: says what a crash has left of one store. */
#ifndef SD_EXPLORE_EXPLAIN_REMAINS_H
#define SD_EXPLORE_EXPLAIN_REMAINS_H

#include "explore/crashes/cut.h"

/* Begins the note with that, if there is more to say than the store's fate. */
const char *sd_note_remains(const struct sd_model *model, const struct sd_cut *cut,
                            const struct sd_event *events, size_t store, const char *note,
                            struct sd_arena *arena);

#endif
