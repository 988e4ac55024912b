/* cli/recording.c: what app and replay share once they have a recorded program. */
#include "cli/cli.h"

#include "subjects/app/check.h"
#include "subjects/app/data_file.h"
#include "subjects/app/posix/subject.h"
#include "subjects/app/profile.h"
#include "subjects/app/windows/runner.h"

#include <sys/stat.h>
#include <unistd.h>

enum sd_status replay_recording(struct invocation *run, const struct sd_check *check,
                                struct sd_error *err)
{
    const struct sd_settings *settings = &run->target.settings;
    struct sd_program *program = (struct sd_program *)sd_program_of(settings); /* The trace's. */
    const struct sd_time_limit time_limit = time_limit_of(check);
    enum sd_status status =
        program->check ? sd_app_open_checker(program, settings, &time_limit, err) : SD_OK;
    if (status == SD_OK)
        status = sd_check_run(sd_names_posix(settings->target)
                                  ? sd_posix_bind(settings, &check->replayed->workload, &run->arena)
                                  : subject_of(run),
                              check, &run->arena, &run->report, err);
    if (status == SD_OK)
        status = sd_app_heed_checker(program, &run->arena, &run->report, err);
    sd_app_close_checker(program);
    sd_windowing_close(program);
    return status;
}

/* The findings of a run are all of one recording, so they can share one file. */
enum sd_status save_data_files(struct invocation *run, struct sd_error *err)
{
    const char *first = NULL;
    SD_EACH(finding, run->report.findings) {
        const struct sd_program *program = sd_program_of(finding->settings);
        if (!finding->trace || !run->folder.path)
            continue;
        const char *path = sd_data_file_path(finding->trace, &run->arena);
        unlink(path); /* It is of the trace that this one has replaced. */
        if (sd_needs_data_file(program) && (!first || link(first, path) != 0))
            SD_TRY(sd_data_file_write(program, first = path, err));
    }
    return SD_OK;
}

struct sd_time_limit time_limit_of(const struct sd_check *check)
{
    return (struct sd_time_limit){.deadline = check->seconds > 0 ? sd_now() + check->seconds : 0,
                                  .interrupted = check->interrupted};
}

void keep_outputs_private(const struct sd_settings *settings)
{
    struct sd_arena arena = {0};
    if (sd_recording_holdings(settings, &arena).is_private)
        umask(umask(0) | S_IRWXG | S_IRWXO);
    sd_arena_free(&arena);
}
