/* models/reference/calls/xattr.c: fsetxattr and fremovexattr. `target` is the name. */
#include "models/reference/calls/row.h"
#include "models/reference/choices.h"
#include "models/reference/edit.h"

#include <string.h>

enum {
    CREATES = SD_OWN_FLAG,
    REPLACES = SD_OWN_FLAG << 1
};

static enum sd_status check(const struct sd_call *call, struct sd_error *err)
{
    size_t length = strlen(call->target);
    if (!sd_starts_with(call->target, SD_XATTR_PREFIX) || length == strlen(SD_XATTR_PREFIX) ||
        length > SD_XATTR_NAME_LIMIT)
        return sd_fail(err, SD_EINPUT,
                       "'%.80s' is not an attribute's name such as " SD_XATTR_PREFIX
                       "a, of at most %d bytes",
                       call->target, SD_XATTR_NAME_LIMIT);
    if (call->length > SD_XATTR_SIZE_LIMIT)
        return sd_fail(err, SD_EINPUT, "an attribute's value is limited to %d bytes",
                       SD_XATTR_SIZE_LIMIT);
    return SD_OK;
}

static int64_t apply_set(const struct sd_edit *edit)
{
    const struct sd_call *step = edit->step;
    struct sd_node *node = edit->node;
    const struct sd_xattr *old = sd_xattr_find(node->xattrs, step->target);
    if (old && step->flags & CREATES)
        return -EEXIST;
    if (!old && step->flags & REPLACES)
        return -ENODATA;
    uint8_t *value = sd_alloc(step->length);
    sd_call_data(step, 0, value, step->length);
    struct sd_xattr new = {.name = step->target, .value = value, .size = step->length};
    /* Some file systems leave the time alone if the value stays. */
    node->attributes.ctime = sd_xattr_equals(old, &new) ? 0 : edit->now;
    node->xattrs = sd_xattrs_with(node->xattrs, new, edit->arena);
    free(value);
    return 0;
}

static struct sd_port_call request_set(const struct sundew_port *port, const struct sd_call *step)
{
    unsigned flags = (step->flags & CREATES ? SUNDEW_XATTR_CREATE : 0) |
                     (step->flags & REPLACES ? SUNDEW_XATTR_REPLACE : 0);
    return SD_PORT_CALL(port->set_xattr, SD_PASS(FILE), SD_TEXT(step->target), SD_PASS(DATA),
                        SD_NUMBER(step->length), SD_NUMBER(flags));
}

/* sundew/port.h promises that the fuzzer stays within two attributes of 100 bytes. */
static bool choose_names(struct sd_choices *choices, struct sd_call *call)
{
    static const char *const names[] = {SD_XATTR_PREFIX "a", SD_XATTR_PREFIX "bb"};
    call->target = SD_PICK(choices->random, names);
    return sd_choose_file_among(choices, call, SD_FILES | SD_DIRECTORIES);
}

static void choose_value(struct sd_choices *choices, struct sd_call *call)
{
    static const uint64_t sizes[] = {0, 1, 4, SD_WORD, 20, SD_LINE, 100};
    static const unsigned flags[] = {0, 0, 0, 0, CREATES, REPLACES};
    if (sd_chooses_anew(choices))
        call->length = SD_PICK(choices->random, sizes);
    if (sd_chooses_anew(choices))
        call->flags = SD_PICK(choices->random, flags);
}

static bool drop_flags(struct sd_call *call)
{
    bool had_flags = call->flags != 0;
    call->flags = 0;
    return had_flags;
}

const struct sd_op_row sd_setxattr_row = {
    .name = "setxattr",
    .usage = "FILE NAME LENGTH",
    .arguments = {SD_ARG_FILE, SD_ARG_WORD, SD_ARG_LENGTH},
    .flags = {{"create", CREATES, "XATTR_CREATE"}, {"replace", REPLACES, "XATTR_REPLACE"}},
    .check = check,
    .apply = apply_set,
    .needs = {SD_ENTRY(set_xattr)},
    .seen_through = {SD_ENTRY(get_xattr), SD_ENTRY(list_xattrs)},
    .request = request_set,
    .in_c = "fsetxattr($file, $target, $data, $length, $flags)",
    .weight = 10,
    .choose_names = choose_names,
    .choose_numbers = choose_value,
    .varies_from_zero = true,
    .simplify = drop_flags,
};

static int64_t apply_remove(const struct sd_edit *edit)
{
    struct sd_node *node = edit->node;
    if (!sd_xattr_find(node->xattrs, edit->step->target))
        return -ENODATA;
    node->xattrs = sd_xattrs_without(node->xattrs, edit->step->target, edit->arena);
    node->attributes.ctime = edit->now;
    return 0;
}

static struct sd_port_call request_remove(const struct sundew_port *port,
                                          const struct sd_call *step)
{
    return SD_PORT_CALL(port->remove_xattr, SD_PASS(FILE), SD_TEXT(step->target));
}

static bool choose_for_removal(struct sd_choices *choices, struct sd_call *call)
{
    return choose_names(choices, call) &&
           choices->tree->nodes[sd_node_of_call(choices->tree, call)].xattrs;
}

const struct sd_op_row sd_removexattr_row = {
    .name = "removexattr",
    .usage = "FILE NAME",
    .arguments = {SD_ARG_FILE, SD_ARG_WORD},
    .check = check,
    .apply = apply_remove,
    .needs = {SD_ENTRY(remove_xattr)},
    .seen_through = {SD_ENTRY(get_xattr), SD_ENTRY(list_xattrs)},
    .request = request_remove,
    .in_c = "fremovexattr($file, $target)",
    .weight = 5,
    .choose_names = choose_for_removal,
    .enabled_by = &sd_setxattr_row,
};
