#include "subjects/app/call_list.h"

#include "oracle/shown_bytes.h"
#include "subjects/fs/binding.h"

#include <string.h>

enum {
    CULPRIT_LIMIT = 3,
    LISTED_LIMIT = 2000, /* Of more calls, only those near a culprit or the crash are listed. */
    NEAR = 50,
    PRINT_LIMIT = 12,
    PRINT_LENGTH = 200
};

struct lister {
    const struct sd_changes *changes;
    const struct sd_program *program;
    const struct sd_program_crash *crash;
    const struct sd_event_kind *kind;
    struct sd_arena *arena;
    bool *is_culprit;   /* By call. */
    const char **paths; /* By node: as it was last opened. */
    SD_VEC(struct sd_shown_event) events;
};

/* A site that begins with a word of its own, and not with a line, needs no other. */
static const char *lead_of(const char *site)
{
    return sd_starts_with(site, "in ") || sd_starts_with(site, "before ") ? "" : "at ";
}

const char *sd_call_origin_text(const struct sd_recorded *recorded, struct sd_arena *arena)
{
    const char *site = recorded->site;
    return site ? sd_arena_format(arena, "%s, %s%s", recorded->source, lead_of(site), site)
                : recorded->source;
}

static bool destroys(const struct sd_call *call)
{
    return call->op == SD_UNLINK || call->op == SD_RENAME || call->op == SD_TRUNCATE ||
           (call->op == SD_OPEN && call->flags & SUNDEW_O_TRUNC);
}

/* The first losses, and the last calls that destroyed something, are the culprits. */
static void choose_culprits(const struct lister *lister)
{
    const struct sd_program_crash *crash = lister->crash;
    size_t first = crash->made;
    size_t losses = 0;
    for (size_t i = lister->program->setup_count; i < crash->made; i++) {
        const struct sd_change *change = &lister->changes->by_call[i];
        if (crash->bystanders && sd_changes_data(change) && crash->bystanders[change->node])
            continue;
        lister->is_culprit[i] = crash->fates[i] >= SD_LOST && losses++ < CULPRIT_LIMIT;
        first = lister->is_culprit[i] ? SD_MIN(first, i) : first;
    }
    /* Where the losses are known to be the fewest, what precedes them all is not to blame. */
    first = crash->blames_last && losses > 0 ? first : lister->program->setup_count;
    size_t blamed = 0;
    for (size_t i = crash->made; i-- > first && blamed < CULPRIT_LIMIT;) {
        if (crash->fates[i] != SD_PERSISTED)
            continue;
        lister->is_culprit[i] =
            (crash->blames_last && blamed == 0) || destroys(&lister->program->calls.items[i].call);
        blamed += lister->is_culprit[i];
    }
}

/* A write shows its file's name, since the descriptor's is the recorder's invention. */
static const char *call_text(const struct lister *lister, size_t index)
{
    struct sd_call call = lister->program->calls.items[index].call;
    uint32_t node = lister->changes->by_call[index].node;
    if (sd_call_uses_descriptor(&call) && node != SD_NO_NODE && lister->paths[node])
        call.descriptor = lister->paths[node];
    const char *text = sd_call_string(lister->arena, &call);
    return call.op == SD_OPEN && call.descriptor
               ? sd_arena_format(lister->arena, "open%s",
                                 text + strlen("open ") + strlen(call.descriptor))
               : text;
}

static void list_call(struct lister *lister, size_t index)
{
    const struct sd_recorded *recorded = &lister->program->calls.items[index];
    SD_PUSH(lister->events,
            (struct sd_shown_event){.number = index + 1 - lister->program->setup_count,
                                    .kind = lister->kind,
                                    .source = {.name = sd_call_origin_text(recorded, lister->arena),
                                               .path = "",
                                               .code = call_text(lister, index)},
                                    .caller = "",
                                    .label = "",
                                    .change = "",
                                    .fate = lister->crash->fates[index],
                                    .culprit = lister->is_culprit[index],
                                    .note = ""});
}

static void list_print(struct lister *lister, const struct sd_print *print)
{
    uint64_t start = print > lister->program->prints.items ? print[-1].size : 0;
    const char *bytes = lister->program->output + start;
    size_t length = SD_MIN(print->size - start, (uint64_t)PRINT_LENGTH);
    struct sd_text text = {0};
    sd_text_printable(&text, bytes, length - (length > 0 && bytes[length - 1] == '\n'));
    if (print->site)
        sd_text_add(&text, "  (%s%s)", lead_of(print->site), print->site);
    SD_PUSH(lister->events,
            (struct sd_shown_event){.output = sd_text_finish(&text, lister->arena)});
}

static bool is_listed(const struct lister *lister, size_t index)
{
    size_t made = lister->crash->made;
    size_t first = index - SD_MIN(index, (size_t)NEAR);
    return made - lister->program->setup_count <= LISTED_LIMIT || made - index <= NEAR ||
           memchr(lister->is_culprit + first, true, SD_MIN(index + NEAR, made) - first);
}

static struct sd_segment list_calls(struct lister *lister)
{
    const struct sd_program *program = lister->program;
    const struct sd_program_crash *crash = lister->crash;
    struct sd_segment segment = {.title = program->command,
                                 .status = "",
                                 .first = 1,
                                 .stores = crash->made - program->setup_count,
                                 .crash = crash->when};
    size_t end = 0;
    while (end < program->prints.count && program->prints.items[end].size <= crash->tree->printed)
        end++;
    size_t print = end - SD_MIN(end, (size_t)PRINT_LIMIT);
    for (size_t i = program->setup_count; i < crash->made; i++) {
        const struct sd_call *call = &program->calls.items[i].call;
        for (; print < end && program->prints.items[print].call_count <= i; print++)
            list_print(lister, &program->prints.items[print]);
        if (call->op == SD_OPEN && lister->changes->by_call[i].node != SD_NO_NODE)
            lister->paths[lister->changes->by_call[i].node] = call->path;
        if (is_listed(lister, i))
            list_call(lister, i);
        segment.lost += crash->fates[i] >= SD_LOST;
    }
    for (; print < end; print++)
        list_print(lister, &program->prints.items[print]);
    segment.items = SD_KEEP(lister->arena, lister->events);
    segment.count = lister->events.count;
    return segment;
}

/* Beside the crash tree stands the state of the program's that it falls short of. */
static void show_trees(struct sd_crash_trees *crash_trees, const struct sd_program_crash *crash,
                       struct sd_finding *finding, struct sd_arena *arena)
{
    const struct sd_program *program = crash_trees->program;
    size_t count = program->calls.count;
    if (finding->kind == SD_DATA_LOSS)
        count = sd_crash_trees_nearest(crash_trees, crash->tree);
    else if (finding->kind == SD_CHECK_FAILS && crash->blames_last)
        count = crash->made;
    const char *title = "after the program";
    if (count == program->setup_count)
        title = "before the program";
    else if (count < program->calls.count)
        title = sd_arena_format(arena, "after call %zu", count - program->setup_count);
    const struct sd_view found = sd_crash_tree_view(crash->tree, arena);
    const struct sd_view expected =
        sd_live_tree_view(sd_crash_trees_after(crash_trees, count), arena);
    finding->allowed.items = SD_NEW(arena, struct sd_shown_tree, 1);
    finding->allowed.items[0] = sd_show_tree(title, &expected, arena);
    finding->allowed.count = 1;
    finding->recovered = sd_show_tree("recovered", &found, arena);
    SD_EACH(wanted, expected) {
        const struct sd_entry *own = sd_view_find(&found, wanted->path);
        if (own && own->content.size == wanted->content.size &&
            sd_count_wrong_bytes(&own->content, &wanted->content) == 0)
            continue;
        sd_mark_difference(finding->allowed.items, &expected, wanted->path);
        sd_mark_difference(&finding->recovered, &found, wanted->path);
        if (own)
            sd_show_bytes(finding->allowed.items, own->path, &wanted->content, &own->content, 0,
                          arena);
    }
}

void sd_show_program_crash(struct sd_crash_trees *crash_trees, const struct sd_program_crash *crash,
                           struct sd_finding *finding, struct sd_arena *arena)
{
    struct sd_arena scratch = {0};
    struct lister lister = {.changes = &crash_trees->changes,
                            .program = crash_trees->program,
                            .crash = crash,
                            .kind = sd_event_in_role(finding->settings->terms, SD_ROLE_STORE),
                            .arena = arena,
                            .is_culprit = SD_NEW(&scratch, bool, crash->made),
                            .paths =
                                SD_NEW(&scratch, const char *, crash_trees->changes.nodes.count)};
    choose_culprits(&lister);
    finding->segments.items = SD_NEW(arena, struct sd_segment, 1);
    finding->segments.items[0] = list_calls(&lister);
    finding->segments.count = 1;
    free(lister.events.items);
    sd_arena_free(&scratch);
    show_trees(crash_trees, crash, finding, arena);
    finding->call = "app";
    finding->note = NULL;
    finding->sources.count = finding->suspects.count = finding->signs.count = 0;
    const char *more = "";
    if (crash->later_crashes > 0)
        more = crash->later_crashes == 1 ? " and another in recovery" : " and more in recovery";
    finding->summary =
        sd_arena_format(arena, "after a crash%s%s, %s",
                        finding->kind == SD_DURABILITY ? " once the program has exited" : "", more,
                        finding->problem);
}
