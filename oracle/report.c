#include "oracle/report.h"

const char *const sd_verdict_names[SD_VERDICT_COUNT] = {"clean", "bounded", "violated",
                                                        "incomplete"};

void sd_report_free(struct sd_report *report)
{
    free(report->findings.items);
    free(report->warnings.items);
    free(report->coverage.items);
    free(report->assumptions.items);
    free(report->limits.items);
    free(report->gaps.items);
    free(report->stale.items);
    *report = (struct sd_report){0};
}

size_t sd_report_accepted(const struct sd_report *report)
{
    size_t accepted = 0;
    SD_EACH(finding, report->findings)
        accepted += finding->accepted;
    return accepted;
}

const char *sd_mutant_status(const struct sd_mutant *mutant)
{
    if (mutant->finding)
        return "needed";
    return mutant->verdict == SD_INCOMPLETE ? "unknown" : "not needed";
}
