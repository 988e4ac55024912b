/* explore/schedules/thread_section.h: checks the `thread` sections of a workload under each
 * schedule. */
#ifndef SD_EXPLORE_SCHEDULES_THREAD_SECTION_H
#define SD_EXPLORE_SCHEDULES_THREAD_SECTION_H

#include "base/digest.h"
#include "explore/schedules/delays.h"
#include "explore/schedules/schedules.h"
#include "explore/session/session.h"

enum {
    SD_SCHEDULE_LIMIT = 200000 /* Of one workload. */
};

struct sd_threading {
    struct sd_session *session;
    struct sd_arena arena; /* Lasts for one workload. */
    const void *start;     /* The reference before the threads. */
    struct sd_thread_history history;
    struct sd_schedules schedules;
    struct sd_delays delays;
    struct sd_digest_map seen_points; /* What earlier schedules have checked. */
    struct sd_digest_map seen_ends;
    SD_VEC(struct sd_race) kept_races; /* See races.h. */

    /* Of the last run. */
    const struct sd_race *race;          /* The one reported, or NULL. */
    SD_VEC(XXH128_hash_t) event_digests; /* From the section's first event. */
    XXH128_hash_t image_digest;
};

/* Checks the top frame. `calls` are its thread line and all that follow. After a reproduction that
 * succeeds, the machine is as that schedule has left it. */
void sd_frame_threads(struct sd_session *session, struct sd_calls calls);
void sd_threading_free(struct sd_threading *threading);

/* Explores the crashes of the last run: crashes.c */
void sd_threading_crash(struct sd_threading *threading);

#endif
