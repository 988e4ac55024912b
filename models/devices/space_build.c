/* models/devices/space_build.c: turns pending pieces into groups, cells and options. */
#include "models/devices/space.h"

#include "base/assert.h"

#include <inttypes.h>
#include <string.h>

/* A piece, seen from its cell. */
struct member {
    const struct sd_piece *piece;
    uint32_t index;
    uint32_t stage; /* 0 unless it is cached. */
    uint64_t mask;
};

/* An option whose extensions are still to be listed. */
struct partial {
    struct sd_option option;
    uint32_t next;    /* The first member that may be added. */
    uint64_t blocked; /* Bytes of the members that were passed over (P2). */
};

struct builder {
    struct sd_space *space;
    const struct sd_pending *pending;
    bool is_atomic;   /* No stage has a store half done, so there is one stage more. */
    uint32_t *stages; /* By piece. */
    SD_VEC(struct member) line;
    SD_VEC(struct member) members;
    SD_VEC(struct partial) partials;
};

static void assign_cell(struct sd_space *space, const struct sd_cell *cell, uint32_t position)
{
    uint32_t *of =
        &space->cell_of.items[sd_space_symbol(space, cell->offset) - space->first_symbol];
    /* A constant count lets the compiler use vectors, for a block device's many cells. */
    if (cell->size == SD_LINE) {
        for (size_t i = 0; i < SD_LINE; i++)
            of[i] = position;
        return;
    }
    for (size_t i = 0, size = cell->size; i < size; i++)
        of[i] = position;
}

static void overlay(sd_atom *bytes, const struct sd_cell *cell, const struct sd_piece *piece,
                    const sd_atom *source)
{
    memcpy(bytes + (piece->offset - cell->offset), source, piece->size * sizeof *source);
}

/* Adds each option that consists of partial option `index` and one newer piece. Passing over a
 * cached piece caps the stage (P3), which at the end gives the partial option's own last stage. */
static void extend(struct builder *builder, const struct sd_cell *cell, uint32_t index)
{
    struct partial from = builder->partials.items[index];
    uint64_t whole = sd_line_mask(cell->offset, cell->size);
    bool capped = false;
    for (uint32_t i = from.next; i < builder->members.count; i++) {
        const struct member *member = &builder->members.items[i];
        if (!(member->mask & from.blocked) && member->stage <= from.option.last_stage) {
            sd_atom *bytes = sd_arena_copy(&builder->space->arena, from.option.bytes,
                                           cell->size * sizeof *bytes);
            overlay(bytes, cell, member->piece, member->piece->after);
            struct partial child = {.option = from.option, .next = i + 1, .blocked = from.blocked};
            child.option.bytes = bytes;
            child.option.parent = index;
            child.option.piece = member->index;
            child.option.depth++;
            child.option.first_stage =
                SD_MAX(from.option.first_stage, member->stage + builder->is_atomic);
            SD_PUSH(builder->partials, child);
        }
        from.blocked |= member->mask;
        if (member->stage) {
            from.option.last_stage = SD_MIN(from.option.last_stage, member->stage);
            capped = true;
        }
        if (from.blocked == whole && (capped || !cell->staged))
            break;
    }
    builder->partials.items[index].option.last_stage = from.option.last_stage;
}

static void append_cell(struct sd_space *space, struct sd_cell cell)
{
    struct sd_group *group = &space->groups.items[cell.group];
    assert(group->first_cell + group->cell_count == space->cells.count); /* SP4 */
    SD_PUSH(space->cells, cell);
    group->cell_count++;
    assign_cell(space, &cell, (uint32_t)space->cells.count);
}

/* Adds all that the atom can still be. */
static void add_values(struct sd_space *below, sd_atom atom, struct sd_byte_set *values)
{
    if (atom < SD_FIRST_SYMBOL) {
        sd_byte_set_add(values, atom);
        return;
    }
    struct sd_atoms atoms = {0};
    sd_space_alternatives(below, atom, &atoms);
    SD_EACH(each, atoms)
        add_values(below, *each, values);
    free(atoms.items);
}

static void add_loose_cell(struct builder *builder, struct sd_cell cell)
{
    struct sd_space *space = builder->space;
    const struct sd_model *model = builder->pending->model;
    const struct sd_piece *piece = builder->members.items->piece;
    sd_atom old = *piece->before;
    /* SP5, which the device must keep to. */
    assert(model->has_loose_pieces && !model->is_mapped && model->order == SD_ANY_ORDER);
    assert(builder->members.count == 1 && cell.size == 1 && *piece->after <= UINT8_MAX);
    assert(space->groups.items[cell.group].stage_count == 1);

    struct sd_byte_set values = sd_byte_set_around((uint8_t)*piece->after, piece->loose_bits);
    if (piece->may_be_unreadable)
        sd_byte_set_add(&values, SD_UNREADABLE_BYTE);
    if (old < SD_FIRST_SYMBOL || piece->loose_bits != UINT8_MAX)
        add_values(space->below, old, &values);
    while (old >= SD_FIRST_SYMBOL)
        old = sd_space_value(space->below, old);

    cell.loose = sd_arena_take(&space->arena, sizeof *cell.loose);
    *cell.loose = (struct sd_loose){.old = old, .new = *piece->after, .bits = piece->loose_bits};
    cell.option_count = 2;
    cell.options = sd_arena_take(&space->arena, 2 * sizeof *cell.options);
    for (uint32_t i = 0; i < 2; i++)
        cell.options[i] = (struct sd_option){.bytes = &cell.loose->extremes[i],
                                             .piece = builder->members.items->index,
                                             .depth = i,
                                             .first_stage = 1,
                                             .last_stage = 1};
    sd_cell_set_values(&cell, &values);
    append_cell(space, cell);
}

static enum sd_status add_cell(struct builder *builder, struct sd_cell cell, struct sd_error *err)
{
    if (sd_is_loose(builder->members.items->piece)) {
        add_loose_cell(builder, cell);
        return SD_OK;
    }
    struct sd_space *space = builder->space;
    sd_atom *durable = sd_arena_take(&space->arena, cell.size * sizeof *durable);
    for (size_t i = builder->members.count; i-- > 0;) {
        const struct sd_piece *piece = builder->members.items[i].piece;
        assert(!sd_is_loose(piece)); /* SP5 */
        overlay(durable, &cell, piece, piece->before);
        cell.staged = cell.staged || piece->cached;
    }
    struct sd_option none = {.bytes = durable, .first_stage = 1, .live = true};
    none.last_stage = space->groups.items[cell.group].stage_count;
    builder->partials.count = 0;
    SD_PUSH(builder->partials, (struct partial){.option = none});
    for (uint32_t i = 0; i < builder->partials.count; i++) {
        extend(builder, &cell, i);
        if (builder->partials.count > SD_OPTION_LIMIT)
            return sd_fail(err, SD_ELIMIT,
                           "the writes pending at device offset 0x%" PRIx64
                           " can persist in more than %d ways",
                           cell.offset, SD_OPTION_LIMIT);
    }
    cell.option_count = (uint32_t)builder->partials.count;
    cell.options = sd_arena_take(&space->arena, cell.option_count * sizeof *cell.options);
    for (uint32_t i = 0; i < cell.option_count; i++)
        cell.options[i] = builder->partials.items[i].option;
    append_cell(space, cell);
    return SD_OK;
}

static enum sd_status add_line(struct builder *builder, const struct sd_piece *last, uint32_t group,
                               struct sd_error *err)
{
    uint64_t covered = 0;
    uint64_t joined = 0;   /* Bytes that share a piece with the byte before. */
    uint64_t overlaid = 0; /* Bytes of several pieces. */
    builder->line.count = 0;
    for (const struct sd_piece *p = last; p; p = sd_pending_previous(builder->pending, p)) {
        uint32_t index = (uint32_t)(p - builder->pending->pieces.items);
        uint64_t mask = sd_line_mask(p->offset, p->size);
        SD_PUSH(builder->line,
                (struct member){
                    .piece = p, .index = index, .stage = builder->stages[index], .mask = mask});
        overlaid |= covered & mask;
        covered |= mask;
        joined |= mask & mask << 1;
    }
    size_t unplaced = builder->line.count; /* The members from here on are in cells. */
    while (covered) {
        uint32_t start = (uint32_t)__builtin_ctzll(covered);
        uint32_t size = 1 + (uint32_t)__builtin_ctzll(~(joined >> start >> 1));
        uint64_t mask = sd_line_mask(start, size);
        covered &= ~mask;
        builder->members.count = 0;
        while (!(builder->line.items[unplaced - 1].mask & (covered | mask)))
            unplaced--;
        for (size_t i = unplaced; i-- > 0;) {
            if (builder->line.items[i].mask & mask)
                SD_PUSH(builder->members, builder->line.items[i]);
            if (builder->members.count > 0 && !(overlaid & mask))
                break;
        }
        uint64_t offset = last->offset - last->offset % SD_LINE + start;
        SD_TRY(add_cell(builder, (struct sd_cell){.offset = offset, .group = group, .size = size},
                        err));
    }
    return SD_OK;
}

/* Numbers the groups in order of their oldest piece, and each group's cached stores from 1. */
static void number_stages(struct builder *builder, uint32_t *groups)
{
    struct sd_space *space = builder->space;
    const struct sd_pending *pending = builder->pending;
    uint32_t *newest_store = SD_NEW(&space->arena, uint32_t, pending->pieces.count);
    for (size_t i = 0; i < pending->pieces.count; i++) {
        const struct sd_piece *piece = &pending->pieces.items[i];
        if (piece->previous) {
            groups[i] = groups[piece->previous - 1];
        } else if (i > 0 && !piece->starts_chain &&
                   sd_group_of(pending->model, piece[-1].offset) ==
                       sd_group_of(pending->model, piece->offset)) {
            groups[i] = groups[i - 1];
        } else {
            groups[i] = (uint32_t)space->groups.count;
            SD_PUSH(space->groups,
                    (struct sd_group){.stage_count = 1,
                                      .is_chain = pending->model->order == SD_ASCENDING});
        }
        if (!piece->cached)
            continue;
        struct sd_group *group = &space->groups.items[groups[i]];
        if (newest_store[groups[i]] && newest_store[groups[i]] != piece->event + 1)
            group->stage_count++;
        assert(!group->is_chain || group->stage_count == 1); /* See SD_ASCENDING. */
        newest_store[groups[i]] = piece->event + 1;
        builder->stages[i] = group->stage_count;
    }
    SD_EACH(group, space->groups)
        group->stage_count += builder->is_atomic;
}

enum sd_status sd_space_build(struct sd_space *space, const struct sd_pending *pending,
                              struct sd_error *err)
{
    assert(space->trail.count == 0); /* SP2 */
    SD_EACH(cell, space->cells)
        assign_cell(space, cell, 0);
    space->groups.count = space->cells.count = 0;
    sd_arena_release(&space->arena, 0);

    struct builder builder = {
        .space = space, .pending = pending, .is_atomic = pending->model->order == SD_ALL_AT_ONCE};
    builder.stages = SD_NEW(&space->arena, uint32_t, pending->pieces.count);
    uint32_t *groups = SD_NEW(&space->arena, uint32_t, pending->pieces.count);
    number_stages(&builder, groups);

    /* A group is one line, all of them, or a sector that is written whole, so its cells end up
     * adjacent. */
    enum sd_status status = SD_OK;
    for (size_t i = 0; i < pending->pieces.count && status == SD_OK; i++) {
        const struct sd_piece *piece = &pending->pieces.items[i];
        if (piece->previous)
            continue;
        struct sd_group *group = &space->groups.items[groups[i]];
        if (group->cell_count == 0)
            group->first_cell = (uint32_t)space->cells.count;
        status = add_line(&builder, sd_pending_last(pending, piece->offset), groups[i], err);
    }
    free(builder.line.items);
    free(builder.members.items);
    free(builder.partials.items);
    SD_ASSERT_COSTLY(status != SD_OK || sd_space_is_sound(space));
    return status;
}
