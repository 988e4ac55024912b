#include "cli/cli.h"

static enum sd_status check(struct invocation *run, struct sd_error *err)
{
    SD_TRY(prepare_run(run, err));
    struct sd_check check = begin_run(run);
    return sd_check_run(&run->target, &check, &run->arena, &run->report, err);
}

enum sd_status command_check(struct invocation *run, struct sd_error *err)
{
    return run_against_baseline(run, check, err);
}
