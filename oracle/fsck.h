/* oracle/fsck.h: what a file system's own checker makes of the device. */
#ifndef SD_ORACLE_FSCK_H
#define SD_ORACLE_FSCK_H

#include "oracle/oracle.h"
#include "sim/machine/fsck.h"

/* In both, `log` receives what the checker prints if it objects, and may be NULL. */

/* Before the mount that follows a crash. The checker may read anything, so every byte is decided.
 */
struct sd_problem sd_oracle_repair(const struct sd_oracle *oracle, struct sd_fsck *repair,
                                   struct sd_log *log, struct sd_arena *arena);

/* Mounts and unmounts, and has the checker read the result. Of the states that this cannot tell
 * apart it tries the newest and the oldest, and all of them only if one of those two fails. */
struct sd_problem sd_oracle_fsck(const struct sd_oracle *oracle, struct sd_fsck *fsck,
                                 struct sd_log *log, struct sd_arena *arena);

#endif
