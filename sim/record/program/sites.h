/* sim/record/program/sites.h: where in the program's own code a system call is made. */
#ifndef SD_SIM_RECORD_PROGRAM_SITES_H
#define SD_SIM_RECORD_PROGRAM_SITES_H

#include "base/text.h"

#include <sys/types.h>

struct sd_call_sites;

/* The texts go to the arena. */
struct sd_call_sites *sd_call_sites_open(struct sd_arena *arena);
void sd_call_sites_close(struct sd_call_sites *sites);

/* The thread is stopped in a call. Returns such as "db.c:30 in save (sqlite3_step), from db.c:52",
 * or with fewer symbols "in save", or NULL. */
const char *sd_site_of_call(struct sd_call_sites *sites, pid_t thread);

/* The thread has died, or runs another program. */
void sd_call_sites_forget(struct sd_call_sites *sites, pid_t thread);

#endif
