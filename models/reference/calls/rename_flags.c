/* models/reference/calls/rename_flags.c: renameat2 with RENAME_EXCHANGE or RENAME_NOREPLACE. */
#include "models/reference/calls/row.h"
#include "models/reference/choices.h"
#include "models/reference/edit.h"

static int64_t apply_exchange(const struct sd_edit *edit)
{
    struct sd_tree *tree = edit->tree;
    struct sd_place a;
    struct sd_place b;
    SD_RETURN_ERRNO(sd_tree_walk(tree, edit->step->path, &a));
    SD_RETURN_ERRNO(sd_tree_walk(tree, edit->step->new_path, &b));
    if (a.last != SD_PLAIN_NAME || b.last != SD_PLAIN_NAME)
        return -EBUSY;
    SD_RETURN_ERRNO(sd_find_existing(tree, &a));
    SD_RETURN_ERRNO(sd_find_existing(tree, &b));
    uint32_t first = a.node;
    uint32_t second = b.node;
    if ((a.trailing_slash && !sd_is_directory(tree, first)) ||
        (b.trailing_slash && !sd_is_directory(tree, second)))
        return -ENOTDIR;
    if (sd_is_within(tree, b.directory, first) || sd_is_within(tree, a.directory, second))
        return -EINVAL;
    if (first == second)
        return 0;
    sd_edit_remove_name(edit, &a);
    sd_edit_remove_name(edit, &b);
    sd_edit_add_name(edit, &a, second);
    sd_edit_add_name(edit, &b, first);
    tree->nodes[first].attributes.ctime = tree->nodes[second].attributes.ctime = 0;
    return 0;
}

static struct sd_port_call request_exchange(const struct sundew_port *port,
                                            const struct sd_call *step)
{
    return SD_PORT_CALL(port->rename_exchange, SD_TEXT(step->path), SD_TEXT(step->new_path));
}

/* The second is not favoured, or it would mostly be the first again. */
static bool choose_two(struct sd_choices *choices, struct sd_call *call)
{
    call->path = sd_choose_old_path(choices, SD_ANY_TYPE);
    choices->recent = SD_ROOT_NODE;
    call->new_path = sd_choose_old_path(choices, SD_ANY_TYPE);
    return choices->tree->name_count > 1 && call->path && call->new_path;
}

const struct sd_op_row sd_rename_exchange_row = {
    .name = "rename-exchange",
    .traits = SD_EDITS_NAMES,
    .variant_of = &sd_rename_row,
    .usage = "PATH PATH",
    .arguments = {SD_ARG_PATH, SD_ARG_NEW_PATH},
    .apply = apply_exchange,
    .needs = {SD_ENTRY(rename_exchange)},
    .request = request_exchange,
    .in_c = "renameat2(AT_FDCWD, $path, AT_FDCWD, $new_path, RENAME_EXCHANGE)",
    .weight = 7,
    .choose_names = choose_two,
};

static int64_t apply_noreplace(const struct sd_edit *edit)
{
    struct sd_place from;
    struct sd_place to;
    SD_RETURN_ERRNO(sd_tree_walk(edit->tree, edit->step->path, &from));
    SD_RETURN_ERRNO(sd_tree_walk(edit->tree, edit->step->new_path, &to));
    if (from.last != SD_PLAIN_NAME)
        return -EBUSY;
    if (to.last != SD_PLAIN_NAME)
        return -EEXIST;
    SD_RETURN_ERRNO(sd_find_existing(edit->tree, &from));
    SD_RETURN_ERRNO(sd_tree_lookup(edit->tree, &to));
    return to.node == SD_NO_NODE ? sd_rename_row.apply(edit) : -EEXIST;
}

static struct sd_port_call request_noreplace(const struct sundew_port *port,
                                             const struct sd_call *step)
{
    return SD_PORT_CALL(port->rename_noreplace, SD_TEXT(step->path), SD_TEXT(step->new_path));
}

static bool choose_as_for_rename(struct sd_choices *choices, struct sd_call *call)
{
    return sd_rename_row.choose_names(choices, call);
}

const struct sd_op_row sd_rename_noreplace_row = {
    .name = "rename-noreplace",
    .traits = SD_EDITS_NAMES,
    .variant_of = &sd_rename_row,
    .usage = "OLD NEW",
    .arguments = {SD_ARG_PATH, SD_ARG_NEW_PATH},
    .apply = apply_noreplace,
    .needs = {SD_ENTRY(rename_noreplace)},
    .request = request_noreplace,
    .in_c = "renameat2(AT_FDCWD, $path, AT_FDCWD, $new_path, RENAME_NOREPLACE)",
    .weight = 4,
    .choose_names = choose_as_for_rename,
};
