#include "cli/sarif.h"

#include "base/path.h"
#include "cli/logic.h"
#include "explore/subject/evidence.h"
#include "traces/sarif.h"

#include <string.h>

/* Those that the user wrote, sorted, so that every run chooses the same. */
static void list_sources(struct invocation *run, struct sd_words *paths)
{
    if (!run->target.port.image.elf)
        return;
    const char *last = NULL;
    SD_EACH(row, *sd_port_sources(&run->target.port)) {
        const char *path = row->source.path;
        if (path && path != last && !sd_ends_with(path, ".h"))
            SD_PUSH(*paths, path);
        last = path;
    }
    sd_words_sort(paths);
}

static void list_anchors(struct invocation *run, struct sd_words *anchors)
{
    const struct arguments *arguments = &run->arguments;
    struct sd_words sources = {0};
    list_sources(run, &sources);
    const char *home = sd_resolve_path(run->home, &run->arena);
    SD_EACH(path, sources) {
        if (!sd_path_below(*path, home))
            SD_PUSH(*anchors, *path);
    }
    free(sources.items);
    SD_EACH(path, arguments->workloads)
        SD_PUSH(*anchors, *path);
    SD_EACH(word, arguments->operands)
        SD_PUSH(*anchors, *word);
    for (char *rest = sd_arena_string(&run->arena, arguments->check); rest;)
        SD_PUSH(*anchors, strsep(&rest, " "));
}

static void add_survivors(struct invocation *run, struct sd_sarif_context *context)
{
    SD_EACH(outcome, run->logic->run) {
        const struct sd_code_mutant *mutant = outcome->mutant;
        if (outcome->fate == SD_MUTANT_UNKNOWN)
            SD_PUSH(
                context->undone,
                sd_arena_format(&run->arena, "mutant %s was not checked to the end", mutant->name));
        if (!sd_survives(outcome->fate))
            continue;
        SD_PUSH(context->remarks,
                (struct sd_sarif_remark){
                    .rule = "surviving-mutant",
                    .meaning = "The search would not notice this mistake.",
                    .level = "warning",
                    .message = sd_arena_format(&run->arena,
                                               "The check passes with this mistake: %s (%s%s%s).",
                                               mutant->change, sd_mutant_fate_names[outcome->fate],
                                               *outcome->detail ? ": " : "", outcome->detail),
                    .identity = mutant->change,
                    .source = sd_location_of(mutant->source, &run->arena)});
    }
}

static void add_needless(const struct sd_mutants *mutants, struct sd_arena *arena,
                         struct sd_sarif_context *context)
{
    SD_EACH(mutant, *mutants) {
        if (mutant->finding || mutant->verdict == SD_INCOMPLETE)
            continue;
        SD_PUSH(context->remarks,
                (struct sd_sarif_remark){
                    .rule = "not-needed",
                    .meaning = "The check passes without this flush or fence.",
                    .level = "note",
                    .message = sd_arena_format(arena, "This %s is not needed within these bounds.",
                                               mutant->dropped),
                    .identity = mutant->dropped,
                    .source = mutant->source});
    }
}

void sarif_text(struct sd_text *text, struct invocation *run, const struct sd_mutants *mutants)
{
    struct sd_sarif_context context = {0};
    list_anchors(run, &context.anchors);
    if (run->logic && run->logic->run.has_mutated)
        add_survivors(run, &context);
    if (mutants)
        add_needless(mutants, &run->arena, &context);
    sd_sarif_write(text, &run->report, &context);
    free(context.anchors.items);
    free(context.remarks.items);
    free(context.undone.items);
}
