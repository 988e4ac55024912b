/* models/reference/calls/sync.c: the calls that move data towards the device, and leave the tree
 * alone. */
#include "models/reference/calls/row.h"
#include "models/reference/choices.h"

static struct sd_port_call request_fsync(const struct sundew_port *port, const struct sd_call *step)
{
    bool data_only = !sd_op_is(step->op, SD_SYNCS_METADATA);
    if (step->flags & SD_RANGED && port->sync_range)
        return SD_PORT_CALL(port->sync_range, SD_PASS(FILE), SD_NUMBER(step->offset),
                            SD_NUMBER(step->length), SD_NUMBER(data_only));
    return SD_PORT_CALL(port->fsync, SD_PASS(FILE), SD_NUMBER(data_only));
}

static bool choose_anything(struct sd_choices *choices, struct sd_call *call)
{
    return sd_choose_file_among(choices, call, SD_ANY_TYPE);
}

const struct sd_op_row sd_fsync_row = {
    .name = "fsync",
    .traits = SD_SYNCS_FILE | SD_SYNCS_METADATA,
    .usage = "FILE [OFFSET LENGTH]",
    .arguments = {SD_ARG_FILE},
    .may_take_range = true,
    .needs = {SD_ENTRY(fsync)},
    .request = request_fsync,
    .in_c = "fsync($file)",
    .weight = 2,
    .choose_names = choose_anything,
};

const struct sd_op_row sd_fdatasync_row = {
    .name = "fdatasync",
    .traits = SD_SYNCS_FILE,
    .usage = "FILE [OFFSET LENGTH]",
    .arguments = {SD_ARG_FILE},
    .may_take_range = true,
    .needs = {SD_ENTRY(fsync)},
    .request = request_fsync,
    .in_c = "fdatasync($file)",
    .weight = 1,
    .choose_names = sd_choose_regular_file,
};

static struct sd_port_call request_sync(const struct sundew_port *port, const struct sd_call *step)
{
    (void)step;
    return SD_PORT_CALL(port->sync, SD_PASS(NOTHING));
}

const struct sd_op_row sd_sync_row = {
    .name = "sync",
    .traits = SD_SYNCS_ALL | SD_CANNOT_FAIL,
    .needs = {SD_ENTRY(sync)},
    .request = request_sync,
    .in_c = "syncfs(root)",
    .weight = 1,
};

static struct sd_port_call request_writeback(const struct sundew_port *port,
                                             const struct sd_call *step)
{
    if (!port->write_back && step->flags & SD_OR_FSYNC)
        return SD_PORT_CALL(port->fsync, SD_PASS(FILE), SD_NUMBER(false));
    unsigned stages = (step->flags & SD_STARTS ? SUNDEW_WRITEBACK_START : 0) |
                      (step->flags & SD_WAITS ? SUNDEW_WRITEBACK_WAIT : 0);
    return SD_PORT_CALL(port->write_back, SD_PASS(FILE), SD_NUMBER(step->offset),
                        SD_NUMBER(step->length), SD_NUMBER(stages));
}

/* It promises nothing. */
const struct sd_op_row sd_writeback_row = {
    .name = "writeback",
    .usage = "FILE OFFSET LENGTH",
    .arguments = {SD_ARG_FILE, SD_ARG_OFFSET, SD_ARG_LENGTH},
    .flags = {{"start", SD_STARTS, "SYNC_FILE_RANGE_WRITE"},
              {"wait", SD_WAITS, "SYNC_FILE_RANGE_WAIT_AFTER"},
              {"or-fsync", SD_OR_FSYNC, NULL}},
    .request = request_writeback,
    .in_c = "sync_file_range($file, $offset, $length, $flags)",
};

static struct sd_port_call request_background(const struct sundew_port *port,
                                              const struct sd_call *step)
{
    return SD_PORT_CALL(port->background, {.as = SD_PASS_ACTION, .text = step->target});
}

static void choose_action(struct sd_choices *choices, struct sd_call *call)
{
    const struct sd_words *actions = choices->actions;
    if (actions->count > 0)
        call->target = sd_arena_string(choices->arena,
                                       actions->items[sd_choose_below(choices, actions->count)]);
}

/* clang-format off */
static const char background[] =
    "/* Waits until the file system's timers have run, unless the command brings that about. */\n"
    "static int background(const char *action)\n"
    "{\n"
    "    if (command)\n"
    "        return run_command(\"background\", action);\n"
    "    warnx(\"waiting 70 seconds for the background action %s\", action);\n"
    "    return (int)sleep(70);\n"
    "}\n";
/* clang-format on */

/* One of the port's own actions. */
const struct sd_op_row sd_background_row = {
    .name = "background",
    .traits = SD_CANNOT_FAIL,
    .usage = "ACTION",
    .arguments = {SD_ARG_WORD},
    .needs = {SD_ENTRY(background)},
    .request = request_background,
    .in_c = "background($target)",
    .c_helper = background,
    .weight = 14,
    .choose_numbers = choose_action,
    .varies_from_zero = true,
};
