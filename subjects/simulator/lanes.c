#include "subjects/simulator/lanes.h"

#include "explore/schedules/thread_section.h"
#include "subjects/simulator/parts.h"

#include <inttypes.h>
#include <string.h>

enum {
    ROW_LIMIT = 48
};

struct teller {
    const struct sd_witness *witness;
    struct sd_target *target;
    const struct sd_thread_history *history;
    const struct sd_beat *beats;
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
        namesakes += history->run.names[other] == name;
    return sd_printable(arena, sd_arena_format(arena, namesakes ? "%s %zu" : "%s",
                                               name ? name : "thread", namesakes + 1));
}

const char *sd_lane_title(const struct sd_witness *witness, size_t event, struct sd_arena *arena)
{
    const struct sd_thread_history *history = &witness->session->threading->history;
    unsigned thread = witness->session->stack.log.events.items[event].thread;
    const struct sd_call *call = NULL;
    SD_EACH(history_entry, history->entries) {
        if (history_entry->event <= event && !history_entry->is_return &&
            history->run.callers[history_entry->step->client] == thread)
            call = &history_entry->step->call;
    }
    return sd_arena_format(arena, "%s%s%s", name_thread(history, thread, arena), call ? ": " : "",
                           call ? sd_call_string(arena, call) : "");
}

const char *sd_calls_in_progress(const struct sd_witness *witness, struct sd_arena *arena)
{
    const struct sd_threading *threading = witness->session->threading;
    const struct sd_call *running[SD_CLIENT_LIMIT] = {NULL};
    for (size_t i = 0; i < sd_top(&witness->session->stack)->span.judged_at; i++) {
        const struct sd_history_entry *history_entry = &threading->history.entries.items[i];
        running[history_entry->step->client] =
            history_entry->is_return ? NULL : &history_entry->step->call;
    }
    struct sd_text text = {0};
    for (size_t i = 0; i < SD_CLIENT_LIMIT; i++) {
        if (running[i])
            sd_text_add(&text, "%s%s", text.count ? " and " : "",
                        running[i]->op == SD_RUN ? running[i]->target : sd_op_name(running[i]->op));
    }
    return text.count ? sd_text_finish(&text, arena) : NULL;
}

static size_t count_relevant(const struct teller *teller)
{
    const struct sd_threading *threading = teller->witness->session->threading;
    const struct sd_reproduction *reproduction = &teller->witness->reproduction;
    enum sd_kind kind = teller->witness->problem.kind;
    if (kind == SD_RACE && threading->race)
        return threading->race->beats[1];
    bool crashed = reproduction->cut_count > 0;
    size_t history_entries = sd_top(&teller->witness->session->stack)->span.judged_at;
    size_t count = 0;
    for (; count < teller->history->run.beats.count; count++) {
        const struct sd_beat *beat = &teller->beats[count];
        if ((crashed && beat->event > reproduction->cuts[0].point) ||
            ((crashed || kind == SD_NOT_LINEARIZABLE) && beat->kind <= SD_BEAT_RETURN &&
             beat->number >= history_entries))
            break;
    }
    return count;
}

static bool is_held_by(const struct sd_beat *waiter, const struct sd_beat *taking)
{
    for (size_t i = 0; i < waiter->held_count && taking->thread == waiter->thread; i++) {
        if (memcmp(&waiter->held[i].site, &taking->site, sizeof taking->site) == 0)
            return true;
    }
    return false;
}

static void blame(struct teller *teller, size_t index)
{
    teller->is_shown[index] = teller->is_culprit[index] = true;
    size_t left = teller->beats[index].held_count;
    for (size_t i = index; i-- > 0 && left > 0;) {
        bool is_taking =
            teller->beats[i].kind == SD_BEAT_LOCK || teller->beats[i].kind == SD_BEAT_SHARED_LOCK;
        if (is_taking && is_held_by(&teller->beats[index], &teller->beats[i])) {
            teller->is_shown[i] = true;
            left--;
        }
    }
}

static void choose_beats(struct teller *teller)
{
    const struct sd_threading *threading = teller->witness->session->threading;
    enum sd_kind kind = teller->witness->problem.kind;
    bool is_blamed[SD_THREAD_LIMIT] = {false};
    for (size_t i = teller->count; i-- > 0;) {
        const struct sd_beat *beat = &teller->beats[i];
        const struct sd_history_entry *history_entry =
            beat->kind <= SD_BEAT_RETURN ? &teller->history->entries.items[beat->number] : NULL;
        if (history_entry)
            teller->is_shown[i] = history_entry->is_return ? history_entry->step->index + 1 ==
                                                                     history_entry->step->count ||
                                                                 history_entry->result < 0
                                                           : history_entry->step->index == 0;
        if (beat->after && teller->beats[beat->after - 1].thread != 0)
            teller->is_shown[i] = teller->is_shown[beat->after - 1] = true;
        teller->is_shown[i] |=
            beat->kind == SD_BEAT_PREEMPT || (beat->kind == SD_BEAT_BLOCK && beat->thread != 0);
        if (kind == SD_DEADLOCK && beat->kind == SD_BEAT_BLOCK &&
            teller->history->run.is_stuck[beat->thread] && !is_blamed[beat->thread]) {
            is_blamed[beat->thread] = true;
            blame(teller, i);
        }
    }
    for (size_t i = 0; i < 2 && kind == SD_RACE && threading->race; i++)
        blame(teller, threading->race->beats[i] - 1);
    if (kind == SD_NOT_LINEARIZABLE && teller->count > 0) {
        while (teller->count > 1 && teller->beats[teller->count - 1].kind != SD_BEAT_RETURN)
            teller->count--;
        teller->is_shown[teller->count - 1] = teller->is_culprit[teller->count - 1] = true;
    }
}

static struct sd_location locate(const struct teller *teller, const struct sd_beat *beat)
{
    bool is_access = beat->kind >= SD_BEAT_LOAD && beat->kind <= SD_BEAT_FREE;
    return sd_target_locate(teller->target,
                            is_access ? beat->site.frames[0]
                                      : sd_target_own_frame(teller->target, &beat->site),
                            teller->arena);
}

static const char *describe(const struct teller *teller, const struct sd_beat *beat)
{
    static const char *const words[] = {
        [SD_BEAT_LOCK] = "lock",        [SD_BEAT_SHARED_LOCK] = "lock, shared",
        [SD_BEAT_UNLOCK] = "unlock",    [SD_BEAT_RELEASE] = "publish",
        [SD_BEAT_ACQUIRE] = "observe",  [SD_BEAT_SPAWN] = "spawn",
        [SD_BEAT_START] = "start",      [SD_BEAT_EXIT] = "exit",
        [SD_BEAT_LOAD] = "load",        [SD_BEAT_STORE] = "store",
        [SD_BEAT_FREE] = "free",        [SD_BEAT_BLOCK] = "wait",
        [SD_BEAT_PREEMPT] = "preempted"};
    if (beat->kind == SD_BEAT_PREEMPT && beat->number)
        return sd_arena_format(teller->arena, "preempted, with %zu in its store buffer",
                               beat->number);
    if (beat->kind > SD_BEAT_RETURN)
        return words[beat->kind];
    const struct sd_history_entry *history_entry = &teller->history->entries.items[beat->number];
    if (!history_entry->is_return)
        return sd_call_string(teller->arena, &history_entry->step->call);
    /* Of a call by path, the step between the open and the close has the telling result. */
    const struct sd_history_entry *telling = history_entry;
    for (const struct sd_history_entry *earlier = history_entry;
         earlier-- > teller->history->entries.items && history_entry->step->index == 2 &&
         history_entry->result == 0;)
        telling =
            earlier->is_return && earlier->step == history_entry->step - 1 ? earlier : telling;
    return sd_arena_format(teller->arena, "returns %s",
                           sd_result_text(teller->arena, telling->result));
}

static const char *list_stack(const struct teller *teller, const struct sd_call_site *site)
{
    struct sd_text text = {0};
    for (size_t i = 0; i < SD_SITE_DEPTH && site->frames[i]; i++)
        sd_text_add(&text, "%s%s", i ? ", " : "",
                    sd_target_locate(teller->target, site->frames[i], teller->arena).name);
    return sd_text_finish(&text, teller->arena);
}

static const char *list_locks(const struct teller *teller, const struct sd_beat *beat)
{
    struct sd_text text = {0};
    for (size_t i = 0; i < beat->held_count; i++) {
        uint32_t address = sd_target_own_frame(teller->target, &beat->held[i].site);
        sd_text_add(&text, "%s%s%s", i ? ", " : "",
                    address ? sd_target_locate(teller->target, address, teller->arena).name
                            : "an earlier one",
                    beat->held[i].shared ? " (shared)" : "");
    }
    if (beat->is_reading)
        sd_text_add(&text, "%san RCU read section", text.count ? ", " : "");
    return sd_text_finish(&text, teller->arena);
}

static uint64_t lane_of(struct teller *teller, unsigned thread, struct sd_finding *finding)
{
    if (!teller->lanes[thread]) {
        finding->lanes.items[finding->lanes.count++] =
            name_thread(teller->history, thread, teller->arena);
        teller->lanes[thread] = finding->lanes.count;
    }
    return teller->lanes[thread] - 1;
}

static void add_stores(struct teller *teller, size_t first, size_t end, struct sd_finding *finding)
{
    const struct sd_witness *witness = teller->witness;
    SD_EACH(culprit, witness->culprits) {
        if (witness->reproduction.cut_count != 1 || culprit->event < first || culprit->event >= end)
            continue;
        const struct sd_event *event = &witness->session->stack.log.events.items[culprit->event];
        SD_PUSH(
            teller->rows,
            (struct sd_lane_row){
                .lane = lane_of(teller, event->thread, finding),
                .text = sd_arena_format(teller->arena, "%s %" PRIu64 " %s",
                                        finding->settings->terms->store,
                                        sd_witness_first_number(witness, 0) + culprit->event,
                                        culprit->lost ? "is lost" : "persists"),
                .source = sd_target_locate(teller->target, event->site.frames[0], teller->arena),
                .stack = "",
                .locks = "",
                .is_culprit = true});
    }
}

static void add_rows(struct teller *teller, struct sd_finding *finding)
{
    size_t *row_of = SD_NEW(teller->arena, size_t, teller->count);
    size_t event = SD_LAST(teller->witness->session->stack.frames).first_event;
    size_t shown = 0;
    for (size_t i = 0; i < teller->count; i++)
        shown += teller->is_shown[i];
    for (size_t i = 0; i < teller->count; i++) {
        const struct sd_beat *beat = &teller->beats[i];
        add_stores(teller, event, beat->event, finding);
        event = SD_MAX(event, beat->event);
        bool is_culprit = teller->is_culprit[i];
        if (!teller->is_shown[i] || (shown-- > ROW_LIMIT && !is_culprit))
            continue;
        SD_PUSH(teller->rows,
                (struct sd_lane_row){.lane = lane_of(teller, beat->thread, finding),
                                     .text = describe(teller, beat),
                                     .source = locate(teller, beat),
                                     .stack = is_culprit ? list_stack(teller, &beat->site) : "",
                                     .locks = is_culprit ? list_locks(teller, beat) : "",
                                     .after = beat->after ? row_of[beat->after - 1] : 0,
                                     .is_call = beat->kind <= SD_BEAT_RETURN,
                                     .is_culprit = is_culprit});
        row_of[i] = teller->rows.count;
    }
    add_stores(teller, event, SIZE_MAX, finding);
}

void sd_lanes_build(const struct sd_witness *witness, struct sd_arena *arena,
                    struct sd_finding *finding)
{
    const struct sd_thread_history *history = &witness->session->threading->history;
    struct teller teller = {.witness = witness,
                            .target = witness->session->target,
                            .history = history,
                            .beats = history->run.beats.items,
                            .arena = arena};
    teller.count = count_relevant(&teller);
    teller.is_shown = SD_NEW(arena, bool, teller.count);
    teller.is_culprit = SD_NEW(arena, bool, teller.count);
    finding->lanes.items = SD_NEW(arena, const char *, SD_THREAD_LIMIT);
    for (size_t i = 0; i < history->count; i++)
        lane_of(&teller, history->run.callers[i], finding);
    choose_beats(&teller);
    add_rows(&teller, finding);
    finding->lane_rows.items = SD_KEEP(arena, teller.rows);
    finding->lane_rows.count = teller.rows.count;
    free(teller.rows.items);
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
