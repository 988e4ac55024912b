/* subjects/app/replays.h: goes through all replays of a recorded program in this process, in
 * windows or not. */
#ifndef SD_SUBJECTS_APP_REPLAYS_H
#define SD_SUBJECTS_APP_REPLAYS_H

#include "explore/session/session.h"

/* The session is on a target with a program. False as soon as a replay fails, or is stopped. */
bool sd_pass_all_replays(struct sd_session *session);

#endif
