/* subjects/fs/judge.c: a tree is allowed if the POSIX reference and the contract say so. */
#include "subjects/fs/binding.h"

#include "oracle/carried.h"
#include "oracle/exposed.h"
#include "oracle/failed_step.h"
#include "oracle/shown_bytes.h"

#include <inttypes.h>
#include <string.h>

enum {
    TREE_LIMIT = 4 /* Of those that a finding shows as allowed. */
};

/* Without a crash, the result points to `live`. */
static struct sd_allowed allowed_at(const struct sd_position *position, struct sd_expected *live,
                                    struct sd_arena *arena)
{
    const struct sd_reference *reference = position->reference;
    if (position->occasion == SD_CRASH_WITHIN_STEP)
        return reference->during;
    if (position->occasion == SD_CRASH_AFTER_STEP)
        return reference->after;
    *live = sd_reference_live(reference, position->occasion == SD_AFTER_RESTART, arena);
    return (struct sd_allowed){.items = live, .count = 1};
}

/* Puts the trees that the rivals allow (oracle/failed_step.h) before the others. */
static struct sd_allowed add_rivals(struct sd_position position, struct sd_allowed allowed,
                                    struct sd_arena *arena)
{
    while ((position.reference = ((const struct sd_reference *)position.reference)->rival)) {
        struct sd_expected live;
        struct sd_allowed more = allowed_at(&position, &live, arena);
        struct sd_expected *items = SD_NEW(arena, struct sd_expected, more.count + allowed.count);
        memcpy(items, more.items, more.count * sizeof *items);
        memcpy(items + more.count, allowed.items, allowed.count * sizeof *items);
        allowed = (struct sd_allowed){.items = items, .count = more.count + allowed.count};
    }
    return allowed;
}

/* A clean restart closes every file. */
static void keep_promised(const struct sd_contract *contract, const struct sd_position *position,
                          struct sd_view *found, struct sd_allowed *allowed, struct sd_arena *arena)
{
    const struct sd_reference *reference = position->reference;
    bool has_closed = position->occasion == SD_AFTER_RESTART && !reference->stays_exposed;
    if (sd_contract_is_weak(contract) && !has_closed)
        sd_leave_out_exposed(reference, position->occasion == SD_CRASH_WITHIN_STEP, found, allowed,
                             arena);
}

/* FS7: after an error, an unmount may leave no more than a crash would. */
static struct sd_position weaken(const struct sd_fs *fs, struct sd_position position)
{
    if (position.occasion == SD_AFTER_RESTART &&
        sd_may_have_dropped_data(&fs->oracle, position.reference))
        position.occasion = SD_CRASH_AFTER_STEP;
    return position;
}

static struct sd_problem judge(void *state, const struct sd_position *position, const void *outcome,
                               struct sd_space *space, struct sd_arena *arena)
{
    static const enum sd_kind kinds[] = {[SD_WHILE_RUNNING] = SD_TREE,
                                         [SD_AFTER_RESTART] = SD_REMOUNTED_TREE,
                                         [SD_CRASH_WITHIN_STEP] = SD_ATOMICITY,
                                         [SD_CRASH_AFTER_STEP] = SD_DURABILITY};
    const struct sd_fs *fs = state;
    const struct sd_reference *reference = position->reference;
    struct sd_outcome found = *(const struct sd_outcome *)outcome;
    if (reference->carried && !found.early.kind)
        found.view = sd_blank_carried(&found.view, reference->carried, space, arena);
    if (position->occasion == SD_WHILE_RUNNING && !found.early.kind &&
        sd_may_have_dropped_data(&fs->oracle, reference) &&
        sd_has_only_dropped_data(&fs->oracle, reference, &found.view, arena))
        return found.late; /* FS8 */
    const struct sd_position weakened = weaken(fs, *position);
    struct sd_expected live;
    struct sd_allowed allowed = allowed_at(&weakened, &live, arena);
    enum sd_kind kind = kinds[weakened.occasion];
    bool is_unordered = fs->oracle.contract->is_unordered;
    size_t mark = space ? sd_space_mark(space) : 0;
    if (!is_unordered)
        allowed = add_rivals(*position, allowed, arena);
    if (!found.early.kind)
        keep_promised(fs->oracle.contract, position, &found.view, &allowed, arena);
    struct sd_problem problem =
        sd_oracle_judge(&fs->oracle, &found, allowed, &reference->paths, kind, space, arena);
    if (!problem.kind || !is_unordered || !reference->rival)
        return problem;
    /* Histories cannot be joined. A class of states passes if one of them allows all of it. */
    struct sd_position other = weakened;
    other.reference = reference->rival;
    if (space)
        sd_space_undo(space, mark);
    if (!judge(state, &other, outcome, space, arena).kind)
        return (struct sd_problem){0};
    if (!space)
        return problem;
    /* Narrow the states that the rivals reject to those that this one does too. */
    struct sd_problem shared =
        sd_oracle_judge(&fs->oracle, &found, allowed, &reference->paths, kind, space, arena);
    if (!shared.kind)
        sd_space_undo(space, mark);
    return shared;
}

static bool promises(void *state, const void *reference, const struct sd_call *step)
{
    (void)state, (void)step;
    return ((const struct sd_reference *)reference)->obliges;
}

const char *sd_fs_contrast(void *state, const void *outcome, const void *other,
                           struct sd_arena *arena)
{
    const struct sd_fs *fs = state;
    const struct sd_outcome *found = outcome;
    const struct sd_outcome *wanted = other;
    if (found->early.kind || wanted->early.kind)
        return NULL;
    struct sd_difference difference = sd_compare(
        &found->view, &(struct sd_expected){.view = wanted->view}, fs->oracle.contract, NULL);
    return difference.kind == SD_SAME ? NULL : sd_difference_text(arena, &difference);
}

/* ---- Showing trees ---- */

static const char *describe_contents(const struct sd_entry *entry, struct sd_arena *arena)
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

static const char *describe_entry(const struct sd_entry *entry, struct sd_arena *arena)
{
    const char *text = describe_contents(entry, arena);
    for (const struct sd_xattr *xattr = entry->xattrs; xattr; xattr = xattr->next)
        text =
            sd_arena_format(arena, "%s%s%s of %zu byte%s", text, *text ? ", " : "",
                            sd_printable(arena, xattr->name), xattr->size, sd_plural(xattr->size));
    return text;
}

struct sd_shown_tree sd_show_tree(const char *title, const struct sd_view *view,
                                  struct sd_arena *arena)
{
    struct sd_shown_tree tree = {.title = title,
                                 .difference = "",
                                 .items = SD_NEW(arena, struct sd_shown_entry, view->count),
                                 .count = view->count};
    for (size_t i = 0; i < view->count; i++)
        tree.items[i] = (struct sd_shown_entry){.path = sd_printable(arena, view->items[i].path),
                                                .detail = describe_entry(&view->items[i], arena)};
    return tree;
}

void sd_mark_difference(struct sd_shown_tree *tree, const struct sd_view *view, const char *path)
{
    const struct sd_entry *entry = path ? sd_view_find(view, path) : NULL;
    if (entry)
        tree->items[entry - view->items].differs = true;
}

static void add_allowed(struct sd_finding *finding, const char *title, const struct sd_view *view,
                        struct sd_arena *arena)
{
    finding->allowed.items[finding->allowed.count++] = sd_show_tree(title, view, arena);
}

static void show_bytes(struct sd_shown_tree *tree, const struct sd_view *wanted,
                       const struct sd_view *found, const struct sd_difference *difference,
                       struct sd_arena *arena)
{
    if (difference->kind != SD_WRONG_BYTE && difference->kind != SD_WRONG_SIZE)
        return;
    const struct sd_entry *theirs = sd_view_find(wanted, difference->path);
    const struct sd_entry *own = sd_view_find(found, difference->path);
    /* An earlier byte may differ and yet be allowed, where the write may tear. */
    uint64_t from = difference->kind == SD_WRONG_BYTE ? difference->offset : 0;
    if (theirs && own)
        sd_show_bytes(tree, own->path, &theirs->content, &own->content, from, arena);
}

static void show_all_bytes(struct sd_shown_tree *tree, const struct sd_view *wanted,
                           const struct sd_view *found, struct sd_arena *arena)
{
    SD_EACH(theirs, *wanted) {
        const struct sd_entry *own = sd_view_find(found, theirs->path);
        if (own)
            sd_show_bytes(tree, own->path, &theirs->content, &own->content, 0, arena);
    }
}

/* `age` counts the allowed trees that are newer. */
static const char *title_of(const struct sd_expected *expected, size_t age,
                            const struct sd_position *position, const char *call,
                            struct sd_arena *arena)
{
    const char *torn = expected->torn_from.count ? ", or torn" : "";
    if (position->call->op == SD_THREAD)
        return sd_arena_format(arena, "one order%s", torn);
    if (age > 1)
        return "earlier";
    return sd_arena_format(arena, "%s %s%s", age ? "before" : "after", call, torn);
}

static void show(void *state, const struct sd_position *position, const void *opaque,
                 struct sd_finding *finding, struct sd_arena *arena)
{
    const struct sd_contract *contract = ((const struct sd_fs *)state)->oracle.contract;
    const struct sd_outcome *outcome = opaque;
    struct sd_view view = outcome->view;
    const struct sd_view *found = outcome->early.kind ? NULL : &view;
    bool has_crashed = sd_is_crash(position->occasion);
    if (!found && !has_crashed)
        return;
    const struct sd_position weakened = weaken(state, *position);
    struct sd_expected live;
    struct sd_allowed allowed = allowed_at(&weakened, &live, arena);
    /* Where the probe has failed, an exposed file may be why. */
    if (found && !outcome->late.kind)
        keep_promised(contract, position, &view, &allowed, arena);
    if (found)
        finding->recovered = sd_show_tree(has_crashed ? "recovered" : "found", found, arena);
    if (has_crashed && contract->keeps == SD_KEEPS_NOTHING)
        return;
    finding->allowed.items = SD_NEW(arena, struct sd_shown_tree, TREE_LIMIT);
    if (found) {
        struct sd_difference flaw = sd_compare(found, &SD_LAST(allowed), contract, NULL);
        finding->clues.flaw =
            (struct sd_flaw){.kind = flaw.kind, .offset = flaw.offset, .found = flaw.found};
    }
    /* Under an unordered contract the history only bounds what is allowed. */
    if (contract->is_unordered && allowed.count > 1) {
        add_allowed(finding, "from the last sync", &allowed.items[0].view, arena);
        add_allowed(finding, "up to now", &SD_LAST(allowed).view, arena);
        for (size_t i = 0; found && i < 2; i++)
            show_all_bytes(&finding->allowed.items[i], &allowed.items[i * (allowed.count - 1)].view,
                           found, arena);
        return;
    }
    const char *call = position->is_later_step ? sd_op_name(position->call->op) : finding->call;
    for (size_t age = SD_MIN(allowed.count, (size_t)TREE_LIMIT); age-- > 0;) {
        const struct sd_expected *expected = &allowed.items[allowed.count - 1 - age];
        add_allowed(finding, title_of(expected, age, position, call, arena), &expected->view,
                    arena);
        if (!found)
            continue;
        struct sd_shown_tree *tree = &SD_LAST(finding->allowed);
        struct sd_difference difference = sd_compare(found, expected, contract, NULL);
        tree->difference = sd_printable(arena, sd_difference_text(arena, &difference));
        sd_mark_difference(tree, &expected->view, difference.path);
        sd_mark_difference(&finding->recovered, found, difference.path);
        show_bytes(tree, &expected->view, found, &difference, arena);
    }
}

const struct sd_judge sd_posix_judge = {.judge = judge,
                                        .promises = promises,
                                        .grouping = SD_BY_CAUSE,
                                        .contrast = sd_fs_contrast,
                                        .show = show};
