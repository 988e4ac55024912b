/* subjects/app/posix/chosen.h: the states that are tried first, or when there are too many for all.
 *
 * A pending call is *due* at the first crash point after it, and at the one before it is made
 * durable. The *recent* ones are the latest 64, or fewer if they write over 1 MiB.
 *
 * CHOSEN1  Everything persists, and nothing does.
 * CHOSEN2  One call that is due or recent is lost, with zeros, with junk, with its size and
 *          with what a truncation had cut off there; or it is alone in persisting.
 * CHOSEN3  Of those calls, all on names are lost, or all on data; or those on one file are, or all
 *          but those.
 * CHOSEN4  One sector of a write that is due is lost, or the file ends there.
 * CHOSEN5  A recent write keeps only its start or its end, two recent calls are lost, or any mix.
 *
 * All but the last are tried whatever the budget, and cost as much as the program writes. A glance
 * has the newest tree, and CHOSEN2 and CHOSEN3 for the latest few calls. */
#ifndef SD_SUBJECTS_APP_POSIX_CHOSEN_H
#define SD_SUBJECTS_APP_POSIX_CHOSEN_H

#include "subjects/app/posix/search.h"

void sd_posix_try_glance(struct sd_posix_search *search);

/* CHOSEN1 to CHOSEN4. The model has been counted. */
void sd_posix_try_singles(struct sd_posix_search *search);

void sd_posix_try_further(struct sd_posix_search *search); /* CHOSEN5 */

#endif
