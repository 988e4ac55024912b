#include "explore/pmem/findings.h"

#include "explore/findings.h"

#include <string.h>
#include <sys/wait.h>

enum {
    CANDIDATE_LIMIT = 120
};

static bool has_died(const struct sd_pmem_run *run)
{
    return WIFSIGNALED(run->take.ending.status) && !run->take.ending.has_hung;
}

/* In the chapter of the script's last line. `finding` may be NULL. */
static bool shows(struct sd_pmem_run *run, struct sd_words script, uint64_t key,
                  struct sd_arena *arena, struct sd_finding *finding)
{
    if (key == SD_CRASH_FREE_KEY && finding && has_died(run))
        sd_pmem_explain_exit(run, script, arena, finding);
    if (key == SD_CRASH_FREE_KEY)
        return has_died(run);
    size_t chapter = script.count - run->earlier;
    if (chapter >= run->take.recording.chapters.count)
        return false;
    struct sd_hunt hunt = {.key = key};
    run->hunt = &hunt;
    *run->trouble.message = '\0';
    sd_pmem_crash(run, chapter);
    run->hunt = NULL;
    script.count = run->stage.program->is_fed ? script.count : 0;
    bool found = hunt.found && (!finding || sd_pmem_explain(run, &hunt, script, arena, finding));
    sd_arena_free(&hunt.arena);
    return found;
}

bool sd_pmem_add_finding(struct sd_pmem_run *run, const struct sd_symptom *symptom,
                         struct sd_words script, uint64_t count, struct sd_arena *arena,
                         struct sd_report *report)
{
    struct sd_finding finding;
    script.count = symptom->call_count;
    if (!shows(run, script, symptom->key, arena, &finding))
        return false;
    size_t position = sd_findings_merge(report, &finding, arena);
    report->findings.items[position - 1].count += count;
    return true;
}

static bool replays(struct sd_pmem_run *run, struct sd_words script, uint64_t key)
{
    struct sd_error ignored;
    return sd_pmem_play(run, script, &ignored) == SD_OK &&
           (key == SD_CRASH_FREE_KEY || run->take.missed == UINT64_MAX) &&
           shows(run, script, key, NULL, NULL);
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
    struct sd_words script = finding->setup->pmem->commands;
    struct sd_finding shorter;
    script.items = SD_KEEP(arena, script);
    if (script.count < 2 || !run->stage.is_named || finding->kind == SD_HANG)
        return;
    /* Most failures show in the first state that is tried, and candidates are then far cheaper. */
    uint64_t budget = run->setup.budget;
    run->setup.budget = SD_MIN(budget, 2U);
    run->setup.budget = replays(run, script, finding->key) ? run->setup.budget : budget;
    drop_lines(run, &script, finding->key, arena);
    run->setup.budget = budget;
    struct sd_error ignored;
    if (script.count == finding->setup->pmem->commands.count ||
        sd_pmem_play(run, script, &ignored) != SD_OK ||
        !shows(run, script, finding->key, arena, &shorter))
        return;
    /* Another cause may hide behind the same key, and this one must not be lost. */
    if (finding->sources.count > 0 &&
        (shorter.sources.count == 0 ||
         strcmp(shorter.sources.items[0].name, finding->sources.items[0].name) != 0))
        return;
    shorter.count = finding->count;
    shorter.calls = finding->calls;
    *finding = shorter;
}

void sd_pmem_shrink_findings(struct sd_pmem_run *run, struct sd_arena *arena,
                             struct sd_report *report)
{
    SD_EACH(finding, report->findings)
        shrink(run, finding, arena);
}
