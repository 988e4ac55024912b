/* models/devices/x86.c: Intel persistent memory without eADR.
 *
 * X1  The group is the 64-byte cache line.
 * X2  A thread owes its non-temporal stores, and whatever was pending on a line at its clwb.
 * X3  A fence makes durable what its thread owes, and nothing else.
 * X4  clflush makes its line durable at once, and completes nothing on other lines. */
#include "models/devices/x86.h"

#include "models/devices/debtors.h"
#include "models/devices/pending.h"

const struct sd_event_kind sd_x86_store = {
    .name = "store", .role = SD_ROLE_STORE, .flush = SD_CLWB};
const struct sd_event_kind sd_x86_nt_store = {
    .name = "nt-store", .role = SD_ROLE_STORE, .noun = "store", .is_uncached = true};
const struct sd_event_kind sd_x86_clwb = {.name = "flush", .role = SD_ROLE_FLUSH};
const struct sd_event_kind sd_x86_clflush = {.name = "clflush", .role = SD_ROLE_FLUSH};
const struct sd_event_kind sd_x86_fence = {.name = "fence", .role = SD_ROLE_FENCE};

static const struct sd_event_kind *const events[] = {SD_STORE,   SD_NT_STORE, SD_CLWB,
                                                     SD_CLFLUSH, SD_FENCE,    NULL};

const struct sd_terms sd_x86_terms = {.events = events,
                                      .store = "store",
                                      .flush = "flush",
                                      .flushes = "flushes",
                                      .fence = "fence",
                                      .place = "cache line"};

static bool force(struct sd_pending *pending, const struct sd_event *event, bool *forced)
{
    bool any = false;
    if (event->kind == SD_FENCE) {
        for (size_t i = 0; i < pending->pieces.count; i++) {
            forced[i] = sd_is_debtor(pending->pieces.items[i].owed, event->thread); /* X3 */
            any = any || forced[i];
        }
    } else if (sd_is_flush(event)) {
        for (uint64_t line = event->offset; line < event->offset + event->size; line += SD_LINE) {
            struct sd_piece *piece = sd_pending_last(pending, line);
            for (; piece; piece = sd_pending_previous(pending, piece)) {
                piece->owed = sd_debtors_with(piece->owed, event->thread); /* X2 */
                if (event->kind == SD_CLFLUSH)
                    any = forced[piece - pending->pieces.items] = true; /* X4 */
            }
        }
    }
    return any;
}

void sd_x86_state_assumptions(const struct sd_tuning *tuning, struct sd_words *words)
{
    SD_PUSH(*words, tuning->tear == SD_TEAR_BYTE ? "memcpy and memset tear by bytes"
                                                 : "memcpy and memset tear by aligned words");
    SD_PUSH(*words, tuning->split_cas16 ? "cmpxchg16b persists as two words"
                                        : "cmpxchg16b persists atomically");
}

static enum sd_use judge_flush(const struct sd_pending *pending, const struct sd_event *event)
{
    enum sd_use use = SD_NEEDLESS;
    for (uint64_t line = event->offset; line < event->offset + event->size; line += SD_LINE) {
        const struct sd_piece *piece = sd_pending_last(pending, line);
        for (; piece; piece = sd_pending_previous(pending, piece)) {
            if (!piece->owed || event->kind == SD_CLFLUSH)
                return SD_USEFUL;
            use = SD_REPEATED;
        }
    }
    return use;
}

static enum sd_use judge_use(const struct sd_pending *pending, const struct sd_event *event)
{
    if (sd_is_flush(event))
        return judge_flush(pending, event);
    SD_EACH(piece, pending->pieces) {
        if (piece->owed)
            return SD_USEFUL;
    }
    return SD_NEEDLESS;
}

static bool is_neglected(const struct sd_piece *piece)
{
    return !piece->owed;
}

static const struct sd_device_warnings warnings = {.judge_use = judge_use,
                                                   .is_neglected = is_neglected,
                                                   .needless_flush = "flush of a clean line",
                                                   .repeated_flush = "repeated flush",
                                                   .needless_fence = "fence with nothing pending",
                                                   .neglected_store = "store never flushed"};

const struct sd_model sd_x86 = {
    .name = "x86",
    .description = "x86 PM, 64-byte lines",
    .scaffold = "x86",
    .terms = &sd_x86_terms,
    .is_mapped = true,
    .takes = SD_X86_TAKES,
    .group_size = SD_LINE, /* X1 */
    .force = force,
    .state_assumptions = sd_x86_state_assumptions,
    .cures = {.flush = SD_CLWB, .fence = SD_FENCE},
    .warnings = &warnings,
};
