/* models/reference/calls/rename.c: rename. */
#include "models/reference/calls/row.h"
#include "models/reference/choices.h"
#include "models/reference/edit.h"

#include <string.h>

static int64_t apply(const struct sd_edit *edit)
{
    struct sd_tree *tree = edit->tree;
    struct sd_place from;
    struct sd_place to;
    SD_RETURN_ERRNO(sd_tree_walk(tree, edit->step->path, &from));
    SD_RETURN_ERRNO(sd_tree_walk(tree, edit->step->new_path, &to));
    if (from.last != SD_PLAIN_NAME || to.last != SD_PLAIN_NAME)
        return -EBUSY;
    SD_RETURN_ERRNO(sd_find_existing(tree, &from));
    SD_RETURN_ERRNO(sd_tree_lookup(tree, &to));
    bool is_directory = sd_is_directory(tree, from.node);
    if (!is_directory && (from.trailing_slash || to.trailing_slash))
        return -ENOTDIR;
    if (sd_is_within(tree, to.directory, from.node))
        return -EINVAL;
    if (to.node != SD_NO_NODE) {
        if (sd_is_within(tree, from.directory, to.node))
            return -ENOTEMPTY;
        if (to.node == from.node)
            return 0;
        if (is_directory != sd_is_directory(tree, to.node))
            return is_directory ? -ENOTDIR : -EISDIR;
        if (!sd_is_empty(tree, to.node))
            return -ENOTEMPTY;
        sd_edit_remove_name(edit, &to);
        tree->nodes[to.node].attributes.ctime = 0;
    }
    sd_edit_remove_name(edit, &from);
    sd_edit_add_name(edit, &to, from.node);
    tree->nodes[from.node].attributes.ctime = 0;
    return 0;
}

static struct sd_port_call request(const struct sundew_port *port, const struct sd_call *step)
{
    return SD_PORT_CALL(port->rename, SD_TEXT(step->path), SD_TEXT(step->new_path));
}

/* Half of them replace a name, and a few of those their own. */
static bool choose_names(struct sd_choices *choices, struct sd_call *call)
{
    const char *old = sd_choose_below(choices, 2) ? sd_choose_old_path(choices, SD_ANY_TYPE) : NULL;
    call->path = sd_choose_old_path(choices, SD_ANY_TYPE);
    bool replaces =
        old && call->path && (strcmp(old, call->path) != 0 || sd_one_in(choices->random, 8));
    call->new_path = replaces ? old : sd_choose_new_path(choices);
    return call->path;
}

const struct sd_op_row sd_rename_row = {
    .name = "rename",
    .traits = SD_EDITS_NAMES,
    .usage = "OLD NEW",
    .arguments = {SD_ARG_PATH, SD_ARG_NEW_PATH},
    .apply = apply,
    .needs = {SD_ENTRY(rename)},
    .request = request,
    .in_c = "rename($path, $new_path)",
    .weight = 12,
    .choose_names = choose_names,
};
