/* explore/crashes/versions.h: says what a line of a block device can still hold, for a recovery
 * that is remembered by its inputs (sim/machine/inputs.h). */
#ifndef SD_EXPLORE_CRASHES_VERSIONS_H
#define SD_EXPLORE_CRASHES_VERSIONS_H

#include "models/devices/space.h"
#include "sim/machine/memory.h"

/* Of the line that holds the symbol. There is no space below. */
void sd_describe_line(const struct sd_space *space, sd_atom symbol,
                      struct sd_line_versions *versions);

#endif
