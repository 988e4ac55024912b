/* subjects/app/amplify.h: the workloads in which a recorded program is replayed. They differ in
 * what the kernel does meanwhile, since it may commit its journal, or write any page back, at any
 * time. */
#ifndef SD_SUBJECTS_APP_AMPLIFY_H
#define SD_SUBJECTS_APP_AMPLIFY_H

#include "explore/workloads/plan.h"
#include "models/reference/program.h"
#include "sim/machine/port.h"

/* Adds the program as it ran. If it amplifies, and as far as the port can, it is also added with
 *
 *   AMP1  a commit after each system call;
 *   AMP2  a full sync after each, whose writeback a commit overtakes;
 *   AMP3  a writeback of everything after each, and hardly any commit;
 *   AMP4  commits, and the writeback of some files but not of the others;
 *   AMP5  commits, and the writeback of some of a file's new pages but not of the others;
 *   AMP6  a writeback after each write, and commits that lag behind by a few changes of metadata;
 *   AMP7  commits, and the writeback of each subset of a small program's few writes to several
 * files.
 *
 * Of any two files, or new pages of a file, that are dirty together, each is thus once on the disk
 * without the other. Every replay ends in a commit and then a sync. */
void sd_plan_program(struct sd_plan *plan, const struct sd_program *program,
                     const struct sd_port *port);

/* Only those of its replays in which data stays unsynced for as long as the program leaves it. */
void sd_plan_without_writeback(struct sd_plan *plan, const struct sd_program *program,
                               const struct sd_port *port);

#endif
