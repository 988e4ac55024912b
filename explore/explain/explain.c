#include "explore/explain/explain.h"

#include "explore/explain/lanes.h"
#include "explore/explain/suggest.h"
#include "explore/explain/suspects.h"
#include "explore/explain/timeline.h"
#include "explore/explain/timeline_events.h"
#include "explore/session/deadline.h"
#include "subjects/app/program.h"
#include "subjects/app/story.h"

#include <inttypes.h>
#include <string.h>

enum {

    TREE_LIMIT = 4
};

static const struct sd_frame *top(const struct sd_witness *witness)
{
    return &SD_LAST(witness->session->frames);
}

static const char *name_call(const struct sd_witness *witness, struct sd_arena *arena)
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

static void add_source(const struct sd_witness *witness, uint32_t address, struct sd_arena *arena,
                       struct sd_finding *finding)
{
    struct sd_location location = sd_target_locate(witness->session->target, address, arena);
    sd_add_source(finding, location, arena);
}

static void list_sources(const struct sd_witness *witness, struct sd_arena *arena,
                         struct sd_finding *finding)
{
    struct sd_target *target = witness->session->target;
    const struct sd_call_site *site = &witness->problem.site;

    finding->stack.items = SD_NEW(arena, struct sd_location, SD_SITE_DEPTH);
    for (size_t i = 0; i < SD_SITE_DEPTH && site->frames[i]; i++)
        finding->stack.items[finding->stack.count++] =
            sd_target_locate(target, site->frames[i], arena);
    SD_EACH(culprit, witness->culprits) {
        const struct sd_log *log = sd_witness_log(witness, witness->reproduction.cut_count - 1);
        add_source(witness, log->events.items[culprit->event].site.frames[0], arena, finding);
    }
    add_source(witness, sd_target_own_frame(target, site), arena, finding);

    /* With nobody to blame, the step's last store is the best place to start reading. */
    const struct sd_events *events = &witness->session->log.events;
    for (size_t i = events->count;
         i-- > witness->reproduction.step_start && finding->sources.count == 0;) {
        if (sd_is_store(&events->items[i]))
            add_source(witness, events->items[i].site.frames[0], arena, finding);
    }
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

static const char *draw_conclusion(const struct sd_witness *witness, const char *call,
                                   struct sd_arena *arena)
{
    const struct sd_reproduction *reproduction = &witness->reproduction;
    if (reproduction->cut_count == 0)
        return NULL;
    bool has_returned = reproduction->cut_count == 1 && reproduction->cuts[0].at_end;
    return sd_conclude(&witness->culprits, &witness->session->target->settings,
                       sd_witness_log(witness, reproduction->cut_count - 1)->events.items,
                       sd_timeline_number(witness, &(struct sd_culprit){0}),
                       !has_returned             ? NULL
                       : sd_has_threads(witness) ? "its call"
                                                 : call,
                       arena);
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

static void identify(const struct sd_witness *witness, struct sd_arena *arena,
                     struct sd_finding *finding)
{
    *finding = (struct sd_finding){.settings = &witness->session->target->settings,
                                   .kind = witness->problem.kind,
                                   .call = sd_arena_string(arena, name_call(witness, arena)),
                                   .key = witness->reproduction.key,
                                   .is_behind = witness->reproduction.failure.is_passed};
    list_sources(witness, arena, finding);
    if (sd_has_threads(witness))
        sd_lanes_build(witness, arena, finding);
    sd_suspects_list(witness, arena, finding);
}

bool sd_identify(struct sd_session *session, const struct sd_workload *workload, uint64_t key,
                 struct sd_arena *arena, struct sd_finding *finding)
{
    struct sd_witness witness;
    bool recurs = sd_witness_open(&witness, session, workload, key);
    if (recurs)
        identify(&witness, arena, finding);
    sd_witness_close(&witness);
    return recurs;
}

static void describe(const struct sd_witness *witness, struct sd_arena *arena,
                     struct sd_finding *finding)
{
    finding->summary = sd_printable(arena, summarise(witness, finding->call, arena));
    finding->problem = sd_printable(arena, witness->problem.text);
    finding->note = draw_conclusion(witness, finding->call, arena);
    show_trees(witness, arena, finding);
    if (!sd_has_threads(witness) || witness->reproduction.cut_count > 0)
        sd_timeline_build(witness, arena, finding);
}

bool sd_explain(struct sd_session *session, const struct sd_workload *workload, uint64_t key,
                struct sd_arena *arena, struct sd_finding *finding)
{
    struct sd_witness witness;
    struct sd_remedies remedies = {0};
    if (!sd_witness_open(&witness, session, workload, key)) {
        sd_witness_close(&witness);
        return false;
    }
    identify(&witness, arena, finding);
    finding->workload = sd_workload_keep(workload, arena);
    describe(&witness, arena, finding);
    bool crashed = witness.reproduction.cut_count > 0;
    bool after_crash_line = has_crashed(&witness);
    bool is_programs = session->crash_trees && crashed && !witness.outcome.early.kind;
    if (is_programs)
        retell(&witness, arena, finding);
    else if (crashed)
        sd_remedies_list(&witness, arena, &remedies);
    sd_witness_close(&witness);

    sd_deadline_enforce();
    if (is_programs)
        finding->suggestion = sd_program_suggest(session->target, arena);
    else if (crashed)
        finding->suggestion = sd_remedies_try(session, workload, &remedies, arena);
    else if (finding->kind != SD_NONDETERMINISM && !after_crash_line && finding->lanes.count == 0)
        finding->suggestion = "it is a logic bug: it takes no crash";
    if (sd_deadline_relax())
        finding->suggestion = NULL;
    sd_remedies_free(&remedies);
    return true;
}
