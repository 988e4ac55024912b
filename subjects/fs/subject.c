#include "subjects/fs/subject.h"

#include "oracle/follow_up.h"
#include "subjects/fs/binding.h"
#include "subjects/simulator/smaller.h"

static const char *describe_going_on(struct sd_target *target, struct sd_arena *arena)
{
    const struct sd_port *port = &target->port;
    struct sd_text text = {0};
    sd_text_add(&text, "after a recovery the probe ");
    if (sd_port_supports(port, SD_WRITE) && port->calls.read)
        sd_text_add(&text, "writes past the end of up to %d files, ", SD_ROUND_FILE_LIMIT);
    if (sd_port_supports(port, SD_UNLINK))
        sd_text_add(&text, "reuses freed space for 1 file, ");
    sd_text_add(&text, "adds to up to %d directories, and compares after a remount, ",
                SD_ROUND_DIRECTORY_LIMIT);
    sd_text_add(&text, "%s",
                target->settings.crashes > 1 ? "and one crash of a row may strike what it adds"
                                             : "but no crash strikes it");
    return sd_text_finish(&text, arena);
}

static enum sd_status vet(const struct sd_target *target, const struct sd_call *call,
                          struct sd_error *err)
{
    if (!sd_op_is(call->op, SD_ON_KEYS))
        return SD_OK;
    return sd_fail(err, SD_EINPUT, "%s is a call of a key-value store, and %.200s is a file system",
                   sd_op_name(call->op), target->settings.port_name);
}

const struct sd_code_subject sd_fs_subject = {
    .binding = &sd_fs_binding,
    .shrinking = sd_smaller_calls,
    .start_call = "mkfs",
    .start_title = "mkfs, mount",
    .assumption = "unmount crashes only in a remount call",
    .vet = vet,
    .describe_going_on = describe_going_on,
    .no_effect = "no call changes the tree or stores to the device, so nothing was checked",
};
