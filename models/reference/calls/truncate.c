/* models/reference/calls/truncate.c: truncate. */
#include "models/reference/calls/row.h"
#include "models/reference/choices.h"
#include "models/reference/edit.h"

static int64_t apply(const struct sd_edit *edit)
{
    struct sd_node *node = edit->node;
    uint64_t size = edit->step->length;
    if (!(edit->file->flags & SUNDEW_O_WRITE))
        return -EINVAL;
    if (size > edit->tree->limits.size_max)
        return -EFBIG;
    /* POSIX leaves the times open if the size stays. */
    node->attributes.mtime = node->attributes.ctime = size == node->content.size ? 0 : edit->now;
    node->content = sd_content_resize(edit->arena, node->content, size);
    return 0;
}

static struct sd_port_call request(const struct sundew_port *port, const struct sd_call *step)
{
    return SD_PORT_CALL(port->truncate, SD_PASS(FILE), SD_NUMBER(step->length));
}

static void choose_size(struct sd_choices *choices, struct sd_call *call)
{
    call->length = sd_choose_offset(choices, call);
}

const struct sd_op_row sd_truncate_row = {
    .name = "truncate",
    .traits = SD_EDITS_DATA,
    .usage = "FILE SIZE",
    .arguments = {SD_ARG_FILE, SD_ARG_LENGTH},
    .apply = apply,
    .needs = {SD_ENTRY(truncate)},
    .request = request,
    .in_c = "ftruncate($file, $length)",
    .weight = 12,
    .choose_names = sd_choose_regular_file,
    .choose_numbers = choose_size,
    .varies_from_zero = true,
};
