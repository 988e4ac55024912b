/* models/reference/calls/symlink.c: symlink. */
#include "models/reference/calls/row.h"
#include "models/reference/choices.h"
#include "models/reference/edit.h"

#include <string.h>

static int64_t apply(const struct sd_edit *edit)
{
    const char *target = edit->step->target;
    struct sd_place place;
    if (*target == '\0')
        return -ENOENT;
    SD_RETURN_ERRNO(sd_find_free_name(edit->tree, edit->step->path, false, &place));
    SD_RETURN_ERRNO(sd_edit_create(edit, &place, SUNDEW_SYMLINK, 0777));
    struct sd_node *node = &edit->tree->nodes[place.node];
    node->target = sd_arena_string(edit->arena, target);
    node->content =
        sd_content_write(edit->arena, node->content, 0, (const uint8_t *)target, strlen(target));
    return 0;
}

static struct sd_port_call request(const struct sundew_port *port, const struct sd_call *step)
{
    return SD_PORT_CALL(port->symlink, SD_TEXT(step->target), SD_TEXT(step->path));
}

static bool choose_names(struct sd_choices *choices, struct sd_call *call)
{
    const char *old = sd_choose_old_path(choices, SD_ANY_TYPE);
    call->target = old && sd_choose_below(choices, 2) ? old : sd_choose_new_path(choices) + 1;
    return sd_choose_new_name(choices, call);
}

const struct sd_op_row sd_symlink_row = {
    .name = "symlink",
    .traits = SD_EDITS_NAMES,
    .usage = "TARGET PATH",
    .arguments = {SD_ARG_WORD, SD_ARG_PATH},
    .apply = apply,
    .needs = {SD_ENTRY(symlink)},
    .seen_through = {SD_ENTRY(readlink)},
    .request = request,
    .in_c = "symlink($target, $path)",
    .weight = 3,
    .choose_names = choose_names,
};
