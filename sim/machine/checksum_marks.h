/* sim/machine/checksum_marks.h: sends the calls of a port's own checksum functions to
 * sim/machine/checksums.h. */
#ifndef SD_SIM_MACHINE_CHECKSUM_MARKS_H
#define SD_SIM_MACHINE_CHECKSUM_MARKS_H

#include "sim/machine/port.h"

/* Whether it has SUNDEW_CHECKSUM_CHOICES. */
bool sd_port_asks_for_checksum_choices(const struct sd_port *port);

/* Marks those that the port names, and those of `list`, which has commas or blanks, or is NULL. */
enum sd_status sd_port_mark_checksums(struct sd_port *port, const char *list, struct sd_error *err);

#endif
