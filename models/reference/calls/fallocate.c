/* models/reference/calls/fallocate.c: fallocate, in the modes that leave the data alone. */
#include "models/reference/calls/row.h"
#include "models/reference/choices.h"
#include "models/reference/edit.h"

static int64_t apply(const struct sd_edit *edit)
{
    return sd_edit_allocate(edit, edit->step->flags & SD_KEEP_SIZE);
}

static struct sd_port_call request(const struct sundew_port *port, const struct sd_call *step)
{
    return SD_PORT_CALL(port->fallocate, SD_PASS(FILE), SD_NUMBER(step->offset),
                        SD_NUMBER(step->length), SD_NUMBER((step->flags & SD_KEEP_SIZE) != 0));
}

const struct sd_op_row sd_fallocate_row = {
    .name = "fallocate",
    .traits = SD_EDITS_DATA,
    .usage = "FILE OFFSET LENGTH",
    .arguments = {SD_ARG_FILE, SD_ARG_OFFSET, SD_ARG_LENGTH},
    .flags = {{"keep-size", SD_KEEP_SIZE, "FALLOC_FL_KEEP_SIZE"}},
    .apply = apply,
    .needs = {SD_ENTRY(fallocate)},
    .request = request,
    .in_c = "fallocate($file, $flags, $offset, $length)",
    .weight = 9,
    .choose_names = sd_choose_regular_file,
    .choose_numbers = sd_choose_range_and_keep_size,
};
