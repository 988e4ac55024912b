/* models/devices/nor_ecc.c: NOR flash with ECC, as in most microcontrollers. It has CH1-CH6 and
 * EC1-EC4 of chip.h. Its code is short, so by default it is weak.
 *
 * NE1  A read of an uncorrectable unit returns -EBADMSG. With uncorrectable=fault it raises a
 * fault, which is a finding. */
#include "models/devices/chip.h"

static const struct sd_device_option options[] = {
    SD_CHIP_OPTIONS,
    {.name = "ecc", .choices = "weak|strong"},
    {.name = "half_programmed", .choices = "on|off"},
    {.name = "uncorrectable", .choices = "status|fault"},
    {0}};

static enum sd_status shape(struct sd_model *model, const struct sundew_config *config,
                            struct sd_arena *arena, struct sd_error *err)
{
    const struct sundew_geometry usual = {.read_size = 1, .write_size = 8, .erase_size = 4096};
    SD_TRY(sd_chip_measure(model, config, usual, err));
    sd_chip_assemble(
        model, config,
        (struct sd_chip){.title = "NOR flash with ECC", .unit_name = "unit", .has_ecc = true},
        arena);
    if (!sd_chip_of(model)->faults)
        sd_chip_assume(model, "an uncorrectable read returns an error, and raises no fault");
    return SD_OK;
}

static void program(const struct sd_request *request)
{
    sd_chip_check_fresh(request);
    sd_chip_program(request);
}

const struct sd_model sd_nor_ecc = {
    .name = "nor-ecc",
    .description = "NOR flash with ECC",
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
