#include "subjects/app/binding.h"

#include "subjects/app/call_fates.h"
#include "subjects/app/profile.h"
#include "subjects/app/torn_writes.h"

#include <inttypes.h>

enum {
    MEGABYTES = 2048 /* Of a worker. All that a recording may write can be pending at once. */
};

/* ---- The judge ---- */

static struct sd_problem judge(void *state, const struct sd_position *position, const void *opaque,
                               struct sd_space *space, struct sd_arena *arena)
{
    struct sd_app *app = state;
    const struct sd_outcome *outcome = opaque;
    if (!sd_is_crash(position->occasion) || outcome->early.kind)
        return sd_posix_judge.judge(&app->fs, position, outcome, space, arena);
    bool has_exited = sd_program_has_exited(app->crash_trees.program, position);
    app->crash_trees.stop = position->stop;
    struct sd_problem problem = sd_crash_trees_judge(&app->crash_trees, &outcome->view,
                                                     has_exited && position->is_last_step, arena);
    if (!problem.kind || !app->signs)
        return problem;
    const struct sd_reference *reference = position->reference;
    sd_app_signs_add(app->signs, &app->crash_trees, &outcome->view, reference->origin, &problem,
                     arena);
    return (struct sd_problem){0};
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

/* Only the exit does. */
static bool promises(void *state, const void *reference, const struct sd_call *step)
{
    (void)reference;
    return step->origin == ((const struct sd_app *)state)->crash_trees.program->calls.count;
}

static bool has_same_bytes(const struct sd_content *a, const struct sd_content *b)
{
    bool same = a->size == b->size;
    for (uint64_t offset = 0; same && offset < a->size; offset++)
        same = sd_content_at(a, offset) == sd_content_at(b, offset);
    return same;
}

/* The state of the program's that the crash tree falls short of. */
static struct sd_shown_tree *show_expected(const struct sd_crash_trees *crash_trees,
                                           const struct sd_view *crash_tree, enum sd_kind kind,
                                           struct sd_view *view, struct sd_arena *arena)
{
    const struct sd_program *program = crash_trees->program;
    size_t count = program->calls.count;
    if (kind == SD_DATA_LOSS)
        count = sd_crash_trees_nearest(crash_trees, crash_tree, &(uint64_t){0})->call_count;
    const char *title = "after the program";
    if (count == program->setup_count)
        title = "before the program";
    else if (count < program->calls.count)
        title = sd_arena_format(arena, "after call %zu", count - program->setup_count);
    sd_tree_view(&crash_trees->trees[count], arena, view);
    struct sd_shown_tree shown = sd_show_tree(title, view, arena);
    return sd_arena_copy(arena, &shown, sizeof shown);
}

static void show(void *state, const struct sd_position *position, const void *opaque,
                 struct sd_finding *finding, struct sd_arena *arena)
{
    const struct sd_app *app = state;
    const struct sd_outcome *outcome = opaque;
    if (!sd_is_crash(position->occasion) || outcome->early.kind)
        return;
    sd_list_call_fates(&app->crash_trees, app->fs.oracle.port, position, &outcome->view, finding,
                       arena);
    struct sd_view expected;
    finding->allowed.items =
        show_expected(&app->crash_trees, &outcome->view, finding->kind, &expected, arena);
    finding->allowed.count = 1;
    finding->recovered = sd_show_tree("recovered", &outcome->view, arena);
    SD_EACH(wanted, expected) {
        const struct sd_entry *found = sd_view_find(&outcome->view, wanted->path);
        if (found && has_same_bytes(&found->content, &wanted->content))
            continue;
        sd_mark_difference(finding->allowed.items, &expected, wanted->path);
        sd_mark_difference(&finding->recovered, &outcome->view, wanted->path);
    }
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
    return sd_arena_format(arena,
                           "some crash points got only %" PRIu64
                           " crash trees, those with the fewest dropped writes",
                           settings->budget);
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
    target->settings.default_memory = MEGABYTES;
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
