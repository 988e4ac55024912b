/* settings: numbered values on flash. It knows nothing of Sundew. */
#ifndef SETTINGS_H
#define SETTINGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    SETTINGS_BLOCKS = 3,
    SETTINGS_VALUE_MAX = 32
};

/* Each callback returns 0 or a negated errno value, and so do the functions below. */
struct settings_flash {
    int (*read)(uint32_t address, void *buffer, size_t size);
    int (*program)(uint32_t address, const void *data, size_t size);
    int (*erase)(uint32_t address);
    uint32_t block_size;
};

struct settings {
    struct settings_flash flash;
    uint32_t bank;
    uint32_t end;    /* Of the bank's records. */
    bool is_spoiled; /* What follows them is not erased. */
};

/* A new chip is an empty store. */
int settings_open(struct settings *settings, struct settings_flash flash);

/* A size of 0 deletes the setting. */
int settings_write(struct settings *settings, uint8_t id, const void *value, size_t size);

/* Returns the size of the value, for which there must be room, or -ENOENT. */
int settings_read(const struct settings *settings, uint8_t id, void *value);

#endif
