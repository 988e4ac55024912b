/* subjects/simulator/words.c: words a witness's failure, and shows its trees. */
#include "subjects/simulator/parts.h"

#include "subjects/app/program.h"
#include "subjects/app/story.h"
#include "subjects/simulator/lanes.h"

#include <inttypes.h>
#include <string.h>

enum {
    TREE_LIMIT = 4
};

static const struct sd_frame *top(const struct sd_witness *witness)
{
    return &SD_LAST(witness->session->frames);
}

const char *sd_witness_call(const struct sd_witness *witness, struct sd_arena *arena)
{
    const struct sd_call *call = &top(witness)->call;
    if (witness->session->frames.count == 1)
        return witness->session->target->port.unit ? "set-up" : "mkfs";
    if (call->op == SD_BACKGROUND && sd_is_plain_name(call->target))
        return sd_arena_format(arena, "background-%s", call->target);
    if (call->op == SD_THREAD)
        return "threads";
    return call->op == SD_RUN ? call->target : sd_op_name(call->op);
}

static bool has_crashed(const struct sd_witness *witness)
{
    SD_EACH(frame, witness->session->frames) {
        if (frame->cut)
            return true;
    }
    return false;
}

static const char *summarise(const struct sd_witness *witness, const char *call,
                             struct sd_arena *arena)
{
    const struct sd_reproduction *reproduction = &witness->reproduction;
    const char *text = witness->problem.text;
    if (sd_has_threads(witness) && reproduction->cut_count == 0)
        return sd_arena_format(
            arena, "%s%s",
            witness->problem.kind >= SD_RACE ? "" : "with threads and no crash: ", text);
    if (sd_has_threads(witness)) {
        const char *running = sd_calls_in_progress(witness, arena);
        return sd_arena_format(arena, "after a crash %s%s, %s",
                               running ? "in " : "between the threads' calls",
                               running ? running : "", text);
    }
    if (reproduction->cut_count == 0) {
        bool in_call = top(witness)->result == SD_FAULTED || witness->session->frames.count == 1;
        return witness->problem.kind == SD_RESULT ||
                       (in_call && witness->problem.kind == SD_UNMOUNTABLE)
                   ? sd_arena_string(arena, text)
                   : sd_arena_format(arena, "%s %s, with no %scrash: %s", in_call ? "in" : "after",
                                     call, has_crashed(witness) ? "further " : "", text);
    }
    const char *more = reproduction->cut_count == 1   ? ""
                       : reproduction->cut_count == 2 ? " and another in recovery"
                                                      : " and more in recovery";
    if (reproduction->cuts[0].at_end)
        return sd_arena_format(arena, "after a crash once %s has returned%s, %s", call, more, text);
    return sd_arena_format(arena, "after a crash in %s%s, %s", call, more, text);
}

static const char *describe_entry(const struct sd_entry *entry, struct sd_arena *arena)
{
    if (entry->attributes.type == SUNDEW_DIRECTORY)
        return "";
    if (entry->attributes.type == SUNDEW_SYMLINK)
        return sd_arena_format(arena, "→ %s",
                               sd_printable(arena, sd_content_string(arena, &entry->content)));
    const char *size = sd_arena_format(arena, "%" PRIu64 " byte%s", entry->content.size,
                                       sd_plural(entry->content.size));
    return entry->attributes.links > 1
               ? sd_arena_format(arena, "%s, %" PRIu32 " links", size, entry->attributes.links)
               : size;
}

static struct sd_shown_tree show_tree(const char *title, const struct sd_view *view,
                                      struct sd_arena *arena)
{
    struct sd_shown_tree tree = {title, "", SD_NEW(arena, struct sd_shown_entry, view->count),
                                 view->count};
    for (size_t i = 0; i < view->count; i++)
        tree.items[i] = (struct sd_shown_entry){sd_printable(arena, view->items[i].path),
                                                describe_entry(&view->items[i], arena), false};
    return tree;
}

static void mark_difference(struct sd_shown_tree *tree, const struct sd_view *view,
                            const char *path)
{
    const struct sd_entry *entry = path ? sd_view_find(view, path) : NULL;
    if (entry)
        tree->items[entry - view->items].differs = true;
}

static void show_trees(const struct sd_witness *witness, struct sd_arena *arena,
                       struct sd_finding *finding)
{
    const struct sd_reference *reference = &top(witness)->reference;
    const struct sd_view *found = witness->outcome.early.kind ? NULL : &witness->outcome.view;
    bool crashed = witness->reproduction.cut_count > 0;
    struct sd_expected live =
        sd_reference_live(reference, finding->kind == SD_REMOUNTED_TREE, arena);
    struct sd_allowed allowed = !crashed ? (struct sd_allowed){.items = &live, .count = 1}
                                : witness->reproduction.cuts[0].at_end ? reference->after
                                                                       : reference->during;
    if ((!found && !crashed) || witness->session->target->port.unit)
        return;
    if (found)
        finding->recovered = show_tree(crashed ? "recovered" : "found", found, arena);
    finding->allowed.items = SD_NEW(arena, struct sd_shown_tree, TREE_LIMIT);
    for (size_t i = allowed.count - SD_MIN(allowed.count, (size_t)TREE_LIMIT); i < allowed.count;
         i++) {
        const struct sd_expected *expected = &allowed.items[i];
        size_t age = allowed.count - 1 - i;
        /* Under an unordered contract the history only bounds what is allowed. */
        bool is_range = finding->settings->contract.is_unordered && allowed.count > 1;
        if (is_range && age > 1)
            continue;
        expected = is_range && age ? allowed.items : expected;
        const char *title =
            sd_has_threads(witness) && !is_range
                ? (expected->torn_from.count ? "one order, or torn" : "one order")
            : is_range ? (age ? "from the last sync" : "up to now")
            : age > 1  ? "earlier"
                       : sd_arena_format(arena, "%s %s%s", age ? "before" : "after", finding->call,
                                        expected->torn_from.count ? ", or torn" : "");
        struct sd_shown_tree tree = show_tree(title, &expected->view, arena);
        if (found && !is_range) {
            struct sd_difference difference =
                sd_compare(found, expected, witness->session->oracle.contract, NULL);
            tree.difference = sd_printable(arena, sd_difference_text(arena, &difference));
            mark_difference(&tree, &expected->view, difference.path);
            mark_difference(&finding->recovered, found, difference.path);
        }
        finding->allowed.items[finding->allowed.count++] = tree;
    }
}

static void retell(const struct sd_witness *witness, struct sd_arena *arena,
                   struct sd_finding *finding)
{
    const char *title;
    struct sd_view expected = sd_story_tell(witness, arena, finding, &title);
    finding->allowed.items[0] = show_tree(title, &expected, arena);
    finding->allowed.count = 1;
    finding->recovered = show_tree("recovered", &witness->outcome.view, arena);
    for (size_t i = 0; i < expected.count; i++) {
        struct sd_entry wanted = expected.items[i];
        const struct sd_entry *found = sd_view_find(&witness->outcome.view, wanted.path);
        bool same = found && found->content.size == wanted.content.size;
        for (uint64_t offset = 0; same && offset < wanted.content.size; offset++)
            same = sd_content_at(&found->content, offset) == sd_content_at(&wanted.content, offset);
        finding->allowed.items[0].items[i].differs = !same;
        if (found && !same)
            mark_difference(&finding->recovered, &witness->outcome.view, wanted.path);
    }
}

void sd_simulator_describe(void *context, struct sd_evidence *evidence, struct sd_arena *arena,
                           struct sd_finding *finding)
{
    struct sd_simulator *simulator = context;
    const struct sd_witness *witness = &simulator->witness;
    simulator->has_hung = simulator->has_hung || finding->kind == SD_HANG;
    simulator->has_crashed = evidence->cut != NULL;
    finding->summary = sd_printable(arena, summarise(witness, finding->call, arena));
    show_trees(witness, arena, finding);
    if (!witness->session->crash_trees) {
        if (evidence->cut)
            sd_remedies_list(witness, arena, &simulator->remedies);
        else if (finding->kind != SD_NONDETERMINISM && !has_crashed(witness) &&
                 finding->lanes.count == 0)
            finding->suggestion = "it is a logic bug: it takes no crash";
    } else if (evidence->cut && !witness->outcome.early.kind) {
        finding->signs.count = 0;
        retell(witness, arena, finding);
    } else {
        /* A program is not to blame for what the port cannot do. */
        evidence->doubt =
            sd_arena_format(arena, "the port cannot replay the program: %s", finding->summary);
    }
}

const char *sd_simulator_suggest(void *context, const struct sd_workload *workload,
                                 const struct sd_finding *finding, struct sd_arena *arena)
{
    struct sd_simulator *simulator = context;
    if (simulator->session.crash_trees)
        return sd_program_suggest(simulator->target, arena);
    if (!simulator->has_crashed)
        return finding->suggestion;
    const char *cure = sd_remedies_try(&simulator->session, workload, &simulator->remedies, arena);
    sd_remedies_free(&simulator->remedies);
    simulator->remedies = (struct sd_remedies){0};
    return cure;
}
