/* oracle/recover.c: one recovery, and the verdict on it. */
#include "oracle/oracle.h"

#include "oracle/codes.h"
#include "oracle/repaired.h"
#include "oracle/unordered.h"
#include "sim/machine/watch.h"

void sd_oracle_mount(const struct sd_oracle *oracle, const struct sd_reference *reference,
                     struct sd_log *log, struct sd_arena *arena, struct sd_outcome *outcome)
{
    *outcome = (struct sd_outcome){0};
    sd_run.stamp = SD_RECOVERY_STAMP;
    sd_record_start(log);
    int64_t result = sd_drive_mount(oracle->port);
    if (result == 0)
        outcome->early = sd_oracle_walk(oracle, reference, arena, &outcome->view);
    else
        outcome->early = sd_problem(arena, SD_UNMOUNTABLE, "mount-fails", "mount fails with %s",
                                    sd_result_text(arena, result));
    sd_problem_place(&outcome->early, result == 0 ? "while the tree is read" : "in mount", arena);
    sd_record_stop();
}

/* The probe may itself fill the device. It then starts again from `recovered`, and takes less. */
static struct sd_problem probe(const struct sd_oracle *oracle, const struct sd_reference *reference,
                               const struct sd_view *view, const struct sd_mark *recovered,
                               struct sd_arena *arena)
{
    struct sd_problem refusal = sd_oracle_probe(oracle, reference, view, arena);
    if (!refusal.lacks_space ||
        !sd_oracle_is_cramped(oracle, reference, view, (struct sd_demand){0}))
        return refusal;
    sd_memory_rollback(recovered);
    sd_run.stamp = SD_RECOVERY_STAMP;
    struct sd_problem problem = sd_oracle_probe_sparingly(oracle, reference, view, arena);
    return problem.kind == SD_LEAK ? refusal : problem;
}

static struct sd_problem check_and_probe(const struct sd_oracle *oracle,
                                         const struct sd_reference *reference,
                                         const struct sd_view *view,
                                         const struct sd_mark *recovered, struct sd_arena *arena)
{
    const char *objection = sd_drive_check(oracle->port, arena);
    struct sd_problem invariant = {0};
    if (objection || sd_run.fault.kind != SD_NO_FAULT)
        invariant = sd_problem(arena, SD_INVARIANT, "check-objects", "the port's check fails: %s",
                               objection ? objection : "");
    if (invariant.kind && invariant.kind != SD_INVARIANT)
        return invariant;
    /* What a user would notice is the better report, so the probe has the first word. */
    struct sd_problem problem = probe(oracle, reference, view, recovered, arena);
    return problem.kind ? problem : invariant;
}

void sd_oracle_recover(const struct sd_oracle *oracle, const struct sd_reference *reference,
                       struct sd_probing probing, struct sd_log *log, struct sd_arena *arena,
                       struct sd_outcome *outcome)
{
    sd_oracle_mount(oracle, reference, log, arena, outcome);
    if (outcome->early.kind || oracle->skips_probe)
        return;
    /* What follows is the checker's doing, not a path that recovery takes. */
    struct sd_watch watch = sd_watch;
    sd_watch.on_device = NULL;
    if (probing.extent != SD_FIRST_CALLS) {
        struct sd_mark recovered = sd_memory_mark();
        outcome->late = check_and_probe(oracle, reference, &outcome->view, &recovered, arena);
        if (!outcome->late.kind && probing.extent != SD_NO_ROUND &&
            sd_oracle_can_empty(oracle, &outcome->view))
            outcome->late = sd_oracle_refill(oracle, reference, &outcome->view, arena);
        sd_memory_rollback(&recovered);
        sd_run.stamp = SD_RECOVERY_STAMP;
    }
    if (!outcome->late.kind && probing.extent != SD_NO_ROUND)
        sd_oracle_follow_up(oracle, reference, probing.extent, probing.is_logged ? log : NULL,
                            arena, outcome);
    sd_watch = watch;
}

static const char *describe(struct sd_arena *arena, const struct sd_difference *old,
                            const struct sd_difference *new)
{
    const char *old_text = sd_difference_text(arena, old);
    const char *new_text = sd_difference_text(arena, new);
    if (old->kind != new->kind || old->kind == SD_SAME)
        return sd_arena_format(arena, "the tree is neither old (%s) nor new (%s)", old_text,
                               new_text);
    const char *old_path = sd_quoted(arena, old->path);
    const char *new_path = sd_quoted(arena, new->path);
    bool same_path = sd_path_compare(old->path, new->path) == 0;
    if (same_path && old->offset == new->offset && old->expected == new->expected)
        return new_text;
    if (old->kind == SD_MISSING)
        return sd_arena_format(arena, "neither %s nor %s exists", old_path, new_path);
    if (old->kind == SD_EXTRA)
        return sd_arena_format(arena, "both %s and %s exist", new_path, old_path);
    if (old->kind == SD_WRONG_BYTE && same_path)
        return sd_arena_format(arena, "%s holds neither its old nor its new data", new_path);
    return sd_arena_format(arena, "the tree is neither old (%s) nor new (%s)", old_text, new_text);
}

struct sd_problem sd_oracle_judge(const struct sd_oracle *oracle, const struct sd_outcome *outcome,
                                  struct sd_allowed allowed, const struct sd_words *paths,
                                  enum sd_kind kind, struct sd_space *space, struct sd_arena *arena)
{
    if (outcome->early.kind)
        return outcome->early;
    if (oracle->contract->keeps == SD_KEEPS_NOTHING &&
        (kind == SD_ATOMICITY || kind == SD_DURABILITY))
        return outcome->late;
    if (oracle->contract->is_repaired && (kind == SD_ATOMICITY || kind == SD_DURABILITY)) {
        struct sd_problem problem =
            sd_judge_repaired(&outcome->view, allowed, paths, kind, space, arena);
        return problem.kind ? problem : outcome->late;
    }
    /* With one tree in the history, the rules allow just that tree. */
    if (oracle->contract->is_unordered && allowed.count > 1) {
        struct sd_problem problem =
            sd_judge_unordered(&outcome->view, allowed, oracle->contract, kind, space, arena);
        return problem.kind ? problem : outcome->late;
    }
    if (!sd_find_violation(&outcome->view, allowed, oracle->contract, space))
        return outcome->late;
    const struct sd_expected *newest = &allowed.items[allowed.count - 1];
    struct sd_difference new = sd_compare(&outcome->view, newest, oracle->contract, space);
    struct sd_difference old =
        allowed.count > 1 ? sd_compare(&outcome->view, newest - 1, oracle->contract, space) : new;
    struct sd_problem problem = {.kind = kind,
                                 .text = describe(arena, &old, &new),
                                 .name = sd_difference_name(old.kind),
                                 .detail = sd_difference_name(new.kind)};
    problem.shape = sd_code_of(SD_DIFFERENCE_NAMES, problem.name) << 8 ^
                    sd_code_of(SD_DIFFERENCE_NAMES, problem.detail);
    return problem;
}
