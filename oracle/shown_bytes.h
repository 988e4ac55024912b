/* oracle/shown_bytes.h: the bytes in which a recovered file or value differs from an allowed one.
 */
#ifndef SD_ORACLE_SHOWN_BYTES_H
#define SD_ORACLE_SHOWN_BYTES_H

#include "models/reference/view.h"
#include "oracle/finding.h"

/* Adds to `allowed` the bytes around the first difference at or after `from`. It adds nothing if
 * there is none, or if the tree already shows its fill of files. */
void sd_show_bytes(struct sd_shown_tree *allowed, const char *path, const struct sd_content *wanted,
                   const struct sd_content *found, uint64_t from, struct sd_arena *arena);

#endif
