/* explore/explain/suspects.c: two failures are one part if one change to the port ends both, and
 * they look alike or the second is a further one.
 *
 * MERGE1  They lose the same store.
 * MERGE2  The same store comes too early in both, and neither lacks a flush: one fence is missing,
 * or the order is wrong. If nothing comes too early, the fence is missing at the call's return.
 * MERGE3  One blames only stores that the other does, as when two must take effect together.
 * MERGE4  Both fail as soon as a store is made, and share a store: they lie in one unsafe stretch.
 * MERGE5  A failure that blames only a commit is never one that loses a store of the same line.
 *
 * Stores are the same if their lines are, and their callers' lines as far as both are listed. */
#include "explore/explain/suspects.h"

#include "explore/subject/needs.h"

#include <string.h>

size_t sd_count_frames(const struct sd_call_site *site)
{
    size_t depth = 0;
    while (depth < SD_STACK_DEPTH && site->frames[depth])
        depth++;
    return depth;
}

size_t sd_count_driver_frames(const struct sd_event *events, size_t count,
                              const struct sd_call_site *site)
{
    size_t depth = sd_count_frames(site);
    size_t least = depth;
    for (const struct sd_event *event = events; event < events + count && least > 0; event++) {
        size_t shared = 0;
        while (shared < least && event->site.frames[shared] == site->frames[shared])
            shared++;
        least = sd_is_store(event) ? shared : least;
    }
    return least < depth ? least : 0;
}

/* Whether the stacks are one from these frames outwards, as far as both were recorded. */
static bool join_at(const struct sd_call_site *a, size_t in_a, const struct sd_call_site *b,
                    size_t in_b)
{
    for (; in_a < SD_STACK_DEPTH && in_b < SD_STACK_DEPTH; in_a++, in_b++) {
        if (a->frames[in_a] != b->frames[in_b])
            return false;
    }
    return true;
}

size_t sd_count_own_frames(const struct sd_call_site *site, const struct sd_call_site *other)
{
    size_t depth = sd_count_frames(site);
    for (size_t own = 1; other && own < depth; own++) {
        for (size_t theirs = 1; theirs < sd_count_frames(other); theirs++) {
            if (join_at(site, own, other, theirs))
                return own;
        }
    }
    return depth;
}

bool sd_lacks_only_fence(const struct sd_event *events, size_t store, size_t end)
{
    if (!events[store].kind->flush)
        return true;
    uint64_t flushed = events[store].offset;
    uint64_t wanted = flushed + events[store].size;
    for (const struct sd_event *event = &events[store]; event < &events[end]; event++) {
        if (event->kind == events[store].kind->flush && flushed - event->offset < event->size)
            flushed = event->offset + event->size;
    }
    return flushed >= wanted;
}

static bool blames(const struct sd_finding *finding, const struct sd_suspect *wanted,
                   enum sd_fate fate)
{
    SD_EACH(suspect, finding->suspects) {
        if (suspect->fate == fate && sd_is_same_store(suspect, wanted))
            return true;
    }
    return false;
}

static void add(struct sd_finding *finding, struct sd_suspect added, struct sd_arena *arena)
{
    SD_EACH(known, finding->suspects) {
        if (known->fate == added.fate && known->count == added.count &&
            sd_is_same_store(known, &added))
            return;
    }
    struct sd_suspect *all = SD_NEW(arena, struct sd_suspect, finding->suspects.count + 1);
    for (size_t i = 0; i < finding->suspects.count; i++)
        all[i] = finding->suspects.items[i];
    all[finding->suspects.count++] = added;
    finding->suspects.items = all;
}

struct sd_call_site sd_frames_of(const struct sd_runner *runner, const struct sd_call_site *site,
                                 const struct sd_call_site *other)
{
    if (!runner->own_frames)
        return (struct sd_call_site){.frames = {site->frames[0]}};
    return runner->own_frames(runner->context, site, other);
}

struct sd_suspect sd_suspect_of(const struct sd_runner *runner, const struct sd_call_site *frames,
                                struct sd_arena *arena)
{
    struct sd_suspect suspect = {.items =
                                     SD_NEW(arena, struct sd_location, sd_count_frames(frames))};
    for (size_t i = 0; i < sd_count_frames(frames); i++) {
        suspect.items[suspect.count] = runner->locate(runner->context, frames->frames[i], arena);
        suspect.count += suspect.items[suspect.count].line != 0;
    }
    return suspect;
}

/* Whether one of the culprits has this one's stack and fate. */
static bool has_twin(const struct sd_culprits *culprits, const struct sd_culprit *culprit,
                     const struct sd_event *events)
{
    const struct sd_call_site *site = &events[culprit->event].site;
    SD_EACH(known, *culprits) {
        if (known->lost == culprit->lost &&
            memcmp(&events[known->event].site, site, sizeof *site) == 0)
            return true;
    }
    return false;
}

void sd_suspects_add_culprits(const struct sd_runner *runner, const struct sd_evidence *evidence,
                              struct sd_arena *arena, struct sd_finding *finding)
{
    const struct sd_event *events = evidence->events;
    const struct sd_culprit *early = NULL;
    const struct sd_culprit *lost = NULL;
    struct sd_culprits seen = {0};
    SD_EACH(culprit, evidence->culprits) {
        if (culprit->lost)
            lost = culprit;
        else
            early = culprit;
    }
    SD_EACH(culprit, evidence->culprits) {
        if (has_twin(&seen, culprit, events))
            continue;
        SD_PUSH(seen, *culprit);
        size_t due = early ? early->event : evidence->cut->point; /* When it had to be durable. */
        const struct sd_culprit *other = culprit->lost ? early : lost;
        struct sd_call_site own = sd_frames_of(runner, &events[culprit->event].site,
                                               other ? &events[other->event].site : NULL);
        struct sd_suspect suspect = sd_suspect_of(runner, &own, arena);
        suspect.fate = culprit->lost ? SD_LOST : SD_PERSISTED;
        suspect.lacks_flush =
            culprit->event < due && !sd_lacks_only_fence(events, culprit->event, due);
        if (suspect.count > 0)
            add(finding, suspect, arena);
    }
    free(seen.items);
}

static void add_sign(struct sd_finding *finding, struct sd_sign added, struct sd_arena *arena)
{
    SD_EACH(known, finding->signs) {
        if (strcmp(known->name, added.name) == 0)
            return;
    }
    struct sd_sign *all = SD_NEW(arena, struct sd_sign, finding->signs.count + 1);
    for (size_t i = 0; i < finding->signs.count; i++)
        all[i] = finding->signs.items[i];
    all[finding->signs.count++] = added;
    finding->signs.items = all;
}

bool sd_blames_only_commit(const struct sd_finding *finding)
{
    return finding->settings->profile->has_contract && finding->sources.count > 0 &&
           finding->clues.lost.count == 0 && finding->stack.count == 0 && finding->kind != SD_RACE;
}

void sd_suspects_add_sources(const struct sd_problem *problem, struct sd_arena *arena,
                             struct sd_finding *finding)
{
    SD_EACH(source, finding->sources) {
        struct sd_suspect suspect = {.fate = SD_NO_FATE, .items = source, .count = 1};
        if (!blames(finding, &suspect, SD_LOST) && !blames(finding, &suspect, SD_PERSISTED))
            add(finding, suspect, arena);
    }
    if (finding->sources.count == 0 || sd_blames_only_commit(finding))
        add_sign(finding,
                 (struct sd_sign){.name = sd_problem_sign(problem, arena),
                                  .shape = problem->shape,
                                  .problem = sd_printable(arena, problem->text)},
                 arena);
}

void sd_suspects_merge(struct sd_finding *known, const struct sd_finding *finding,
                       struct sd_arena *arena)
{
    SD_EACH(suspect, finding->suspects)
        add(known, *suspect, arena);
    SD_EACH(sign, finding->signs)
        add_sign(known, *sign, arena);
}

static bool has_any(const struct sd_finding *finding, enum sd_fate fate)
{
    SD_EACH(suspect, finding->suspects) {
        if (suspect->fate == fate)
            return true;
    }
    return false;
}

static bool blames_a_store(const struct sd_finding *finding)
{
    return has_any(finding, SD_LOST) || has_any(finding, SD_PERSISTED);
}

static bool lacks_flush(const struct sd_finding *finding)
{
    SD_EACH(suspect, finding->suspects) {
        if (suspect->lacks_flush)
            return true;
    }
    return false;
}

static bool fails_in(const struct sd_finding *finding, const char *call)
{
    SD_EACH(known, finding->calls) {
        if (strcmp(*known, call) == 0)
            return true;
    }
    return false;
}

static bool share_a_cure(const struct sd_finding *known, const struct sd_finding *finding)
{
    bool is_early = has_any(finding, SD_PERSISTED);
    bool shares_point =
        !is_early && !has_any(known, SD_PERSISTED) && fails_in(known, finding->call);
    bool is_within = is_early;
    bool are_at_once = known->suspects.items[0].fate == SD_PERSISTED &&
                       finding->suspects.items[0].fate == SD_PERSISTED;
    SD_EACH(suspect, finding->suspects) {
        bool is_lost = blames(known, suspect, SD_LOST);
        bool has_persisted = blames(known, suspect, SD_PERSISTED);
        if (suspect->fate == SD_LOST && is_lost)
            return true; /* MERGE1 */
        if (are_at_once && suspect->fate != SD_NO_FATE && (is_lost || has_persisted))
            return true; /* MERGE4 */
        shares_point = shares_point || (suspect->fate == SD_PERSISTED && has_persisted);
        is_within = is_within && (suspect->fate == SD_NO_FATE || is_lost || has_persisted);
    }
    return (shares_point && !lacks_flush(known) && !lacks_flush(finding)) /* MERGE2 */
           || is_within;                                                  /* MERGE3 */
}

static bool has_source(const struct sd_finding *finding, const struct sd_location *wanted)
{
    SD_EACH(source, finding->sources) {
        if (sd_is_same_line(source, wanted))
            return true;
    }
    return false;
}

bool sd_have_same_sources(const struct sd_finding *a, const struct sd_finding *b)
{
    bool same = a->sources.count == b->sources.count;
    SD_EACH(source, a->sources)
        same = same && has_source(b, source);
    return same;
}

static bool look_alike(const struct sd_finding *a, const struct sd_finding *b)
{
    /* All writes to a disk may come from one line of a driver. */
    bool lines_tell = a->sources.count > 0 && !a->settings->terms->has_driver;
    return a->kind == b->kind && sd_have_same_sources(a, b) &&
           (lines_tell || strcmp(a->call, b->call) == 0);
}

/* MERGE5 */
static bool hides_behind(const struct sd_finding *logic_bug, const struct sd_finding *other)
{
    return logic_bug->signs.count > 0 && !has_any(logic_bug, SD_LOST) && has_any(other, SD_LOST);
}

/* One access that lacks its lock races with many. */
static bool share_an_access(const struct sd_finding *known, const struct sd_finding *finding)
{
    SD_EACH(suspect, finding->suspects) {
        if (known->kind == SD_RACE && blames(known, suspect, SD_NO_FATE))
            return true;
    }
    return false;
}

bool sd_share_a_cause(const struct sd_finding *known, const struct sd_finding *finding)
{
    bool alike = look_alike(known, finding);
    if (finding->kind == SD_RACE && finding->is_further)
        return share_an_access(known, finding);
    /* What takes an error cannot explain a failure that does without it. */
    if (!sd_needs_include(&finding->clues.errors, &known->clues.errors))
        return false;
    if (sd_is_known_by_its_past(known) && sd_is_known_by_its_past(finding) &&
        known->clues.follows_crash != finding->clues.follows_crash)
        return false;
    if (sd_blames_only_commit(known) && sd_blames_only_commit(finding) &&
        (known->clues.shape != finding->clues.shape || !fails_in(known, finding->call)))
        return false;
    if (!blames_a_store(known) || !blames_a_store(finding))
        return alike && !hides_behind(known, finding) && !hides_behind(finding, known);
    /* A lone store lists all its callers, which differ from call to call. */
    bool is_lone = !has_any(finding, SD_LOST) || !has_any(finding, SD_PERSISTED);
    if (alike && is_lone && !fails_in(known, finding->call))
        return true;
    return (alike || finding->is_further) && share_a_cure(known, finding);
}
