#include "sim/machine/device.h"

#include "base/file.h"
#include "sim/machine/event_log.h"
#include "sim/machine/footprint.h"
#include "sim/machine/imports.h"
#include "sim/machine/inputs.h"

#include <assert.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

struct sd_device sd_device;

static enum sd_status choose_model(const char *listed, const char *wanted, struct sd_arena *arena,
                                   struct sd_error *err)
{
    const struct sd_model *model = NULL;
    if (wanted)
        SD_TRY(sd_model_find(wanted, &model, err));
    for (char *rest = sd_arena_string(arena, listed); rest;) {
        const char *name = strsep(&rest, " ,|");
        const struct sd_model *offered;
        if (!*name)
            continue;
        SD_TRY(sd_model_find(name, &offered, err));
        if (!model || model == offered) {
            sd_device = (struct sd_device){.model = *offered};
            return SD_OK;
        }
    }
    return sd_fail(err, SD_EINPUT, "the port does not run on %.40s; its config.models is \"%.80s\"",
                   wanted ? wanted : "any model", listed);
}

enum sd_status sd_device_attach(const struct sundew_config *config, const char *name,
                                struct sd_arena *arena, struct sd_error *err)
{
    struct sd_model *model = &sd_device.model;
    SD_TRY(choose_model(config->models ? config->models : "x86 eadr", name, arena, err));
    if (model->shape)
        SD_TRY(model->shape(model, config, arena, err));
    uint32_t size = model->geometry.erase_size;
    assert(model->is_mapped || (size && model->geometry.read_size && model->geometry.write_size));
    if (size && config->device_size % size != 0)
        return sd_fail(err, SD_EINPUT, "device_size is not a multiple of the %s size, %" PRIu32,
                       model->terms->place, size);
    return sd_memory_attach_device(config->device_size, config->blank, err);
}

/* ---- What a device does to the machine ---- */

static uint8_t *byte_at(uint64_t offset)
{
    return sd_address(SD_DEVICE_START + offset);
}

static void copy(const struct sd_event_kind *kind, uint64_t offset, const void *data, size_t size,
                 uint8_t grain)
{
    assert(kind->role == SD_ROLE_STORE && grain > 0 && SD_LINE % grain == 0);
    /* Which values a loose piece can take depends on its data, so that must be no symbol. */
    if (sd_device.model.has_loose_pieces && sd_recorder.log)
        sd_memory_inspect(data, size);
    sd_memory_copy(byte_at(offset), data, size, (struct sd_store){.kind = kind, .grain = grain});
}

static void fill(const struct sd_event_kind *kind, uint64_t offset, uint8_t value, size_t size,
                 uint8_t grain)
{
    assert(kind->role == SD_ROLE_STORE && grain > 0 && SD_LINE % grain == 0);
    sd_memory_overwrite(byte_at(offset), size, (struct sd_store){.kind = kind, .grain = grain});
    memset(byte_at(offset), value, size);
}

static size_t span(uint64_t offset, size_t size, uint8_t value)
{
    const uint8_t *bytes = byte_at(offset);
    for (size_t i = 0; i < size; i++) {
        bool is_plain = *sd_shadow(sd_offset(bytes + i)) == (SD_READABLE | SD_WRITABLE);
        if (!(is_plain && bytes[i] == value) && sd_memory_compare(bytes + i, value) != 0)
            return i;
    }
    return size;
}

static size_t readable(uint64_t offset, size_t size)
{
    const uint8_t *bytes = byte_at(offset);
    for (size_t i = 0; i < size; i++) {
        if (*sd_shadow(sd_offset(bytes + i)) & SD_UNDECIDED &&
            sd_memory_compare(bytes + i, SD_UNREADABLE_BYTE) == 0)
            return i;
    }
    return size;
}

static __attribute__((noreturn, format(printf, 1, 2))) void refuse(const char *format, ...)
{
    char text[sizeof sd_run.fault.text];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    sd_run_fault(SD_FAULT_DEVICE, "%s", text);
}

static const struct sd_bus bus = {.copy = copy,
                                  .fill = fill,
                                  .signal = sd_record_signal,
                                  .span = span,
                                  .readable = readable,
                                  .refuse = refuse};

/* ---- What a program does to the device ---- */

static struct sundew_geometry geometry(void)
{
    if (sd_device.model.is_mapped)
        refuse("sundew/device.h serves block and flash devices; name one in config.models");
    return sd_device.model.geometry;
}

/* `action` is a noun, such as "erase". */
static struct sd_request check_range(const char *action, uint64_t offset, size_t size,
                                     uint32_t alignment)
{
    const char *article = strchr("aeiou", *action) ? "an" : "a";
    if (sd_device.is_off)
        refuse("boot may not touch the device");
    if (offset > sd_memory.device_size || size > sd_memory.device_size - offset)
        refuse("%s %s of %zu bytes at 0x%" PRIx64 " goes past the end of the device", article,
               action, size, offset);
    if (offset % alignment != 0 || size % alignment != 0)
        refuse("%s %s of %zu bytes at 0x%" PRIx64 " is not aligned to %" PRIu32, article, action,
               size, offset, alignment);
    sd_footprint_note(offset, size);
    sd_inputs_note_read(offset, size);
    return (struct sd_request){
        .model = &sd_device.model, .bus = &bus, .offset = offset, .size = size};
}

static void serve(void (*call)(const struct sd_request *), const char *name,
                  struct sd_request request)
{
    if (!call)
        refuse("the model %s does not allow %s", sd_device.model.name, name);
    call(&request);
}

static void read_device(uint64_t offset, void *buffer, size_t size)
{
    struct sd_request request = check_range("read", offset, size, geometry().read_size);
    if (sd_device.model.calls.before_read)
        sd_device.model.calls.before_read(&request);
    sd_port_memmove(buffer, byte_at(offset), size);
}

static struct sd_request check_write(uint64_t offset, const void *data, size_t size)
{
    struct sd_request request =
        check_range(sd_device.model.terms->store, offset, size, geometry().write_size);
    request.data = data;
    return request;
}

static void serve_write(void (*call)(const struct sd_request *), const char *name,
                        struct sd_request request)
{
    serve(call, name, request);
    sd_inputs_note_write(request.offset, request.size);
    sd_recorder.attribution = (struct sd_attribution){0};
}

static void write_device(uint64_t offset, const void *data, size_t size)
{
    serve_write(sd_device.model.calls.write, "sundew_write", check_write(offset, data, size));
}

static void write_fua(uint64_t offset, const void *data, size_t size)
{
    serve_write(sd_device.model.calls.write_fua, "sundew_write_fua",
                check_write(offset, data, size));
}

static void barrier(void)
{
    serve(sd_device.model.calls.barrier, "sundew_barrier",
          check_range("barrier", 0, 0, geometry().write_size));
}

static void erase(uint64_t offset, size_t size)
{
    serve(sd_device.model.calls.erase, "sundew_erase",
          check_range("erase", offset, size, geometry().erase_size));
}

static void label(uint64_t offset, size_t size, const char *name)
{
    sd_record_label(byte_at(offset), size, name);
}

const struct sd_import sd_device_imports[] = {
    SD_IMPORT("sundew_geometry", geometry),  SD_IMPORT("sundew_read", read_device),
    SD_IMPORT("sundew_write", write_device), SD_IMPORT("sundew_write_fua", write_fua),
    SD_IMPORT("sundew_barrier", barrier),    SD_IMPORT("sundew_erase", erase),
    SD_IMPORT("sundew_label_range", label),  {0},
};
