#include "sim/names/naming.h"

#include "base/file.h"
#include "sim/machine/event_log.h"
#include "sim/machine/port.h"
#include "sim/machine/watchdog.h"
#include "sim/names/mentions.h"

#include <dwarf.h>
#include <inttypes.h>
#include <string.h>

enum {
    FRAME_LIMIT = 8,
    STEP_LIMIT = 16,
    OBJECT_MEMORY = 64 << 20 /* Beyond it, a run's further stores go without names. */
};

/* What runs at one address: a statement, and those that have inlined it, innermost first. */
struct statements {
    struct sd_mentions *items;
    size_t count;
};

struct sd_namer {
    struct sd_debug_index index;
    Dwarf_CFI *cfi;
    struct sd_arena arena;
    struct sd_map by_address; /* To 1 + an index into `known`. */
    SD_VEC(struct statements) known;
    struct sd_arena objects; /* Of one run. */
};

void sd_naming_begin(struct sd_port *port)
{
    if (!port->namer) {
        port->namer = sd_alloc(sizeof *port->namer);
        port->namer->index.dwarf = dwarf_begin_elf(port->image.elf, DWARF_C_READ, NULL);
        port->namer->cfi = dwarf_getcfi_elf(port->image.elf);
    }
    /* Reading these takes more stack than a port's thread has. */
    sd_port_sources(port);
    sd_port_inlined(port);
    sd_recorder.named = port;
}

void sd_naming_end(void)
{
    if (sd_recorder.named)
        sd_arena_release(&sd_recorder.named->namer->objects, 0);
    sd_recorder.named = NULL;
}

void sd_naming_forget(struct sd_port *port)
{
    struct sd_namer *namer = port->namer;
    if (!namer)
        return;
    sd_naming_end();
    dwarf_cfi_end(namer->cfi);
    sd_debug_index_free(&namer->index);
    sd_arena_free(&namer->arena);
    sd_arena_free(&namer->objects);
    sd_map_free(&namer->by_address);
    free(namer->known.items);
    free(namer);
    port->namer = NULL;
}

/* ---- Statements ---- */

static struct sd_mentions read_statement(struct sd_namer *namer, struct sd_source_line source,
                                         const struct sd_scopes *scopes, size_t depth)
{
    struct sd_arena scratch = {0};
    struct sd_error ignored;
    struct sd_mentions mentions = {0};
    char *text = NULL;
    if (!source.path || sd_read_text(source.path, &scratch, &text, &ignored) != SD_OK)
        text = NULL;
    for (unsigned i = 1; text && i < source.line; i++)
        sd_next_line(&text);
    if (text)
        mentions = sd_mentions_read(text, &namer->index, scopes, depth, &namer->arena);
    sd_arena_free(&scratch);
    return mentions;
}

static struct statements read_statements(struct sd_port *port, uint32_t address)
{
    struct sd_namer *namer = port->namer;
    const struct sd_inlined *inlined = sd_port_inlined(port);
    struct sd_scopes scopes;
    sd_scopes_find(&namer->index, address, &scopes);
    struct statements statements = {.items =
                                        SD_NEW(&namer->arena, struct sd_mentions, scopes.count)};
    struct sd_source_line source = sd_port_source(port, address);
    size_t call = inlined->count;
    for (size_t depth = scopes.count; depth > 1;) {
        statements.items[statements.count++] = read_statement(namer, source, &scopes, depth);
        while (dwarf_tag(&scopes.items[--depth]) == DW_TAG_lexical_block)
            continue;
        source = (struct sd_source_line){0};
        while (depth > 1 && !source.path && call-- > 0) {
            if (inlined->items[call].start <= address && address < inlined->items[call].end)
                source = inlined->items[call].source;
        }
        if (!source.path)
            break;
    }
    return statements;
}

static struct statements statements_at(struct sd_port *port, uint32_t address)
{
    struct sd_namer *namer = port->namer;
    uint32_t position = sd_map_get(&namer->by_address, address);
    if (position && namer->known.items)
        return namer->known.items[position - 1];
    SD_PUSH(namer->known, read_statements(port, address));
    sd_map_put(&namer->by_address, address, (uint32_t)namer->known.count);
    return SD_LAST(namer->known);
}

/* ---- Evaluating a mention ---- */

struct range {
    uint64_t address;
    uint64_t size;
};

/* A mention, as far as it has been evaluated. */
struct operand {
    const struct sd_mention *mention;
    size_t steps;
    uint64_t subscripts[STEP_LIMIT]; /* By step. */
    const struct sd_type *type;
    uint64_t sum;
    bool is_value; /* As in a variable. */
};

static bool begin_operand(const struct sd_mention *mention, const struct sd_live_frame *frame,
                          struct operand *operand)
{
    *operand = (struct operand){.mention = mention,
                                .type = &mention->variable.type,
                                .is_value = mention->variable.is_value};
    return sd_variable_locate(&mention->variable, frame, &operand->sum);
}

static bool load(const struct operand *operand, uint64_t *value)
{
    uint64_t size = operand->type->size;
    if (size == 0 || size > sizeof *value)
        return false;
    *value = operand->sum & ~UINT64_C(0) >> (64 - 8 * size);
    return operand->is_value || sd_peek(operand->sum, size, value);
}

static bool advance(struct operand *operand, const struct sd_live_frame *frame,
                    const struct range *assigned);

/* One that is too much to evaluate follows from the address that the statement assigns to. */
static bool find_subscript(const struct operand *operand, const struct sd_live_frame *frame,
                           const struct range *assigned, uint64_t *subscript)
{
    const struct sd_mention *mention = operand->mention;
    const struct sd_mention_step *step = &mention->items[operand->steps];
    struct operand inner;
    *subscript = step->number;
    if (step->is_constant)
        return true;
    if (step->subscript && begin_operand(step->subscript, frame, &inner)) {
        while (advance(&inner, frame, NULL))
            continue;
        if (inner.steps == step->subscript->count && load(&inner, subscript))
            return *subscript <= INT32_MAX;
    }
    for (size_t i = operand->steps; i < mention->count; i++) {
        if (mention->items[i].kind == SD_FOLLOWS_POINTER)
            return false;
    }
    bool is_bounded = operand->type->kind == SD_ARRAY_TYPE && operand->type->size > 0;
    if (!assigned || assigned->address < operand->sum ||
        operand->sum < (uintptr_t)sd_address(SD_DEVICE_START) ||
        (is_bounded && assigned->address - operand->sum >= operand->type->size))
        return false;
    *subscript = (assigned->address - operand->sum) / step->type.size;
    return true;
}

/* Takes the next step. False if there is none, or it cannot be taken. */
static bool advance(struct operand *operand, const struct sd_live_frame *frame,
                    const struct range *assigned)
{
    if (operand->steps == SD_MIN(operand->mention->count, (size_t)STEP_LIMIT))
        return false;
    const struct sd_mention_step *step = &operand->mention->items[operand->steps];
    uint64_t number = step->number;
    if (step->kind == SD_FOLLOWS_POINTER) {
        if (!load(operand, &number))
            return false;
        operand->sum = number;
        operand->is_value = false;
    } else if (operand->is_value) {
        return false;
    } else if (step->kind == SD_TAKES_MEMBER) {
        operand->sum += number;
    } else {
        if (!find_subscript(operand, frame, assigned, &number))
            return false;
        operand->subscripts[operand->steps] = number;
        operand->sum += number * step->type.size;
    }
    operand->type = &step->type;
    operand->steps++;
    return true;
}

/* With `may_overrun`, a structure may be only the start of the range. */
static bool covers(const struct operand *operand, struct range range, bool may_overrun)
{
    uint64_t position = range.address - operand->sum;
    uint64_t size = operand->type->size;
    if (operand->is_value || position >= size)
        return false;
    return range.size <= size - position ||
           (may_overrun && position == 0 && operand->type->kind == SD_STRUCT_TYPE);
}

/* The longest start of the mention that covers the range. One that holds all of it is better. */
static bool find_operand(const struct sd_mention *mention, const struct sd_live_frame *frame,
                         struct range range, bool may_overrun, bool is_stored,
                         struct operand *found)
{
    struct operand operand;
    bool is_found = false;
    bool goes_on = begin_operand(mention, frame, &operand);
    for (; goes_on;
         goes_on = advance(&operand, frame, is_stored && mention->is_assigned ? &range : NULL)) {
        if (covers(&operand, range, may_overrun && !is_found)) {
            *found = operand;
            is_found = true;
        }
    }
    return is_found;
}

static void name_operand(const struct operand *operand, struct sd_arena *arena,
                         struct sd_object *object)
{
    struct sd_text text = {0};
    bool is_pointer = false; /* The text lacks the last step, which follows it. */
    sd_text_add(&text, "%s", operand->mention->name);
    for (size_t i = 0; i < operand->steps; i++) {
        const struct sd_mention_step *step = &operand->mention->items[i];
        if (step->kind == SD_TAKES_MEMBER)
            sd_text_add(&text, "%s%s", is_pointer ? "->" : ".", step->name);
        if (step->kind == SD_TAKES_ELEMENT)
            sd_text_add(&text, "[%" PRIu64 "]", operand->subscripts[i]);
        is_pointer = step->kind == SD_FOLLOWS_POINTER;
    }
    object->name = sd_arena_format(arena, "%s%s", is_pointer ? "*" : "", text.items);
    object->prefix = sd_arena_format(arena, "%s%s", text.items, is_pointer ? "->" : ".");
    free(text.items);
}

/* ---- Choosing ---- */

/* From the worst to the best (NM3). */
enum merit {
    NO_NAME,
    VAGUE_SOURCE,
    VAGUE_NAME, /* Of a union, of bytes, or of a bare pointer's target. */
    SOURCE_FIELD,
    FIELD
};

struct search {
    struct range range;
    struct range source; /* Empty unless it is a copy. */
    enum merit merit;
    struct operand best;
};

static bool has_member_step(const struct operand *operand)
{
    for (size_t i = 0; i < operand->steps; i++) {
        if (operand->mention->items[i].kind == SD_TAKES_MEMBER)
            return true;
    }
    return false;
}

static enum merit judge(const struct operand *operand, struct range range, bool is_source)
{
    const struct sd_object whole = {.type = *operand->type};
    struct sd_type part =
        sd_object_narrow(whole, range.address - operand->sum, range.size, NULL).type;
    bool is_bare = operand->type->kind != SD_STRUCT_TYPE && !has_member_step(operand);
    bool is_bytes = sd_type_is_bytes(&part);
    if (is_bare && (is_bytes || operand->type->size == 1))
        return NO_NAME;
    if (is_bytes && is_source)
        return NO_NAME;
    bool is_scalar = part.kind != SD_STRUCT_TYPE && part.kind != SD_ARRAY_TYPE;
    bool is_whole_scalar = is_scalar && part.die.addr == operand->type->die.addr;
    if (is_bytes || part.kind == SD_UNION_TYPE || (is_bare && is_whole_scalar))
        return is_source ? VAGUE_SOURCE : VAGUE_NAME;
    return is_source ? SOURCE_FIELD : FIELD;
}

static void consider(struct search *search, const struct sd_mention *mention,
                     const struct sd_live_frame *frame, bool is_innermost)
{
    for (int is_source = 0; is_source <= (search->source.size > 0); is_source++) {
        struct range range = is_source ? search->source : search->range;
        struct operand operand;
        if (!find_operand(mention, frame, range, is_innermost || is_source,
                          is_innermost && !is_source, &operand))
            continue;
        enum merit merit = judge(&operand, range, is_source);
        if (merit > search->merit) {
            search->merit = merit;
            search->best = operand;
        }
    }
}

static void search_stack(struct sd_port *port, struct search *search)
{
    struct sd_live_frame frame;
    bool goes_on = sd_live_frame_innermost(&frame);
    for (size_t depth = 0; goes_on && depth < FRAME_LIMIT; depth++) {
        struct statements statements = statements_at(port, frame.address);
        SD_EACH(mentions, statements) {
            SD_EACH(mention, *mentions)
                consider(search, mention, &frame, depth == 0 && mentions == statements.items);
        }
        goes_on = search->merit != FIELD && sd_live_frame_leave(&frame, port->namer->cfi);
    }
}

const struct sd_object *sd_object_accessed(const void *address, size_t size, const void *source)
{
    struct sd_port *port = sd_recorder.named;
    if (!port || size == 0 || port->namer->objects.used > OBJECT_MEMORY)
        return NULL;
    struct search search = {.range = {(uintptr_t)address, size},
                            .source = {(uintptr_t)source, source ? size : 0}};
    sd_run_need_stack();
    sd_watchdog_pause(true);
    search_stack(port, &search);
    sd_watchdog_pause(false);
    if (search.merit == NO_NAME)
        return NULL;
    struct sd_object *object = SD_NEW(&port->namer->objects, struct sd_object, 1);
    object->is_copy = search.merit == VAGUE_SOURCE || search.merit == SOURCE_FIELD;
    object->type = *search.best.type;
    uint64_t position = (object->is_copy ? search.source : search.range).address - search.best.sum;
    object->offset = (int64_t)(sd_offset(address) - SD_DEVICE_START - position);
    name_operand(&search.best, &port->namer->objects, object);
    return object;
}

const char *sd_name_access(const void *address, size_t size, struct sd_arena *arena)
{
    const struct sd_object *object = sd_object_accessed(address, size, NULL);
    return object ? sd_object_name(object, sd_offset(address) - SD_DEVICE_START, size, arena)
                  : NULL;
}

const char *sd_stored_name(const struct sd_event *store, uint64_t offset, size_t size,
                           struct sd_arena *arena)
{
    const struct sd_object *object = store->object;
    uint64_t position = object ? offset - (uint64_t)object->offset : 0;
    if (!object || position >= object->type.size || size > object->type.size - position)
        return NULL;
    return sd_object_name(object, offset, size, arena);
}

bool sd_named_structure(const char *name, struct sd_type *type)
{
    return sd_recorder.named && sd_find_structure(&sd_recorder.named->namer->index, name, type);
}
