#include "cli/cli.h"

#include "base/plural.h"
#include "cli/logic.h"
#include "explore/run/mutate_events.h"
#include "traces/terminal.h"

static enum sd_status report(struct invocation *run, struct sd_mutants *mutants,
                             struct sd_error *err)
{
    size_t needed = 0;
    size_t unknown = 0;
    SD_EACH(mutant, *mutants) {
        if (mutant->finding)
            SD_TRY(sd_folder_add_finding(&run->folder, mutant->finding, err));
        needed += mutant->finding != NULL;
        unknown += mutant->verdict == SD_INCOMPLETE;
    }
    SD_TRY(conclude_run(run, mutants, err));
    if (run->arguments.json)
        return SD_OK;
    if (run->report.findings.count > 0) {
        sd_text_add(&run->output, "\nNothing was mutated: the port must pass as it is.\n");
        return SD_OK;
    }
    sd_text_add(&run->output, "\n");
    SD_EACH(mutant, *mutants)
        sd_mutant_text(&run->output, mutant);
    sd_text_add(
        &run->output,
        "\nOf the %zu %s that ran: %zu needed, %zu not needed within these bounds, %zu unknown.\n"
        "Each was dropped alone; two that cover for each other cannot both go.\n",
        mutants->count, sd_agree(mutants->count, "flush or fence", "flushes and fences"), needed,
        mutants->count - needed - unknown, unknown);
    return SD_OK;
}

enum sd_status command_mutate(struct invocation *run, struct sd_error *err)
{
    const struct arguments *arguments = &run->arguments;
    if (arguments->logic)
        return mutate_logic(run, err);
    if (arguments->runs || arguments->seed || arguments->only.count ||
        arguments->mutant_seconds > 0)
        return sd_fail(err, SD_EINPUT,
                       "--runs, --seed, --only and --mutant-time apply only with --logic");
    SD_TRY(prepare_run(run, err));
    struct sd_check check = begin_run(run);
    struct sd_mutants mutants = {0};
    enum sd_status status =
        sd_mutate(&run->target, subject_of(run), &check, &run->arena, &run->report, &mutants, err);
    end_progress();
    if (status == SD_OK)
        status = report(run, &mutants, err);
    free(mutants.items);
    return status;
}
