#include "cli/logic.h"

#include "base/file.h"
#include "base/random.h"

#include <string.h>
#include <sys/stat.h>

static enum sd_status explain_lack(struct invocation *run, const char *what,
                                   const struct sd_words *left_out, struct sd_error *err)
{
    if (left_out->count == 0)
        return sd_fail(err, SD_EINPUT, "%s", what);
    return sd_fail(err, SD_EINPUT,
                   "%s; --logic needs code that is compiled without -O, and its sources: %s", what,
                   sd_words_join(left_out, ", ", &run->arena));
}

/* Keeps those that some --only matches. */
static enum sd_status keep_wanted(struct invocation *run, struct sd_code_mutants *mutants,
                                  const struct sd_words *left_out, struct sd_error *err)
{
    const struct sd_words *patterns = &run->arguments.only;
    if (mutants->count == 0)
        return explain_lack(run, "the port has nothing to mutate", left_out, err);
    if (patterns->count == 0)
        return SD_OK;
    bool *is_wanted = SD_NEW(&run->arena, bool, mutants->count);
    SD_EACH(pattern, *patterns) {
        bool matches = false;
        for (size_t i = 0; i < mutants->count; i++) {
            if (sd_mutant_matches(&mutants->items[i], *pattern))
                matches = is_wanted[i] = true;
        }
        if (!matches)
            return explain_lack(
                run,
                sd_arena_format(&run->arena,
                                "--only %.200s matches no mutant; one is named like %s", *pattern,
                                mutants->items[0].name),
                left_out, err);
    }
    size_t count = mutants->count;
    mutants->count = 0;
    for (size_t i = 0; i < count; i++) {
        if (is_wanted[i])
            mutants->items[mutants->count++] = mutants->items[i];
    }
    return SD_OK;
}

/* They are tried in the order of the draw, so a run that is cut short is a fair sample too. A
 * longer draw from one seed begins with the shorter one. */
static void draw(struct invocation *run, const struct sd_code_mutants *mutants,
                 struct sd_logic_run *drawn)
{
    const struct arguments *arguments = &run->arguments;
    struct sd_random random = {.seed = arguments->seed};
    size_t count = arguments->runs ? SD_MIN(arguments->runs, mutants->count) : mutants->count;
    size_t *order = SD_NEW(&run->arena, size_t, mutants->count);
    for (size_t i = 0; i < mutants->count; i++)
        order[i] = i;
    drawn->items = SD_NEW(&run->arena, struct sd_mutant_outcome, count);
    for (size_t i = 0, left = mutants->count; i < count && left > 0; i++, left--) {
        size_t pick = i + sd_random_below(&random, left);
        if (arguments->shard_count <= 1 || i % arguments->shard_count == arguments->shard)
            drawn->items[drawn->count++].mutant = &mutants->items[order[pick]];
        order[pick] = order[i];
    }
}

static bool is_named(const struct sd_words *patterns, const struct sd_code_mutant *mutant)
{
    SD_EACH(pattern, *patterns) {
        if (strcmp(*pattern, mutant->name) == 0)
            return true;
    }
    return false;
}

/* A file that is there already is never replaced, since it may be the user's. */
static enum sd_status save(struct invocation *run, const char *folder,
                           const struct sd_code_mutant *mutant, const char **saved,
                           struct sd_error *err)
{
    struct sd_image *image = &run->target.port.image;
    char *name = sd_arena_string(&run->arena, mutant->name);
    for (char *mark = name; (mark = strpbrk(mark, ":/"));)
        *mark = '-';
    sd_mutant_apply(mutant, image);
    enum sd_status status = sd_make_folder(folder, err);
    for (unsigned number = 1; status == SD_OK; number++) {
        *saved = number == 1 ? sd_arena_format(&run->arena, "%s/%s.so", folder, name)
                             : sd_arena_format(&run->arena, "%s/%s.%u.so", folder, name, number);
        struct stat file;
        if (lstat(*saved, &file) != 0) {
            status = sd_write_file(*saved, image->file.items, image->file.count, err);
            break;
        }
        struct sd_text old = {0};
        struct sd_error ignored;
        bool is_same = S_ISREG(file.st_mode) && sd_read_file(*saved, &old, &ignored) == SD_OK &&
                       old.count == image->file.count &&
                       memcmp(old.items, image->file.items, old.count) == 0;
        free(old.items);
        if (is_same)
            break;
    }
    sd_mutant_revert(mutant, image);
    return status;
}

static enum sd_status save_named(struct invocation *run, struct logic_results *results,
                                 struct sd_error *err)
{
    const char *folder = sd_arena_format(&run->arena, "%s/mutants", run->folder.path);
    results->saved = SD_NEW(&run->arena, const char *, results->run.count);
    for (size_t i = 0; i < results->run.count; i++) {
        const struct sd_code_mutant *mutant = results->run.items[i].mutant;
        if (is_named(&run->arguments.only, mutant))
            SD_TRY(save(run, folder, mutant, &results->saved[i], err));
    }
    return SD_OK;
}

static void show_progress(const struct sd_logic_run *drawn, size_t done, double seconds)
{
    size_t survivors = 0;
    SD_EACH(outcome, *drawn)
        survivors += sd_survives(outcome->fate);
    show_line(seconds, "%zu/%zu mutants, %zu surviving", done, drawn->count, survivors);
}

static int compare_outcomes(const void *first, const void *second)
{
    const struct sd_mutant_outcome *a = first;
    const struct sd_mutant_outcome *b = second;
    return (a->mutant > b->mutant) - (a->mutant < b->mutant);
}

static enum sd_status measure(struct invocation *run, struct sd_code_mutants *mutants,
                              struct logic_results *results, struct sd_error *err)
{
    struct arguments *arguments = &run->arguments;
    /* Shards divide the mutants, and each has all the workloads. */
    const struct arguments given = *arguments;
    arguments->shard = 0;
    arguments->shard_count = 1;
    enum sd_status status = prepare_plan(run, err);
    arguments->shard = given.shard;
    arguments->shard_count = given.shard_count;
    SD_TRY(status);

    sd_mutants_find(&run->target.port, &run->arena, mutants, &results->left_out);
    SD_TRY(keep_wanted(run, mutants, &results->left_out, err));
    results->candidates = mutants->count;
    draw(run, mutants, &results->run);
    SD_TRY(prepare_folder(run, err));

    struct sd_check check = begin_run(run);
    results->run.progress = check.progress ? show_progress : NULL;
    status = sd_mutate_logic(&run->target, subject_of(run), &check, &results->run, &run->arena,
                             &run->report, err);
    end_progress();
    SD_TRY(status);
    qsort(results->run.items, results->run.count, sizeof *results->run.items, compare_outcomes);
    SD_TRY(save_named(run, results, err));
    status = conclude_run(run, NULL, err);
    if (!arguments->json)
        logic_text(&run->output, results, &run->arena);
    return status;
}

enum sd_status mutate_logic(struct invocation *run, struct sd_error *err)
{
    struct sd_code_mutants mutants = {0};
    struct logic_results results = {.run.mutant_seconds = run->arguments.mutant_seconds,
                                    .seed = run->arguments.seed};
    run->logic = &results;
    enum sd_status status = measure(run, &mutants, &results, err);
    run->logic = NULL;
    free(results.left_out.items);
    free(mutants.items);
    return status;
}
