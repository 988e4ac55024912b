/* explore/session/steps.h: makes the top frame's call, and checks each of its steps without a crash
 * and with every one. */
#ifndef SD_EXPLORE_SESSION_STEPS_H
#define SD_EXPLORE_SESSION_STEPS_H

#include "explore/session/session.h"

void sd_frame_start(struct sd_session *session);
void sd_frame_call(struct sd_session *session);
void sd_frame_resume(struct sd_session *session);

/* Judges the code as it runs, and after a clean restart, unless that is done. */
void sd_frame_check_live(struct sd_session *session);

/* Crashes once the call has returned, unless that is done. */
void sd_frame_check_return(struct sd_session *session);

#endif
