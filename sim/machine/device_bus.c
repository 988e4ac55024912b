/* The device's hidden bytes are no access of the port's: nothing checks or watches a store to them,
 * so no other thread comes between it and the store before. */
#include "sim/machine/device_bus.h"

#include "sim/machine/device.h"
#include "sim/machine/event_log.h"
#include "sim/machine/footprint.h"
#include "sim/machine/imports.h"
#include "sim/machine/shadows.h"
#include "sim/machine/trail.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    ERASED = 0xff,
    PLAIN = SD_READABLE | SD_WRITABLE
};

static uint8_t *byte_at(uint64_t offset)
{
    return sd_address(SD_DEVICE_START + offset);
}

static bool is_hidden(uint64_t offset)
{
    return offset >= sd_device.model.size;
}

/* The program's own range has been noted already. */
static void reach(uint64_t offset, size_t size)
{
    if (size == 0 || !is_hidden(offset))
        return;
    assert(offset + size <= sd_device.model.size + sd_device.model.hidden_size);
    sd_memory_populate(SD_DEVICE_START + offset, size);
    sd_footprint_note(offset, size);
}

/* A traced byte has its value, and the device's look at it is no load of the port's. */
static bool is_undecided(const void *address, size_t size)
{
    return size > 0 && !sd_trail && sd_shadows_of(sd_offset(address), size).any & SD_UNDECIDED;
}

static void decide(const void *address, size_t size)
{
    if (is_undecided(address, size))
        sd_memory_inspect(address, size);
}

static void begin_store(const struct sd_event_kind *kind, uint64_t offset, size_t size,
                        uint8_t grain)
{
    const struct sd_store how = {.kind = kind, .grain = grain};
    assert(kind->role == SD_ROLE_STORE && grain > 0 && SD_LINE % grain == 0);
    if (size > 0 && !is_hidden(offset)) {
        sd_memory_overwrite(byte_at(offset), size, how);
        return;
    }
    reach(offset, size);
    sd_memory_save(SD_DEVICE_START + offset, size);
    if (sd_recorder.log)
        sd_record_store(offset, size, how);
    memset(sd_shadow(SD_DEVICE_START + offset), PLAIN, size);
}

static void copy(const struct sd_event_kind *kind, uint64_t offset, const void *data, size_t size,
                 uint8_t grain)
{
    assert(kind->role == SD_ROLE_STORE && grain > 0 && SD_LINE % grain == 0);
    /* Which values a loose piece can take depends on its data, so that must be no symbol. */
    if (sd_device.model.has_loose_pieces && sd_recorder.log && !sd_trail)
        sd_memory_inspect(data, size);
    sd_memory_copy(byte_at(offset), data, size, (struct sd_store){.kind = kind, .grain = grain});
}

static void fill(const struct sd_event_kind *kind, uint64_t offset, uint8_t value, size_t size,
                 uint8_t grain)
{
    begin_store(kind, offset, size, grain);
    memset(byte_at(offset), value, size);
}

static size_t span(uint64_t offset, size_t size, uint8_t value)
{
    const uint8_t *bytes = byte_at(offset);
    reach(offset, size);
    for (size_t i = 0; i < size; i++) {
        bool is_plain = *sd_shadow(sd_offset(bytes + i)) == PLAIN;
        if (is_plain && bytes[i] == value)
            continue;
        if ((is_plain && is_hidden(offset)) || sd_memory_compare(bytes + i, value) != 0)
            return i;
    }
    return size;
}

static size_t readable(uint64_t offset, size_t size)
{
    const uint8_t *bytes = byte_at(offset);
    reach(offset, size);
    for (size_t i = 0; i < size; i++) {
        if (*sd_shadow(sd_offset(bytes + i)) & SD_UNDECIDED &&
            sd_memory_compare(bytes + i, SD_UNREADABLE_BYTE) == 0)
            return i;
    }
    return size;
}

static void carry_symbols(uint64_t offset, struct sd_data data)
{
    for (size_t i = 0; i < data.size; i++) {
        sd_atom atom;
        sd_memory_get(sd_offset(data.bytes) + i, &atom, 1);
        sd_memory_put(SD_DEVICE_START + offset + i, &atom, 1);
    }
}

/* A store that is recorded needs its old and new values. Any other decides only what it must. */
static void burn(const struct sd_event_kind *kind, uint64_t offset, size_t size,
                 struct sd_data data, bool keeps_zeros)
{
    uint8_t *bytes = byte_at(offset);
    const uint8_t *given = data.bytes;
    assert(data.size <= size);
    bool combines = keeps_zeros && span(offset, size, ERASED) < size;
    if (combines || sd_recorder.log)
        decide(given, data.size);
    for (size_t i = 0; combines && i < size; i++) {
        if (sd_recorder.log || i >= data.size || given[i] != 0)
            decide(bytes + i, 1);
    }
    sd_recorder.source = data.size == size ? given : NULL;
    begin_store(kind, offset, size, 1);
    sd_recorder.source = NULL;
    if (!keeps_zeros)
        memset(bytes, ERASED, size);
    for (size_t i = 0; i < data.size; i++)
        bytes[i] &= given[i];
    if (is_undecided(given, data.size))
        carry_symbols(offset, data);
}

static size_t covering(uint64_t offset, const void *data, size_t size)
{
    const uint8_t *bytes = byte_at(offset);
    const uint8_t *given = data;
    sd_memory_populate(SD_DEVICE_START + offset, size);
    for (size_t i = 0; i < size; i++) {
        bool is_zero = !is_undecided(given + i, 1) && given[i] == 0;
        if (is_zero || span(offset + i, 1, ERASED) == 1)
            continue;
        decide(given + i, 1);
        decide(bytes + i, 1);
        if (given[i] & ~bytes[i])
            return i;
    }
    return size;
}

static bool is_uniform(const void *data, size_t size, uint8_t value)
{
    const uint8_t *given = data;
    for (size_t i = 0; i < size; i++) {
        if (is_undecided(given + i, 1) ? sd_memory_compare(given + i, value) != 0
                                       : given[i] != value)
            return false;
    }
    return true;
}

static void deliver(void *buffer, uint64_t offset, size_t size)
{
    reach(offset, size);
    sd_port_memmove(buffer, byte_at(offset), size);
}

static const char *broken_rule;

const char *sd_broken_rule(void)
{
    return broken_rule;
}

static __attribute__((noreturn, format(printf, 1, 2))) void refuse(const char *format, ...)
{
    char text[sizeof sd_run.fault.text];
    static const char lead[] = " rule ";
    const char *rule = strstr(format, lead);
    broken_rule = rule ? rule + strlen(lead) : NULL;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    sd_run_fault(SD_FAULT_DEVICE, "%s", text);
}

const struct sd_bus sd_device_bus = {.copy = copy,
                                     .fill = fill,
                                     .signal = sd_record_signal,
                                     .span = span,
                                     .readable = readable,
                                     .burn = burn,
                                     .covering = covering,
                                     .is_uniform = is_uniform,
                                     .deliver = deliver,
                                     .refuse = refuse};
