#include "explore/run/ledger_earlier.h"

#include "explore/run/ledger_diagnostics.h"

#include <inttypes.h>
#include <string.h>

/* ---- How the first search differed ---- */

/* Both are KEY=VALUE. */
static bool is_same_option(const char *a, const char *b)
{
    return strncasecmp(a, b, strcspn(a, "=") + 1) == 0;
}

static bool is_changed_default(const char *former, const struct sd_settings *given,
                               const struct sd_target *target)
{
    SD_EACH(option, given->options) {
        if (is_same_option(former, *option))
            return false;
    }
    SD_EACH(option, target->settings.options) {
        if (strcasecmp(former, *option) == 0)
            return false;
    }
    return true;
}

static const char *list_changed_defaults(const struct sd_settings *given,
                                         const struct sd_target *target, struct sd_arena *arena)
{
    struct sd_text text = {0};
    const char *list = target->port.calls.former_options;
    if (!list || !sd_image_holds_string(list))
        return "";
    for (char *rest = sd_arena_string(arena, list); rest;) {
        const char *former = strsep(&rest, " ");
        if (*former && is_changed_default(former, given, target))
            sd_text_add(&text, "%s%s", text.count ? ", " : "", former);
    }
    return sd_printable(arena, sd_text_finish(&text, arena));
}

static bool has_threads(const struct sd_target *target, const struct sd_plan *plan)
{
    SD_EACH(file, plan->files) {
        if (file->has_threads)
            return true;
    }
    return plan->threads > 0 || target->port.image.spawns;
}

void sd_first_search_omissions(const struct sd_settings *given, const struct sd_target *target,
                               const struct sd_plan *plan, struct sd_arena *arena,
                               struct sd_words *omissions)
{
    const struct sd_settings *settings = &target->settings;
    const char *options = list_changed_defaults(given, target, arena);
    if (settings->profile->has_contract)
        SD_PUSH(*omissions, "tried no clean remount after a call that leaves the device alone");
    SD_PUSH(*omissions, "did not try each single lost write once a crash point's budget was spent");
    SD_PUSH(*omissions,
            "took two bugs that fail alike for one, and passed a run whose calls all fail");
    if (has_threads(target, plan))
        SD_PUSH(*omissions, "let no wait on a condition end spuriously");
    if (plan->singles.count > 0)
        SD_PUSH(*omissions,
                sd_arena_format(arena,
                                "ran only the bounds ace, where the same command now runs %s",
                                sd_plan_describe(plan, arena)));
    if (given->tear == SD_TEAR_DEFAULT && settings->tear != SD_TEAR_WORD)
        SD_PUSH(*omissions,
                sd_arena_format(arena, "took --tear word, where the default is now --tear %s",
                                sd_tear_names[settings->tear]));
    if (*options)
        SD_PUSH(*omissions,
                sd_arena_format(arena, "ran the port with its former defaults: %s", options));
}

void sd_first_search_defaults(struct sd_settings *settings, const char **bounds)
{
    settings->is_stored = true;
    if (settings->tear == SD_TEAR_DEFAULT)
        settings->tear = SD_TEAR_WORD;
    if (bounds && !*bounds)
        *bounds = "ace";
}

void sd_ledger_forget_code(struct sd_ledger *ledger)
{
    struct sd_diagnostics kept = {0};
    SD_EACH(diagnostic, ledger->results.diagnostics) {
        if (sd_diagnostic_forget_code(diagnostic))
            sd_diagnostics_add(&kept, *diagnostic);
    }
    sd_diagnostics_free(&ledger->results.diagnostics);
    ledger->results.diagnostics = kept;
    ledger->reached.count = 0;
}

/* ---- Seeking its failures again ---- */

/* The source's workloads, of which only those that the symptoms name are in a batch. */
struct rerun {
    const struct sd_source *source;
    SD_VEC(uint64_t) numbers;
};

static struct sd_batch rerun_batch(const void *context, uint64_t index)
{
    const struct rerun *rerun = context;
    return (struct sd_batch){.first = rerun->numbers.items[index], .count = 1};
}

static void rerun_workload(const void *context, uint64_t number, struct sd_arena *arena,
                           struct sd_workload *workload)
{
    const struct rerun *rerun = context;
    rerun->source->workload(rerun->source->context, number, arena, workload);
}

static enum sd_status search_again(const struct sd_batch_results *stored,
                                   const struct sd_subject *subject, const struct sd_check *check,
                                   struct sd_ledger *fresh, struct sd_arena *arena,
                                   struct sd_report *report, struct sd_error *err)
{
    struct rerun rerun = {.source = &subject->source};
    struct sd_map seen = {0};
    SD_EACH(symptom, stored->symptoms) {
        if (!sd_map_put(&seen, symptom->workload, 1))
            SD_PUSH(rerun.numbers, symptom->workload);
    }
    struct sd_subject narrowed = *subject;
    narrowed.source.context = &rerun;
    narrowed.source.share = narrowed.source.batch_count = rerun.numbers.count;
    narrowed.source.batch = rerun_batch;
    narrowed.source.workload = rerun_workload;
    enum sd_status status = sd_check_search(
        &narrowed, &(struct sd_check){.jobs = SD_MAX(check->jobs, 1U)}, fresh, arena, report, err);
    sd_map_free(&seen);
    free(rerun.numbers.items);
    return status;
}

/* 0 if the fresh symptom cannot stand for the stored one. Otherwise each bit is a reason why it
 * may, the highest the best. */
static unsigned likeness(const struct sd_symptom *stored, const struct sd_symptom *fresh,
                         bool is_taken)
{
    bool has_its_text = strcmp(stored->text, fresh->text) == 0;
    bool has_its_workload = stored->workload == fresh->workload;
    if (stored->kind != fresh->kind ||
        !(stored->key == fresh->key || has_its_text || has_its_workload))
        return 0;
    const bool reasons[] = {stored->key == fresh->key,
                            has_its_text,
                            has_its_workload && stored->call_count == fresh->call_count,
                            !fresh->is_further,
                            !is_taken,
                            true};
    unsigned bits = 0;
    for (size_t i = 0; i < SD_COUNT(reasons); i++)
        bits = bits << 1 | reasons[i];
    return bits;
}

/* 1 + the index of the fresh symptom that stands for the stored one, or 0. Of several that look
 * alike, each takes the first that is left, since both lists are in the order of the crash points.
 */
static size_t find_counterpart(const struct sd_symptom *stored,
                               const struct sd_batch_results *fresh, bool *taken)
{
    size_t found = 0;
    unsigned best = 0;
    for (size_t i = 0; i < fresh->symptoms.count; i++) {
        unsigned bits = likeness(stored, &fresh->symptoms.items[i], taken[i]);
        if (bits > best) {
            best = bits;
            found = i + 1;
        }
    }
    if (found)
        taken[found - 1] = true;
    return found;
}

static void note_gone(const struct sd_symptom *symptom, struct sd_arena *arena,
                      struct sd_report *report)
{
    report->unfinished = true;
    SD_PUSH(
        report->gaps,
        sd_printable(arena, sd_arena_format(arena,
                                            "a ledger holds a failure of workload %" PRIu64
                                            " that does not recur, so run the check again: %s: %s",
                                            symptom->workload + 1, sd_kind_names[symptom->kind],
                                            symptom->text)));
}

/* `results` has no symptom. */
static void take_counterparts(const struct sd_batch_results *stored,
                              const struct sd_batch_results *fresh,
                              struct sd_batch_results *results, struct sd_arena *arena,
                              struct sd_report *report)
{
    bool *taken = SD_NEW(arena, bool, fresh->symptoms.count);
    uint32_t *renewed = SD_NEW(arena, uint32_t, stored->symptoms.count); /* 1 + an index, or 0. */
    for (size_t i = 0; i < stored->symptoms.count; i++) {
        size_t found = find_counterpart(&stored->symptoms.items[i], fresh, taken);
        if (!found) {
            note_gone(&stored->symptoms.items[i], arena, report);
            continue;
        }
        struct sd_symptom symptom = fresh->symptoms.items[found - 1];
        symptom.state = NULL;
        renewed[i] = 1 + sd_batch_results_add_symptom(results, &symptom);
    }
    SD_EACH(syndrome, stored->syndromes) {
        uint32_t *members = SD_NEW(arena, uint32_t, syndrome->count);
        size_t count = 0;
        for (size_t i = 0; i < syndrome->count; i++) {
            if (renewed[syndrome->symptoms[i]])
                members[count++] = renewed[syndrome->symptoms[i]] - 1;
        }
        sd_batch_results_add_syndrome(
            results, (struct sd_syndrome){
                         .symptoms = members, .count = count, .workloads = syndrome->workloads});
    }
}

enum sd_status sd_ledger_renew_symptoms(struct sd_ledger *ledger, const struct sd_subject *subject,
                                        const struct sd_check *check, struct sd_arena *arena,
                                        struct sd_report *report, struct sd_error *err)
{
    struct sd_batch_results *results = &ledger->results;
    if (results->symptoms.count == 0)
        return SD_OK;
    struct sd_ledger fresh;
    sd_ledger_init(&fresh);
    enum sd_status status = search_again(results, subject, check, &fresh, arena, report, err);
    if (status == SD_OK) {
        struct sd_batch_results stored = {0};
        stored.symptoms.items = SD_KEEP(arena, results->symptoms);
        stored.symptoms.count = results->symptoms.count;
        stored.syndromes.items = SD_KEEP(arena, results->syndromes);
        stored.syndromes.count = results->syndromes.count;
        results->symptoms.count = results->syndromes.count = 0;
        sd_map_clear(&results->symptom_index);
        sd_map_clear(&results->syndrome_index);
        take_counterparts(&stored, &fresh.results, results, arena, report);
        sd_ledger_assert(ledger);
    }
    sd_ledger_free(&fresh);
    return status;
}
