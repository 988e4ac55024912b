#include "cli/cli.h"

#include "base/file.h"
#include "models/formats/export.h"

#include <unistd.h>

/* Any C file may be somebody's source. */
static enum sd_status check_output(const char *output, struct sd_error *err)
{
    struct sd_head head;
    if (!sd_ends_with(output, ".c"))
        return sd_fail(err, SD_EINPUT, "%.500s: the name must end in .c", output);
    sd_read_head(output, &head);
    if (access(output, F_OK) == 0 && !sd_starts_with(head.bytes, SD_EXPORT_MARK))
        return sd_fail(err, SD_EINPUT,
                       "%.500s exists, and export has not written it; name another file", output);
    return SD_OK;
}

enum sd_status command_export(struct invocation *run, struct sd_error *err)
{
    struct sd_arena *arena = &run->arena;
    const char *trace = run->arguments.operands.items[0];
    const char *output = run->arguments.operands.items[1];
    struct sd_finding finding;
    SD_TRY(check_output(output, err));
    SD_TRY(sd_trace_read(trace, sd_profiles, arena, &finding, err));
    const struct sd_settings *settings = finding.settings;
    if (!settings->profile->has_workload_files)
        return sd_fail(err, SD_EINPUT,
                       "%.500s is the trace of a %s, and only that of a port can be exported",
                       trace, settings->profile->noun);
    const char *lines[] = {
        sd_arena_format(arena, "%s: %s", sd_kind_names[finding.kind], finding.summary),
        sd_arena_format(arena, "file system: %s", settings->port_name),
        sd_arena_format(arena, "options: %s",
                        sd_printable(arena, sd_shell_command(&settings->options, arena))),
        sd_arena_format(arena, "contract: %s", settings->contract.name)};
    struct sd_text program = {0};
    enum sd_status status = sd_export_workload(
        &finding.workload, &(struct sd_words){.items = lines, .count = SD_COUNT(lines)}, &program,
        err);
    if (status == SD_OK)
        status = sd_write_file(output, program.items, program.count, err);
    else
        sd_error_locate(err, trace, 0);
    free(program.items);
    return status;
}
