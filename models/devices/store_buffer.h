/* models/devices/store_buffer.h: the order in which entries may leave an x86 thread's store buffer.
 *
 * B1  A fence waits for everything older, and everything newer waits for it.
 * B2  A store waits for cached stores and clflush, and for non-temporal stores that it overlaps.
 * B3  A non-temporal store waits for clflush, and for stores that it overlaps.
 * B4  clwb waits only for stores to its lines.
 * B5  clflush waits for all but clwb. */
#ifndef SD_MODELS_DEVICES_STORE_BUFFER_H
#define SD_MODELS_DEVICES_STORE_BUFFER_H

#include "models/devices/event.h"

bool sd_holds_back(const struct sd_event *older, const struct sd_event *newer);

#endif
