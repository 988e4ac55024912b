/* sim/machine/port_setup.c: configures an open port, gives it its device, and boots it. */
#include "base/file.h"
#include "models/devices/options.h"
#include "models/reference/calls/row.h"
#include "sim/machine/device.h"
#include "sim/machine/driver.h"
#include "sim/machine/event_log.h"
#include "sim/machine/fsck.h"
#include "sim/machine/kv.h"
#include "sim/machine/memory.h"
#include "sim/machine/port_options.h"

#include <string.h>

enum {
    OUTPUT_SHOWN = 600
};

static enum sd_status assign_role(struct sd_port *port, enum sd_role role, const char *declared,
                                  const char *otherwise, struct sd_error *err)
{
    if (!sd_port_is_text(declared))
        return sd_fail(err, SD_EINPUT,
                       "commit_action and writeback_action must be constant strings");
    size_t index = sd_port_action(port, declared ? declared : otherwise);
    if (index < port->actions.count)
        port->roles[role] = port->actions.items[index];
    else if (declared)
        return sd_fail(err, SD_EINPUT,
                       "the action '%.80s' is not among the port's background_names",
                       sd_printable(&port->arena, declared));
    return SD_OK;
}

static enum sd_status read_commands(struct sd_port *port, struct sd_error *err)
{
    const struct sundew_commands *commands = port->config.commands;
    if (commands && (!sd_image_holds(commands, sizeof *commands, SD_READABLE) ||
                     !sd_port_is_text(commands->mkfs) || !sd_port_is_text(commands->fsck) ||
                     !sd_port_is_text(commands->repair) || !sd_port_is_text(commands->package)))
        return sd_fail(err, SD_EINPUT, "the port's commands must be constant strings");
    if (commands)
        port->commands = *commands;
    if (!port->unit && !port->kv && !port->calls.mkfs && !port->commands.mkfs)
        return sd_fail(err, SD_EINPUT, "the port lacks the required function mkfs");
    return SD_OK;
}

static enum sd_status attach_device(struct sd_port *port, const char *model, struct sd_error *err)
{
    if (port->unit && port->start_request.given)
        return sd_fail(err, SD_EINPUT, "a unit sets up its own device, so --start does not apply");
    if (port->kv && (port->start_request.given || port->commands.mkfs))
        return sd_fail(
            err, SD_EINPUT,
            "a key-value store starts empty, so neither --start nor a mkfs command applies");
    if (!sd_port_is_text(port->config.device_options))
        return sd_fail(err, SD_EINPUT, "the port's device_options must be a constant string");
    SD_TRY(sd_device_choose(&port->config, model, &port->device_options, &port->arena, err));
    SD_TRY(sd_start_find(port, err));
    const struct sd_device_image *image = port->start.image.bytes ? &port->start.image : NULL;
    if (image)
        port->config.device_size = image->size;
    SD_TRY(sd_device_attach(&port->config, &port->arena, err));
    if (image && sd_device.model.hidden_size > 0)
        return sd_fail(
            err, SD_EINPUT,
            "an image does not hold all the state of this %s device, so it cannot start from one",
            sd_device.model.name);
    sd_memory.start = image;
    return SD_OK;
}

static enum sd_status pass_over(struct sd_port *port, struct sd_error *err)
{
    if (!sd_port_is_text(port->calls.passed_over))
        return sd_fail(err, SD_EINPUT, "the port's passed_over must be a constant string");
    struct sd_words patterns = {0};
    sd_port_split(&port->arena, port->calls.passed_over, "|", &patterns);
    sd_image_pass_over(&port->image, port->config.skips_library, &patterns);
    free(patterns.items);
    return SD_OK;
}

/* Makes a call that depends only on what the user has given, so that its failure is bad input. A
 * fault counts only if `any_fault` is set, or the port has reported it. */
static enum sd_status try_input(const struct sd_port *port, int64_t (*call)(const struct sd_port *),
                                bool any_fault, const char *lead, struct sd_error *err)
{
    struct sd_arena arena = {0};
    struct sd_log log = {.arena = &arena, .annotated = true};
    sd_recorder = (struct sd_recorder){0};
    sd_record_start(&log);
    int64_t result = call(port);
    sd_record_stop();
    if (result == SD_FAULTED && !any_fault && sd_run.fault.kind != SD_FAULT_REPORTED)
        result = 0;
    if (result != 0) {
        const char *output = sd_log_last_output(&log, OUTPUT_SHOWN, &arena);
        const char *cause = result == SD_FAULTED ? sd_printable(&arena, sd_run.fault.text)
                                                 : sd_errno_name((int)-result);
        if (result == SD_FAULTED && strstr(output, cause))
            cause = "it reports an error";
        sd_error_set(err, "%s: %s%s", lead, cause, output);
    }
    sd_log_free(&log);
    sd_arena_free(&arena);
    return result == 0 ? SD_OK : SD_EINPUT;
}

static int64_t mount_start(const struct sd_port *port)
{
    struct sd_mark mark = sd_memory_mark();
    int64_t result = sd_drive_mkfs(port);
    if (result == 0)
        result = sd_drive_mount(port);
    sd_memory_rollback(&mark);
    return result;
}

/* A mount may refuse an image without a word. The checker can tell a damaged one from one that only
 * needs other options. If it cannot be run, the error stays as it is. */
static void add_checkers_word(const struct sd_port *port, struct sd_error *err)
{
    struct sd_arena arena = {0};
    struct sd_port_command command;
    struct sd_fsck fsck = {.command = &command};
    const struct sd_fsck_result *result;
    struct sd_error ignored;
    if (sd_port_command_prepare(port, port->commands.fsck, &arena, &command, &ignored) == SD_OK &&
        sd_port_command_admit(port, &command, &arena, &ignored) == SD_OK &&
        sd_fsck_run(&fsck, SD_DECIDED, &result, &ignored) == SD_OK) {
        const char *refusal = sd_arena_string(&arena, err->message);
        if (result->run.status == 0)
            sd_error_set(err, "%s\n  %s finds no damage, so the image may need other options",
                         refusal, command.name);
        else
            sd_error_set(err, "%s\n  `%.200s` %s%s", refusal, command.text,
                         sd_command_ending(&result->run, &arena),
                         sd_quote_lines(result->run.output, OUTPUT_SHOWN / 2, &arena));
    }
    sd_fsck_free(&fsck);
    sd_arena_free(&arena);
}

static enum sd_status start_up(const struct sd_port *port, struct sd_error *err)
{
    if (port->calls.boot)
        SD_TRY(try_input(port, sd_drive_boot, true, "the port's boot failed", err));
    /* A kernel that formats the device itself is as much given as a mkfs command is. */
    if (!sd_memory.start && !port->calls.boot)
        return SD_OK;
    enum sd_status status = try_input(
        port, mount_start, false,
        port->start.is_given ? "the port cannot mount the start image with these options"
                             : "the port cannot mount what mkfs has made with these options",
        err);
    sd_run.fault.kind = SD_NO_FAULT;
    if (status != SD_OK && port->start.is_given && port->commands.fsck)
        add_checkers_word(port, err);
    return status;
}

static enum sd_status remove_function(struct sd_port *port, const char *name, struct sd_error *err)
{
    for (enum sd_op op = 0; op < SD_OP_COUNT; op++) {
        const struct sd_port_entry *entry = sd_op_rows[op]->needs;
        if (entry->name && strcmp(entry->name, name) == 0) {
            memset((char *)&port->calls + entry->offset, 0, sizeof(sd_function *));
            return SD_OK;
        }
    }
    return sd_fail(
        err, SD_EINPUT,
        "the port's absent_functions names '%.80s', which is no optional call's function",
        sd_printable(&port->arena, name));
}

static enum sd_status remove_absent_functions(struct sd_port *port, struct sd_error *err)
{
    if (!sd_port_is_text(port->config.absent_functions))
        return sd_fail(err, SD_EINPUT, "the port's absent_functions must be a constant string");
    struct sd_words names = {0};
    enum sd_status status = SD_OK;
    port->declared = port->calls;
    sd_port_split(&port->arena, port->config.absent_functions, " ", &names);
    for (size_t i = 0; i < names.count && status == SD_OK; i++)
        status = remove_function(port, names.items[i], err);
    free(names.items);
    return status;
}

enum sd_status sd_port_configure(struct sd_port *port, const struct sd_words *options,
                                 const struct sd_words *bugs, const char *model,
                                 struct sd_error *err)
{
    SD_TRY(sd_port_apply_options(port, options, bugs, err));
    port->config = port->calls.config;
    SD_TRY(sd_device_options_resize(&port->device_options, &port->config, err));
    port->config.needed_bytes = port->needed_bytes;
    port->config.needed_files = port->needed_files;
    struct sd_mark mark = sd_memory_mark();
    int64_t result =
        port->kv ? sd_drive_kv_configure(port) : sd_drive_configure(port, &port->config);
    sd_memory_rollback(&mark);
    if (result == SD_FAULTED)
        return sd_fail(err, SD_EINPUT, "the port's configure failed: %s",
                       sd_printable(&port->arena, sd_run.fault.text));
    if (result < 0)
        return sd_fail(err, SD_EINPUT, "the port refuses this combination of options (%s)",
                       sd_errno_name((int)-result));
    if (!sd_port_is_text(port->config.contract) || !sd_port_is_text(port->config.models) ||
        !sd_port_is_text(port->calls.background_names))
        return sd_fail(
            err, SD_EINPUT,
            "the names of the port's contract, models and background actions must be constant strings");
    if (!sd_port_is_text(port->config.assumptions) ||
        !sd_port_is_text(port->calls.error_assumptions))
        return sd_fail(err, SD_EINPUT, "the port's assumptions must be a constant string");
    SD_TRY(remove_absent_functions(port, err));
    sd_port_split(&port->arena, port->calls.background_names, "|", &port->actions);
    if ((port->actions.count > 0) != (port->calls.background != NULL))
        return sd_fail(err, SD_EINPUT,
                       "the port needs both background and background_names, or neither");
    SD_TRY(assign_role(port, SD_COMMITS_METADATA, port->calls.commit_action,
                       SUNDEW_DEFAULT_COMMIT_ACTION, err));
    SD_TRY(assign_role(port, SD_WRITES_DATA_BACK, port->calls.writeback_action,
                       SUNDEW_DEFAULT_WRITEBACK_ACTION, err));
    SD_TRY(read_commands(port, err));
    SD_TRY(attach_device(port, model, err));
    if (port->kv)
        SD_TRY(sd_kv_prepare(port, err));
    SD_TRY(pass_over(port, err));
    return start_up(port, err);
}
