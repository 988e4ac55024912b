/* traces/baseline.h: the findings that a project has accepted.
 *
 * An entry (entry.h) names the kinds and the calls that may fail, and each culprit line by its
 * file's name and its text, so it survives edits that move lines. */
#ifndef SD_TRACES_BASELINE_H
#define SD_TRACES_BASELINE_H

#include "models/formats/xml.h"
#include "oracle/report.h"

struct sd_baseline {
    struct sd_xml xml; /* Has no root if the file does not exist yet. */
};

/* Close the baseline whatever the result. */
enum sd_status sd_baseline_open(struct sd_baseline *baseline, const char *file, bool may_be_missing,
                                struct sd_arena *arena, struct sd_error *err);
void sd_baseline_close(struct sd_baseline *baseline);

/* Marks the accepted findings. If the run was whole, lists the entries that match none. */
void sd_baseline_apply(const struct sd_baseline *baseline, struct sd_report *report);

/* Whether it would accept all of these parts, of a run that still goes on. */
bool sd_baseline_accepts(const struct sd_baseline *baseline, const struct sd_report *report);

/* A <races> element passes races before they are findings, so it is never stale. */
bool sd_baseline_lists_races(const struct sd_baseline *baseline);
/* Of what they pass, without their reasons. 0 if there are none. */
uint64_t sd_baseline_hash_races(const struct sd_baseline *baseline);
bool sd_baseline_passes_race(const struct sd_baseline *baseline, const struct sd_settings *settings,
                             const struct sd_location lines[2], const bool writes[2]);

/* Rewrites the file so that it accepts every finding. An entry goes only once each kind of run that
 * has met it has been whole, and met it no more. Lists the entries that match none. */
enum sd_status sd_baseline_update(struct sd_baseline *baseline, struct sd_report *report,
                                  struct sd_error *err);

#endif
