/* models/reference/calls/directory.c: mkdir and rmdir. */
#include "models/reference/calls/row.h"
#include "models/reference/choices.h"
#include "models/reference/edit.h"

static int64_t apply_mkdir(const struct sd_edit *edit)
{
    struct sd_place place;
    SD_RETURN_ERRNO(sd_find_free_name(edit->tree, edit->step->path, true, &place));
    return sd_edit_create(edit, &place, SUNDEW_DIRECTORY, SD_DIRECTORY_MODE);
}

static struct sd_port_call request_mkdir(const struct sundew_port *port, const struct sd_call *step)
{
    return SD_PORT_CALL(port->mkdir, SD_TEXT(step->path), SD_NUMBER(SD_DIRECTORY_MODE));
}

const struct sd_op_row sd_mkdir_row = {
    .name = "mkdir",
    .traits = SD_EDITS_NAMES,
    .usage = "PATH",
    .arguments = {SD_ARG_PATH},
    .apply = apply_mkdir,
    .needs = {SD_ENTRY(mkdir)},
    .request = request_mkdir,
    .in_c = "mkdir($path, 0755)",
    .weight = 8,
    .choose_names = sd_choose_new_name,
};

static int64_t apply_rmdir(const struct sd_edit *edit)
{
    static const int refusals[] = {
        [SD_DOT] = -EINVAL, [SD_DOT_DOT] = -ENOTEMPTY, [SD_ONLY_SLASHES] = -EBUSY};
    struct sd_place place;
    SD_RETURN_ERRNO(sd_tree_walk(edit->tree, edit->step->path, &place));
    if (place.last != SD_PLAIN_NAME)
        return refusals[place.last];
    SD_RETURN_ERRNO(sd_find_existing(edit->tree, &place));
    if (!sd_is_directory(edit->tree, place.node))
        return -ENOTDIR;
    if (!sd_is_empty(edit->tree, place.node))
        return -ENOTEMPTY;
    sd_edit_remove_name(edit, &place);
    return 0;
}

static struct sd_port_call request_rmdir(const struct sundew_port *port, const struct sd_call *step)
{
    return SD_PORT_CALL(port->rmdir, SD_TEXT(step->path));
}

static bool choose_directory(struct sd_choices *choices, struct sd_call *call)
{
    call->path = sd_choose_old_path(choices, SD_DIRECTORIES);
    return call->path;
}

const struct sd_op_row sd_rmdir_row = {
    .name = "rmdir",
    .traits = SD_EDITS_NAMES,
    .usage = "PATH",
    .arguments = {SD_ARG_PATH},
    .apply = apply_rmdir,
    .needs = {SD_ENTRY(rmdir)},
    .request = request_rmdir,
    .in_c = "rmdir($path)",
    .weight = 4,
    .choose_names = choose_directory,
    .enabled_by = &sd_mkdir_row,
};
