/* sim/machine/device_bus.h: what a device does to the machine. */
#ifndef SD_SIM_MACHINE_DEVICE_BUS_H
#define SD_SIM_MACHINE_DEVICE_BUS_H

#include "models/devices/model.h"

extern const struct sd_bus sd_device_bus;

#endif
