/* subjects/fs/start.c: refuses a start image that is unsound, and gets the port's checkers ready.
 */
#include "subjects/fs/binding.h"

#include "sim/machine/device.h"

enum {
    SHOWN_OUTPUT = 600
};

static enum sd_status prepare(struct sd_port *port, const char *declared,
                              struct sd_port_command **command, struct sd_error *err)
{
    if (sd_device.model.has_loose_pieces)
        return sd_fail(err, SD_EINPUT, "an image cannot hold the torn bits of %s, so no fsck runs",
                       sd_device.model.name);
    *command = SD_NEW(&port->arena, struct sd_port_command, 1);
    SD_TRY(sd_port_command_prepare(port, declared, &port->arena, *command, err));
    return sd_port_command_admit(port, *command, &port->arena, err);
}

/* What it prints now is what it usually prints. Of a device that the port's own mkfs has made, an
 * objection is the port's fault, and left for the search to find. */
static enum sd_status try_checker(struct sd_port *port, struct sd_port_command *command,
                                  bool writes, struct sd_error *err)
{
    struct sd_fsck fsck = {.command = command, .writes = writes};
    const struct sd_fsck_result *result;
    enum sd_status status = sd_fsck_run(&fsck, SD_DECIDED, &result, err);
    int accepted = writes ? port->commands.repaired_status : 0;
    if (status == SD_OK && result->run.status >= 0 && result->run.status <= accepted)
        command->usual_output = sd_arena_string(&port->arena, result->run.output);
    else if (status == SD_OK && port->start.is_given)
        status = sd_fail(err, SD_EINPUT, "the start image is damaged: `%.250s` %s%s", command->text,
                         sd_command_ending(&result->run, &port->arena),
                         sd_quote_lines(result->run.output, SHOWN_OUTPUT, &port->arena));
    sd_fsck_free(&fsck);
    return status;
}

/* A tree that contradicts itself, as by a link count, would be blamed on the first call. */
static enum sd_status judge_given(struct sd_oracle oracle, struct sd_reference *reference,
                                  const struct sd_view *view, struct sd_arena *arena,
                                  struct sd_error *err)
{
    const struct sd_outcome outcome = {.view = *view};
    struct sd_contract contract = *oracle.contract;
    contract.compare_modes = contract.compare_times = false; /* An image may have any. */
    oracle.contract = &contract;
    sd_oracle_adopt_stock(&oracle, reference, arena);
    struct sd_problem problem = sd_oracle_judge(&oracle, &outcome, reference->after,
                                                &reference->paths, SD_TREE, NULL, arena);
    return problem.kind ? sd_fail(err, SD_EINPUT,
                                  "the start image is damaged, or the port misreads it: %.900s",
                                  problem.text)
                        : SD_OK;
}

static enum sd_status try_start(struct sd_target *target, struct sd_arena *arena,
                                struct sd_error *err)
{
    struct sd_port *port = &target->port;
    struct sd_oracle oracle = {.port = port, .contract = &target->settings.contract};
    struct sd_reference reference;
    struct sd_view view;
    if (sd_oracle_start(&oracle, &reference, arena).kind)
        return SD_OK;
    struct sd_problem problem = sd_oracle_walk(&oracle, &reference, arena, &view);
    if (problem.kind && port->start.is_given)
        return sd_fail(err, SD_EINPUT, "the tree of the start image cannot be read: %.900s",
                       problem.text);
    if (port->start.is_given)
        SD_TRY(judge_given(oracle, &reference, &view, arena, err));
    if (problem.kind || sd_oracle_unmount(&oracle, &reference.tree, arena).kind)
        return SD_OK;
    if (port->fsck)
        SD_TRY(try_checker(port, port->fsck, false, err));
    return port->repair ? try_checker(port, port->repair, true, err) : SD_OK;
}

enum sd_status sd_fs_prepare(struct sd_target *target, struct sd_error *err)
{
    struct sd_port *port = &target->port;
    struct sd_settings *settings = &target->settings;
    if (settings->runs_fsck && !port->commands.fsck)
        return sd_fail(err, SD_EINPUT, "%.200s names no checker, so --fsck does not apply",
                       settings->port_name);
    if (settings->runs_fsck)
        SD_TRY(prepare(port, port->commands.fsck, &port->fsck, err));
    if (settings->contract.is_repaired && port->commands.repair)
        SD_TRY(prepare(port, port->commands.repair, &port->repair, err));
    /* The checker sees bytes that no question of the memo is about. */
    if (port->fsck)
        settings->without |= 1U << SD_RECOVERY_MEMO;
    if (!port->fsck && !port->repair && !port->start.is_given)
        return SD_OK;
    struct sd_arena arena = {0};
    struct sd_mark mark = sd_memory_mark();
    enum sd_status status = try_start(target, &arena, err);
    sd_run.fault.kind = SD_NO_FAULT;
    sd_memory_rollback(&mark);
    sd_arena_free(&arena);
    return status;
}
