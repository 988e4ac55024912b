/* models/reference/calls/link.c: link and unlink. */
#include "models/reference/calls/row.h"
#include "models/reference/choices.h"
#include "models/reference/edit.h"

static int64_t apply_link(const struct sd_edit *edit)
{
    struct sd_place from;
    struct sd_place to;
    SD_RETURN_ERRNO(sd_tree_resolve(edit->tree, edit->step->path, false, &from));
    SD_RETURN_ERRNO(sd_find_free_name(edit->tree, edit->step->new_path, false, &to));
    if (sd_is_directory(edit->tree, from.node))
        return -EPERM;
    sd_edit_add_name(edit, &to, from.node);
    return 0;
}

static struct sd_port_call request_link(const struct sundew_port *port, const struct sd_call *step)
{
    return SD_PORT_CALL(port->link, SD_TEXT(step->path), SD_TEXT(step->new_path));
}

static bool choose_for_link(struct sd_choices *choices, struct sd_call *call)
{
    call->path = sd_choose_old_path(choices, SD_NON_DIRECTORIES);
    call->new_path = sd_choose_new_path(choices);
    return call->path;
}

const struct sd_op_row sd_link_row = {
    .name = "link",
    .traits = SD_EDITS_NAMES,
    .usage = "OLD NEW",
    .arguments = {SD_ARG_PATH, SD_ARG_NEW_PATH},
    .apply = apply_link,
    .needs = {SD_ENTRY(link)},
    .request = request_link,
    .in_c = "link($path, $new_path)",
    .weight = 7,
    .choose_names = choose_for_link,
};

static int64_t apply_unlink(const struct sd_edit *edit)
{
    struct sd_place place;
    SD_RETURN_ERRNO(sd_tree_walk(edit->tree, edit->step->path, &place));
    SD_RETURN_ERRNO(sd_find_existing(edit->tree, &place));
    if (sd_is_directory(edit->tree, place.node))
        return -EISDIR;
    if (place.trailing_slash)
        return -ENOTDIR;
    sd_edit_remove_name(edit, &place);
    return 0;
}

static struct sd_port_call request_unlink(const struct sundew_port *port,
                                          const struct sd_call *step)
{
    return SD_PORT_CALL(port->unlink, SD_TEXT(step->path));
}

static bool choose_for_unlink(struct sd_choices *choices, struct sd_call *call)
{
    call->path = sd_choose_old_path(choices, SD_NON_DIRECTORIES);
    return call->path;
}

const struct sd_op_row sd_unlink_row = {
    .name = "unlink",
    .traits = SD_EDITS_NAMES,
    .usage = "PATH",
    .arguments = {SD_ARG_PATH},
    .apply = apply_unlink,
    .needs = {SD_ENTRY(unlink)},
    .request = request_unlink,
    .in_c = "unlink($path)",
    .weight = 8,
    .choose_names = choose_for_unlink,
};
