#include "subjects/simulator/call_results.h"

#include <inttypes.h>

enum {
    NAMED_LIMIT = 20
};

/* ---- In a worker ---- */

static void note(struct sd_session *session, enum sd_diagnostic_kind kind, uint64_t address,
                 int error)
{
    sd_diagnostics_add(&session->diagnostics, (struct sd_diagnostic){.address = (uint32_t)address,
                                                                     .kind = (uint8_t)kind,
                                                                     .shortfall = (uint8_t)error});
}

static void note_calls(struct sd_session *session, const struct sd_workload *workload)
{
    for (size_t i = workload->setup_count; i < workload->calls.count; i++) {
        bool is_cut_off = session->result.cut_short && i >= session->result.reached;
        sd_diagnostics_add(
            &session->diagnostics,
            (struct sd_diagnostic){.kind = is_cut_off ? SD_CALL_CUT_OFF : SD_CALL_RUNS,
                                   .op = (uint16_t)workload->calls.items[i].op});
    }
}

void sd_call_results_note(struct sd_session *session, const struct sd_plan *plan, uint64_t number,
                          const struct sd_workload *workload)
{
    note_calls(session, workload);
    bool is_file = plan->files.count > 0;
    size_t earlier = 0;
    for (size_t i = 0; is_file && session->result.failed_calls.count > 0 && i < number; i++)
        earlier += plan->files.items[i].calls.count;
    bool has_failure = false;
    SD_EACH(failed, session->result.failed_calls) {
        has_failure = has_failure || failed->index >= workload->setup_count;
        if (failed->index < plan->setup.calls.count)
            note(session, SD_CALL_FAILS, failed->index, failed->error);
        else if (is_file)
            note(session, SD_CALL_FAILS, earlier + failed->index, failed->error);
    }
    if (session->result.has_success)
        note(session, SD_SOME_CALL_SUCCEEDS, 0, 0);
    else if (has_failure)
        note(session, is_file ? SD_FILE_FAILS : SD_SOME_CALL_FAILS, is_file ? number : 0, 0);
    note(session, session->result.has_effect ? SD_SOME_EFFECT : SD_NO_EFFECT, 0, 0);
    const struct sd_bound *code = &session->code;
    if (code->harness->diagnose && session->stack.frames.count > 0)
        code->harness->diagnose(code->state, sd_top(&session->stack)->reference,
                                session->result.has_effect, &session->diagnostics);
}

const char *sd_call_results_place(const struct sd_session *session, uint64_t number,
                                  const struct sd_workload *workload, bool is_variant,
                                  struct sd_arena *arena)
{
    bool is_setup = session->result.reached <= workload->setup_count;
    size_t skipped = is_setup ? 0 : workload->setup_count;
    size_t count = is_setup ? workload->setup_count : workload->calls.count - skipped;
    return sd_printable(
        arena,
        sd_arena_format(arena, "%scall %zu of %zu (%.200s) of workload %" PRIu64 "%s",
                        is_setup ? "set-up " : "", session->result.reached - skipped, count,
                        sd_call_string(arena, &workload->calls.items[session->result.reached - 1]),
                        number + 1, is_variant ? ", with an inserted line" : ""));
}

/* ---- In the parent ---- */

/* NULL if a damaged ledger names none. */
static const struct sd_call *find_call(const struct sd_plan *plan, size_t number)
{
    if (number < plan->setup.calls.count)
        return &plan->setup.calls.items[number];
    number -= plan->setup.calls.count;
    SD_EACH(file, plan->files) {
        if (number < file->calls.count)
            return &file->calls.items[number];
        number -= file->calls.count;
    }
    return NULL;
}

static const char *describe(const struct sd_plan *plan, const struct sd_diagnostic *diagnostic,
                            struct sd_arena *arena)
{
    if (diagnostic->kind == SD_FILE_FAILS) {
        const struct sd_calls *calls = diagnostic->address < plan->files.count
                                           ? &plan->files.items[diagnostic->address].calls
                                           : NULL;
        return sd_arena_format(arena, "every call of %s fails, so it checks nothing",
                               calls && calls->count > 0 && calls->items->file ? calls->items->file
                                                                               : "a workload");
    }
    const struct sd_call *call = find_call(plan, diagnostic->address);
    if (!call)
        return "a call fails";
    const char *place =
        call->file ? sd_arena_format(arena, "%s:%ld: ", call->file, call->line) : "";
    return sd_arena_format(arena, "%s%s fails with %s", place, sd_call_string(arena, call),
                           sd_errno_name(diagnostic->shortfall));
}

static int compare_diagnostics(const void *first, const void *second)
{
    const struct sd_diagnostic *a = first;
    const struct sd_diagnostic *b = second;
    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    return a->shortfall - b->shortfall;
}

/* Returns how many diagnostics are of this kind. */
static size_t name_each(const struct sd_diagnostics *diagnostics, enum sd_diagnostic_kind kind,
                        const struct sd_plan *plan, struct sd_arena *arena,
                        struct sd_report *report)
{
    struct sd_diagnostic *chosen = SD_NEW(arena, struct sd_diagnostic, diagnostics->count);
    size_t count = 0;
    SD_EACH(diagnostic, *diagnostics) {
        if (diagnostic->kind == kind)
            chosen[count++] = *diagnostic;
    }
    qsort(chosen, count, sizeof *chosen, compare_diagnostics);
    for (size_t i = 0; i < SD_MIN(count, (size_t)NAMED_LIMIT); i++)
        SD_PUSH(report->gaps, sd_printable(arena, describe(plan, &chosen[i], arena)));
    if (count > NAMED_LIMIT)
        SD_PUSH(report->gaps,
                sd_arena_format(arena, "%s: %zu more",
                                kind == SD_CALL_FAILS ? "calls that fail"
                                                      : "files in which every call fails",
                                count - NAMED_LIMIT));
    return count;
}

static const char *describe_stock(struct sd_target *target, struct sd_arena *arena)
{
    struct sd_session session;
    struct sd_words paths = {0};
    sd_session_init(&session, target);
    sd_session_check(&session, &(struct sd_workload){0});
    const struct sd_view *view =
        &((const struct sd_reference *)session.stack.frames.items->reference)->view;
    for (size_t i = 1; i < SD_MIN(view->count, (size_t)NAMED_LIMIT + 1); i++)
        SD_PUSH(paths, sd_quoted(arena, view->items[i].path));
    const char *text = sd_arena_format(
        arena, "%s %s%s",
        target->port.start.is_given ? "the start image is meant to hold" : "mkfs is meant to leave",
        sd_words_join(&paths, ", ", arena), paths.count + 1 < view->count ? ", and so on" : "");
    free(paths.items);
    sd_session_free(&session);
    return text;
}

/* Why the run as a whole could not have failed, or NULL. */
static const char *describe_vacuity(const bool *seen, const struct sd_plan *plan,
                                    const struct sd_code_subject *kind,
                                    const struct sd_report *report)
{
    const struct sd_workload *only = plan->files.count == 1 ? plan->files.items : NULL;
    if (kind->no_call && only && only->calls.count == only->has_threads)
        return kind->no_call;
    if (seen[SD_SOME_CALL_FAILS] && !seen[SD_SOME_CALL_SUCCEEDS])
        return "every call of these bounds fails, so nothing was checked";
    if (report->parts.count > 0 && report->crash_points == 0)
        return "no call of this suite is crashed; move one from a setup to a stage";
    if (!seen[SD_NO_EFFECT] || seen[SD_SOME_EFFECT] || seen[SD_NO_RECOVERY] || seen[SD_FILE_FAILS])
        return NULL;
    return kind->no_effect;
}

/* The calls that lasting failures have kept from running in every workload, or NULL. */
static const char *list_hidden_calls(const struct sd_diagnostics *diagnostics,
                                     const struct sd_contract *contract, struct sd_arena *arena)
{
    bool runs[SD_OP_COUNT] = {false};
    bool is_cut_off[SD_OP_COUNT] = {false};
    SD_EACH(diagnostic, *diagnostics) {
        runs[diagnostic->op] |= diagnostic->kind == SD_CALL_RUNS;
        is_cut_off[diagnostic->op] |= diagnostic->kind == SD_CALL_CUT_OFF;
    }
    runs[SD_CLOSE] |=
        !contract->commits_on_close && !sd_contract_is_weak(contract); /* It promises nothing. */
    struct sd_text names = {0};
    for (enum sd_op op = 0; op < SD_OP_COUNT; op++) {
        if (is_cut_off[op] && !runs[op])
            sd_text_add(&names, "%s%s", names.count ? ", " : "", sd_op_name(op));
    }
    return names.count ? sd_text_finish(&names, arena) : NULL;
}

void sd_call_results_report(const struct sd_search_summary *summary, struct sd_target *target,
                            const struct sd_plan *plan, struct sd_arena *arena,
                            struct sd_report *report)
{
    bool seen[SD_DIAGNOSTIC_KIND_COUNT] = {false};
    SD_EACH(diagnostic, *summary->diagnostics)
        seen[diagnostic->kind] = true;
    if (seen[SD_STOCK_TREE])
        SD_PUSH(report->assumptions, describe_stock(target, arena));
    if (seen[SD_SAMPLED_PATHS])
        SD_PUSH(report->assumptions,
                "a name that is long gone, and not listed, is looked up after only some crashes");
    name_each(summary->diagnostics, SD_CALL_FAILS, plan, arena, report);
    if (summary->is_whole)
        report->hidden_calls =
            list_hidden_calls(summary->diagnostics, &target->settings.contract, arena);
    /* What has failed could fail. */
    if (summary->has_symptoms)
        return;
    if (name_each(summary->diagnostics, SD_FILE_FAILS, plan, arena, report) > 0)
        report->unfinished = true;
    /* A part of a run says nothing about the whole. */
    if (!summary->is_whole)
        return;
    const char *vacuity = describe_vacuity(seen, plan, target->subject, report);
    if (vacuity) {
        SD_PUSH(report->gaps, vacuity);
        report->unfinished = true;
    } else if (seen[SD_NO_RECOVERY]) {
        SD_PUSH(report->gaps, "the unit neither stores to the device nor recovers, so only its "
                              "operations were checked, without a crash");
    }
}
