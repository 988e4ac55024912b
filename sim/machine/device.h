/* sim/machine/device.h: the device that a port is attached to. */
#ifndef SD_SIM_MACHINE_DEVICE_H
#define SD_SIM_MACHINE_DEVICE_H

#include "base/text.h"
#include "models/devices/pending.h"

#include <sundew/port.h>

struct sd_device {
    struct sd_model model;
    bool is_off; /* While the port boots. */
};

extern struct sd_device sd_device;

/* `name` must be one that the configuration names. NULL takes the first. The user's device
 * options, and the port's, may change the configuration's sizes. */
enum sd_status sd_device_choose(struct sundew_config *config, const char *name,
                                const struct sd_words *options, struct sd_arena *arena,
                                struct sd_error *err);

enum sd_status sd_device_attach(const struct sundew_config *config, struct sd_arena *arena,
                                struct sd_error *err);

#endif
