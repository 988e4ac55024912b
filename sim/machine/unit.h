/* sim/machine/unit.h: finds the units of a compiled file, and presents one as a port without calls.
 */
#ifndef SD_SIM_MACHINE_UNIT_H
#define SD_SIM_MACHINE_UNIT_H

#include "sim/machine/port.h"

/* Fills in port->units, with the key-value stores too. */
void sd_units_list(struct sd_port *port);

/* Fills in port->unit or port->kv, and port->calls. */
enum sd_status sd_unit_select(struct sd_port *port, const char *name, struct sd_error *err);

/* NULL if the unit has no operation of that name. */
const struct sundew_operation *sd_unit_operation(const struct sundew_unit *unit, const char *name);

#endif
