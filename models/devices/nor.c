/* models/devices/nor.c: NOR flash without ECC. It has CH1-CH6 of chip.h.
 *
 * NOR1  A programmed byte may be programmed again, to clear more bits.
 * NOR2  To program a 1 over a 0 is a finding. With blind_writes=on it leaves the 0.
 * NOR3  With page_size=N, the units within each aligned N bytes are programmed at once, as one. */
#include "models/devices/chip.h"

#include <inttypes.h>

static const struct sd_device_option options[] = {
    SD_CHIP_OPTIONS, {.name = "page_size"}, {.name = "blind_writes", .choices = "off|on"}, {0}};

static enum sd_status shape(struct sd_model *model, const struct sundew_config *config,
                            struct sd_arena *arena, struct sd_error *err)
{
    const struct sundew_geometry usual = {.read_size = 1, .write_size = 1, .erase_size = 4096};
    const struct sundew_geometry *sizes = &model->geometry;
    SD_TRY(sd_chip_measure(model, config, usual, err));
    uint32_t page = sizes->write_size;
    SD_TRY(sd_device_number(model, "page_size", &page, err));
    if (page == 0 || page % sizes->write_size != 0 || sizes->erase_size % page != 0)
        return sd_fail(err, SD_EINPUT,
                       "page_size is %" PRIu32 "; it must be a multiple of program_size, %" PRIu32
                       ", and divide erase_size, %" PRIu32,
                       page, sizes->write_size, sizes->erase_size);
    sd_chip_assemble(
        model, config,
        (struct sd_chip){.title = "NOR flash",
                         .unit_name = "unit",
                         .step = page, /* NOR3 */
                         .allows_blind_writes = sd_device_chooses(model, "blind_writes", "on")},
        arena);
    return SD_OK;
}

static void program(const struct sd_request *request)
{
    if (!sd_chip_of(request->model)->allows_blind_writes) {
        size_t allowed = request->bus->covering(sd_chip_bank(request) + request->offset,
                                                request->data, request->size); /* NOR1 */
        if (allowed < request->size)                                           /* NOR2 */
            request->bus->refuse("a program of the byte at 0x%" PRIx64
                                 ", which would set a bit, breaks rule NOR2",
                                 request->offset + allowed);
    }
    sd_chip_program(request);
}

const struct sd_model sd_nor = {
    .name = "nor",
    .description = "NOR flash",
    .scaffold = "flash",
    .calls = {.read = sd_chip_read,
              .write = program,
              .write_fua = program,
              .barrier = sd_ignore_request,
              .erase = sd_chip_erase,
              .takes_errors = true},
    .shape = shape,
    .options = options,
    SD_CHIP_MEMBERS,
};
