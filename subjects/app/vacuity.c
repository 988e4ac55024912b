#include "subjects/app/vacuity.h"

#include "models/reference/effects.h"
#include "oracle/compare.h"
#include "oracle/crash_trees.h"
#include "sim/record/program/checker.h"
#include "sim/record/program/originals.h"

/* If the final state differs from the real folder, *mismatch says how. */
static enum sd_status verify(const struct sd_program *program, struct sd_arena *arena,
                             const char **mismatch, struct sd_error *err)
{
    struct sd_crash_trees crash_trees;
    struct sd_view real;
    sd_crash_trees_init(&crash_trees, program);
    struct sd_expected replayed = {
        .view = sd_program_whole(program, &crash_trees.final, &crash_trees.arena)};
    enum sd_status status =
        sd_originals_contrast(program, &replayed.view, &real, &crash_trees.arena, err);
    const char *disturbed = sd_originals_disturbed(program);
    if (status == SD_OK && disturbed) {
        *mismatch = sd_arena_format(arena, "%s has been written", sd_quoted(arena, disturbed));
    } else if (status == SD_OK) {
        struct sd_difference difference =
            sd_compare(&real, &replayed, &(struct sd_contract){0}, NULL);
        *mismatch = difference.kind == SD_SAME
                        ? NULL
                        : sd_printable(arena, sd_difference_text(arena, &difference));
    }
    if (status == SD_OK && program->check && !*mismatch) {
        struct sd_problem problem = sd_crash_trees_judge(
            &crash_trees,
            &(struct sd_crash_tree){.view = crash_trees.final,
                                    .printed = sd_program_printed(program, program->calls.count)},
            arena, NULL);
        if (*crash_trees.failure.message)
            status = sd_fail(err, SD_ESYSTEM, "%.900s", crash_trees.failure.message);
        else if (problem.kind)
            status = sd_fail(err, SD_EINPUT,
                             "even without a crash, on a copy of the program's final state, %s",
                             problem.text);
    }
    sd_crash_trees_free(&crash_trees);
    return status;
}

/* In the folder before the run. */
static uint64_t count_old_bytes(const struct sd_program *program)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < program->setup_count; i++) {
        const struct sd_call *call = &program->calls.items[i].call;
        bytes += call->op == SD_WRITE ? call->length : 0;
    }
    SD_EACH(entry, program->bystanders)
        bytes += entry->attributes.type == SUNDEW_FILE ? entry->content.size : 0;
    return bytes;
}

static bool destroys_old_data(const struct sd_program *program)
{
    struct sd_arena arena = {0};
    bool destroys = sd_effects_of(program, &arena).destroys;
    sd_arena_free(&arena);
    return destroys;
}

/* Why no crash could have been a finding, or NULL. */
static const char *find_vacuity(const struct sd_program *program, const struct sd_doubts *doubts,
                                struct sd_arena *arena)
{
    struct sd_crash_trees crash_trees;
    sd_crash_trees_init(&crash_trees, program);
    struct sd_exposure exposure = sd_crash_trees_exposure(&crash_trees);
    sd_crash_trees_free(&crash_trees);
    const char *elsewhere = doubts->old_data
                                ? sd_arena_format(arena, ", but it changed %s, which lies outside",
                                                  sd_quoted(arena, doubts->old_data))
                                : "";
    if (!exposure.changes)
        return sd_arena_format(arena, "the program changed nothing in the folder%s", elsewhere);
    if (program->check || program->durable)
        return NULL;
    if (exposure.most_bytes < program->threshold)
        return sd_arena_format(
            arena, "the files that the program changed in the folder never hold %s%s",
            exposure.most_bytes ? "as many bytes as --threshold" : "a byte to lose", elsewhere);
    if (doubts->old_data &&
        (exposure.fewest_bytes < program->threshold || !destroys_old_data(program)))
        return sd_arena_format(arena, "the program put no data at risk in the folder%s", elsewhere);
    if (count_old_bytes(program) < program->threshold)
        return "the folder held no data to lose before the run, and the count of lost bytes accepts a return to that; judge by --check or --durable";
    return NULL;
}

/* The command has run on the first state and the last. If it saw nothing there that a crash could
 * have left otherwise, it would do the same on every crash tree. */
static enum sd_status require_a_look(const struct sd_program *program, struct sd_error *err)
{
    if (!program->check || program->durable || sd_checker_saw_a_change(program->checker))
        return SD_OK;
    return sd_fail(
        err, SD_EINPUT,
        "the check command never looks at a file that the program changed, so it could not fail; it runs in a copy of each crash tree, so it must name files relative to its working directory");
}

/* A crash before the first call leaves that, whatever the program does. */
static enum sd_status require_a_sound_start(const struct sd_program *program,
                                            struct sd_arena *arena, struct sd_error *err)
{
    if (!program->check)
        return SD_OK;
    struct sd_crash_trees crash_trees;
    sd_crash_trees_init(&crash_trees, program);
    const struct sd_crash_tree start = {
        .live = sd_crash_trees_after(&crash_trees, program->setup_count)};
    const char *objection =
        sd_arena_string(arena, sd_crash_trees_judge(&crash_trees, &start, arena, NULL).text);
    sd_crash_trees_free(&crash_trees);
    SD_TRY(sd_checker_status(program->checker, err));
    if (!objection)
        return SD_OK;
    return sd_fail(
        err, SD_EINPUT,
        "on a copy of the folder as it was before the run, %s; a crash can always leave that, so the check command must accept it, and can tell from SUNDEW_OUTPUT what the program had promised",
        objection);
}

enum sd_status sd_program_vet(const struct sd_program *program, const struct sd_doubts *doubts,
                              struct sd_arena *arena, const char **why, struct sd_error *err)
{
    *why = doubts->stopped ? sd_arena_format(arena, "%s while the program ran", doubts->stopped)
                           : doubts->linked_change;
    if (*why)
        return SD_OK;
    const char *mismatch = NULL;
    SD_TRY(verify(program, arena, &mismatch, err));
    if (mismatch)
        *why = sd_arena_format(arena, "the recording misses a change: in the real folder, %s",
                               mismatch);
    else if (program->is_partial)
        *why = "the recording may miss changes that the program later undid";
    else
        *why = find_vacuity(program, doubts, arena);
    if (*why)
        return SD_OK;
    SD_TRY(require_a_sound_start(program, arena, err));
    const char *shortfall = program->check ? sd_checker_shortfall(program->checker) : NULL;
    if (!shortfall)
        return require_a_look(program, err);
    *why = sd_arena_format(arena, "%s before the first crash", shortfall);
    return SD_OK;
}
