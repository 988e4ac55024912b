#include "subjects/app/binding.h"

#include "base/plural.h"
#include "subjects/app/bystanders.h"
#include "subjects/app/call_fates.h"
#include "subjects/app/call_list.h"
#include "subjects/app/outputs.h"
#include "subjects/app/profile.h"
#include "subjects/app/torn_writes.h"
#include "subjects/app/windows/runner.h"

#include <inttypes.h>
#include <string.h>

/* ---- The judge ---- */

/* `origin` is that of a replay's latest recorded call. */
static struct sd_made made_at(const struct sd_app *app, size_t origin)
{
    const struct sd_program *program = app->crash_trees.program;
    if (program->windowing)
        return program->windowing->slicer.slice.made.items[origin];
    origin = SD_MAX(origin, program->setup_count);
    return (struct sd_made){origin, origin};
}

/* How many of the program's calls have started. */
static struct sd_made count_made(const struct sd_app *app, const struct sd_position *position)
{
    return made_at(app, ((const struct sd_reference *)position->reference)->origin);
}

/* Whether the last of those has returned. */
static bool is_between_calls(const struct sd_position *position)
{
    return !position->call->origin ||
           (position->occasion == SD_CRASH_AFTER_STEP && position->is_last_step);
}

static bool has_exited(const struct sd_app *app, const struct sd_position *position)
{
    return count_made(app, position).most == app->crash_trees.program->calls.count &&
           is_between_calls(position);
}

/* Judges the tree with each output that the crash can leave. It keeps the first that fails. */
static struct sd_problem judge_outputs(struct sd_app *app, const struct sd_position *position,
                                       struct sd_crash_tree *tree, struct sd_arena *arena)
{
    const struct sd_made made = count_made(app, position);
    const struct sd_outputs outputs =
        sd_outputs_between(app->crash_trees.program, made.least, made.most);
    size_t count = is_between_calls(position) ? outputs.count : 0;
    for (size_t i = 0; i <= count; i++) {
        tree->printed = i > 0 ? outputs.items[i - 1].size : outputs.first;
        tree->has_exited = i == count && has_exited(app, position) && position->is_last_step;
        struct sd_problem problem = sd_crash_trees_judge(&app->crash_trees, tree, arena, NULL);
        if (problem.kind && !app->signs)
            return problem;
        if (problem.kind)
            sd_app_signs_add(app->signs, &app->crash_trees, tree, made.least, &problem, arena);
    }
    return (struct sd_problem){0};
}

/* Makes a slice's tree the whole program's. False if it is sure to pass, which saves that. */
static bool expand(struct sd_app *app, const struct sd_position *position,
                   struct sd_crash_tree *tree, struct sd_histogram *bytes, struct sd_arena *arena)
{
    const struct sd_program *program = app->crash_trees.program;
    struct sd_slicer *slicer = &program->windowing->slicer;
    if (!program->check) {
        sd_slice_count(slicer, &tree->view, bytes);
        tree->bytes = bytes;
        if (!(program->durable && has_exited(app, position)) &&
            sd_snapshots_are_near(sd_crash_trees_snapshots(&app->crash_trees), bytes,
                                  program->threshold))
            return false;
    }
    tree->view = sd_slice_expand(slicer, &tree->view, arena);
    return true;
}

static struct sd_problem judge(void *state, const struct sd_position *position, const void *opaque,
                               struct sd_space *space, struct sd_arena *arena)
{
    struct sd_app *app = state;
    const struct sd_outcome *outcome = opaque;
    if (!sd_is_crash(position->occasion) || outcome->early.kind)
        return sd_posix_judge.judge(&app->fs, position, outcome, space, arena);
    app->crash_trees.stop = position->stop;
    struct sd_crash_tree tree = {.view = outcome->view};
    struct sd_histogram bytes;
    if (app->crash_trees.program->windowing && !expand(app, position, &tree, &bytes, arena))
        return (struct sd_problem){0};
    return judge_outputs(app, position, &tree, arena);
}

struct judging {
    struct sd_app *app;
    const struct sd_position *position;
};

static struct sd_problem judge_tree(void *context, const struct sd_view *crash_tree,
                                    struct sd_arena *arena)
{
    const struct judging *judging = context;
    return judge(judging->app, judging->position, &(struct sd_outcome){.view = *crash_tree}, NULL,
                 arena);
}

static struct sd_problem judge_each(void *state, const struct sd_position *position,
                                    const void *opaque, struct sd_class *class,
                                    struct sd_arena *arena)
{
    struct sd_app *app = state;
    const struct sd_outcome *outcome = opaque;
    struct judging judging = {.app = app, .position = position};
    if (app->crash_trees.program->merges_stores)
        class->crash->sampled = true;
    if (outcome->early.kind)
        return outcome->early;
    const struct sd_tree_trial trial = {
        .context = &judging, .judge = judge_tree, .budget = app->budget, .stop = position->stop};
    return sd_try_torn_writes(&trial, &outcome->view, class, arena);
}

/* Only the exit does, and a call after which the program prints. */
static bool promises(void *state, const void *reference, const struct sd_call *step)
{
    (void)reference;
    const struct sd_program *program = ((const struct sd_app *)state)->crash_trees.program;
    const struct sd_made made = made_at(state, step->origin);
    return step->origin && (made.most == program->calls.count ||
                            sd_outputs_between(program, made.least, made.most).count > 0);
}

static const char *name_cause(const struct sd_port *port, const struct sd_call *last)
{
    const char *commit = port->roles[SD_COMMITS_METADATA];
    if (last->origin)
        return "that call";
    if (last->op == SD_SYNC)
        return "a full writeback";
    if (last->op == SD_BACKGROUND && commit && strcmp(last->target, commit) == 0)
        return "a journal commit";
    return "a writeback";
}

static const char *describe_crash(const struct sd_app *app, const struct sd_position *position,
                                  struct sd_arena *arena)
{
    bool is_over = has_exited(app, position);
    if (is_over && position->call->origin)
        return "after the program has exited";
    return sd_arena_format(arena, "%s %s%s",
                           position->occasion == SD_CRASH_AFTER_STEP ? "after" : "during",
                           name_cause(app->fs.oracle.port, position->call),
                           is_over ? ", once the program has exited" : "");
}

static void show(void *state, const struct sd_position *position, const void *opaque,
                 struct sd_finding *finding, struct sd_arena *arena)
{
    struct sd_app *app = state;
    const struct sd_outcome *outcome = opaque;
    if (!sd_is_crash(position->occasion) || outcome->early.kind)
        return;
    struct sd_crash_tree tree = {.view = outcome->view};
    struct sd_histogram bytes;
    size_t made = count_made(app, position).least;
    if (app->crash_trees.program->windowing)
        expand(app, position, &tree, &bytes, arena);
    judge_outputs(app, position, &tree, arena);
    struct sd_program_crash crash = {
        .tree = &tree,
        .made = made,
        .fates = sd_infer_call_fates(&app->crash_trees.changes, made, &tree.view, arena),
        .later_crashes = position->later_crashes,
        .when = describe_crash(app, position, arena)};
    crash.bystanders = sd_find_bystanders(&app->crash_trees, &crash, arena);
    sd_show_program_crash(&app->crash_trees, &crash, finding, arena);
}

static const char *trouble(const void *state)
{
    const char *message = ((const struct sd_app *)state)->crash_trees.failure.message;
    return *message ? message : NULL;
}

static const char *describe_shortfall(const struct sd_settings *settings, bool is_in_recovery,
                                      struct sd_arena *arena)
{
    if (settings->strategy == SD_LAZY && !is_in_recovery)
        return "at some crash points each write was lost or torn, but not in every combination";
    if (settings->strategy != SD_DROPS)
        return NULL;
    return sd_arena_format(
        arena, "some crash points got only %" PRIu64 " %s with the fewest dropped writes",
        settings->budget, sd_agree(settings->budget, "crash tree, that", "crash trees, those"));
}

static const struct sd_judge loss_judge = {.judge = judge,
                                           .promises = promises,
                                           .grouping = SD_BY_KIND,
                                           .judge_each = judge_each,
                                           .contrast = sd_fs_contrast,
                                           .show = show,
                                           .trouble = trouble,
                                           .describe_shortfall = describe_shortfall,
                                           .is_dear = true};

/* ---- The binding ---- */

static bool claims(const struct sd_target *target)
{
    return sd_program_of(&target->settings) != NULL;
}

static enum sd_status configure(struct sd_target *target, const char *contract,
                                struct sd_error *err)
{
    (void)contract;
    const struct sd_program *program = sd_program_of(&target->settings);
    struct sd_port *port = &target->port;
    if (!sd_fs_binding.claims(target))
        return sd_fail(err, SD_EINPUT, "%s is not a file system", target->settings.target);
    /* The reference judges no crash, so it need keep no history. */
    target->settings.contract = (struct sd_contract){.name = "none"};
    target->settings.default_memory = SD_PROGRAM_MEGABYTES;
    port->runs_program = true;
    if (program->windowing) {
        port->needed_bytes = program->windowing->needed_bytes;
        port->needed_files = program->windowing->needed_files;
        return SD_OK;
    }
    port->needed_bytes = sd_program_bytes(program);
    SD_EACH(recorded, program->calls)
        port->needed_files += recorded->call.op == SD_MKDIR || recorded->call.op == SD_SYMLINK ||
                              recorded->call.flags & SUNDEW_O_CREAT;
    return SD_OK;
}

static void *open_state(struct sd_target *target)
{
    const struct sd_program *program = sd_program_of(&target->settings);
    struct sd_app *app = sd_alloc(sizeof *app);
    sd_fs_init(&app->fs, target);
    app->fs.oracle.skips_probe = true;
    app->fs.starts_empty = true; /* The folder holds only what the recording says. */
    sd_crash_trees_init(&app->crash_trees, program);
    app->crash_trees.compares_modes = sd_port_supports(&target->port, SD_CHMOD);
    app->budget = sd_share_of_budget(program, target->settings.budget);
    return app;
}

static void close_state(void *state)
{
    struct sd_app *app = state;
    sd_crash_trees_free(&app->crash_trees);
    sd_fs_free(&app->fs);
    free(app);
}

const struct sd_code_binding sd_app_binding = {.profile = &sd_app_profile,
                                               .harness = &sd_fs_harness,
                                               .judge = &loss_judge,
                                               .claims = claims,
                                               .configure = configure,
                                               .open = open_state,
                                               .close = close_state,
                                               .trusts_code = true};
