#include "explore/session/deadline.h"

#include "base/alloc.h"
#include "base/clock.h"

#include <assert.h>
#include <math.h>

enum {
    GRACE_SECONDS = 2,
    GRACE_SHARE = 20, /* A long run gets this part of its time on top. */
    BLAME_SECONDS = 1
};

static struct deadline {
    double start;
    double end; /* Of the run's own time. */
    const volatile sig_atomic_t *interrupted;
    const char *reason; /* NULL while there is no end. */
    bool is_enforced;
    bool has_stopped_work;
    bool has_cut_short;
} deadline;

void sd_deadline_start(double seconds, const volatile sig_atomic_t *interrupted)
{
    double now = sd_now();
    deadline = (struct deadline){.start = now,
                                 .end = seconds > 0 ? now + seconds : INFINITY,
                                 .interrupted = interrupted,
                                 .reason = seconds > 0 ? "out of time" : NULL};
}

void sd_deadline_begin_findings(void)
{
    deadline.end = SD_MAX(deadline.end, sd_now());
}

static bool is_past_grace(double further_seconds)
{
    /* Whoever presses Ctrl-C is waiting, however long the run was. */
    if (deadline.interrupted && *deadline.interrupted) {
        deadline.start = deadline.end = SD_MIN(deadline.end, sd_now());
        deadline.interrupted = NULL;
        deadline.reason = "interrupted";
    }
    if (!deadline.reason)
        return false;
    double grace = GRACE_SECONDS + (deadline.end - deadline.start) / GRACE_SHARE;
    bool is_past = sd_now() > deadline.end + grace + further_seconds;
    deadline.has_cut_short = deadline.has_cut_short || is_past;
    return is_past;
}

bool sd_deadline_is_near(void)
{
    return is_past_grace(0);
}

bool sd_deadline_has_passed(void)
{
    return is_past_grace(BLAME_SECONDS);
}

void sd_deadline_enforce(void)
{
    assert(!deadline.is_enforced);
    deadline.is_enforced = true;
    deadline.has_stopped_work = false;
}

bool sd_deadline_relax(void)
{
    assert(deadline.is_enforced);
    deadline.is_enforced = false;
    return deadline.has_stopped_work;
}

bool sd_deadline_stops_work(void)
{
    if (!deadline.is_enforced || !sd_deadline_is_near())
        return false;
    deadline.has_stopped_work = true;
    return true;
}

const char *sd_deadline_reason(void)
{
    return deadline.has_cut_short ? deadline.reason : NULL;
}
