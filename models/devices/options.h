/* models/devices/options.h: the settings of a device, each a word NAME=VALUE. */
#ifndef SD_MODELS_DEVICES_OPTIONS_H
#define SD_MODELS_DEVICES_OPTIONS_H

#include "models/devices/model.h"

#define SD_DEVICE_OPTION_PREFIX "device."

/* Gives the setting its plain form, in the arena. It must be one that some device takes. */
enum sd_status sd_device_option_read(const char *typed, struct sd_arena *arena,
                                     const char **setting, struct sd_error *err);

/* Sets the sizes that the settings name. */
enum sd_status sd_device_options_resize(const struct sd_words *settings,
                                        struct sundew_config *config, struct sd_error *err);

/* Whether the device takes the setting. */
bool sd_model_takes(const struct sd_model *model, const char *setting);

/* The names of those that it takes, as in "size, sector_size". */
const char *sd_model_option_names(const struct sd_model *model, struct sd_arena *arena);

/* ---- For a device's `shape` ---- */

/* NULL if it was not given. */
const char *sd_device_text(const struct sd_model *model, const char *name);

/* Leaves *number as it is if the option was not given. */
enum sd_status sd_device_number(const struct sd_model *model, const char *name, uint32_t *number,
                                struct sd_error *err);

/* Whether the option has this choice, by default or not. False if the device lacks it. */
bool sd_device_chooses(const struct sd_model *model, const char *name, const char *choice);

#endif
