#include "subjects/app/story.h"

#include <string.h>

enum {
    LOUD_LIMIT = 3
};

struct teller {
    const struct sd_crash_trees *crash_trees;
    const struct sd_view *site;
    struct sd_arena *arena;
    size_t made; /* How many of the program's calls had started at the crash. */
    size_t
        named; /* The site has the names that so many calls leave. 0 if there is no such number. */
    struct sd_view view;
};

static void match_names(struct teller *teller)
{
    for (size_t count = teller->made; count >= teller->crash_trees->program->setup_count; count--) {
        size_t used = teller->arena->used;
        sd_tree_view(&teller->crash_trees->trees[count], teller->arena, &teller->view);
        bool same = teller->view.count == teller->site->count;
        for (size_t i = 0; same && i < teller->view.count; i++)
            same = strcmp(teller->view.items[i].path, teller->site->items[i].path) == 0;
        if (same) {
            teller->named = count;
            return;
        }
        sd_arena_release(teller->arena, used);
    }
    teller->view.count = 0;
}

static const struct sd_content *on_disk(const struct teller *teller, uint32_t node)
{
    for (size_t i = 0; i < teller->view.count; i++) {
        if (teller->view.items[i].inode == (uint64_t)node + 1)
            return &teller->site->items[i].content;
    }
    return NULL;
}

/* Bytes that a later call has replaced, and zeros, tell nothing. */
static enum sd_fate fate_of_write(const struct teller *teller, const struct sd_call *call,
                                  uint32_t node)
{
    const struct sd_content *content = on_disk(teller, node);
    const struct sd_node *latest = &teller->crash_trees->trees[teller->made].nodes[node];
    const struct sd_content *before =
        &teller->crash_trees->trees[call->origin - 1].nodes[node].content;
    bool seen[2] = {false, false};
    for (uint64_t i = 0; i < call->length; i++) {
        uint64_t offset = call->offset + i;
        if (call->data[i] == sd_content_at(&latest->content, offset) &&
            call->data[i] != sd_content_at(before, offset))
            seen[content && sd_content_at(content, offset) == call->data[i]] = true;
    }
    if (!content && latest->attributes.links == 0)
        return SD_NO_FATE;
    return seen[0] ? (seen[1] ? SD_TORN : SD_LOST) : seen[1] ? SD_PERSISTED : SD_NO_FATE;
}

static enum sd_fate fate_of_truncation(const struct teller *teller, const struct sd_call *call,
                                       uint32_t node)
{
    const struct sd_content *content = on_disk(teller, node);
    const struct sd_content *before =
        &teller->crash_trees->trees[call->origin - 1].nodes[node].content;
    if (!content || before->size == call->length)
        return SD_NO_FATE;
    bool untouched = content->size == before->size;
    for (uint64_t i = 0; untouched && i < content->size; i++)
        untouched = sd_content_at(content, i) == sd_content_at(before, i);
    return untouched ? SD_LOST : SD_PERSISTED;
}

static enum sd_fate fate_of(const struct teller *teller, const struct sd_call *call)
{
    uint32_t node = call->origin ? teller->crash_trees->changed[call->origin - 1] : SD_NO_NODE;
    if (!call->origin || !teller->named || call->op == SD_FALLOCATE)
        return SD_NO_FATE;
    if (node != SD_NO_NODE)
        return call->op == SD_WRITE ? fate_of_write(teller, call, node)
                                    : fate_of_truncation(teller, call, node);
    if (call->op < SD_OPEN || (call->op == SD_OPEN && call->flags & SUNDEW_O_CREAT))
        return call->origin <= teller->named ? SD_PERSISTED : SD_LOST;
    return SD_NO_FATE;
}

static bool destroys(const struct sd_call *call)
{
    return call->op == SD_UNLINK || call->op == SD_RENAME || call->op == SD_TRUNCATE ||
           (call->op == SD_OPEN && call->flags & SUNDEW_O_TRUNC);
}

/* A write shows its file's name, since the descriptor's is the recorder's invention. */
static const char *call_text(const struct teller *teller, struct sd_call call)
{
    const struct sd_program *program = teller->crash_trees->program;
    for (size_t i = call.origin; call.descriptor && call.op != SD_OPEN && i-- > 0;) {
        const struct sd_call *open = &program->calls.items[i].call;
        if (open->op == SD_OPEN && strcmp(open->descriptor, call.descriptor) == 0)
            call.descriptor = open->path;
    }
    const char *text = sd_call_string(teller->arena, &call);
    return call.op == SD_OPEN && call.descriptor
               ? sd_arena_format(teller->arena, "open%s",
                                 text + strlen("open ") + strlen(call.descriptor))
               : text;
}

/* The first losses, and the last calls that destroyed something, are the loud ones. */
static void choose_culprits(struct sd_segment *segment, const bool *destructive)
{
    size_t losses = 0;
    size_t destructions = 0;
    for (size_t i = 0; i < segment->count; i++) {
        struct sd_shown_event *early = &segment->items[i];
        struct sd_shown_event *late = &segment->items[segment->count - 1 - i];
        early->culprit |= early->fate >= SD_LOST && losses++ < LOUD_LIMIT;
        late->culprit |= late->fate == SD_PERSISTED && destructive[segment->count - 1 - i] &&
                         destructions++ < LOUD_LIMIT;
        segment->lost += early->fate >= SD_LOST;
    }
}

static const char *name_cause(const struct sd_call *last)
{
    if (last->origin)
        return "that call";
    if (last->op == SD_SYNC)
        return "a full writeback";
    return last->op == SD_BACKGROUND && strcmp(last->target, "commit") == 0 ? "a journal commit"
                                                                            : "a writeback";
}

static const char *describe_crash(const struct sd_witness *witness, const struct teller *teller)
{
    const struct sd_call *last = &SD_LAST(witness->session->frames).call;
    const char *cause = name_cause(last);
    bool exited = teller->made == teller->crash_trees->program->calls.count &&
                  (!last->origin || witness->reproduction.cuts[0].at_end);
    if (exited && last->origin)
        return "after the program has exited";
    return sd_arena_format(teller->arena, "%s %s%s",
                           witness->reproduction.cuts[0].at_end ? "after" : "during", cause,
                           exited ? ", once the program has exited" : "");
}

static void list_calls(const struct sd_witness *witness, const struct teller *teller,
                       struct sd_finding *finding)
{
    const struct sd_program *program = teller->crash_trees->program;
    size_t count = teller->made - program->setup_count;
    struct sd_segment *segment = SD_NEW(teller->arena, struct sd_segment, 1);
    bool *destructive = SD_NEW(teller->arena, bool, count);
    *segment = (struct sd_segment){.title = program->command,
                                   .status = "",
                                   .first = 1,
                                   .stores = count,
                                   .crash = describe_crash(witness, teller),
                                   .items = SD_NEW(teller->arena, struct sd_shown_event, count),
                                   .count = count};
    for (size_t i = 0; i < count; i++) {
        const struct sd_recorded *recorded = &program->calls.items[program->setup_count + i];
        destructive[i] = destroys(&recorded->call);
        segment->items[i] = (struct sd_shown_event){
            .number = i + 1,
            .kind = sd_event_in_role(finding->settings->terms, SD_ROLE_STORE),
            .source = {recorded->source, "", 0, call_text(teller, recorded->call)},
            .caller = "",
            .label = "",
            .change = "",
            .fate = fate_of(teller, &recorded->call),
            .note = ""};
    }
    choose_culprits(segment, destructive);
    finding->segments.items = segment;
    finding->segments.count = 1;
}

struct sd_view sd_story_tell(const struct sd_witness *witness, struct sd_arena *arena,
                             struct sd_finding *finding, const char **title)
{
    const struct sd_crash_trees *crash_trees = witness->session->crash_trees;
    const struct sd_program *program = crash_trees->program;
    struct teller teller = {.crash_trees = crash_trees,
                            .site = &witness->outcome.view,
                            .arena = arena,
                            .made = SD_LAST(witness->session->frames).reference.origin};
    teller.made = SD_MAX(teller.made, program->setup_count);
    match_names(&teller);
    list_calls(witness, &teller, finding);
    finding->call = "app";
    finding->note = NULL;
    finding->sources.count = 0;
    finding->summary = sd_arena_format(
        arena, "after a crash%s, %s",
        finding->kind == SD_DURABILITY ? " once the program has exited" : "", finding->problem);

    uint64_t distance;
    size_t count = finding->kind == SD_DATA_LOSS
                       ? sd_crash_trees_nearest(crash_trees, teller.site, &distance)->call_count
                       : program->calls.count;
    *title = count == program->setup_count ? "before the program"
             : count == program->calls.count
                 ? "after the program"
                 : sd_arena_format(arena, "after call %zu", count - program->setup_count);
    struct sd_view view;
    sd_tree_view(&crash_trees->trees[count], arena, &view);
    return view;
}
