/* models/reference/calls/zero_range.c: fallocate with FALLOC_FL_ZERO_RANGE. */
#include "models/reference/calls/row.h"
#include "models/reference/choices.h"
#include "models/reference/edit.h"

static int64_t apply(const struct sd_edit *edit)
{
    SD_RETURN_ERRNO(sd_edit_allocate(edit, edit->step->flags & SD_KEEP_SIZE));
    edit->node->content =
        sd_content_zero(edit->arena, edit->node->content, edit->step->offset, edit->step->length);
    return 0;
}

static struct sd_port_call request(const struct sundew_port *port, const struct sd_call *step)
{
    return SD_PORT_CALL(port->zero_range, SD_PASS(FILE), SD_NUMBER(step->offset),
                        SD_NUMBER(step->length), SD_NUMBER((step->flags & SD_KEEP_SIZE) != 0));
}

const struct sd_op_row sd_zero_range_row = {
    .name = "zero-range",
    .traits = SD_EDITS_DATA,
    .variant_of = &sd_fallocate_row,
    .usage = "FILE OFFSET LENGTH",
    .arguments = {SD_ARG_FILE, SD_ARG_OFFSET, SD_ARG_LENGTH},
    .flags = {{"keep-size", SD_KEEP_SIZE, "FALLOC_FL_KEEP_SIZE"}},
    .apply = apply,
    .needs = {SD_ENTRY(zero_range)},
    .seen_through = {SD_ENTRY(read)},
    .request = request,
    .in_c = "fallocate($file, FALLOC_FL_ZERO_RANGE | $flags, $offset, $length)",
    .weight = 7,
    .choose_names = sd_choose_regular_file,
    .choose_numbers = sd_choose_range_and_keep_size,
};
