/* models/reference/calls/open.c: open, close, and creat, which is the two together. */
#include "models/reference/calls/row.h"
#include "models/reference/choices.h"
#include "models/reference/edit.h"

#include <string.h>

/* It is opened for writing unless it names a directory. */
static void complete_open(const struct sd_tree *tree, struct sd_call *step)
{
    if (step->flags & SD_SETTLED) {
        step->flags &= ~(unsigned)SD_SETTLED;
        return;
    }
    struct sd_place place;
    bool is_directory =
        sd_tree_resolve(tree, step->path, true, &place) == 0 && sd_is_directory(tree, place.node);
    if (!is_directory || step->flags & (SUNDEW_O_CREAT | SUNDEW_O_TRUNC | SUNDEW_O_APPEND))
        step->flags |= SUNDEW_O_WRITE;
    if (!(step->flags & SUNDEW_O_CREAT))
        step->flags &= ~(unsigned)SUNDEW_O_EXCL;
}

/* Returns 1 if it made the file. */
static int find_or_create(const struct sd_edit *edit, struct sd_place *place)
{
    SD_RETURN_ERRNO(sd_tree_walk(edit->tree, edit->step->path, place));
    for (;;) {
        if (place->last == SD_PLAIN_NAME && place->trailing_slash)
            return -EISDIR;
        SD_RETURN_ERRNO(sd_tree_lookup(edit->tree, place));
        if (place->node == SD_NO_NODE) {
            SD_RETURN_ERRNO(sd_edit_create(edit, place, SUNDEW_FILE, SD_FILE_MODE));
            return 1;
        }
        if (edit->step->flags & SUNDEW_O_EXCL)
            return -EEXIST;
        if (edit->tree->nodes[place->node].attributes.type != SUNDEW_SYMLINK)
            return 0;
        SD_RETURN_ERRNO(sd_tree_follow(edit->tree, place));
    }
}

static int64_t apply_open(const struct sd_edit *edit)
{
    struct sd_tree *tree = edit->tree;
    unsigned flags = edit->step->flags;
    if (edit->file)
        edit->file->name = NULL;
    struct sd_place place;
    int created = flags & SUNDEW_O_CREAT ? find_or_create(edit, &place)
                                         : sd_tree_resolve(tree, edit->step->path, true, &place);
    SD_RETURN_ERRNO(created);
    if (sd_is_directory(tree, place.node) && flags & SUNDEW_O_WRITE)
        return -EISDIR;
    if (!created && flags & SUNDEW_O_TRUNC) {
        tree->nodes[place.node].content = (struct sd_content){0};
        sd_edit_touch(edit, place.node);
    }
    tree->descriptors[tree->descriptor_count++] =
        (struct sd_descriptor){.name = sd_arena_string(edit->arena, edit->step->descriptor),
                               .node = place.node,
                               .flags = flags};
    return 0;
}

static struct sd_port_call request_open(const struct sundew_port *port, const struct sd_call *step)
{
    return SD_PORT_CALL(port->open, SD_TEXT(step->path), SD_NUMBER(step->flags),
                        SD_NUMBER(SD_FILE_MODE), SD_PASS(NEW_FILE));
}

static bool choose_for_open(struct sd_choices *choices, struct sd_call *call)
{
    static const char *const descriptors[] = {"f", "g", "h"};
    call->descriptor = SD_PICK(choices->random, descriptors);
    call->path = sd_choose_below(choices, 3) ? sd_choose_old_path(choices, SD_FILES) : NULL;
    if (call->path)
        return true;
    call->flags |= SUNDEW_O_CREAT;
    return sd_choose_new_name(choices, call);
}

static void choose_flags(struct sd_choices *choices, struct sd_call *call)
{
    static const unsigned flags[] = {0,
                                     0,
                                     0,
                                     SUNDEW_O_TRUNC,
                                     SUNDEW_O_APPEND,
                                     SUNDEW_O_SYNC,
                                     SUNDEW_O_CREAT,
                                     SUNDEW_O_CREAT | SUNDEW_O_EXCL};
    call->flags = (call->flags & SUNDEW_O_CREAT) | SD_PICK(choices->random, flags);
}

static bool simplify_open(struct sd_call *call)
{
    if (!(call->flags & SUNDEW_O_CREAT))
        return false;
    *call = (struct sd_call){.op = SD_CREAT, .path = call->path};
    return true;
}

/* clang-format off */
static const char open_file[] =
    "static int open_file(int *opened, const char *path, int flags)\n"
    "{\n"
    "    *opened = open(path, flags, 0644);\n"
    "    return *opened < 0 ? -1 : 0;\n"
    "}\n";
/* clang-format on */

const struct sd_op_row sd_open_row = {
    .name = "open",
    .usage = "NAME PATH",
    .arguments = {SD_ARG_DESCRIPTOR, SD_ARG_PATH},
    .flags = {{"creat", SUNDEW_O_CREAT, "O_CREAT"},
              {"trunc", SUNDEW_O_TRUNC, "O_TRUNC"},
              {"append", SUNDEW_O_APPEND, "O_APPEND"},
              {"excl", SUNDEW_O_EXCL, "O_EXCL"},
              {"sync", SUNDEW_O_SYNC, "O_SYNC"}},
    .complete = complete_open,
    .apply = apply_open,
    .request = request_open,
    .in_c = "open_file(&$file, $path, $access | $flags)",
    .c_helper = open_file,
    .weight = 7,
    .choose_names = choose_for_open,
    .choose_numbers = choose_flags,
    .simplify = simplify_open,
};

static int64_t apply_close(const struct sd_edit *edit)
{
    struct sd_tree *tree = edit->tree;
    tree->descriptor_count--;
    memmove(edit->file, edit->file + 1,
            (size_t)(tree->descriptors + tree->descriptor_count - edit->file) * sizeof *edit->file);
    return 0;
}

static struct sd_port_call request_close(const struct sundew_port *port, const struct sd_call *step)
{
    (void)step;
    return SD_PORT_CALL(port->close, SD_PASS(FILE));
}

static bool choose_for_close(struct sd_choices *choices, struct sd_call *call)
{
    call->descriptor = sd_choose_old_descriptor(choices);
    return call->descriptor;
}

/* clang-format off */
static const char close_file[] =
    "static int close_file(int *opened)\n"
    "{\n"
    "    int result = close(*opened);\n"
    "    *opened = -1;\n"
    "    return result;\n"
    "}\n";
/* clang-format on */

const struct sd_op_row sd_close_row = {
    .name = "close",
    .usage = "NAME",
    .arguments = {SD_ARG_DESCRIPTOR},
    .apply = apply_close,
    .request = request_close,
    .in_c = "close_file(&$file)",
    .c_helper = close_file,
    .weight = 3,
    .choose_names = choose_for_close,
    .enabled_by = &sd_open_row,
};

/* sd_call_steps splits it, so neither the reference nor a port sees it. */
const struct sd_op_row sd_creat_row = {
    .name = "creat",
    .traits = SD_EDITS_NAMES,
    .usage = "PATH",
    .arguments = {SD_ARG_PATH},
    .weight = 10,
    .choose_names = sd_choose_new_name,
};
