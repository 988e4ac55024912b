#include "cli/cli.h"

#include "traces/baseline.h"

static enum sd_status check(struct invocation *run, struct sd_baseline *baseline,
                            struct sd_error *err)
{
    const struct arguments *arguments = &run->arguments;
    if (arguments->baseline)
        SD_TRY(sd_baseline_open(baseline, arguments->baseline, arguments->update_baseline,
                                &run->arena, err));
    SD_TRY(prepare_run(run, err));
    struct sd_check check = begin_run(run);
    enum sd_status status = sd_check_run(&run->target, &check, &run->arena, &run->report, err);
    end_progress();
    SD_TRY(status);
    if (arguments->update_baseline)
        SD_TRY(sd_baseline_update(baseline, &run->report, err));
    else if (arguments->baseline)
        sd_baseline_apply(baseline, &run->report);
    return conclude_run(run, NULL, err);
}

enum sd_status command_check(struct invocation *run, struct sd_error *err)
{
    struct sd_baseline baseline = {0};
    enum sd_status status = check(run, &baseline, err);
    sd_baseline_close(&baseline);
    return status;
}
