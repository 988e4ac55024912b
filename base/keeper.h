/* base/keeper.h: processes and temporary folders that end with Sundew, even if it is killed.
 *
 * KEEP1  A kept process runs below a keeper, which inherits every orphan among its descendants.
 * KEEP2  The keeper kills them all once the kept process ends, or it is told to, or its parent
 * dies. It ends last, with the wait status of the kept process. KEEP3  A kept folder has a sweeper,
 * which removes it once Sundew, its workers and all keepers have gone. So nothing can still be
 * writing there. KEEP4  Keepers and sweepers leave Sundew's process group, so a signal to that
 * group spares them. */
#ifndef SD_BASE_KEEPER_H
#define SD_BASE_KEEPER_H

#include "base/text.h"

#include <sys/types.h>

/* Like fork, but the parent receives the keeper's id, to wait for or to watch through a pidfd. The
 * kept process starts in the caller's process group, and its getppid is the keeper, which holds
 * none of the caller's descriptors. Never send the keeper SIGKILL. */
pid_t sd_keeper_fork(void);

/* Kills whatever is left below the keeper, reaps it, and returns the kept process's wait status. */
int sd_keeper_end(pid_t keeper);

struct sd_kept_folder {
    const char *path; /* Absolute, with no symlink in it. NULL if there is none. */
    pid_t sweeper;    /* A child of the process that made the folder. */
};

/* A new, empty, private folder under $TMPDIR. Make it before the keepers that will use it. Workers
 * make their folders inside it. */
enum sd_status sd_kept_folder_make(struct sd_kept_folder *folder, struct sd_arena *arena,
                                   struct sd_error *err);

/* Does nothing to a zeroed structure. */
void sd_kept_folder_remove(struct sd_kept_folder *folder);

#endif
