/* models/devices/store_buffer.h: the order in which entries may leave an x86 thread's store buffer.
 *
 * SB1  A fence waits for everything older, and everything newer waits for it.
 * SB2  A store waits for cached stores and clflush, and for non-temporal stores that it overlaps.
 * SB3  A non-temporal store waits for clflush, and for stores that it overlaps.
 * SB4  clwb waits only for stores to its lines.
 * SB5  clflush waits for all but clwb. */
#ifndef SD_MODELS_DEVICES_STORE_BUFFER_H
#define SD_MODELS_DEVICES_STORE_BUFFER_H

#include "models/devices/x86.h"

bool sd_holds_back(const struct sd_event *older, const struct sd_event *newer);

#endif
