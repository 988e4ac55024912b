#include "subjects/app/windows/windows.h"

#include "subjects/app/outputs.h"

#include <string.h>

enum {
    WHOLE_CALLS = 256,
    WHOLE_PAGES = 128,
    SURVEY_SCALE = 40, /* A survey may be so many times as large as that. */
    WINDOW_CALLS = 64,
    WINDOW_PAGES = 32,
    OVERLAP = 4, /* A window's size, over that of WIN2. */
    RUN_END = 16 /* Appends at each end of a run that are never joined. */
};

struct weight {
    uint64_t calls;
    uint64_t pages;
};

static uint64_t count_pages(const struct sd_call *call)
{
    if (call->op != SD_WRITE && call->op != SD_FALLOCATE)
        return 0;
    return sd_page_count(call->offset + call->length) - call->offset / SD_PAGE;
}

/* Joined writes weigh what the last of them does. Reserved space is squeezed. */
static void weigh(struct weight *weight, const struct sd_call *call, bool joins_next)
{
    weight->calls += !joins_next;
    weight->pages += joins_next || call->op != SD_WRITE ? 0 : count_pages(call);
}

static bool exceeds(struct weight weight, uint64_t calls, uint64_t pages)
{
    return weight.calls > calls || weight.pages > pages;
}

static bool has_few_calls(const struct sd_program *program, uint64_t scale)
{
    struct weight weight = {0};
    for (size_t i = program->setup_count; i < program->calls.count; i++)
        weigh(&weight, &program->calls.items[i].call, false);
    return !exceeds(weight, WHOLE_CALLS * scale, WHOLE_PAGES * scale);
}

bool sd_fits_port(const struct sd_changes *changes, uint64_t scale)
{
    const struct sd_program *program = changes->program;
    uint64_t idle_pages = 0; /* Those that the program does not write. */
    for (size_t i = 0; i < program->calls.count; i++) {
        const struct sd_call *call = &program->calls.items[i].call;
        const struct sd_change *change = &changes->by_call[i];
        bool is_write = i >= program->setup_count && call->op == SD_WRITE;
        uint64_t end = is_write ? call->offset : change->size.after;
        if (call->op == SD_FALLOCATE)
            end = call->offset + call->length;
        if (sd_changes_data(change) && end > change->size.before)
            idle_pages += sd_page_count(end - change->size.before);
    }
    return has_few_calls(program, scale) && idle_pages <= WHOLE_PAGES * scale &&
           program->setup_count <= WHOLE_CALLS * scale;
}

static bool is_appended_to(const struct sd_changes *changes, size_t index)
{
    const struct sd_program *program = changes->program;
    const struct sd_recorded *own = &program->calls.items[index];
    const struct sd_change *change = &changes->by_call[index];
    if (index + 1 == program->calls.count || own->continues || own[1].continues)
        return false;
    return change->kind == SD_CHANGES_BYTES && change[1].kind == SD_CHANGES_BYTES &&
           change->node == change[1].node && own->call.flags == own[1].call.flags &&
           own->call.offset == change->size.before && own[1].call.offset == change->size.after &&
           sd_outputs_after(program, index + 1).count == 0;
}

const bool *sd_list_joined_writes(const struct sd_changes *changes, uint64_t scale,
                                  struct sd_arena *arena)
{
    const struct sd_program *program = changes->program;
    bool *joins = SD_NEW(arena, bool, program->calls.count);
    if (has_few_calls(program, scale))
        return joins;
    for (size_t first = program->setup_count, last; first < program->calls.count;
         first = last + 1) {
        for (last = first; is_appended_to(changes, last);)
            last++;
        for (size_t i = first + RUN_END * scale; i + RUN_END * scale < last; i++) {
            const struct sd_change *change = &changes->by_call[i];
            joins[i] = change->size.before / SD_PAGE == change->size.after / SD_PAGE;
        }
    }
    return joins;
}

bool sd_is_survey(const struct sd_program *program, struct sd_call_window window, uint64_t scale)
{
    return window.first == program->setup_count && window.end == program->calls.count &&
           !has_few_calls(program, scale);
}

/* A sync of a range counts only for the write just before it. */
static uint64_t count_synced_pages(const struct sd_changes *changes, size_t index,
                                   uint64_t unsynced)
{
    const struct sd_call *sync = &changes->program->calls.items[index].call;
    if (!(sync->flags & SD_RANGED) || unsynced == 0)
        return unsynced;
    const struct sd_call *write = &changes->program->calls.items[index - 1].call;
    bool covers = changes->by_call[index - 1].kind == SD_CHANGES_BYTES &&
                  changes->by_call[index - 1].node == changes->by_call[index].node &&
                  sync->offset <= write->offset &&
                  write->offset + write->length <= sync->offset + sync->length;
    return covers ? count_pages(write) : 0;
}

/* A slice is sure to carry one unsynced page. */
bool sd_needs_survey(const struct sd_changes *changes, const struct sd_windows *windows,
                     uint64_t scale)
{
    const struct sd_program *program = changes->program;
    if (windows->count < 2 || !has_few_calls(program, scale * SURVEY_SCALE))
        return false;
    uint64_t *unsynced = sd_alloc(changes->nodes.count * sizeof *unsynced); /* In pages. */
    uint64_t total = 0;
    size_t next = program->setup_count;
    for (size_t i = 1; i < windows->count && total <= 1; i++) {
        for (; next < windows->items[i].start; next++) {
            const struct sd_call *call = &program->calls.items[next].call;
            uint32_t node = changes->by_call[next].node;
            if (call->op == SD_SYNC) {
                memset(unsynced, 0, changes->nodes.count * sizeof *unsynced);
                total = 0;
            } else if (changes->by_call[next].kind == SD_CHANGES_BYTES) {
                unsynced[node] += count_pages(call);
                total += count_pages(call);
            } else if (node != SD_NO_NODE && sd_op_is(call->op, SD_SYNCS_FILE)) {
                uint64_t pages = count_synced_pages(changes, next, unsynced[node]);
                unsynced[node] -= pages;
                total -= pages;
            }
            /* These end the carrying of a write, so what they leave counts as more than a page. */
            if (node != SD_NO_NODE && unsynced[node] == 1 &&
                (sd_op_is(call->op, SD_SYNCS_FILE) ||
                 changes->by_call[next].kind == SD_CHANGES_SIZE)) {
                unsynced[node]++;
                total++;
            }
        }
    }
    free(unsynced);
    return total > 1;
}

/* A long write is recorded in chunks, between which a window may end. */
static bool *list_cuts(const struct sd_program *program, const bool *joins)
{
    bool *can_cut = sd_alloc(program->calls.count + 1); /* Before each call. */
    bool only_writes = true;
    for (size_t i = program->setup_count; i < program->calls.count; i++) {
        const struct sd_recorded *own = &program->calls.items[i];
        only_writes = only_writes && own->call.op == SD_WRITE;
        can_cut[i + 1] =
            !joins[i] && (!own->continues || (only_writes && i + 1 < program->calls.count &&
                                              own[1].call.op == SD_WRITE));
        only_writes = only_writes || !own->continues;
    }
    can_cut[program->setup_count] = can_cut[program->calls.count] = true;
    return can_cut;
}

struct sd_windows sd_list_windows(const struct sd_changes *changes, const bool *joins,
                                  uint64_t scale)
{
    const struct sd_program *program = changes->program;
    const struct sd_recorded *calls = program->calls.items;
    struct sd_windows windows = {0};
    struct sd_call_window window = {program->setup_count, program->setup_count,
                                    program->calls.count};
    if (has_few_calls(program, scale)) {
        SD_PUSH(windows, window);
        return windows;
    }
    bool *can_cut = list_cuts(program, joins);
    for (; window.first < program->calls.count; window.first = window.end) {
        struct weight weight = {0};
        window.start = window.first;
        for (size_t i = window.first; i-- > program->setup_count;) { /* WIN2 */
            weigh(&weight, &calls[i].call, joins[i]);
            if (exceeds(weight, WINDOW_CALLS * scale / OVERLAP, WINDOW_PAGES * scale / OVERLAP))
                break;
            window.start = can_cut[i] ? i : window.start;
        }
        weight = (struct weight){0};
        for (window.end = window.first; window.end < program->calls.count;) {
            weigh(&weight, &calls[window.end].call, joins[window.end]);
            if (can_cut[++window.end] &&
                exceeds(weight, WINDOW_CALLS * scale - 1, WINDOW_PAGES * scale - 1))
                break;
        }
        SD_PUSH(windows, window);
    }
    free(can_cut);
    return windows;
}
