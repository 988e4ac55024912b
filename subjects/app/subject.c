#include "subjects/app/subject.h"

#include "subjects/app/assumptions.h"
#include "subjects/app/binding.h"
#include "subjects/app/profile.h"
#include "subjects/app/suggest.h"
#include "subjects/app/windows/runner.h"
#include "subjects/simulator/parts.h"
#include "subjects/simulator/smaller.h"

/* A program is not to blame for what the port cannot do. */
#define PORT_FAILS "the port cannot replay the program: "

/* Only what the program loses is worth the replays. */
static struct sd_shrinking shrinking(const struct sd_workload *workload,
                                     const struct sd_symptom *symptom)
{
    if (symptom->kind != SD_DATA_LOSS && symptom->kind != SD_CHECK_FAILS)
        return (struct sd_shrinking){0};
    struct sd_shrinking smaller = sd_smaller_calls(workload, symptom);
    smaller.simplify = NULL;
    return smaller;
}

static const char *excuse(void *context, const struct sd_symptom *symptom, struct sd_arena *arena)
{
    (void)context, (void)symptom, (void)arena;
    return PORT_FAILS "the port behaves differently when the same workload runs again";
}

/* The port's stores say nothing of the program's cause. */
static void blame(void *context, struct sd_evidence *evidence, struct sd_arena *arena,
                  struct sd_finding *finding)
{
    sd_simulator_blame(context, evidence, arena, finding);
    finding->suspects.count = 0;
}

static void describe(void *context, struct sd_evidence *evidence, struct sd_arena *arena,
                     struct sd_finding *finding)
{
    sd_witness_describe(&((struct sd_simulator *)context)->witness, arena, finding);
    finding->signs.count = 0;
    if (finding->kind != SD_DATA_LOSS && finding->kind != SD_CHECK_FAILS &&
        finding->kind != SD_DURABILITY)
        evidence->doubt = sd_arena_format(arena, PORT_FAILS "%s", finding->summary);
}

static const char *suggest(void *context, const struct sd_workload *workload,
                           struct sd_finding *finding, struct sd_arena *arena)
{
    (void)finding;
    return sd_program_suggest(((struct sd_simulator *)context)->target, workload, arena);
}

static void conclude(void *context, const struct sd_search_summary *summary, struct sd_arena *arena,
                     struct sd_report *report)
{
    struct sd_target *target = ((struct sd_simulator *)context)->target;
    const struct sd_program *program = sd_program_of(&target->settings);
    sd_state_program_assumptions(program, arena, &report->assumptions);
    SD_PUSH(report->assumptions,
            program->amplifies
                ? "writeback parts any two files or runs of pages, but not in every mix"
                : "no commit or writeback but the program's own");
    if (program->windowing)
        sd_windowing_conclude(program->windowing, arena, report);
    sd_state_crash_assumptions(target, target->settings.background, arena, &report->assumptions);
    if (target->settings.crashes > 1)
        SD_PUSH(report->assumptions,
                "further crashes strike the file system's recovery, and never the program's own");
    if (!summary->stopped_early)
        sd_diagnostics_report(summary->diagnostics, target, arena, report);
    report->warnings.count = 0; /* Those are about the port. */
}

static void adapt(struct sd_subject *subject)
{
    subject->runner.repeats = NULL;
    subject->runner.follow = NULL; /* The recovery is the port's, and not the program's. */
    subject->runner.excuse = excuse;
    subject->runner.blame = blame;
    subject->runner.describe = describe;
    subject->runner.suggest = suggest;
    subject->conclude = conclude;
    struct sd_windowing *windowing = sd_program_of(subject->settings)->windowing;
    if (windowing)
        sd_windowing_adapt(windowing, subject);
}

const struct sd_code_subject sd_app_subject = {
    .binding = &sd_app_binding,
    .shrinking = shrinking,
    .start_call = "mkfs",
    .start_title = "mkfs, mount",
    .adapt = adapt,
};
