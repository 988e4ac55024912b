/* traces/fingerprint.h: names for results that outlast edits of the code around them.
 *
 * A line counts by its file's name, its function and its text without blanks, as in a baseline. So
 * no fingerprint holds a line's number, an address or the path of a checkout. */
#ifndef SD_TRACES_FINGERPRINT_H
#define SD_TRACES_FINGERPRINT_H

#include "base/digest.h"
#include "oracle/finding.h"

XXH128_hash_t sd_line_fingerprint(const struct sd_location *line, struct sd_arena *arena);

XXH128_hash_t sd_finding_fingerprint(const struct sd_finding *finding, struct sd_arena *arena);

#endif
