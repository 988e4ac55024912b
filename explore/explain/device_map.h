/* explore/explain/device_map.h: where a crash's stores lie on the device, and how they stand. */
#ifndef SD_EXPLORE_EXPLAIN_DEVICE_MAP_H
#define SD_EXPLORE_EXPLAIN_DEVICE_MAP_H

#include "explore/subject/runner.h"

/* At the crash that ends the span. It holds the culprits, what is pending, and what the span has
 * made durable. Where stores overlap it shows a culprit, or else the newest. */
struct sd_device_map sd_device_map_of(const struct sd_runner *runner,
                                      const struct sd_evidence *evidence,
                                      const struct sd_span *span, struct sd_arena *arena);

#endif
