/* What the files of this folder share.
 *
 * A function called __wrap_NAME receives the calls that other files of the kernel make to NAME, and
 * __real_NAME is the kernel's own. */
#ifndef LINUX_MACHINE_H
#define LINUX_MACHINE_H

#include <linux/types.h>
#include <linux/version.h>

#include "entry.h"
#include "host.h"

struct page;

void clock_note_call(void);
void clock_note_switch(void);

/* Serves one queued request, as an interrupt would. False if there is none. */
bool disk_interrupt(void);

/* Where the page was last dirtied, or NULL. */
const struct sundew_stack *blame_for(struct page *page);

void check_root(void);

#endif
