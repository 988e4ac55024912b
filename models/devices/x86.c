/* models/devices/x86.c: Intel persistent memory, with and without eADR. P1-P4 of pending.h apply.
 *
 * X1  The unit is the 64-byte cache line.
 * X2  A thread owes its non-temporal stores, and whatever was pending on a line at its clwb.
 * X3  A fence makes durable what its thread owes, and nothing else.
 * X4  clflush makes its line durable at once, and completes nothing on other lines.
 *
 * E1  Under eADR only the store buffer is lost, so all memory is one unit.
 * E2  A fence, a clflush or a locked store drains the buffer. clwb does nothing. */
#include "models/devices/pending.h"

#include <string.h>

static bool force_x86(struct sd_pending *pending, const struct sd_event *event, bool *forced)
{
    bool any = false;
    uint32_t thread = 1U << event->thread;
    if (event->kind == SD_FENCE) {
        for (size_t i = 0; i < pending->pieces.count; i++) {
            forced[i] = pending->pieces.items[i].owed & thread; /* X3 */
            any = any || forced[i];
        }
    } else if (!sd_is_store(event)) {
        for (uint64_t line = event->offset; line < event->offset + event->size; line += SD_LINE) {
            struct sd_piece *piece = sd_pending_last(pending, line);
            for (; piece; piece = sd_pending_previous(pending, piece)) {
                piece->owed |= thread; /* X2 */
                if (event->kind == SD_CLFLUSH)
                    any = forced[piece - pending->pieces.items] = true; /* X4 */
            }
        }
    }
    return any;
}

static bool force_eadr(struct sd_pending *pending, const struct sd_event *event, bool *forced)
{
    bool locked_store = event->locked && sd_is_store(event);
    if (event->kind != SD_FENCE && event->kind != SD_CLFLUSH && !locked_store)
        return false;
    if (pending->pieces.count > 0)
        memset(forced, true, pending->pieces.count); /* E2 */
    return pending->pieces.count > 0 || locked_store;
}

static const struct sd_terms terms = {"store", "flush", "flushes", "fence", "cache line"};

const struct sd_model sd_x86 = {
    "x86", "x86 PM, 64-byte lines", SD_LINE, SD_ANY_ORDER, SD_MEMORY_DEVICE, &terms, force_x86};
const struct sd_model sd_eadr = {"eadr", "x86 PM with eADR", 0, SD_ANY_ORDER, SD_MEMORY_DEVICE,
                                 &terms, force_eadr};
