/* explore/schedules/thread_section.h: checks the `thread` sections of a workload under each
 * schedule. */
#ifndef SD_EXPLORE_SCHEDULES_THREAD_SECTION_H
#define SD_EXPLORE_SCHEDULES_THREAD_SECTION_H

#include "explore/schedules/delays.h"
#include "explore/schedules/schedules.h"
#include "explore/session/session.h"
#include "oracle/orders.h"

enum {
    SD_SCHEDULE_LIMIT = 200000 /* Of one workload. */
};

struct sd_threading {
    struct sd_session *session;
    struct sd_arena arena; /* Lasts for one workload. */
    size_t prepared;       /* What lies above in it can be worked out again. */
    struct sd_thread_history history;
    struct sd_orderer orderer;
    struct sd_schedules schedules;
    struct sd_delays delays;
    struct sd_map seen_points; /* Hashes of what earlier schedules have checked. */
    struct sd_digest_map seen_ends;

    /* Of the last run. */
    SD_VEC(struct sd_orders *) orders; /* By the number of happenings. */
    const struct sd_race *race;        /* The one reported, or NULL. */
    SD_VEC(uint64_t) event_hashes;     /* From the section's first event. */
    uint64_t image_hash;

    /* The crash point being judged lies anywhere between these numbers of happenings. */
    size_t earliest;
    size_t latest;
    size_t judged_at;  /* How many of them precede the last failure. */
    bool has_returned; /* A unit's operation has. */
};

/* Checks the top frame. `calls` are its thread line and all that follow. After a reproduction that
 * succeeds, the machine is as that schedule has left it. */
void sd_frame_threads(struct sd_session *session, struct sd_calls calls);
void sd_threading_free(struct sd_threading *threading);

/* ---- Crashes of one run: crashes.c ---- */

void sd_threading_crash(struct sd_threading *threading);

/* Sets `earliest` and `latest` for a crash before this event. */
void sd_threading_stand_at(struct sd_threading *threading, size_t event);

struct sd_problem sd_threading_judge(struct sd_threading *threading,
                                     const struct sd_outcome *outcome, struct sd_space *space,
                                     struct sd_arena *arena);

#endif
