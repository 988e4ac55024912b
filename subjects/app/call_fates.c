#include "subjects/app/call_fates.h"

#include "oracle/oracle.h"

#include <string.h>

enum {
    CULPRIT_LIMIT = 3
};

struct inquiry {
    const struct sd_crash_trees *crash_trees;
    const struct sd_view *crash_tree;
    struct sd_arena *arena;
    size_t made;  /* How many of the program's calls had started at the crash. */
    size_t named; /* The crash tree has the names that so many calls leave. 0 if there is no such
                     number. */
    struct sd_view view;
};

static void match_names(struct inquiry *inquiry)
{
    for (size_t count = inquiry->made; count >= inquiry->crash_trees->program->setup_count;
         count--) {
        size_t used = inquiry->arena->used;
        sd_tree_view(&inquiry->crash_trees->trees[count], inquiry->arena, &inquiry->view);
        bool same = inquiry->view.count == inquiry->crash_tree->count;
        for (size_t i = 0; same && i < inquiry->view.count; i++)
            same = strcmp(inquiry->view.items[i].path, inquiry->crash_tree->items[i].path) == 0;
        if (same) {
            inquiry->named = count;
            return;
        }
        sd_arena_release(inquiry->arena, used);
    }
    inquiry->view.count = 0;
}

static const struct sd_content *on_disk(const struct inquiry *inquiry, uint32_t node)
{
    for (size_t i = 0; i < inquiry->view.count; i++) {
        if (inquiry->view.items[i].inode == (uint64_t)node + 1)
            return &inquiry->crash_tree->items[i].content;
    }
    return NULL;
}

/* Bytes that a later call has replaced, and zeros, tell nothing. */
static enum sd_fate fate_of_write(const struct inquiry *inquiry, const struct sd_call *call,
                                  uint32_t node)
{
    const struct sd_content *content = on_disk(inquiry, node);
    const struct sd_node *latest = &inquiry->crash_trees->trees[inquiry->made].nodes[node];
    const struct sd_content *before =
        &inquiry->crash_trees->trees[call->origin - 1].nodes[node].content;
    bool has_lost = false;
    bool has_kept = false;
    for (uint64_t i = 0; i < call->length; i++) {
        uint64_t offset = call->offset + i;
        if (call->data[i] != sd_content_at(&latest->content, offset) ||
            call->data[i] == sd_content_at(before, offset))
            continue;
        if (content && sd_content_at(content, offset) == call->data[i])
            has_kept = true;
        else
            has_lost = true;
    }
    if (!content && latest->attributes.links == 0)
        return SD_NO_FATE;
    if (has_lost)
        return has_kept ? SD_TORN : SD_LOST;
    return has_kept ? SD_PERSISTED : SD_NO_FATE;
}

static enum sd_fate fate_of_truncation(const struct inquiry *inquiry, const struct sd_call *call,
                                       uint32_t node)
{
    const struct sd_content *content = on_disk(inquiry, node);
    const struct sd_content *before =
        &inquiry->crash_trees->trees[call->origin - 1].nodes[node].content;
    if (!content || before->size == call->length)
        return SD_NO_FATE;
    bool untouched = content->size == before->size;
    for (uint64_t i = 0; untouched && i < content->size; i++)
        untouched = sd_content_at(content, i) == sd_content_at(before, i);
    return untouched ? SD_LOST : SD_PERSISTED;
}

static enum sd_fate fate_of(const struct inquiry *inquiry, const struct sd_call *call)
{
    uint32_t node = call->origin ? inquiry->crash_trees->changed[call->origin - 1] : SD_NO_NODE;
    if (!call->origin || !inquiry->named || call->op == SD_FALLOCATE)
        return SD_NO_FATE;
    if (node != SD_NO_NODE)
        return call->op == SD_WRITE ? fate_of_write(inquiry, call, node)
                                    : fate_of_truncation(inquiry, call, node);
    if (sd_op_is(call->op, SD_EDITS_NAMES) || (call->op == SD_OPEN && call->flags & SUNDEW_O_CREAT))
        return call->origin <= inquiry->named ? SD_PERSISTED : SD_LOST;
    return SD_NO_FATE;
}

static bool destroys(const struct sd_call *call)
{
    return call->op == SD_UNLINK || call->op == SD_RENAME || call->op == SD_TRUNCATE ||
           (call->op == SD_OPEN && call->flags & SUNDEW_O_TRUNC);
}

/* A write shows its file's name, since the descriptor's is the recorder's invention. */
static const char *call_text(const struct inquiry *inquiry, struct sd_call call)
{
    const struct sd_program *program = inquiry->crash_trees->program;
    for (size_t i = call.origin; call.descriptor && call.op != SD_OPEN && i-- > 0;) {
        const struct sd_call *open = &program->calls.items[i].call;
        if (open->op == SD_OPEN && strcmp(open->descriptor, call.descriptor) == 0)
            call.descriptor = open->path;
    }
    const char *text = sd_call_string(inquiry->arena, &call);
    return call.op == SD_OPEN && call.descriptor
               ? sd_arena_format(inquiry->arena, "open%s",
                                 text + strlen("open ") + strlen(call.descriptor))
               : text;
}

/* The first losses, and the last calls that destroyed something, are the culprits. */
static void choose_culprits(struct sd_segment *segment, const bool *destructive)
{
    size_t losses = 0;
    size_t destructions = 0;
    for (size_t i = 0; i < segment->count; i++) {
        struct sd_shown_event *early = &segment->items[i];
        struct sd_shown_event *late = &segment->items[segment->count - 1 - i];
        early->culprit |= early->fate >= SD_LOST && losses++ < CULPRIT_LIMIT;
        late->culprit |= late->fate == SD_PERSISTED && destructive[segment->count - 1 - i] &&
                         destructions++ < CULPRIT_LIMIT;
        segment->lost += early->fate >= SD_LOST;
    }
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

bool sd_program_has_exited(const struct sd_program *program, const struct sd_position *position)
{
    const struct sd_reference *reference = position->reference;
    return reference->origin == program->calls.count &&
           (position->occasion == SD_CRASH_AFTER_STEP || !position->call->origin);
}

static const char *describe_crash(const struct sd_program *program, const struct sd_port *port,
                                  const struct sd_position *position, struct sd_arena *arena)
{
    bool has_exited = sd_program_has_exited(program, position);
    if (has_exited && position->call->origin)
        return "after the program has exited";
    return sd_arena_format(
        arena, "%s %s%s", position->occasion == SD_CRASH_AFTER_STEP ? "after" : "during",
        name_cause(port, position->call), has_exited ? ", once the program has exited" : "");
}

static void list_calls(const struct inquiry *inquiry, const char *crash, struct sd_finding *finding)
{
    const struct sd_program *program = inquiry->crash_trees->program;
    size_t count = inquiry->made - program->setup_count;
    struct sd_segment *segment = SD_NEW(inquiry->arena, struct sd_segment, 1);
    bool *destructive = SD_NEW(inquiry->arena, bool, count);
    *segment = (struct sd_segment){.title = program->command,
                                   .status = "",
                                   .first = 1,
                                   .stores = count,
                                   .crash = crash,
                                   .items = SD_NEW(inquiry->arena, struct sd_shown_event, count),
                                   .count = count};
    for (size_t i = 0; i < count; i++) {
        const struct sd_recorded *recorded = &program->calls.items[program->setup_count + i];
        destructive[i] = destroys(&recorded->call);
        segment->items[i] = (struct sd_shown_event){
            .number = i + 1,
            .kind = sd_event_in_role(finding->settings->terms, SD_ROLE_STORE),
            .source = {.name = recorded->source,
                       .path = "",
                       .code = call_text(inquiry, recorded->call)},
            .caller = "",
            .label = "",
            .change = "",
            .fate = fate_of(inquiry, &recorded->call),
            .note = ""};
    }
    choose_culprits(segment, destructive);
    finding->segments.items = segment;
    finding->segments.count = 1;
}

void sd_list_call_fates(const struct sd_crash_trees *crash_trees, const struct sd_port *port,
                        const struct sd_position *position, const struct sd_view *crash_tree,
                        struct sd_finding *finding, struct sd_arena *arena)
{
    const struct sd_program *program = crash_trees->program;
    const struct sd_reference *reference = position->reference;
    struct inquiry inquiry = {.crash_trees = crash_trees,
                              .crash_tree = crash_tree,
                              .arena = arena,
                              .made = SD_MAX(reference->origin, program->setup_count)};
    match_names(&inquiry);
    list_calls(&inquiry, describe_crash(program, port, position, arena), finding);
    finding->call = "app";
    finding->note = NULL;
    finding->sources.count = finding->suspects.count = finding->signs.count = 0;
    const char *more = "";
    if (position->later_crashes > 0)
        more = position->later_crashes == 1 ? " and another in recovery" : " and more in recovery";
    finding->summary =
        sd_arena_format(arena, "after a crash%s%s, %s",
                        finding->kind == SD_DURABILITY ? " once the program has exited" : "", more,
                        finding->problem);
}
