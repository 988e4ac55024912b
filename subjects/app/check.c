#include "subjects/app/check.h"

#include "explore/run/ledger.h"
#include "explore/session/session.h"
#include "models/reference/effects.h"
#include "sim/record/program/checker.h"
#include "sim/record/program/originals.h"
#include "subjects/app/binding.h"
#include "subjects/app/holdings.h"
#include "subjects/app/posix/subject.h"
#include "subjects/app/replays.h"
#include "subjects/app/vacuity.h"

enum {
    STORED_BYTES = 64 << 20
};

static void leave_unfinished(struct sd_report *report, const char *why)
{
    SD_PUSH(report->gaps, why);
    report->unfinished = true;
}

/* No crash tree is judged, since a finding in a wrong recording would be no evidence. */
static enum sd_status give_up(const struct sd_subject *subject, const struct sd_check *check,
                              const char *why, struct sd_arena *arena, struct sd_report *report,
                              struct sd_error *err)
{
    struct sd_ledger nothing;
    sd_ledger_init(&nothing);
    while (nothing.reached.count < subject->runner.block_count)
        SD_PUSH(nothing.reached, false);
    enum sd_status status =
        sd_check_conclude(subject, check, &nothing, "nothing was replayed", arena, report, err);
    sd_ledger_free(&nothing);
    leave_unfinished(report, why);
    return status;
}

/* Runs every replay to its end, whatever fails. False if that could not be done. */
static bool collect_signs(const struct sd_app_check *app, struct sd_app_signs *signs)
{
    struct sd_session session;
    sd_session_init(&session, app->target);
    ((struct sd_app *)session.code.state)->signs = signs;
    bool is_whole = sd_pass_all_replays(&session);
    sd_session_free(&session);
    return is_whole;
}

/* The search leaves a crash point, or a replay, at its first failures. One that a baseline accepts
 * could thus hide another bug. */
static void list_every_failure(const struct sd_app_check *app, struct sd_arena *arena,
                               struct sd_report *report)
{
    struct sd_app_signs signs = {.arena = arena};
    sd_deadline_enforce();
    bool is_whole = app->target ? collect_signs(app, &signs)
                                : sd_posix_collect_signs(app->subject->settings, &signs);
    if (!sd_deadline_relax() && is_whole)
        report->cut_short = 0;
    else
        leave_unfinished(report,
                         "not every way in which the program fails was compared with the baseline");
    sd_app_signs_attach(&signs, report);
    sd_app_signs_free(&signs);
}

enum sd_status sd_app_open_checker(struct sd_program *program, const struct sd_settings *settings,
                                   const struct sd_time_limit *time_limit, struct sd_error *err)
{
    sd_check_memo_open(program, sd_cache_size(settings), sd_uses(settings, SD_READ_PRUNING));
    return sd_checker_open(program, time_limit, err);
}

void sd_app_close_checker(struct sd_program *program)
{
    sd_checker_close(program);
    sd_check_memo_close(program);
}

enum sd_status sd_app_heed_checker(const struct sd_program *program, struct sd_arena *arena,
                                   struct sd_report *report, struct sd_error *err)
{
    const char *disturbed =
        program->checker && report->gaps.count == 0 ? sd_originals_disturbed(program) : NULL;
    if (disturbed)
        return sd_fail(
            err, SD_EINPUT,
            "%.400s%.400s was written while Sundew was still reading it; leave the folder alone until the check has ended",
            program->folder, disturbed);
    if (!program->checker)
        return SD_OK;
    SD_TRY(sd_checker_status(program->checker, err));
    report->checker_runs = sd_check_memo_runs(program->memo);
    const char *shortfall = sd_checker_shortfall(program->checker);
    if (!shortfall)
        return SD_OK;
    leave_unfinished(
        report,
        sd_arena_format(arena, "%s: the check command did not judge every crash tree", shortfall));
    SD_EACH(finding, report->findings)
        finding->suggestion = NULL; /* A crash tree that was not judged has passed for cured. */
    return SD_OK;
}

static void state_doubts(const struct sd_doubts *doubts, struct sd_arena *arena,
                         struct sd_report *report)
{
    SD_EACH(cause, doubts->hidden)
        SD_PUSH(report->gaps, sd_arena_format(arena, "%s, which the recorder cannot see", *cause));
    if (doubts->straggler)
        leave_unfinished(
            report,
            sd_arena_format(arena,
                            "the program left %s behind, which was killed before it had finished",
                            doubts->straggler));
}

/* A promise that waits in the program's buffer, or goes elsewhere, binds no crash. */
static const char *doubt_output(const struct sd_program *program)
{
    if (program->prints.count == 0)
        return "the check command reads SUNDEW_OUTPUT, but the program printed nothing to its standard output, so it promised nothing";
    const struct sd_print *first = program->prints.items;
    bool is_last = true;
    for (size_t i = first->call_count; i < program->calls.count; i++)
        is_last = is_last && program->calls.items[i].call.op == SD_CLOSE;
    if (is_last)
        return "the program printed only after its last change and sync, so no earlier crash had a promise to keep; if it acknowledges earlier, it must flush its output each time";
    if (first->size % SD_PAGE == 0)
        return "the program's output began with a full buffer, and text counts only once it is written; the program must flush after each acknowledgement";
    return NULL;
}

/* The bytes of an idle file that stays count alike in every snapshot and every crash tree. */
static void withhold_idle_files(struct sd_program *program)
{
    struct sd_arena arena = {0};
    struct sd_effects effects = sd_effects_of(program, &arena);
    SD_EACH(file, effects.idle) {
        if (!file->is_removed)
            sd_idle_file_withhold(file, program);
    }
    sd_arena_free(&arena);
}

/* So do the pages that the program leaves alone. They go only if the trace would be too large. */
static void withhold_live_pages(struct sd_program *program)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < program->setup_count; i++) {
        struct sd_recorded *recorded = &program->calls.items[i];
        if (recorded->call.op != SD_WRITE || recorded->is_withheld)
            continue;
        bytes += recorded->call.length;
        recorded->is_withheld = bytes > STORED_BYTES && recorded->call.offset > 0 &&
                                sd_originals_hold(program, recorded->call.data);
    }
}

enum sd_status sd_app_check(const struct sd_app_check *app, const struct sd_check *check,
                            struct sd_arena *arena, struct sd_report *report, struct sd_error *err)
{
    const char *why = NULL;
    SD_TRY(sd_program_vet(app->program, app->doubts, arena, &why, err));
    if (why)
        SD_TRY(give_up(app->subject, check, why, arena, report, err));
    else
        SD_TRY(sd_check_run(app->subject, check, arena, report, err));
    if (check->has_baseline && report->findings.count > 0)
        list_every_failure(app, arena, report);
    SD_TRY(sd_app_heed_checker(app->program, arena, report, err));
    state_doubts(app->doubts, arena, report);
    bool has_kept_promises = !why && report->findings.count == 0 && app->program->check &&
                             sd_checker_saw_the_output(app->program->checker);
    const char *doubt = has_kept_promises ? doubt_output(app->program) : NULL;
    if (doubt)
        SD_PUSH(report->gaps, doubt);
    if (!app->program->check) {
        withhold_idle_files(app->program);
        withhold_live_pages(app->program);
    } else if (!app->keeps_whole_folder) {
        sd_checker_trim(app->program, arena);
    }
    SD_EACH(finding, report->findings)
        sd_withhold_shown_bytes(app->program, finding);
    return SD_OK;
}
