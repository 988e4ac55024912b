/* subjects/simulator/recovery_lanes.c: runs each recovery of a witness again beside a neighbour's,
 * and words what tells the two apart. */
#include "subjects/simulator/parts.h"

#include "explore/explain/detours.h"
#include "sim/names/naming.h"

#include <inttypes.h>
#include <string.h>

enum {
    CALLER_LIMIT = 4,
    FUNCTION_LIMIT = 14,
    OTHER_FUNCTION_LIMIT = 5,
    REACH = 1 << 16, /* Steps in callees, which are passed over, */
    LOOKAHEAD = 8,   /* and in the same call, for the line to which a branch leads. */
    FLAG_SIZE = 7    /* Of the instruction that begins a block. */
};

struct lane {
    struct sd_simulator *simulator;
    const struct sd_evidence *evidence;
    struct sd_arena *arena;
    struct sd_comparison comparison;
    struct sd_span span;    /* The run that the crash cuts. */
    struct sd_trail naming; /* The failing recovery once more, for the names of its loads. */
    SD_VEC(struct sd_recovery_row) rows;
};

/* ---- Places ---- */

static void add_caller(struct sd_words *callers, const char *inner, const char *name)
{
    const char *last = callers->count > 0 ? SD_LAST(*callers) : inner;
    if (name && callers->count < CALLER_LIMIT && (!last || strcmp(last, name) != 0))
        SD_PUSH(*callers, name);
}

/* The innermost line of the port's own that is in no header, since an accessor's says little.
 * `callers`, unless NULL, receives the functions around it. */
static struct sd_location place_of(const struct lane *lane, const struct sd_call_site *stack,
                                   struct sd_words *callers)
{
    struct sd_target *target = lane->simulator->target;
    const struct sd_call_site site = sd_simulator_own_frames(lane->simulator, stack, NULL);
    size_t chosen = 0;
    for (size_t i = 0; i < SD_STACK_DEPTH && site.frames[i]; i++) {
        const char *path = sd_frame_line(target, site.frames[i]).path;
        if (path && !sd_ends_with(path, ".h") && sd_is_own_frame(target, site.frames[i])) {
            chosen = i;
            break;
        }
    }
    struct sd_location place =
        sd_simulator_locate(lane->simulator, site.frames[chosen], lane->arena);
    for (size_t i = chosen + 1; callers && i < SD_STACK_DEPTH && site.frames[i]; i++) {
        if (callers->count < CALLER_LIMIT && sd_is_own_frame(target, site.frames[i]))
            add_caller(callers, place.function, sd_frame_function(target, site.frames[i]));
    }
    return place;
}

static const char *finish_callers(const struct lane *lane, struct sd_words *callers)
{
    const char *text = sd_printable(lane->arena, sd_words_join(callers, ", ", lane->arena));
    free(callers->items);
    return text;
}

static const char *phase_at(const struct lane *lane, size_t position)
{
    const struct sd_trail_entry *current = NULL;
    bool is_probe = false;
    SD_EACH(entry, lane->comparison.own->entries) {
        if (entry->position >= position)
            break;
        is_probe = is_probe || (current && !current->is_probe && entry->is_probe);
        current = entry;
    }
    const char *name =
        current && current->address
            ? sd_image_function(&lane->simulator->target->port.image, current->address)
            : NULL;
    return sd_printable(lane->arena,
                        sd_arena_format(lane->arena, "%s%s%s", is_probe ? "probe" : "recovery",
                                        name ? ": " : "", name ? name : ""));
}

static struct sd_recovery_row *add_row(struct lane *lane, enum sd_recovery_action action,
                                       const char *phase, const struct sd_call_site *site)
{
    struct sd_recovery_row row = {.action = action,
                                  .phase = phase,
                                  .source = {.name = "", .path = "", .code = ""},
                                  .callers = "",
                                  .text = "",
                                  .other = ""};
    if (site) {
        struct sd_words callers = {0};
        row.source = place_of(lane, site, &callers);
        row.callers = finish_callers(lane, &callers);
    }
    SD_PUSH(lane->rows, row);
    return &SD_LAST(lane->rows);
}

/* ---- Loads ---- */

static const char *number_text(const struct lane *lane, uint64_t value)
{
    return sd_arena_format(lane->arena, value < 10 ? "%" PRIu64 : "0x%" PRIx64, value);
}

static const char *value_text(const struct lane *lane, const uint8_t *bytes, size_t size)
{
    uint64_t value = 0;
    memcpy(&value, bytes, size);
    return number_text(lane, value);
}

/* Such as "inode: ", or "". */
static const char *label_of(const struct lane *lane, const struct sd_span *span, size_t event)
{
    const char *label = sd_simulator_label(lane->simulator, span, event, lane->arena);
    return *label ? sd_arena_format(lane->arena, "%s: ", label) : "";
}

/* In the loader's words, or else in the writer's, or else by the port's label. As label_of. */
static const char *name_load(const struct lane *lane, const struct sd_turn *turn)
{
    const struct sd_trail *own = lane->comparison.own;
    const char *name = NULL;
    SD_EACH(named, lane->naming.named)
        name = &own->loads.items[named->load] == turn->load ? named->name : name;
    if (!name && turn->writer.fate)
        name = sd_stored_name(&lane->span.events[turn->writer.event],
                              own->traced->items[turn->load->first], turn->load->size, lane->arena);
    if (name)
        return sd_arena_format(lane->arena, "%s: ", sd_printable(lane->arena, name));
    return turn->writer.fate ? label_of(lane, &lane->span, turn->writer.event) : "";
}

static void add_load(struct lane *lane, const struct sd_turn *turn)
{
    const struct sd_comparison *comparison = &lane->comparison;
    const struct sd_trail_load *load = turn->load;
    struct sd_recovery_row *row = add_row(lane, SD_RECOVERY_LOADS, phase_at(lane, turn->position),
                                          &comparison->own->sites.items[load->site]);
    const uint8_t *own = comparison->own->values + load->first;
    const char *label = name_load(lane, turn);
    row->offset = comparison->own->traced->items[load->first];
    row->size = load->size;
    row->fate = turn->writer.fate;
    row->event = turn->writer.fate ? lane->span.first_number + turn->writer.event : 0;
    bool is_number = load->size <= (load->is_handed_out ? 1 : SD_WORD);
    if (is_number)
        row->text = sd_arena_format(lane->arena, "%s%s %s", label,
                                    load->is_handed_out ? "returns the byte" : "finds",
                                    value_text(lane, own, load->size));
    else
        row->text = sd_arena_format(lane->arena, "%s%s %" PRIu32 " byte%s", label,
                                    load->is_handed_out ? "returns" : "goes over", load->size,
                                    sd_plural(load->size));
    if (!sd_load_differs(comparison, load))
        return;
    const uint8_t *other = comparison->other->values + load->first;
    size_t differing = 0;
    for (size_t i = 0; i < load->size; i++)
        differing += own[i] != other[i];
    row->other = is_number
                     ? sd_arena_format(lane->arena, "has %s", value_text(lane, other, load->size))
                     : sd_arena_format(lane->arena, "differs in %zu of them", differing);
}

static void add_unread(struct lane *lane, const struct sd_turn *turn)
{
    const struct sd_event *store = &lane->span.events[turn->writer.event];
    struct sd_call_site site = sd_store_frames(lane->simulator, &lane->span, store);
    struct sd_recovery_row *row = add_row(lane, SD_RECOVERY_IGNORES, "never read", &site);
    row->offset = store->offset;
    row->size = store->size;
    row->event = lane->span.first_number + turn->writer.event;
    row->fate = turn->writer.fate;
    const char *more =
        turn->count > 1
            ? sd_arena_format(lane->arena, ", nor %zu more from this line", turn->count - 1)
            : "";
    row->text = sd_arena_format(
        lane->arena, "%s%srecovery does not load it%s",
        label_of(lane, &lane->span, turn->writer.event),
        !lane->comparison.lacks_update ? "it points to a culprit's bytes, but " : "", more);
}

/* ---- Branches ---- */

static uint32_t last_of_block(const struct lane *lane, uint32_t start)
{
    return sd_image_block(&lane->simulator->target->port.image, start)->end - 1;
}

/* The line of the branch's function that holds the address, or has inlined it. Or no line. */
static struct sd_location place_beside(const struct lane *lane, uint32_t address,
                                       const struct sd_location *branch)
{
    struct sd_target *target = lane->simulator->target;
    const struct sd_call_site site =
        sd_simulator_own_frames(lane->simulator, &(struct sd_call_site){.frames = {address}}, NULL);
    for (size_t i = 0; i < SD_STACK_DEPTH && site.frames[i]; i++) {
        const char *function = sd_frame_function(target, site.frames[i]);
        if (function && branch->function && strcmp(function, branch->function) == 0)
            return sd_simulator_locate(lane->simulator, site.frames[i], lane->arena);
    }
    return (struct sd_location){0};
}

/* Another than the branch's, if the block has one. An instruction without a line seems to have that
 * of the code before it, so a block counts only from its first change of line. */
static struct sd_location first_line_of(const struct lane *lane, uint32_t block,
                                        const struct sd_location *branch)
{
    struct sd_target *target = lane->simulator->target;
    struct sd_source_line previous = sd_frame_line(target, block - 1);
    struct sd_location found = {0};
    uint32_t last = last_of_block(lane, block);
    for (uint32_t address = block + FLAG_SIZE; address <= last; address++) {
        struct sd_source_line line = sd_frame_line(target, address);
        if (sd_source_compare(&line, &previous) == 0)
            continue;
        previous = line;
        struct sd_location place = place_beside(lane, address, branch);
        found = place.line ? place : found;
        if (found.line && found.line != branch->line)
            break;
    }
    return found;
}

/* Where a run goes from a branch. */
struct way {
    const char *text;
    size_t delay; /* The steps that it first takes on the branch's own line. */
};

static struct way find_way(const struct lane *lane, const struct sd_trail *trail, size_t first,
                           const struct sd_location *branch)
{
    const struct sd_trail_step *steps = trail->steps.items;
    size_t end = SD_MIN(first + REACH, trail->steps.count);
    struct way way = {.text = "goes on"};
    size_t i = first;
    for (; i < end && way.delay < LOOKAHEAD && steps[i].level <= steps[first].level; i++) {
        if (steps[i].level != steps[first].level)
            continue;
        struct sd_location place = first_line_of(lane, steps[i].address, branch);
        if (place.line && place.line != branch->line) {
            bool is_brace = strlen(place.code) <= 1;
            way.text = sd_arena_format(lane->arena, "goes to line %" PRIu64 "%s%s", place.line,
                                       is_brace ? "" : ": ", is_brace ? "" : place.code);
            return way;
        }
        way.delay++;
    }
    if (i == trail->steps.count && !trail->is_cut_short)
        way.text = "ends here";
    return way;
}

static void describe_ways(const struct lane *lane, const struct sd_parting *parting,
                          struct sd_recovery_row *row)
{
    static const char *const alike[] = {"skips the rest of this line",
                                        "evaluates more of this line"};
    struct way own = find_way(lane, lane->comparison.own, parting->own.first, &row->source);
    struct way other = find_way(lane, lane->comparison.other, parting->other.first, &row->source);
    row->text = own.text;
    row->other = other.text;
    if (strcmp(own.text, other.text) != 0)
        return;
    row->other = "takes the other way";
    if (own.delay != other.delay) {
        row->text = alike[own.delay > other.delay];
        row->other = alike[own.delay < other.delay];
    }
}

static const char *list_functions(const struct lane *lane, const struct sd_parting *parting,
                                  bool is_own)
{
    uint32_t entries[FUNCTION_LIMIT];
    size_t limit = is_own ? FUNCTION_LIMIT : OTHER_FUNCTION_LIMIT;
    size_t count = sd_list_detour(&lane->comparison, parting, is_own, limit, entries);
    struct sd_text text = {0};
    for (size_t i = 0; i < SD_MIN(count, limit); i++) {
        const char *name = sd_image_function(&lane->simulator->target->port.image, entries[i]);
        if (name)
            sd_text_add(&text, "%s%s", text.count ? ", " : "runs ", name);
    }
    if (count > limit)
        sd_text_add(&text, " and %zu more", count - limit);
    return sd_printable(lane->arena, sd_text_finish(&text, lane->arena));
}

static void add_detours(struct lane *lane, const struct sd_parting *parting, const char *phase)
{
    const char *text = list_functions(lane, parting, true);
    /* The other merely goes on, where this one has failed. */
    bool has_ended = parting->own.end == lane->comparison.own->steps.count;
    const char *instead = has_ended ? "" : list_functions(lane, parting, false);
    if (!*text && !*instead)
        return;
    struct sd_recovery_row *row = add_row(lane, SD_RECOVERY_RUNS, phase, NULL);
    row->text = text;
    row->other = instead;
}

static void add_branch(struct lane *lane, const struct sd_turn *turn)
{
    const struct sd_trail *own = lane->comparison.own;
    const char *phase = phase_at(lane, turn->position);
    struct sd_recovery_row *row = add_row(lane, SD_RECOVERY_BRANCHES, phase, NULL);
    struct sd_words callers = {0};
    uint32_t address = last_of_block(lane, own->steps.items[turn->branch].address);
    row->source = place_of(lane, &(struct sd_call_site){.frames = {address}}, &callers);
    for (size_t step = turn->parting.own.first;
         callers.count < CALLER_LIMIT &&
         (step = sd_step_before(&own->steps, step, true)) != SIZE_MAX;)
        add_caller(&callers, row->source.function,
                   sd_image_function(&lane->simulator->target->port.image,
                                     own->steps.items[step].address));
    row->callers = finish_callers(lane, &callers);
    describe_ways(lane, &turn->parting, row);
    row->is_parting = turn->is_first;
    add_detours(lane, &turn->parting, phase);
}

/* ---- Stores ---- */

static const char *describe_change(const struct lane *lane, const struct sd_event *store)
{
    if (store->kind->effect)
        return store->kind->effect;
    if (store->size > SD_WORD)
        return sd_arena_format(lane->arena, "%" PRIu32 " bytes", store->size);
    uint64_t before = 0;
    uint64_t after = 0;
    for (size_t i = 0; i < store->size; i++) {
        before |= (uint64_t)(uint8_t)store->before[i] << 8 * i;
        after |= (uint64_t)(uint8_t)store->after[i] << 8 * i;
    }
    return sd_arena_format(lane->arena, "%s → %s", number_text(lane, before),
                           number_text(lane, after));
}

static void add_store(struct lane *lane, const struct sd_turn *turn)
{
    bool is_own = turn->kind == SD_STORE_TURN;
    const struct sd_log *log = &(is_own ? lane->comparison.own : lane->comparison.other)->log;
    const struct sd_span span = {.events = log->events.items, .end = log->events.count, .log = log};
    const struct sd_event *store = &span.events[turn->event];
    struct sd_call_site site = sd_store_frames(lane->simulator, &span, store);
    struct sd_recovery_row *row =
        add_row(lane, SD_RECOVERY_STORES, phase_at(lane, turn->position), &site);
    const char *more =
        turn->count > 1 ? sd_arena_format(lane->arena, ", and %zu more", turn->count - 1) : "";
    const char *text = sd_arena_format(lane->arena, "%s%s%s", label_of(lane, &span, turn->event),
                                       describe_change(lane, store), more);
    row->offset = store->offset;
    row->size = store->size;
    row->text = is_own ? text : "is not made";
    row->other = is_own ? "" : text;
    if (!turn->writer.fate)
        return;
    row->event = lane->span.first_number + turn->writer.event;
    row->fate = turn->writer.fate;
    const char *label =
        sd_simulator_label(lane->simulator, &lane->span, turn->writer.event, lane->arena);
    row->text = sd_arena_format(lane->arena, "%s, over what %s %" PRIu64 " has left%s%s", text,
                                lane->evidence->settings->terms->store, row->event,
                                *label ? ": " : "", label);
}

/* ---- Lanes ---- */

/* One line may have several instructions. */
static bool repeats_a_row(const struct lane *lane)
{
    const struct sd_recovery_row *last = &SD_LAST(lane->rows);
    bool is_loud = last->action == SD_RECOVERY_BRANCHES || last->action == SD_RECOVERY_RUNS;
    for (const struct sd_recovery_row *row = lane->rows.items; row < last && !is_loud; row++) {
        if (row->action == last->action && strcmp(row->source.name, last->source.name) == 0 &&
            (row->event == last->event || last->action == SD_RECOVERY_IGNORES))
            return true;
    }
    return false;
}

static void name_loads(struct lane *lane, size_t depth, const struct sd_turns *turns)
{
    const struct sd_trail *own = lane->comparison.own;
    lane->naming.traced = own->traced;
    SD_EACH(turn, *turns) {
        if (turn->load)
            SD_PUSH(lane->naming.named,
                    (struct sd_named_load){.load = (size_t)(turn->load - own->loads.items),
                                           .size = turn->load->size});
    }
    if (lane->naming.named.count > 0)
        sd_witness_follow(&lane->simulator->witness, depth, lane->comparison.cut, &lane->naming,
                          &(struct sd_problem){0});
}

static void add_rows(struct lane *lane, size_t depth, struct sd_shown_recovery *shown)
{
    static void (*const adders[])(struct lane *,
                                  const struct sd_turn *) = {[SD_LOAD_TURN] = add_load,
                                                             [SD_BRANCH_TURN] = add_branch,
                                                             [SD_STORE_TURN] = add_store,
                                                             [SD_UNMADE_STORE_TURN] = add_store,
                                                             [SD_UNREAD_TURN] = add_unread};
    struct sd_turns turns = {0};
    sd_pick_turns(&lane->comparison, &turns);
    name_loads(lane, depth, &turns);
    SD_EACH(turn, turns) {
        adders[turn->kind](lane, turn);
        lane->rows.count -= repeats_a_row(lane);
    }
    shown->items = SD_KEEP(lane->arena, lane->rows);
    shown->count = lane->rows.count;
    free(lane->rows.items);
    free(turns.items);
    sd_trail_free(&lane->naming);
}

/* Where nothing near passes, a crash before the step still shows what recovery makes of its stores.
 */
static struct sd_neighbour neighbour_of(const struct lane *lane, size_t depth, struct sd_cut *spare)
{
    const struct sd_comparison *comparison = &lane->comparison;
    if (comparison->cut == lane->evidence->cut && lane->evidence->neighbour.cut)
        return lane->evidence->neighbour;
    size_t point = comparison->first;
    while (point < comparison->cut->point && !sd_is_store(&comparison->events[point]))
        point++;
    if (point >= comparison->cut->point)
        return (struct sd_neighbour){.words = ""};
    *spare = (struct sd_cut){.point = point, .later_step = comparison->cut->later_step};
    const char *noun = sd_store_noun(lane->evidence->settings, comparison->events[point].kind);
    return (struct sd_neighbour){
        .cut = spare,
        .words =
            sd_arena_format(lane->arena, "the crash precedes %s %" PRIu64, noun,
                            sd_witness_first_number(&lane->simulator->witness, depth) + point)};
}

static void trace_stores(const struct sd_comparison *comparison, const struct sd_cut *other,
                         struct sd_traced_bytes *traced)
{
    const struct sd_cut *cut = comparison->cut;
    size_t first = comparison->first;
    for (size_t i = 0; i < cut->count; i++)
        first = cut->persisted[i] ? first : SD_MIN(first, cut->pieces[i].event);
    if (comparison->culprits->count > 0)
        first = SD_MIN(first, comparison->culprits->items[0].event);
    sd_trace_stores(comparison->events, first,
                    other ? SD_MAX(cut->point, other->point) : cut->point, traced);
}

/* A lane stays empty unless the recoveries end as they did without a trail. */
static void follow(struct lane *lane, size_t depth, struct sd_shown_recovery *shown)
{
    struct sd_witness *witness = &lane->simulator->witness;
    struct sd_comparison *comparison = &lane->comparison;
    bool is_last = depth + 1 == witness->reproduction.cut_count;
    struct sd_cut spare;
    const struct sd_neighbour neighbour = neighbour_of(lane, depth, &spare);
    struct sd_traced_bytes traced = {0};
    struct sd_trail own = {.traced = &traced};
    struct sd_trail other = {.traced = &traced};
    struct sd_problem problem;
    trace_stores(comparison, neighbour.cut, &traced);
    if (sd_witness_follow(witness, depth, comparison->cut, &own, &problem) &&
        (!is_last || sd_problems_alike(&problem, &witness->problem))) {
        comparison->own = &own;
        if (neighbour.cut && sd_witness_follow(witness, depth, neighbour.cut, &other, &problem) &&
            !(neighbour.passes && problem.kind)) {
            comparison->other = &other;
            shown->other = sd_arena_string(lane->arena, neighbour.words);
            shown->other_passes = neighbour.passes;
        }
        /* If recovery faults either way, what tells the two apart has no bearing on that. */
        bool is_moot = is_last && comparison->other && !comparison->lacks_update &&
                       problem.site.frames[0] && sd_problems_alike(&problem, &witness->problem);
        if (!is_moot)
            add_rows(lane, depth, shown);
    }
    comparison->own = comparison->other = NULL;
    sd_trail_free(&own);
    sd_trail_free(&other);
    free(traced.items);
}

static size_t first_event(const struct sd_witness *witness, size_t depth)
{
    if (depth + 1 == witness->reproduction.cut_count)
        return sd_witness_first_event(witness);
    return depth == 0 ? witness->reproduction.step_start : 0;
}

/* An update that has a log entry may be meant to be made atomic by recovery. */
static void note_unread(const struct sd_shown_recovery *lane, struct sd_arena *arena,
                        struct sd_finding *finding)
{
    if (finding->cause_kind != SD_UNATOMIC_UPDATE || lane->count == 0 ||
        SD_LAST(*lane).action != SD_RECOVERY_IGNORES)
        return;
    finding->note = sd_arena_format(
        arena, "%s; recovery never reads %s %" PRIu64 ", which may be a log entry for this update",
        finding->note, finding->settings->terms->store, SD_LAST(*lane).event);
}

void sd_simulator_follow(void *context, const struct sd_evidence *evidence, struct sd_arena *arena,
                         struct sd_finding *finding)
{
    static const struct sd_culprits none;
    struct sd_simulator *simulator = context;
    const struct sd_witness *witness = &simulator->witness;
    const struct sd_problem *problem = &witness->problem;
    size_t count = witness->reproduction.cut_count;
    struct sd_shown_recovery *lanes = SD_NEW(arena, struct sd_shown_recovery, count);
    bool is_tree = problem->kind == SD_ATOMICITY || problem->kind == SD_DURABILITY;
    for (size_t depth = count; depth-- > 0;) {
        const struct sd_log *log = sd_witness_log(witness, depth);
        bool is_last = depth + 1 == count;
        struct lane lane = {
            .simulator = simulator,
            .evidence = evidence,
            .arena = arena,
            .comparison = {.has_probe = is_last && (problem->is_later || !is_tree),
                           .is_whole = is_last && !problem->site.frames[0] &&
                                       problem->kind != SD_UNMOUNTABLE,
                           .is_earlier = !is_last,
                           .lacks_update = is_last && finding->cause_kind == SD_OMITTED_UPDATE,
                           .cut = &witness->reproduction.cuts[depth],
                           .events = log->events.items,
                           .first = first_event(witness, depth),
                           .culprits = is_last ? &evidence->culprits : &none},
            .span = {.events = log->events.items,
                     .end = log->events.count,
                     .first_number = sd_witness_first_number(witness, depth),
                     .log = log}};
        lanes[depth].title =
            count > 1 ? sd_arena_format(arena, "recovery after crash %zu", depth + 1) : "recovery";
        lanes[depth].other = "";
        follow(&lane, depth, &lanes[depth]);
    }
    note_unread(&lanes[count - 1], arena, finding);
    finding->recoveries.items = lanes;
    for (size_t depth = 0; depth < count; depth++) {
        if (lanes[depth].count > 0)
            lanes[finding->recoveries.count++] = lanes[depth];
    }
}
