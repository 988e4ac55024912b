/* Records are appended to one of two banks. When that is full, the live ones move to the other.
 * The first block selects the bank: 0 while its first byte is erased, and otherwise 1.
 *
 * docs/flash-tutorial.md finds the one bug in this file. */
#include "settings.h"

#include <errno.h>
#include <string.h>

struct record {
    uint8_t mark; /* It is programmed last, so a record with any bit of it is whole. */
    uint8_t id;
    uint8_t size;
    uint8_t value[SETTINGS_VALUE_MAX];
};

enum {
    HEADER = offsetof(struct record, value)
};

#define TRY(call)                                                                                  \
    do {                                                                                           \
        int error = (call);                                                                        \
        if (error < 0)                                                                             \
            return error;                                                                          \
    } while (0)

static uint32_t address_of(const struct settings *settings, uint32_t bank, uint32_t offset)
{
    return (1 + bank) * settings->flash.block_size + offset;
}

static int check_erased(const struct settings *settings, uint32_t address, bool *is_erased)
{
    uint8_t byte;
    TRY(settings->flash.read(address, &byte, 1));
    *is_erased = memcmp(&byte, "\xff", 1) == 0;
    return 0;
}

/* Moves *offset past the record. */
static int read_record(const struct settings *settings, uint32_t *offset, struct record *record)
{
    uint32_t address = address_of(settings, settings->bank, *offset);
    TRY(settings->flash.read(address, record, HEADER));
    if (record->size > SETTINGS_VALUE_MAX)
        return -EILSEQ;
    *offset += HEADER + record->size;
    return settings->flash.read(address + HEADER, record->value, record->size);
}

static int write_record(const struct settings *settings, uint32_t bank, uint32_t *offset,
                        const struct record *record)
{
    uint32_t address = address_of(settings, bank, *offset);
    if (*offset + HEADER + record->size > settings->flash.block_size)
        return -ENOSPC;
    TRY(settings->flash.program(address + 1, &record->id, HEADER - 1U + record->size));
    TRY(settings->flash.program(address, &(uint8_t){0}, 1));
    *offset += HEADER + record->size;
    return 0;
}

/* Returns where the newest record of this id ends, or 0. */
static int find(const struct settings *settings, uint8_t id, struct record *newest)
{
    uint32_t found = 0;
    for (uint32_t offset = 0; offset < settings->end;) {
        struct record record;
        TRY(read_record(settings, &offset, &record));
        if (record.id == id) {
            *newest = record;
            found = offset;
        }
    }
    return (int)found;
}

/* Copies every live setting to the other bank, except the one of this id. */
static int copy_others(const struct settings *settings, uint8_t id, uint32_t *end)
{
    TRY(settings->flash.erase(address_of(settings, !settings->bank, 0)));
    for (uint32_t offset = 0; offset < settings->end;) {
        struct record record;
        TRY(read_record(settings, &offset, &record));
        int newest = find(settings, record.id, &(struct record){0});
        TRY(newest);
        if ((uint32_t)newest == offset && record.size > 0 && record.id != id)
            TRY(write_record(settings, !settings->bank, end, &record));
    }
    return 0;
}

static int select_bank(const struct settings *settings, uint32_t bank)
{
    TRY(settings->flash.erase(0));
    return bank ? settings->flash.program(0, &(uint8_t){0}, 1) : 0;
}

static int compact(struct settings *settings, const struct record *record)
{
    uint32_t bank = !settings->bank;
    uint32_t end = 0;
    TRY(copy_others(settings, record->id, &end));
    if (end + HEADER + record->size > settings->flash.block_size)
        return -ENOSPC;
    TRY(select_bank(settings, bank));
    TRY(write_record(settings, bank, &end, record));
    *settings = (struct settings){.flash = settings->flash, .bank = bank, .end = end};
    return 0;
}

int settings_open(struct settings *settings, struct settings_flash flash)
{
    *settings = (struct settings){.flash = flash};
    bool is_erased;
    TRY(check_erased(settings, 0, &is_erased));
    settings->bank = !is_erased;
    while (settings->end < flash.block_size) {
        TRY(check_erased(settings, address_of(settings, settings->bank, settings->end),
                         &is_erased));
        if (is_erased)
            break;
        TRY(read_record(settings, &settings->end, &(struct record){0}));
    }
    for (uint32_t offset = settings->end; offset < flash.block_size && is_erased; offset++)
        TRY(check_erased(settings, address_of(settings, settings->bank, offset), &is_erased));
    settings->is_spoiled = !is_erased;
    return 0;
}

int settings_write(struct settings *settings, uint8_t id, const void *value, size_t size)
{
    if (size > SETTINGS_VALUE_MAX)
        return -EINVAL;
    struct record record = {.id = id, .size = (uint8_t)size};
    memcpy(record.value, value, size);
    if (!settings->is_spoiled &&
        write_record(settings, settings->bank, &settings->end, &record) == 0)
        return 0;
    settings->is_spoiled = true;
    return compact(settings, &record);
}

int settings_read(const struct settings *settings, uint8_t id, void *value)
{
    struct record record = {0};
    TRY(find(settings, id, &record));
    memcpy(value, record.value, record.size);
    return record.size > 0 ? record.size : -ENOENT;
}
