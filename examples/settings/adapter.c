/* Attaches the settings library to Sundew's flash, and presents it as a key-value store. */
#include "settings.h"

#include <sundew/sundew.h>

static int read_flash(uint32_t address, void *buffer, size_t size)
{
    return sundew_read(address, buffer, size);
}

static int program_flash(uint32_t address, const void *data, size_t size)
{
    return sundew_write(address, data, size);
}

static int erase_flash(uint32_t address)
{
    return sundew_erase(address, sundew_geometry().erase_size);
}

static struct settings settings;

static int open_store(void *device, size_t size)
{
    (void)device, (void)size;
    return settings_open(&settings, (struct settings_flash){read_flash, program_flash, erase_flash,
                                                            sundew_geometry().erase_size});
}

static int put(const struct sundew_key *key, const void *value, size_t size)
{
    return settings_write(&settings, (uint8_t)key->number, value, size);
}

static int64_t get(const struct sundew_key *key, void *buffer, size_t size)
{
    (void)size;
    return settings_read(&settings, (uint8_t)key->number, buffer);
}

static int remove_key(const struct sundew_key *key)
{
    return settings_write(&settings, (uint8_t)key->number, "", 0);
}

SUNDEW_KV(settings) = {
    .api_version = SUNDEW_API_VERSION,
    .config = {.models = "nor",
               .erase_size = 128,
               .device_size = SETTINGS_BLOCKS * UINT64_C(128),
               .blank = 0xff},
    .last_key = UINT8_MAX,
    .value_max = SETTINGS_VALUE_MAX,
    .open = open_store,
    .put = put,
    .get = get,
    .remove = remove_key,
};
