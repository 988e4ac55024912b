#include "sim/machine/device.h"

#include "base/file.h"
#include "base/plural.h"
#include "models/devices/options.h"
#include "sim/machine/device_bus.h"
#include "sim/machine/event_log.h"
#include "sim/machine/footprint.h"
#include "sim/machine/imports.h"
#include "sim/machine/injection.h"
#include "sim/machine/inputs.h"

#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>

enum {
    ERASED = 0xff,
    JUNK = 0xa5
};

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

/* The port's defaults may be meant for another of its devices. The user's options may not. */
static enum sd_status list_options(const struct sundew_config *config, const struct sd_words *given,
                                   struct sd_arena *arena, struct sd_words *all,
                                   struct sd_error *err)
{
    const struct sd_model *model = &sd_device.model;
    for (char *rest = sd_arena_string(arena, config->device_options); rest;) {
        const char *setting = strsep(&rest, " ");
        if (!*setting)
            continue;
        SD_TRY(sd_device_option_read(setting, arena, &setting, err));
        if (sd_model_takes(model, setting))
            SD_PUSH(*all, setting);
    }
    SD_EACH(setting, *given) {
        if (!sd_model_takes(model, *setting))
            return sd_fail(err, SD_EINPUT,
                           SD_DEVICE_OPTION_PREFIX
                           "%.*s does not apply to the model %s, which takes %s",
                           (int)strcspn(*setting, "="), *setting, model->name,
                           sd_model_option_names(model, arena));
        SD_PUSH(*all, *setting);
    }
    return SD_OK;
}

enum sd_status sd_device_choose(struct sundew_config *config, const char *name,
                                const struct sd_words *options, struct sd_arena *arena,
                                struct sd_error *err)
{
    struct sd_words all = {0};
    SD_TRY(choose_model(config->models ? config->models : "x86 eadr", name, arena, err));
    enum sd_status status = list_options(config, options, arena, &all, err);
    sd_device.model.given_options =
        (struct sd_words){.items = SD_KEEP(arena, all), .count = all.count};
    free(all.items);
    SD_TRY(status);
    return sd_device_options_resize(&sd_device.model.given_options, config, err);
}

enum sd_status sd_device_attach(const struct sundew_config *config, struct sd_arena *arena,
                                struct sd_error *err)
{
    struct sd_model *model = &sd_device.model;
    model->size = config->device_size;
    if (model->shape)
        SD_TRY(model->shape(model, config, arena, err));
    uint32_t size = model->geometry.erase_size;
    assert(model->is_mapped || (size && model->geometry.read_size && model->geometry.write_size));
    if (size && config->device_size % size != 0)
        return sd_fail(err, SD_EINPUT, "device_size is not a multiple of the %s size, %" PRIu32,
                       model->terms->place, size);
    if (model->size <= SD_DEVICE_LIMIT && model->hidden_size > SD_DEVICE_LIMIT - model->size)
        return sd_fail(err, SD_EINPUT,
                       "device_size is %" PRIu64
                       "; with what the model %s keeps beside the data, that is over 64 GiB",
                       model->size, model->name);
    return sd_memory_attach_device(model->size, model->ships_erased ? ERASED : config->blank, err);
}

/* ---- What a program does to the device ---- */

typedef void device_call(const struct sd_request *request);

static struct sundew_geometry geometry(void)
{
    if (sd_device.model.is_mapped)
        sd_device_bus.refuse(
            "sundew/device.h serves block and flash devices; name one in config.models");
    return sd_device.model.geometry;
}

static uint64_t device_size(void)
{
    return sd_device.model.size;
}

static uint32_t spare_size(void)
{
    return sd_device.model.spare_size;
}

static void power_up(const struct sd_request *request)
{
    bool *is_used = &SD_LIBRARY->has_used_device;
    if (!sd_device.model.calls.power_up || *is_used)
        return;
    sd_run_need_stack();
    sd_memory_save(sd_offset(is_used), sizeof *is_used);
    *is_used = true;
    sd_device.model.calls.power_up(request);
}

/* `action` is a noun, such as "erase". */
static struct sd_request check_range(const char *action, uint64_t offset, size_t size,
                                     uint32_t alignment)
{
    const char *article = strchr("aeiou", *action) ? "an" : "a";
    uint64_t end = sd_device.model.size;
    if (sd_device.is_off)
        sd_device_bus.refuse("boot may not touch the device");
    if (offset > end || size > end - offset)
        sd_device_bus.refuse("%s %s of %zu byte%s at 0x%" PRIx64 " goes past the end of the device",
                             article, action, size, sd_plural(size), offset);
    if (offset % alignment != 0 || size % alignment != 0)
        sd_device_bus.refuse("%s %s of %zu byte%s at 0x%" PRIx64 " is not aligned to %" PRIu32,
                             article, action, size, sd_plural(size), offset, alignment);
    sd_footprint_note(offset, size);
    const struct sd_request request = {
        .model = &sd_device.model, .bus = &sd_device_bus, .offset = offset, .size = size};
    power_up(&request);
    return request;
}

/* A call that does nothing cannot fail. `grain` is what half of it is rounded down to. */
static int serve(device_call *call, const char *name, struct sd_request request,
                 enum sd_fallible kind, uint32_t grain)
{
    if (!call)
        sd_device_bus.refuse("the model %s does not allow %s", sd_device.model.name, name);
    bool can_fail = call != sd_ignore_request && (request.size > 0 || kind == SD_FAILED_BARRIER);
    request.error = can_fail ? sd_inject(kind) : NULL;
    int status = request.error ? -EIO : 0;
    request.status = &status;
    if (request.error && !sd_device.model.calls.takes_errors) {
        if (request.error->progress == SD_HALF_DONE)
            request.size = request.size / 2 / grain * grain;
        if (request.error->progress == SD_NOTHING_DONE || request.size == 0)
            return status;
    }
    call(&request);
    return status;
}

static int serve_read(device_call *call, struct sd_request request)
{
    int status = 0;
    request.status = &status;
    if (request.size > 0 && sd_inject(SD_FAILED_READ)) {
        sd_port_memset(request.buffer, JUNK, request.size);
        return -EIO;
    }
    call(&request);
    return status;
}

static void read_plainly(const struct sd_request *request)
{
    if (request->model->calls.before_read)
        request->model->calls.before_read(request);
    request->bus->deliver(request->buffer, request->offset, request->size);
    sd_inputs_note_copy(request->offset, request->buffer, request->size);
}

static int read_device(uint64_t offset, void *buffer, size_t size)
{
    struct sd_request request = check_range("read", offset, size, geometry().read_size);
    request.buffer = buffer;
    if (sd_device.model.calls.read)
        sd_inputs_give_up();
    return serve_read(sd_device.model.calls.read ? sd_device.model.calls.read : read_plainly,
                      request);
}

static struct sd_request check_write(uint64_t offset, const void *data, size_t size)
{
    struct sd_request request =
        check_range(sd_device.model.terms->store, offset, size, geometry().write_size);
    request.data = data;
    if (sd_device.model.calls.takes_errors) /* Such a device reads the data bit by bit. */
        sd_memory_check(data, size, SD_READABLE);
    return request;
}

static int serve_write(device_call *call, const char *name, struct sd_request request)
{
    const struct sundew_geometry *sizes = &sd_device.model.geometry;
    int status = serve(call, name, request, sizes->is_flash ? SD_FAILED_PROGRAM : SD_FAILED_WRITE,
                       sizes->write_size);
    if (status != 0)
        sd_inputs_give_up();
    sd_inputs_note_write(request.offset, request.size);
    sd_recorder.attribution = (struct sd_attribution){0};
    return status;
}

static int write_device(uint64_t offset, const void *data, size_t size)
{
    return serve_write(sd_device.model.calls.write, "sundew_write",
                       check_write(offset, data, size));
}

static int write_fua(uint64_t offset, const void *data, size_t size)
{
    return serve_write(sd_device.model.calls.write_fua, "sundew_write_fua",
                       check_write(offset, data, size));
}

static int barrier(void)
{
    return serve(sd_device.model.calls.barrier, "sundew_barrier",
                 check_range("barrier", 0, 0, geometry().write_size), SD_FAILED_BARRIER, 1);
}

static int erase(uint64_t offset, size_t size)
{
    uint32_t block = geometry().erase_size;
    sd_inputs_give_up();
    return serve(sd_device.model.calls.erase, "sundew_erase",
                 check_range("erase", offset, size, block), SD_FAILED_ERASE, block);
}

/* ---- Spare areas and bad blocks ---- */

static void check_spare(size_t size)
{
    if (size > spare_size())
        sd_device_bus.refuse("%zu %s not fit a page's spare area, which has %" PRIu32, size,
                             sd_agree(size, "byte does", "bytes do"), spare_size());
}

static int write_page(uint64_t offset, const void *data, const void *spare, size_t size)
{
    struct sd_request request = check_write(offset, data, geometry().write_size);
    check_spare(size);
    sd_memory_check(spare, size, SD_READABLE);
    request.spare = (struct sd_data){.bytes = spare, .size = size};
    return serve_write(sd_device.model.calls.write, "sundew_write_page", request);
}

static int read_spare(uint64_t offset, void *buffer, size_t size)
{
    uint32_t page = geometry().write_size;
    struct sd_request request = check_range("read", offset, page, page);
    check_spare(size);
    request.buffer = buffer;
    request.size = size;
    return size > 0 ? serve_read(sd_device.model.calls.read_spare, request) : 0;
}

static bool is_bad(uint64_t offset)
{
    uint32_t block = geometry().erase_size;
    const struct sd_request request = check_range("bad-block test", offset, block, block);
    return sd_device.model.calls.is_bad && sd_device.model.calls.is_bad(&request);
}

static int mark_bad(uint64_t offset)
{
    uint32_t block = geometry().erase_size;
    const struct sd_request request = check_range("bad-block mark", offset, block, block);
    if (!sd_device.model.calls.mark_bad)
        return -EOPNOTSUPP;
    sd_device.model.calls.mark_bad(&request);
    return 0;
}

static void label(uint64_t offset, size_t size, const char *name)
{
    sd_record_label(sd_address(SD_DEVICE_START + offset), size, name);
}

static int wants_labels(void)
{
    return sd_recorder.log && sd_recorder.log->annotated;
}

static void fail_operation(void)
{
    if (!sd_injector.has_struck)
        sd_run_fault(SD_FAULT_REPORTED,
                     "an operation fails, though no error was injected in this boot");
    sd_injector.is_reported = true;
}

const struct sd_import sd_device_imports[] = {
    SD_IMPORT("sundew_geometry", geometry),
    SD_IMPORT("sundew_device_size", device_size),
    SD_IMPORT("sundew_read", read_device),
    SD_IMPORT("sundew_write", write_device),
    SD_IMPORT("sundew_write_fua", write_fua),
    SD_IMPORT("sundew_barrier", barrier),
    SD_IMPORT("sundew_erase", erase),
    SD_IMPORT("sundew_spare_size", spare_size),
    SD_IMPORT("sundew_write_page", write_page),
    SD_IMPORT("sundew_read_spare", read_spare),
    SD_IMPORT("sundew_is_bad", is_bad),
    SD_IMPORT("sundew_mark_bad", mark_bad),
    SD_IMPORT("sundew_label_range", label),
    SD_IMPORT("sundew_label_struct", sd_record_typed_label),
    SD_IMPORT("sundew_wants_labels", wants_labels),
    SD_IMPORT("sundew_operation_fails", fail_operation),
    {0},
};
