#include "traces/facts.h"

#include "base/plural.h"
#include "oracle/verdict.h"
#include "traces/rows.h"

#include <gmp.h>
#include <inttypes.h>
#include <string.h>

enum {
    EXACT_DIGITS = 15
};

static const char *magnitude(const char *digits, struct sd_arena *arena)
{
    size_t length = strlen(digits);
    return length <= EXACT_DIGITS
               ? digits
               : sd_arena_format(arena, "%c.%.2se%zu", digits[0], digits + 1, length - 1);
}

static const char *name_workloads(const struct sd_report *report)
{
    const struct sd_profile *profile = report->settings->profile;
    return report->fuzzing ? profile->fuzzed_workload : profile->workload;
}

static const char *describe_bounded(const struct sd_report *report, const char *workloads,
                                    struct sd_arena *arena)
{
    if (report->fuzzing)
        return sd_arena_format(arena, "no finding in %s; fuzzing proves nothing about others",
                               workloads);
    if (report->bounded_points > 0)
        return sd_arena_format(arena,
                               "no finding in %s, but %" PRIu64 " of %" PRIu64
                               " crash point%s %s covered only in part",
                               workloads, report->bounded_points, report->crash_points,
                               sd_plural(report->crash_points),
                               sd_agree(report->bounded_points, "was", "were"));
    return sd_arena_format(arena, "no finding in %s, but %s", workloads,
                           report->has_sampled_threads ? "threads were covered only in part"
                                                       : report->limits.items[0]);
}

static const char *describe_verdict(const struct sd_report *report, struct sd_arena *arena)
{
    const char *workloads = sd_arena_format(arena, "%" PRIu64 " %s%s", report->workloads,
                                            name_workloads(report), sd_plural(report->workloads));
    size_t accepted = sd_report_accepted(report);
    switch (sd_decide(report).verdict) {
    case SD_CLEAN:
        if (report->workloads == 0)
            return "there was no workload to check";
        return sd_arena_format(arena, "every crash state of %s recovers", workloads);
    case SD_BOUNDED:
        return describe_bounded(report, workloads, arena);
    case SD_VIOLATED:
        return sd_arena_format(
            arena, "%zu finding%s in %s%s", report->findings.count,
            sd_plural(report->findings.count), workloads,
            accepted ? sd_arena_format(arena, "; the baseline accepts %zu", accepted) : "");
    default:
        return sd_arena_format(arena, "no finding in %s, but planned work was left undone",
                               workloads);
    }
}

const char *sd_verdict_sentence(const struct sd_report *report, struct sd_arena *arena)
{
    const char *sentence = describe_verdict(report, arena);
    if (report->workloads_skipped == 0)
        return sentence;
    return sd_arena_format(arena, "%s; %" PRIu64 " %s skipped", sentence, report->workloads_skipped,
                           sd_agree(report->workloads_skipped, "was", "were"));
}

/* Rounding would hide a small remainder. */
static const char *describe_share(const struct sd_report *report, struct sd_arena *arena)
{
    mpz_t missed;
    mpz_t covered;
    mpz_init_set_str(missed, report->crash_states, 10);
    mpz_init_set_str(covered, report->crash_states_covered, 10);
    mpz_sub(missed, missed, covered);
    bool most = mpz_cmp(missed, covered) < 0;
    char *digits = mpz_get_str(sd_arena_take(arena, strlen(report->crash_states) + 3), 10,
                               most ? missed : covered);
    mpz_clears(missed, covered, NULL);
    return sd_arena_format(arena, "%s%s of", most ? "all but " : "", magnitude(digits, arena));
}

static void add_fact(struct sd_words *facts, const char *heading, const char *text)
{
    SD_PUSH(*facts, heading);
    SD_PUSH(*facts, text);
}

static const char *describe_port(const struct sd_settings *settings, struct sd_arena *arena)
{
    struct sd_text text = {0};
    sd_text_add(&text, "%s", sd_settings_line(settings, arena));
    SD_EACH(option, settings->options)
        sd_text_add(&text, ", %s", sd_printable(arena, *option));
    return sd_text_finish(&text, arena);
}

static void add_coverage(const struct sd_report *report, struct sd_arena *arena,
                         struct sd_words *facts)
{
    size_t lines = 0;
    size_t reached = 0;
    SD_EACH(file, report->coverage) {
        lines += file->count;
        reached += file->reached;
    }
    if (lines > 0)
        add_fact(facts, "coverage",
                 sd_arena_format(arena, "%zu of the port's %zu lines (%zu%%)", reached, lines,
                                 100 * reached / lines));
}

static void add_fuzzing(const struct sd_fuzzing *fuzzing, struct sd_arena *arena,
                        struct sd_words *facts)
{
    add_fact(facts, "fuzzed",
             sd_arena_format(
                 arena, "%s%" PRIu64 " PM path%s in %.1f s, the last found after %.1f s",
                 fuzzing->now.branches
                     ? sd_arena_format(arena, "%" PRIu64 " basic block%s and ",
                                       fuzzing->now.branches, sd_plural(fuzzing->now.branches))
                     : "",
                 fuzzing->now.paths, sd_plural(fuzzing->now.paths), fuzzing->now.seconds,
                 fuzzing->last_discovery));
    add_fact(facts, "corpus",
             sd_arena_format(
                 arena, "%" PRIu64 " seed%s%s%s%s", fuzzing->seeds, sd_plural(fuzzing->seeds),
                 fuzzing->corpus ? " in " : ", which only --corpus DIR would have kept",
                 fuzzing->corpus ? sd_printable(arena, fuzzing->corpus) : "",
                 fuzzing->minimized
                     ? sd_arena_format(arena, "; %" PRIu64 " that added nothing %s deleted",
                                       fuzzing->removed, sd_agree(fuzzing->removed, "was", "were"))
                     : ""));
}

static const char *describe_part(const struct sd_report_part *part,
                                 const struct sd_settings *settings, struct sd_arena *arena)
{
    struct sd_text text = {0};
    uint64_t planned = part->workloads_planned;
    sd_text_add(&text, "%s: ", part->name);
    if (part->workloads < planned)
        sd_text_add(&text, "%" PRIu64 " of ", part->workloads);
    sd_text_add(&text, "%" PRIu64 " workload%s", planned, sd_plural(planned));
    if (part->workloads_failing > 0)
        sd_text_add(&text, " (%" PRIu64 " failing)", part->workloads_failing);
    if (part->crash_points > 0)
        sd_text_add(&text, ", %" PRIu64 " crash point%s", part->crash_points,
                    sd_plural(part->crash_points));
    if (part->bounded_points > 0)
        sd_text_add(&text, " (%" PRIu64 " bounded, with a budget of %" PRIu64 ")",
                    part->bounded_points, part->budget);
    if (part->crashes != settings->crashes)
        sd_text_add(&text, ", %" PRIu64 " %s in a row", part->crashes,
                    sd_agree(part->crashes, "crash", "crashes"));
    if (part->background > 0)
        sd_text_add(&text, ", with background actions");
    if (part->workloads > 0)
        sd_text_add(&text, ", in %.1f CPU-seconds", part->cpu_seconds);
    return sd_printable(arena, sd_text_finish(&text, arena));
}

static void add_parts(const struct sd_report *report, struct sd_arena *arena,
                      struct sd_words *facts)
{
    struct sd_words lacking = {0};
    SD_EACH(part, report->parts) {
        add_fact(facts, "part", describe_part(part, report->settings, arena));
        SD_EACH(lack, part->lacking)
            SD_PUSH(lacking, sd_printable(arena, *lack));
    }
    sd_words_sort(&lacking);
    if (lacking.count > 0)
        add_fact(facts, "left out",
                 sd_arena_format(arena, "whatever needs %s", sd_words_join(&lacking, ", ", arena)));
    free(lacking.items);
}

void sd_report_facts(const struct sd_report *report, struct sd_arena *arena, struct sd_words *facts)
{
    const struct sd_settings *settings = report->settings;
    const struct sd_profile *profile = settings->profile;
    bool has_contract = profile->has_contract;
    add_fact(facts, profile->has_port ? "port" : profile->noun, describe_port(settings, arena));
    add_fact(facts, "bounds",
             sd_arena_format(arena, "%s%s%s; %s strategy", report->bounds,
                             has_contract ? "; contract " : "",
                             has_contract ? settings->contract.name : "",
                             sd_strategy_names[settings->strategy]));
    struct sd_text assumed = {0};
    sd_text_add(&assumed, "%s", settings->model_description);
    SD_EACH(assumption, report->assumptions)
        sd_text_add(&assumed, "; %s", *assumption);
    add_fact(facts, "assumed", sd_text_finish(&assumed, arena));
    const char *states = magnitude(report->crash_states, arena);
    const char *share = strcmp(report->crash_states, report->crash_states_covered) == 0
                            ? "all"
                            : describe_share(report, arena);
    add_fact(facts, "covered",
             sd_arena_format(arena,
                             "%s %s state%s at %" PRIu64 " crash point%s, by %" PRIu64
                             " recover%s in %.2f CPU-seconds",
                             share, states, strcmp(states, "1") == 0 ? "" : "s",
                             report->crash_points, sd_plural(report->crash_points),
                             report->recoveries, report->recoveries == 1 ? "y" : "ies",
                             report->cpu_seconds));
    add_parts(report, arena, facts);
    if (profile->has_checker || report->checker_runs > 0)
        add_fact(facts, "checker",
                 sd_arena_format(arena, "%" PRIu64 " run%s", report->checker_runs,
                                 sd_plural(report->checker_runs)));
    if (report->schedules)
        add_fact(facts, "threads",
                 sd_arena_format(arena, "%" PRIu64 " schedule%s%s", report->schedules,
                                 sd_plural(report->schedules),
                                 report->fuzzing
                                     ? sd_arena_format(arena, ", %" PRIu64 " alias pair%s",
                                                       report->fuzzing->alias_pairs,
                                                       sd_plural(report->fuzzing->alias_pairs))
                                     : ""));
    add_coverage(report, arena, facts);
    if (report->fuzzing)
        add_fuzzing(report->fuzzing, arena, facts);
    SD_EACH(limit, report->limits)
        add_fact(facts, "bounded", *limit);
    SD_EACH(gap, report->gaps)
        add_fact(facts, "note", *gap);
    SD_EACH(entry, report->stale)
        add_fact(facts, "stale", *entry);
}
