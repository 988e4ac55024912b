#include "subjects/simulator/lanes.h"

#include "explore/schedules/thread_section.h"
#include "subjects/simulator/parts.h"

#include <inttypes.h>
#include <string.h>

enum {
    ROW_LIMIT = 48
};

struct writer {
    const struct sd_witness *witness;
    struct sd_target *target;
    const struct sd_thread_history *history;
    const struct sd_thread_event *thread_events;
    size_t count; /* Up to the failure. */
    struct sd_arena *arena;
    bool *is_shown;
    bool *is_culprit;
    size_t lanes[SD_THREAD_LIMIT]; /* 1 + each thread's lane, or 0. */
    SD_VEC(struct sd_lane_row) rows;
};

static const char *name_thread(const struct sd_thread_history *history, unsigned thread,
                               struct sd_arena *arena)
{
    for (size_t i = 0; i < history->count; i++) {
        if (history->run.callers[i] == thread)
            return sd_arena_format(arena, "thread %zu", i + 1);
    }
    size_t namesakes = 0;
    const char *name = history->run.names[thread];
    for (size_t other = 1; name && other < thread; other++)
        namesakes += history->run.names[other] && strcmp(history->run.names[other], name) == 0;
    return sd_printable(arena, sd_arena_format(arena, namesakes ? "%s %zu" : "%s",
                                               name ? name : "thread", namesakes + 1));
}

const char *sd_lane_title(const struct sd_witness *witness, size_t event, struct sd_arena *arena)
{
    const struct sd_thread_history *history = &witness->session->threading->history;
    unsigned thread = witness->session->stack.log.events.items[event].thread;
    const struct sd_call *call = NULL;
    SD_EACH(entry, history->entries) {
        if (entry->event <= event && !entry->is_return &&
            history->run.callers[entry->step->client] == thread)
            call = &entry->step->call;
    }
    return sd_arena_format(arena, "%s%s%s", name_thread(history, thread, arena), call ? ": " : "",
                           call ? sd_call_string(arena, call) : "");
}

const char *sd_calls_in_progress(const struct sd_witness *witness, struct sd_arena *arena)
{
    const struct sd_threading *threading = witness->session->threading;
    const struct sd_call *running[SD_CLIENT_LIMIT] = {NULL};
    for (size_t i = 0; i < sd_top(&witness->session->stack)->span.judged_at; i++) {
        const struct sd_history_entry *entry = &threading->history.entries.items[i];
        running[entry->step->client] = entry->is_return ? NULL : &entry->step->call;
    }
    struct sd_text text = {0};
    for (size_t i = 0; i < SD_CLIENT_LIMIT; i++) {
        if (running[i])
            sd_text_add(&text, "%s%s", text.count ? " and " : "",
                        running[i]->op == SD_RUN ? running[i]->target : sd_op_name(running[i]->op));
    }
    return text.count ? sd_text_finish(&text, arena) : NULL;
}

static size_t count_relevant(const struct writer *writer)
{
    const struct sd_threading *threading = writer->witness->session->threading;
    const struct sd_reproduction *reproduction = &writer->witness->reproduction;
    enum sd_kind kind = writer->witness->problem.kind;
    if (kind == SD_RACE && threading->race)
        return threading->race->thread_events[1];
    bool crashed = reproduction->cut_count > 0;
    size_t entry_count = sd_top(&writer->witness->session->stack)->span.judged_at;
    size_t count = 0;
    for (; count < writer->history->run.thread_events.count; count++) {
        const struct sd_thread_event *thread_event = &writer->thread_events[count];
        if ((crashed && thread_event->event > reproduction->cuts[0].point) ||
            ((crashed || kind == SD_NOT_LINEARIZABLE) && thread_event->kind <= SD_THREAD_RETURN &&
             thread_event->number >= entry_count))
            break;
    }
    return count;
}

static bool is_held_by(const struct sd_thread_event *waiter, const struct sd_thread_event *taking)
{
    for (size_t i = 0; i < waiter->held_count && taking->thread == waiter->thread; i++) {
        if (memcmp(&waiter->held[i].site, &taking->site, sizeof taking->site) == 0)
            return true;
    }
    return false;
}

static void blame(struct writer *writer, size_t index)
{
    writer->is_shown[index] = writer->is_culprit[index] = true;
    size_t left = writer->thread_events[index].held_count;
    for (size_t i = index; i-- > 0 && left > 0;) {
        bool is_taking = writer->thread_events[i].kind == SD_THREAD_LOCK ||
                         writer->thread_events[i].kind == SD_THREAD_SHARED_LOCK;
        if (is_taking && is_held_by(&writer->thread_events[index], &writer->thread_events[i])) {
            writer->is_shown[i] = true;
            left--;
        }
    }
}

/* Of a call's steps, the first one's start is shown, and the last one's return. */
static bool bounds_a_call(const struct sd_history_entry *entry)
{
    if (!entry->is_return)
        return entry->step->index == 0;
    return entry->step->index + 1 == entry->step->count || entry->result < 0;
}

static void choose_thread_events(struct writer *writer)
{
    const struct sd_threading *threading = writer->witness->session->threading;
    enum sd_kind kind = writer->witness->problem.kind;
    bool is_blamed[SD_THREAD_LIMIT] = {false};
    for (size_t i = writer->count; i-- > 0;) {
        const struct sd_thread_event *thread_event = &writer->thread_events[i];
        const struct sd_history_entry *entry =
            thread_event->kind <= SD_THREAD_RETURN
                ? &writer->history->entries.items[thread_event->number]
                : NULL;
        if (entry)
            writer->is_shown[i] = bounds_a_call(entry);
        if (thread_event->after && writer->thread_events[thread_event->after - 1].thread != 0)
            writer->is_shown[i] = writer->is_shown[thread_event->after - 1] = true;
        writer->is_shown[i] |= thread_event->kind == SD_THREAD_PREEMPT ||
                               (thread_event->kind == SD_THREAD_BLOCK && thread_event->thread != 0);
        if (kind == SD_DEADLOCK && thread_event->kind == SD_THREAD_BLOCK &&
            writer->history->run.is_stuck[thread_event->thread] &&
            !is_blamed[thread_event->thread]) {
            is_blamed[thread_event->thread] = true;
            blame(writer, i);
        }
    }
    for (size_t i = 0; i < 2 && kind == SD_RACE && threading->race; i++)
        blame(writer, threading->race->thread_events[i] - 1);
    if (kind == SD_NOT_LINEARIZABLE && writer->count > 0) {
        while (writer->count > 1 &&
               writer->thread_events[writer->count - 1].kind != SD_THREAD_RETURN)
            writer->count--;
        writer->is_shown[writer->count - 1] = writer->is_culprit[writer->count - 1] = true;
    }
}

static struct sd_location locate_frame(const struct writer *writer, uint32_t address)
{
    uint32_t frame = sd_racing_frame(writer->target, address);
    struct sd_location location =
        sd_location_of(sd_frame_line(writer->target, frame), writer->arena);
    const char *function = location.line ? sd_frame_function(writer->target, frame) : NULL;
    location.function = function ? sd_printable(writer->arena, function) : NULL;
    return location;
}

static struct sd_location locate(const struct writer *writer,
                                 const struct sd_thread_event *thread_event)
{
    bool is_access = thread_event->kind >= SD_THREAD_LOAD && thread_event->kind <= SD_THREAD_FREE;
    return locate_frame(writer, is_access
                                    ? thread_event->site.frames[0]
                                    : sd_target_own_frame(writer->target, &thread_event->site));
}

static const char *describe(const struct writer *writer, const struct sd_thread_event *thread_event)
{
    static const char *const words[] = {
        [SD_THREAD_LOCK] = "lock",        [SD_THREAD_SHARED_LOCK] = "lock, shared",
        [SD_THREAD_UNLOCK] = "unlock",    [SD_THREAD_RELEASE] = "publish",
        [SD_THREAD_ACQUIRE] = "observe",  [SD_THREAD_SPAWN] = "spawn",
        [SD_THREAD_START] = "start",      [SD_THREAD_EXIT] = "exit",
        [SD_THREAD_LOAD] = "load",        [SD_THREAD_STORE] = "store",
        [SD_THREAD_FREE] = "free",        [SD_THREAD_BLOCK] = "wait",
        [SD_THREAD_PREEMPT] = "preempted"};
    if (thread_event->kind == SD_THREAD_PREEMPT && thread_event->number)
        return sd_arena_format(writer->arena, "preempted, with %zu in its store buffer",
                               thread_event->number);
    if (thread_event->kind > SD_THREAD_RETURN)
        return words[thread_event->kind];
    const struct sd_history_entry *entry = &writer->history->entries.items[thread_event->number];
    if (!entry->is_return)
        return sd_call_string(writer->arena, &entry->step->call);
    /* Of a call by path, the step between the open and the close has the telling result. */
    const struct sd_history_entry *telling = entry;
    for (const struct sd_history_entry *earlier = entry;
         earlier-- > writer->history->entries.items && entry->step->index == 2 &&
         entry->result == 0;)
        telling = earlier->is_return && earlier->step == entry->step - 1 ? earlier : telling;
    return sd_arena_format(writer->arena, "returns %s",
                           sd_result_text(writer->arena, telling->result));
}

static const char *list_stack(const struct writer *writer, const struct sd_call_site *site)
{
    struct sd_text text = {0};
    for (size_t i = 0; i < SD_STACK_DEPTH && site->frames[i]; i++) {
        struct sd_location frame = locate_frame(writer, site->frames[i]);
        sd_text_add(&text, "%s%s", i ? ", " : "", frame.name);
        if (frame.function)
            sd_text_add(&text, " (%s)", frame.function);
    }
    return sd_text_finish(&text, writer->arena);
}

static const char *list_locks(const struct writer *writer,
                              const struct sd_thread_event *thread_event)
{
    struct sd_text text = {0};
    for (size_t i = 0; i < thread_event->held_count; i++) {
        uint32_t address = sd_target_own_frame(writer->target, &thread_event->held[i].site);
        sd_text_add(&text, "%s%s%s", i ? ", " : "",
                    address ? locate_frame(writer, address).name : "an earlier one",
                    thread_event->held[i].shared ? " (shared)" : "");
    }
    if (thread_event->is_reading)
        sd_text_add(&text, "%san RCU read section", text.count ? ", " : "");
    return sd_text_finish(&text, writer->arena);
}

static uint64_t lane_of(struct writer *writer, unsigned thread, struct sd_finding *finding)
{
    if (!writer->lanes[thread]) {
        finding->lanes.items[finding->lanes.count++] =
            name_thread(writer->history, thread, writer->arena);
        writer->lanes[thread] = finding->lanes.count;
    }
    return writer->lanes[thread] - 1;
}

static void add_stores(struct writer *writer, size_t first, size_t end, struct sd_finding *finding)
{
    const struct sd_witness *witness = writer->witness;
    SD_EACH(culprit, witness->culprits) {
        if (witness->reproduction.cut_count != 1 || culprit->event < first || culprit->event >= end)
            continue;
        const struct sd_event *event = &witness->session->stack.log.events.items[culprit->event];
        SD_PUSH(writer->rows,
                (struct sd_lane_row){
                    .lane = lane_of(writer, event->thread, finding),
                    .text = sd_arena_format(writer->arena, "%s %" PRIu64 " %s",
                                            finding->settings->terms->store,
                                            sd_witness_first_number(witness, 0) + culprit->event,
                                            culprit->lost ? "is lost" : "persists"),
                    .source = locate_frame(writer, event->site.frames[0]),
                    .stack = "",
                    .locks = "",
                    .is_culprit = true});
    }
}

static void add_rows(struct writer *writer, struct sd_finding *finding)
{
    size_t *row_of = SD_NEW(writer->arena, size_t, writer->count);
    size_t event = SD_LAST(writer->witness->session->stack.frames).first_event;
    size_t shown = 0;
    for (size_t i = 0; i < writer->count; i++)
        shown += writer->is_shown[i];
    for (size_t i = 0; i < writer->count; i++) {
        const struct sd_thread_event *thread_event = &writer->thread_events[i];
        add_stores(writer, event, thread_event->event, finding);
        event = SD_MAX(event, thread_event->event);
        bool is_culprit = writer->is_culprit[i];
        if (!writer->is_shown[i] || (shown-- > ROW_LIMIT && !is_culprit))
            continue;
        SD_PUSH(
            writer->rows,
            (struct sd_lane_row){.lane = lane_of(writer, thread_event->thread, finding),
                                 .text = describe(writer, thread_event),
                                 .source = locate(writer, thread_event),
                                 .stack = is_culprit ? list_stack(writer, &thread_event->site) : "",
                                 .locks = is_culprit ? list_locks(writer, thread_event) : "",
                                 .after = thread_event->after ? row_of[thread_event->after - 1] : 0,
                                 .is_call = thread_event->kind <= SD_THREAD_RETURN,
                                 .is_culprit = is_culprit});
        row_of[i] = writer->rows.count;
    }
    add_stores(writer, event, SIZE_MAX, finding);
}

void sd_lanes_build(const struct sd_witness *witness, struct sd_arena *arena,
                    struct sd_finding *finding)
{
    const struct sd_thread_history *history = &witness->session->threading->history;
    struct writer writer = {.witness = witness,
                            .target = witness->session->target,
                            .history = history,
                            .thread_events = history->run.thread_events.items,
                            .arena = arena};
    writer.count = count_relevant(&writer);
    writer.is_shown = SD_NEW(arena, bool, writer.count);
    writer.is_culprit = SD_NEW(arena, bool, writer.count);
    finding->lanes.items = SD_NEW(arena, const char *, SD_THREAD_LIMIT);
    for (size_t i = 0; i < history->count; i++)
        lane_of(&writer, history->run.callers[i], finding);
    choose_thread_events(&writer);
    add_rows(&writer, finding);
    finding->lane_rows.items = SD_KEEP(arena, writer.rows);
    finding->lane_rows.count = writer.rows.count;
    free(writer.rows.items);
    if (finding->kind != SD_RACE && history->run.ending != SD_DEADLOCKED)
        return;
    finding->stack.count = finding->sources.count = 0;
    finding->sources.items = SD_NEW(arena, struct sd_location, SD_THREAD_LIMIT);
    SD_EACH(row, finding->lane_rows) {
        bool is_new = row->is_culprit && row->source.line;
        SD_EACH(known, finding->sources)
            is_new = is_new && strcmp(known->name, row->source.name) != 0;
        if (is_new)
            finding->sources.items[finding->sources.count++] = row->source;
    }
}
