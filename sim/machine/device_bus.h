/* sim/machine/device_bus.h: what a device does to the machine. */
#ifndef SD_SIM_MACHINE_DEVICE_BUS_H
#define SD_SIM_MACHINE_DEVICE_BUS_H

#include "models/devices/model.h"

extern const struct sd_bus sd_device_bus;

/* Such as "EC1", if the format of the last refusal ends in "rule EC1". Otherwise NULL. It tells
 * apart two refusals at one line. */
const char *sd_broken_rule(void);

#endif
