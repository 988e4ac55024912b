/* subjects/simulator/parts.h: the runner's functions that lie outside simulator.c. Each is as
 * explore/subject/runner.h says. */
#ifndef SD_SUBJECTS_SIMULATOR_PARTS_H
#define SD_SUBJECTS_SIMULATOR_PARTS_H

#include "subjects/simulator/simulator.h"

/* ---- verdict.c ---- */

void sd_simulator_conclude(void *context, const struct sd_search_summary *summary,
                           struct sd_arena *arena, struct sd_report *report);

/* ---- variants.c ---- */

/* Before the target is ever reopened. Does nothing unless a part of the plan has a variant. */
void sd_simulator_prepare_variants(struct sd_simulator *simulator, struct sd_source *source);

/* Reopens the target with the variant's options, or for NULL with the run's. No session may be
 * open. If the variant cannot be had, it sets `variant_lack`, and the target has the run's. */
void sd_simulator_enter_variant(struct sd_simulator *simulator, const char *name);

/* ---- sources.c ---- */

struct sd_location sd_simulator_locate(void *context, uint32_t frame, struct sd_arena *arena);
void sd_simulator_forget_lines(struct sd_simulator *simulator); /* Those that it has located. */
struct sd_call_site sd_simulator_own_frames(void *context, const struct sd_call_site *site,
                                            const struct sd_call_site *other);
void sd_simulator_blame(void *context, struct sd_evidence *evidence, struct sd_arena *arena,
                        struct sd_finding *finding);

/* ---- outline.c ---- */

void sd_simulator_outline(void *context, const struct sd_evidence *evidence, struct sd_arena *arena,
                          struct sd_spans *spans);
const char *sd_simulator_label(void *context, const struct sd_span *span, size_t event,
                               struct sd_arena *arena);
void sd_simulator_name_store(void *context, const struct sd_span *span, size_t event,
                             struct sd_arena *arena, struct sd_shown_event *shown);
void sd_simulator_attribute(void *context, const struct sd_evidence *evidence,
                            const struct sd_span *span, size_t index, struct sd_arena *arena,
                            struct sd_shown_event *shown);

/* Of a frame of sd_simulator_own_frames, which may be an inlined call. */
uint32_t sd_racing_frame(struct sd_target *target, uint32_t address); /* See sd_racing_call. */
struct sd_source_line sd_frame_line(struct sd_target *target, uint32_t frame);
const char *sd_frame_function(struct sd_target *target, uint32_t frame); /* Or NULL. */
bool sd_is_own_frame(struct sd_target *target, uint32_t frame);

/* Under which the timeline shows the first event of the run that crash number `depth` cuts. */
uint64_t sd_witness_first_number(const struct sd_witness *witness, size_t depth);

/* The stack that stands for a store which is no culprit: its dirtier's, or what is above the
 * driver.
 */
struct sd_call_site sd_store_frames(void *context, const struct sd_span *span,
                                    const struct sd_event *store);

/* ---- recovery_lanes.c ---- */

void sd_simulator_follow(void *context, const struct sd_evidence *evidence, struct sd_arena *arena,
                         struct sd_finding *finding);

/* ---- words.c ---- */

void sd_simulator_describe(void *context, struct sd_evidence *evidence, struct sd_arena *arena,
                           struct sd_finding *finding);
const char *sd_simulator_suggest(void *context, const struct sd_workload *workload,
                                 struct sd_finding *finding, struct sd_arena *arena);

/* Gives the finding its summary and its outcomes. */
void sd_witness_describe(const struct sd_witness *witness, struct sd_arena *arena,
                         struct sd_finding *finding);

/* The name of the call that fails. */
const char *sd_witness_call(const struct sd_witness *witness, struct sd_arena *arena);

/* A unit's operation goes by its own name. */
static inline const char *sd_call_name(const struct sd_call *call)
{
    return call->op == SD_RUN ? call->target : sd_op_name(call->op);
}

#endif
