/* models/reference/sets.h: the sets from which a unit's operation takes its arguments.
 *
 * A set is members between bars. Each is a number or a range, as in "-1|8|60..64", or else each is
 * a word, which stands for its index. */
#ifndef SD_MODELS_REFERENCE_SETS_H
#define SD_MODELS_REFERENCE_SETS_H

#include "base/text.h"

/* Appends each member as a call spells it, and refuses more than `limit`. */
enum sd_status sd_set_list(const char *set, size_t limit, struct sd_arena *arena,
                           struct sd_words *members, struct sd_error *err);

/* Of a set that can be listed. False if the `length` bytes at `word` spell no member. */
bool sd_set_find(const char *set, const char *word, size_t length, long *value);

#endif
