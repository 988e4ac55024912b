#include "subjects/pmem/findings.h"

#include "explore/explain/findings.h"
#include "explore/explain/suspects.h"

#include <string.h>
#include <sys/wait.h>

enum {
    CANDIDATE_LIMIT = 120
};

static bool has_died(const struct sd_pmem_run *run)
{
    return WIFSIGNALED(run->recorded.ending.status) && !run->recorded.ending.has_hung;
}

static struct sd_words leading_to_failure(const struct sd_pmem_run *run, struct sd_words script)
{
    script.count = run->scratch_pool.program->is_fed ? script.count : 0;
    return script;
}

static bool reproduce(struct sd_pmem_run *run, size_t step, struct sd_reproduction *reproduction)
{
    run->reproduction = reproduction;
    sd_pmem_crash(run, step);
    run->reproduction = NULL;
    return reproduction->found;
}

/* In the step of the script's last line. `finding` may be NULL. */
static struct sd_pmem_account show(struct sd_pmem_run *run, struct sd_words script, uint64_t key,
                                   struct sd_arena *arena, struct sd_finding *finding)
{
    *run->trouble.message = '\0';
    if (key == SD_CRASH_FREE_KEY && finding && has_died(run))
        sd_pmem_explain_exit(run, script, arena, finding);
    if (key == SD_CRASH_FREE_KEY)
        return (struct sd_pmem_account){.recurs = has_died(run), .is_blamed = true};
    size_t step = script.count - run->earlier;
    struct sd_reproduction reproduction = {.key = key};
    struct sd_pmem_account account = {.recurs = step < run->recorded.recording.steps.count &&
                                                reproduce(run, step, &reproduction)};
    if (account.recurs && finding)
        account =
            sd_pmem_explain(run, &reproduction, leading_to_failure(run, script), arena, finding);
    account.is_further = reproduction.found && SD_LAST(run->witnesses).is_further;
    sd_arena_free(&reproduction.arena);
    return account;
}

static struct sd_pmem_account show_witness(struct sd_pmem_run *run,
                                           const struct sd_symptom *symptom,
                                           const struct sd_pmem_witness *witness,
                                           struct sd_words script, struct sd_arena *arena,
                                           struct sd_finding *finding)
{
    *run->trouble.message = '\0';
    if (!sd_pmem_select(run, witness->step))
        return (struct sd_pmem_account){0};
    sd_pmem_pass_to(run, witness->point);
    size_t count = run->pending.pieces.count;
    struct sd_reproduction reproduction = {
        .failure = {.key = witness->key,
                    .problem = {.kind = symptom->kind, .shape = witness->shape}}};
    reproduction.cuts[0] = (struct sd_cut){witness->point, witness->at_end,
                                           SD_KEEP(&reproduction.arena, run->pending.pieces),
                                           SD_NEW(&reproduction.arena, bool, count), count};
    sd_pending_lose(&run->pending, witness->lost, reproduction.cuts[0].persisted);
    struct sd_pmem_account account =
        sd_pmem_explain(run, &reproduction, leading_to_failure(run, script), arena, finding);
    account.is_further = witness->is_further;
    sd_arena_free(&reproduction.arena);
    return account;
}

void sd_pmem_prepare_finding(struct sd_pmem_run *run, const struct sd_report *report)
{
    sd_pmem_allow_overtime(run, report->findings.count == 0 ? run->scratch_pool.timeout
                                                            : SD_PMEM_BLAME_SECONDS);
}

static void leave_gap(const char *text, struct sd_arena *arena, struct sd_report *report)
{
    SD_PUSH(report->gaps, sd_printable(arena, text));
    report->unfinished = true;
}

void sd_pmem_leave_unconfirmed(const struct sd_symptom *symptom, const char *why,
                               struct sd_arena *arena, struct sd_report *report)
{
    leave_gap(sd_arena_format(arena, "this could not be confirmed (%s): %s", why, symptom->text),
              arena, report);
}

/* Returns the report's finding that stands for this one. */
static struct sd_finding *merge(struct sd_pmem_account account, struct sd_finding *finding,
                                struct sd_arena *arena, struct sd_report *report)
{
    SD_EACH(known, report->findings) {
        if (account.is_from_start && strcmp(known->summary, finding->summary) == 0)
            return known;
    }
    /* A further failure may share its cure with the one before. If not, it stands by itself. */
    finding->is_further = account.is_further;
    size_t position = sd_findings_merge(report, finding, arena);
    report->findings.items[position - 1].is_further = false;
    return &report->findings.items[position - 1];
}

void sd_pmem_add_finding(struct sd_pmem_run *run, const struct sd_symptom *symptom,
                         const struct sd_pmem_witness *witness, struct sd_words script,
                         uint64_t count, struct sd_arena *arena, struct sd_report *report)
{
    struct sd_finding finding = {0};
    script.count = symptom->call_count;
    struct sd_pmem_account account =
        witness ? show_witness(run, symptom, witness, script, arena, &finding)
                : show(run, script, symptom->key, arena, &finding);
    if (!account.recurs) {
        sd_pmem_leave_unconfirmed(symptom,
                                  *run->trouble.message ? run->trouble.message : "it did not recur",
                                  arena, report);
    } else if (account.doubt) {
        leave_gap(
            sd_arena_format(
                arena,
                "a crash that loses stores fails, but %s may have made them durable by flushes or fences that Sundew cannot see; link libpmem dynamically, and build all code that flushes with `sundew cc --program`",
                account.doubt),
            arena, report);
    } else {
        if (!account.is_blamed)
            leave_gap(sd_arena_format(arena, "a finding was left without its culprits: %s",
                                      run->trouble.message),
                      arena, report);
        merge(account, &finding, arena, report)->count += count;
    }
}

static bool has_line(const struct sd_finding *finding, const struct sd_location *wanted)
{
    SD_EACH(source, finding->sources) {
        if (strcmp(basename(source->path), basename(wanted->path)) == 0 &&
            (*source->code && *wanted->code ? strcmp(source->code, wanted->code) == 0
                                            : source->line == wanted->line))
            return true;
    }
    return false;
}

static bool has_same_lines(const struct sd_finding *a, const struct sd_finding *b)
{
    bool same = a->sources.count == b->sources.count;
    SD_EACH(source, a->sources)
        same = same && has_line(b, source);
    return same;
}

bool sd_pmem_is_stored(struct sd_pmem_run *run, const struct sd_symptom *symptom,
                       const struct sd_pmem_witness *witness, const struct sd_finding *stored)
{
    struct sd_arena arena = {0};
    struct sd_finding finding = {0};
    bool is_stored =
        symptom->kind == stored->kind &&
        show_witness(run, symptom, witness, (struct sd_words){0}, &arena, &finding).recurs &&
        has_same_lines(&finding, stored);
    sd_arena_free(&arena);
    return is_stored;
}

static bool replays(struct sd_pmem_run *run, struct sd_words script, uint64_t key)
{
    struct sd_error ignored;
    return !sd_has_halted(&run->scratch_pool.halt) &&
           sd_pmem_play(run, script, &ignored) == SD_OK &&
           (key == SD_CRASH_FREE_KEY || run->recorded.missed == UINT64_MAX) &&
           show(run, script, key, NULL, NULL).recurs;
}

static void drop_lines(struct sd_pmem_run *run, struct sd_words *script, uint64_t key,
                       struct sd_arena *arena)
{
    const char **spare = SD_NEW(arena, const char *, script->count);
    size_t kept = key != SD_CRASH_FREE_KEY; /* The last line is the one that fails. */
    size_t candidates = 0;
    for (size_t count = script->count - kept; count > 0; count /= 2) {
        for (size_t first = 0; first + kept < script->count && candidates++ < CANDIDATE_LIMIT;) {
            size_t end = SD_MIN(first + count, script->count - kept);
            struct sd_words candidate = {spare, script->count - (end - first), 0};
            memcpy(mempcpy(spare, script->items, first * sizeof *spare), script->items + end,
                   (script->count - end) * sizeof *spare);
            if (!replays(run, candidate, key)) {
                first = end;
                continue;
            }
            spare = script->items;
            *script = candidate;
        }
    }
}

static void shrink(struct sd_pmem_run *run, struct sd_finding *finding, struct sd_arena *arena)
{
    struct sd_words script = finding->settings->pmem->commands;
    struct sd_finding shorter = {0};
    script.items = SD_KEEP(arena, script);
    if (script.count < 2 || !run->scratch_pool.is_named || finding->kind == SD_HANG)
        return;
    sd_pmem_allow_overtime(run, 0);
    /* Most failures show in the first state that is tried, and candidates are then far cheaper. */
    uint64_t budget = run->settings.budget;
    run->settings.budget = SD_MIN(budget, 2U);
    run->settings.budget = replays(run, script, finding->key) ? run->settings.budget : budget;
    drop_lines(run, &script, finding->key, arena);
    run->settings.budget = budget;
    struct sd_error ignored;
    sd_pmem_allow_overtime(run, SD_PMEM_BLAME_SECONDS);
    if (script.count == finding->settings->pmem->commands.count ||
        sd_pmem_play(run, script, &ignored) != SD_OK)
        return;
    struct sd_pmem_account account = show(run, script, finding->key, arena, &shorter);
    /* Another cause may hide behind the same key, and this one must not be lost. */
    if (!account.is_blamed || account.doubt ||
        (finding->sources.count > 0 &&
         (shorter.sources.count == 0 ||
          strcmp(shorter.sources.items[0].name, finding->sources.items[0].name) != 0)))
        return;
    shorter.count = finding->count;
    shorter.calls = finding->calls;
    sd_suspects_merge(&shorter, finding, arena);
    *finding = shorter;
}

void sd_pmem_shrink_findings(struct sd_pmem_run *run, struct sd_arena *arena,
                             struct sd_report *report)
{
    SD_EACH(finding, report->findings)
        shrink(run, finding, arena);
    sd_pmem_allow_overtime(run, 0);
    if (report->findings.count > 0 && run->scratch_pool.program->is_fed &&
        sd_has_halted(&run->scratch_pool.halt))
        SD_PUSH(report->gaps,
                sd_arena_format(arena, "the findings' commands may not be the fewest: %s",
                                sd_halt_reason(&run->scratch_pool.halt)));
}
