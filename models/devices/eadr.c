/* models/devices/eadr.c: Intel persistent memory with eADR, whose caches are durable.
 *
 * EADR1  Only the store buffer is lost, so all memory is one group.
 * EADR2  A fence, a clflush or a locked store drains the buffer. clwb does nothing.
 *
 * Flushes mean nothing either way, so it warns of none. */
#include "models/devices/pending.h"
#include "models/devices/x86.h"

#include <string.h>

static bool force(struct sd_pending *pending, const struct sd_event *event, bool *forced)
{
    bool locked_store = event->locked && sd_is_store(event);
    if (event->kind != SD_FENCE && event->kind != SD_CLFLUSH && !locked_store)
        return false;
    if (pending->pieces.count > 0)
        memset(forced, true, pending->pieces.count); /* EADR2 */
    return pending->pieces.count > 0 || locked_store;
}

const struct sd_model sd_eadr = {
    .name = "eadr",
    .description = "x86 PM with eADR",
    .scaffold = "x86",
    .terms = &sd_x86_terms,
    .is_mapped = true,
    .persists_when_visible = true,
    .takes = SD_X86_TAKES,
    .group_size = 0, /* EADR1 */
    .force = force,
    .state_assumptions = sd_x86_state_assumptions,
    .cures = {.flush = SD_CLWB, .fence = SD_FENCE},
};
