/* models/reference/calls/punch_hole.c: fallocate with FALLOC_FL_PUNCH_HOLE. The size stays. */
#include "models/reference/calls/row.h"
#include "models/reference/choices.h"
#include "models/reference/edit.h"

static int64_t apply(const struct sd_edit *edit)
{
    SD_RETURN_ERRNO(sd_edit_allocate(edit, true));
    edit->node->content =
        sd_content_zero(edit->arena, edit->node->content, edit->step->offset, edit->step->length);
    return 0;
}

static struct sd_port_call request(const struct sundew_port *port, const struct sd_call *step)
{
    return SD_PORT_CALL(port->punch_hole, SD_PASS(FILE), SD_NUMBER(step->offset),
                        SD_NUMBER(step->length));
}

const struct sd_op_row sd_punch_hole_row = {
    .name = "punch-hole",
    .traits = SD_EDITS_DATA,
    .variant_of = &sd_fallocate_row,
    .usage = "FILE OFFSET LENGTH",
    .arguments = {SD_ARG_FILE, SD_ARG_OFFSET, SD_ARG_LENGTH},
    .apply = apply,
    .needs = {SD_ENTRY(punch_hole)},
    .seen_through = {SD_ENTRY(read)},
    .request = request,
    .in_c = "fallocate($file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, $offset, $length)",
    .weight = 7,
    .choose_names = sd_choose_regular_file,
    .choose_numbers = sd_choose_range,
};
