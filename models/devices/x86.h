/* models/devices/x86.h: the processor's instructions, which are the events of every mapped device.
 * Only what runs, records or parses x86 code has a use for them. */
#ifndef SD_MODELS_DEVICES_X86_H
#define SD_MODELS_DEVICES_X86_H

#include "models/devices/model.h"

extern const struct sd_event_kind sd_x86_store, sd_x86_nt_store, sd_x86_clwb, sd_x86_clflush,
    sd_x86_fence;

#define SD_STORE (&sd_x86_store)
#define SD_NT_STORE (&sd_x86_nt_store)
#define SD_CLWB (&sd_x86_clwb) /* Also clflushopt. May cover several lines. */
#define SD_CLFLUSH (&sd_x86_clflush)
#define SD_FENCE (&sd_x86_fence) /* sfence, mfence, or the wait before a locked instruction. */

/* What those devices have in common. */
extern const struct sd_terms sd_x86_terms;
void sd_x86_state_assumptions(const struct sd_tuning *tuning, struct sd_words *words);
#define SD_X86_TAKES                                                                               \
    {                                                                                              \
        .finest_tear = SD_TEAR_BYTE, .tears_by = "words or bytes", .split_cas16 = true,            \
        .flytrap = true                                                                            \
    }

extern const struct sd_model sd_x86;
extern const struct sd_model sd_eadr;

#endif
