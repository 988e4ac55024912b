#include "sim/machine/device.h"

#include "base/file.h"
#include "sim/machine/event_log.h"
#include "sim/machine/imports.h"

#include <inttypes.h>
#include <string.h>

enum {
    ERASED = 0xff,
    DEFAULT_ERASE_SIZE = 4096,
    SECTOR_LIMIT = 65536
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

static enum sd_status shape_block_device(const struct sundew_config *config, struct sd_arena *arena,
                                         struct sd_error *err)
{
    uint32_t size = config->sector_size ? config->sector_size : (uint32_t)sd_block.unit_size;
    if (size < SD_LINE || size > SECTOR_LIMIT || size & (size - 1))
        return sd_fail(err, SD_EINPUT,
                       "sector_size is %" PRIu32 "; it must be a power of two from %d to %d", size,
                       SD_LINE, SECTOR_LIMIT);
    sd_device.geometry = (struct sundew_geometry){false, size, size, size};
    sd_device.model.unit_size = size;
    sd_device.model.description =
        sd_arena_format(arena, "block device, %" PRIu32 "-byte sectors", size);
    return SD_OK;
}

static enum sd_status shape_flash(const struct sundew_config *config, struct sd_arena *arena,
                                  struct sd_error *err)
{
    struct sundew_geometry shape = {true, SD_MAX(config->read_size, 1),
                                    SD_MAX(config->program_size, 1),
                                    config->erase_size ? config->erase_size : DEFAULT_ERASE_SIZE};
    if (shape.erase_size % SD_LINE != 0 || shape.erase_size % shape.read_size != 0 ||
        shape.erase_size % shape.write_size != 0)
        return sd_fail(err, SD_EINPUT,
                       "erase_size must be a multiple of 64, of read_size and of program_size");
    sd_device.geometry = shape;
    sd_device.model.description = sd_arena_format(
        arena, "flash, read/program/erase by %" PRIu32 "/%" PRIu32 "/%" PRIu32 " bytes",
        shape.read_size, shape.write_size, shape.erase_size);
    return SD_OK;
}

enum sd_status sd_device_attach(const struct sundew_config *config, const char *model,
                                struct sd_arena *arena, struct sd_error *err)
{
    SD_TRY(choose_model(config->models ? config->models : "x86 eadr", model, arena, err));
    if (sd_device.model.medium == SD_BLOCK_DEVICE)
        SD_TRY(shape_block_device(config, arena, err));
    if (sd_device.model.medium == SD_FLASH_DEVICE)
        SD_TRY(shape_flash(config, arena, err));
    uint32_t unit = sd_device.geometry.erase_size;
    if (unit && config->device_size % unit != 0)
        return sd_fail(err, SD_EINPUT, "device_size is not a multiple of the %s size, %" PRIu32,
                       sd_device.model.terms->unit, unit);
    return sd_memory_attach_device(config->device_size, config->blank, err);
}

static struct sundew_geometry geometry(void)
{
    if (sd_device.model.medium == SD_MEMORY_DEVICE)
        sd_run_fault(SD_FAULT_DEVICE,
                     "sundew/device.h serves block and flash devices; name one in config.models");
    return sd_device.geometry;
}

static uint8_t *locate(const char *action, uint64_t offset, size_t size, uint32_t unit)
{
    if (offset > sd_memory.device_size || size > sd_memory.device_size - offset)
        sd_run_fault(SD_FAULT_DEVICE,
                     "%s of %zu bytes at 0x%" PRIx64 " goes past the end of the device", action,
                     size, offset);
    if (offset % unit != 0 || size % unit != 0)
        sd_run_fault(SD_FAULT_DEVICE, "%s of %zu bytes at 0x%" PRIx64 " is not aligned to %" PRIu32,
                     action, size, offset, unit);
    return sd_address(SD_DEVICE_START + offset);
}

static void read_device(uint64_t offset, void *buffer, size_t size)
{
    sd_port_memmove(buffer, locate("a read", offset, size, geometry().read_size), size);
}

static void program(uint64_t offset, const void *data, size_t size)
{
    uint8_t *bytes = locate("a program", offset, size, sd_device.geometry.write_size);
    for (size_t i = 0; i < size; i++) {
        if (bytes[i] != ERASED || *sd_shadow(sd_offset(bytes + i)) != (SD_READABLE | SD_WRITABLE))
            sd_memory_inspect(bytes + i, 1);
        if (bytes[i] != ERASED)
            sd_run_fault(SD_FAULT_DEVICE,
                         "a program of the byte at 0x%" PRIx64 ", which is not erased", offset + i);
    }
    sd_memory_copy(bytes, data, size, (struct sd_store){.kind = SD_STORE, .grain = 1});
    sd_record_completion();
}

static void write_device(uint64_t offset, const void *data, size_t size)
{
    if (geometry().is_flash)
        program(offset, data, size);
    else
        sd_memory_copy(locate("a write", offset, size, sd_device.geometry.write_size), data, size,
                       (struct sd_store){.kind = SD_STORE, .grain = SD_LINE});
}

static void write_through(uint64_t offset, const void *data, size_t size)
{
    write_device(offset, data, size);
    if (!sd_device.geometry.is_flash && size > 0)
        sd_record_forced(offset, size);
}

static void barrier(void)
{
    if (!geometry().is_flash)
        sd_record_barrier();
}

static void erase(uint64_t offset, size_t size)
{
    uint32_t unit = geometry().erase_size;
    uint8_t *bytes = locate("an erase", offset, size, unit);
    for (size_t done = 0; sd_device.geometry.is_flash && done < size; done += unit) {
        sd_memory_overwrite(bytes + done, unit,
                            (struct sd_store){.kind = SD_STORE, .grain = 1, .erases = true});
        memset(bytes + done, ERASED, unit);
        sd_record_completion();
    }
}

static void label(uint64_t offset, size_t size, const char *name)
{
    sd_record_label(sd_address(SD_DEVICE_START + offset), size, name);
}

const struct sd_import sd_device_imports[] = {
    SD_IMPORT("sundew_geometry", geometry),  SD_IMPORT("sundew_read", read_device),
    SD_IMPORT("sundew_write", write_device), SD_IMPORT("sundew_write_fua", write_through),
    SD_IMPORT("sundew_barrier", barrier),    SD_IMPORT("sundew_erase", erase),
    SD_IMPORT("sundew_label_range", label),  {0},
};
