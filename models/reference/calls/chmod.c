/* models/reference/calls/chmod.c: chmod. */
#include "models/reference/calls/row.h"
#include "models/reference/choices.h"
#include "models/reference/edit.h"

static int64_t apply(const struct sd_edit *edit)
{
    struct sd_place place;
    SD_RETURN_ERRNO(sd_tree_resolve(edit->tree, edit->step->path, true, &place));
    struct sd_attributes *attributes = &edit->tree->nodes[place.node].attributes;
    attributes->mode = (uint32_t)edit->step->length;
    attributes->ctime = edit->now;
    return 0;
}

static struct sd_port_call request(const struct sundew_port *port, const struct sd_call *step)
{
    return SD_PORT_CALL(port->chmod, SD_TEXT(step->path), SD_NUMBER(step->length));
}

static bool choose_names(struct sd_choices *choices, struct sd_call *call)
{
    call->path = sd_choose_old_path(choices, SD_ANY_TYPE);
    return call->path;
}

static void choose_mode(struct sd_choices *choices, struct sd_call *call)
{
    static const uint64_t modes[] = {0600, 0644, 0755};
    call->length = SD_PICK(choices->random, modes);
}

const struct sd_op_row sd_chmod_row = {
    .name = "chmod",
    .usage = "PATH MODE",
    .arguments = {SD_ARG_PATH, SD_ARG_MODE},
    .apply = apply,
    .needs = {SD_ENTRY(chmod)},
    .request = request,
    .in_c = "chmod($path, $mode)",
    .weight = 2,
    .choose_names = choose_names,
    .choose_numbers = choose_mode,
};
