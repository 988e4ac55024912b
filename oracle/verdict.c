#include "oracle/verdict.h"

#include <string.h>

static bool is_excused(const struct sd_report *report, const char *call)
{
    SD_EACH(excused, report->excused) {
        if (strcasecmp(*excused, call) == 0)
            return true;
    }
    return false;
}

struct sd_words sd_unexcused_calls(const struct sd_report *report, struct sd_arena *arena)
{
    struct sd_words calls = {SD_NEW(arena, const char *, report->lacking.count), 0, 0};
    SD_EACH(call, report->lacking) {
        if (!is_excused(report, *call))
            calls.items[calls.count++] = *call;
    }
    return calls;
}

static bool is_undone(const struct sd_report *report)
{
    bool undone = report->unfinished;
    SD_EACH(call, report->lacking)
        undone = undone || (report->must_be_exhaustive && !is_excused(report, *call)); /* V4 */
    return undone;
}

struct sd_decision sd_decide(const struct sd_report *report)
{
    bool undone = is_undone(report);
    bool limited =
        report->bounded_points > 0 || report->has_sampled_threads || report->limits.count > 0;
    struct sd_decision decision = {SD_CLEAN, SD_EXIT_PASSED};
    if (report->findings.count > 0)
        decision.verdict = SD_VIOLATED;
    else if (undone)
        decision.verdict = SD_INCOMPLETE;
    else if (limited)
        decision.verdict = SD_BOUNDED;

    if (sd_report_accepted(report) < report->findings.count)
        decision.exit_code = SD_EXIT_VIOLATED;
    else if (undone || (report->must_be_exhaustive && (limited || report->cut_short > 0)))
        decision.exit_code = SD_EXIT_INCOMPLETE;
    return decision;
}
