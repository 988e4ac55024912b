/* models/formats/litmus_run.c: the runs of a litmus program, with a store buffer for each thread.
 */
#include "models/formats/litmus.h"

#include "base/digest.h"
#include "models/devices/store_buffer.h"
#include "models/devices/x86.h"

#include <string.h>

enum progress {
    AHEAD,
    BUFFERED,
    DONE
};

/* Its parts lie in one block of words, which is copied and hashed whole. */
struct machine {
    uint64_t *progress; /* By instruction. */
    uint64_t *registers;
    uint64_t *memory; /* The visible words. */
    uint64_t
        *histories;    /* By line, two words: a digest of the events that decide what is pending. */
    uint64_t *debtors; /* By line: the threads whose next fence is such an event. */
};

struct search {
    const struct sd_litmus *litmus;
    bool persists_at_once; /* As soon as a store leaves the buffer. */
    sd_litmus_visit *visit;
    void *context;
    size_t word_count;
    struct sd_events events;
    struct sd_arena arena;
    struct sd_digest_map seen;
    int64_t *steps_left;
};

/* A copy of `from`, or the first state. */
static struct machine new_machine(struct search *search, const struct machine *from)
{
    const struct sd_litmus *litmus = search->litmus;
    size_t lines = litmus->memory_size / SD_LINE;
    search->word_count =
        litmus->instructions.count + litmus->register_count + lines * (SD_LINE / SD_WORD + 3);
    struct machine machine = {.progress = SD_NEW(&search->arena, uint64_t, search->word_count)};
    machine.registers = machine.progress + litmus->instructions.count;
    machine.memory = machine.registers + litmus->register_count;
    machine.histories = machine.memory + litmus->memory_size / SD_WORD;
    machine.debtors = machine.histories + 2 * lines;
    if (from)
        memcpy(machine.progress, from->progress, search->word_count * sizeof(uint64_t));
    return machine;
}

static const sd_atom *atoms_of(struct sd_arena *arena, uint64_t value)
{
    sd_atom *atoms = SD_NEW(arena, sd_atom, SD_WORD);
    for (size_t i = 0; i < SD_WORD; i++)
        atoms[i] = (uint8_t)(value >> 8 * i);
    return atoms;
}

static void note_history(struct machine *machine, size_t line, size_t index)
{
    uint64_t *history = &machine->histories[2 * line];
    XXH128_hash_t longer = SD_DIGEST(history[0], history[1], index);
    history[0] = longer.low64;
    history[1] = longer.high64;
}

static void take_effect(struct search *search, struct machine *machine, size_t index)
{
    const struct sd_litmus_instruction *instruction = &search->litmus->instructions.items[index];
    struct sd_event event = instruction->event;
    struct sd_event fence = {.kind = SD_FENCE, .locked = event.locked, .thread = event.thread};
    uint64_t thread = UINT64_C(1) << event.thread;
    if (event.kind == SD_FENCE || event.locked) {
        SD_PUSH(search->events, fence);
        for (size_t line = 0; line < search->litmus->memory_size / SD_LINE; line++) {
            if (machine->debtors[line] & thread)
                note_history(machine, line, index);
            machine->debtors[line] &= ~thread;
        }
    }
    if (event.kind == SD_FENCE)
        return;
    note_history(machine, event.offset / SD_LINE, index);
    if (event.kind == SD_CLWB || event.kind == SD_NT_STORE)
        machine->debtors[event.offset / SD_LINE] |= thread;
    if (sd_is_store(&event)) {
        uint64_t *word = &machine->memory[event.offset / SD_WORD];
        event.before = atoms_of(&search->arena, *word);
        event.after = atoms_of(&search->arena, instruction->value);
        *word = instruction->value;
    }
    SD_PUSH(search->events, event);
    if (search->persists_at_once)
        SD_PUSH(search->events, fence);
}

static void complete(struct search *search, struct machine *machine, size_t index)
{
    const struct sd_litmus_instruction *all = search->litmus->instructions.items;
    const struct sd_event *event = &all[index].event;
    machine->progress[index] = DONE;
    if (!all[index].is_load) {
        take_effect(search, machine, index);
        return;
    }
    uint64_t value = machine->memory[event->offset / SD_WORD];
    for (size_t i = 0; i < index; i++) {
        if (machine->progress[i] == BUFFERED && all[i].event.thread == event->thread &&
            sd_is_store(&all[i].event) && all[i].event.offset == event->offset)
            value = all[i].value;
    }
    machine->registers[all[index].target] = value;
}

static bool is_skipped(const struct machine *machine,
                       const struct sd_litmus_instruction *instruction)
{
    return instruction->guard &&
           machine->registers[instruction->guard - 1] != instruction->expected;
}

/* No other thread sees an entry go into a buffer, so that need not be a choice. */
static void fill_buffers(const struct sd_litmus *litmus, struct machine *machine)
{
    uint64_t stopped = 0;
    SD_EACH(instruction, litmus->instructions) {
        uint64_t *progress = &machine->progress[instruction - litmus->instructions.items];
        uint64_t thread = UINT64_C(1) << instruction->event.thread;
        if (*progress != AHEAD || stopped & thread)
            continue;
        if (is_skipped(machine, instruction))
            *progress = DONE;
        else if (instruction->is_load || instruction->waits)
            stopped |= thread;
        else
            *progress = BUFFERED;
    }
}

static bool can_complete(const struct sd_litmus *litmus, const struct machine *machine,
                         size_t index)
{
    const struct sd_litmus_instruction *all = litmus->instructions.items;
    if (machine->progress[index] == DONE)
        return false;
    for (size_t i = index; i-- > 0 && all[i].event.thread == all[index].event.thread;) {
        if (machine->progress[i] == DONE)
            continue;
        if (machine->progress[i] == AHEAD || all[index].waits ||
            (!all[index].is_load && sd_holds_back(&all[i].event, &all[index].event)))
            return false;
    }
    return true;
}

/* A run is visited where it meets no new state, so each state lies on a visited one. */
static bool explore(struct search *search, const struct machine *machine)
{
    size_t event_count = search->events.count;
    size_t used = search->arena.used;
    bool is_leaf = true;
    for (size_t i = 0; i < search->litmus->instructions.count; i++) {
        if (!can_complete(search->litmus, machine, i))
            continue;
        *search->steps_left -=
            (int64_t)(search->litmus->instructions.count + search->word_count / 4);
        if (*search->steps_left < 0)
            return false;
        struct machine next = new_machine(search, machine);
        complete(search, &next, i);
        fill_buffers(search->litmus, &next);
        XXH128_hash_t hash = XXH3_128bits(next.progress, search->word_count * sizeof(uint64_t));
        if (!sd_digest_map_put(&search->seen, hash, 1)) {
            is_leaf = false;
            if (search->seen.entries.count > SD_LITMUS_STATE_LIMIT || !explore(search, &next))
                return false;
        }
        search->events.count = event_count;
        sd_arena_release(&search->arena, used);
    }
    return !is_leaf || search->visit(search->context, &search->events);
}

/* Alone, a thread loses no crash state by completing each instruction before the next. */
static bool run_alone(struct search *search, struct machine *machine)
{
    for (size_t i = 0; i < search->litmus->instructions.count; i++) {
        if (!is_skipped(machine, &search->litmus->instructions.items[i]))
            complete(search, machine, i);
    }
    return search->visit(search->context, &search->events);
}

bool sd_litmus_run(const struct sd_litmus *litmus, const struct sd_model *model,
                   sd_litmus_visit *visit, void *context, int64_t *steps_left)
{
    bool is_alone = litmus->thread_count == 1;
    struct search search = {.litmus = litmus,
                            .persists_at_once = !is_alone && model->persists_when_visible,
                            .visit = visit,
                            .context = context};
    search.steps_left = steps_left;
    struct machine machine = new_machine(&search, NULL);
    if (!is_alone)
        fill_buffers(litmus, &machine);
    bool is_whole = is_alone ? run_alone(&search, &machine) : explore(&search, &machine);
    free(search.events.items);
    sd_arena_free(&search.arena);
    sd_digest_map_free(&search.seen);
    return is_whole;
}
