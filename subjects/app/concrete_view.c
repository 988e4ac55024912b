#include "subjects/app/concrete_view.h"

static uint8_t settled_value(struct sd_space *space, sd_atom atom)
{
    while (atom >= SD_FIRST_SYMBOL)
        atom = sd_space_value(space, atom);
    return (uint8_t)atom;
}

static uint8_t value_in(const struct sd_concrete_view *concrete, const struct sd_cell *cell,
                        const struct sd_option *option, sd_atom symbol)
{
    return settled_value(concrete->space, sd_option_byte(cell, option, symbol));
}

bool sd_concrete_view_differs(const struct sd_concrete_view *concrete,
                              const struct sd_open_cell *open, const struct sd_option *a,
                              const struct sd_option *b)
{
    for (const struct sd_patch *patch = open->patches; patch; patch = patch->next) {
        for (sd_atom symbol = patch->first; symbol < patch->first + patch->size; symbol++) {
            if (value_in(concrete, open->cell, a, symbol) !=
                value_in(concrete, open->cell, b, symbol))
                return true;
        }
    }
    return false;
}

static void show(const struct sd_concrete_view *concrete, struct sd_open_cell *open,
                 const struct sd_option *option)
{
    if (option == open->shown)
        return;
    open->shown = option;
    for (const struct sd_patch *patch = open->patches; patch; patch = patch->next) {
        for (uint32_t i = 0; i < patch->size; i++)
            patch->bytes[i] = value_in(concrete, open->cell, option, patch->first + i);
    }
}

void sd_concrete_view_pick(struct sd_concrete_view *concrete, struct sd_open_cell *open,
                           const struct sd_option *option)
{
    sd_space_pick(concrete->space, open->cell, option);
    show(concrete, open, option);
}

/* Leaves each byte that depends on a cell to a patch, in `patches` by cell. */
static const uint8_t *copy_page(struct sd_concrete_view *concrete, const sd_atom *atoms,
                                size_t size, struct sd_patch **patches)
{
    struct sd_space *space = concrete->space;
    uint8_t *bytes = sd_arena_take(&concrete->arena, size);
    for (size_t i = 0; i < size; i++) {
        const struct sd_cell *cell =
            atoms[i] >= space->first_symbol ? sd_space_cell(space, atoms[i]) : NULL;
        if (!cell) {
            bytes[i] = settled_value(space, atoms[i]);
            continue;
        }
        struct sd_patch **list = &patches[cell - space->cells.items];
        struct sd_patch *last = *list;
        if (last && last->bytes + last->size == bytes + i && last->first + last->size == atoms[i])
            last->size++;
        else
            *list = sd_arena_copy(
                &concrete->arena,
                &(struct sd_patch){.bytes = bytes + i, .first = atoms[i], .size = 1, .next = last},
                sizeof *last);
    }
    return bytes;
}

static struct sd_content copy_content(struct sd_concrete_view *concrete, struct sd_content content,
                                      struct sd_patch **patches)
{
    size_t count = sd_page_count(content.size);
    struct sd_page *pages = SD_NEW(&concrete->arena, struct sd_page, count);
    for (size_t i = 0; i < count; i++) {
        const struct sd_page *page = &content.pages[i];
        size_t size = SD_MIN(content.size - i * SD_PAGE, (uint64_t)SD_PAGE);
        pages[i].bytes =
            page->atoms ? copy_page(concrete, page->atoms, size, patches) : page->bytes;
    }
    return (struct sd_content){.size = content.size, .pages = pages};
}

static bool is_open(const struct sd_concrete_view *concrete, const struct sd_open_cell *open)
{
    for (const struct sd_option *option = open->cell->options; option < open->shown; option++) {
        if (option->live && sd_concrete_view_differs(concrete, open, option, open->shown))
            return true;
    }
    return false;
}

void sd_concrete_view_init(struct sd_concrete_view *concrete, const struct sd_view *view,
                           struct sd_space *space)
{
    *concrete = (struct sd_concrete_view){.space = space, .view.count = view->count};
    struct sd_patch **patches = SD_NEW(&concrete->arena, struct sd_patch *, space->cells.count);
    concrete->view.items = SD_NEW(&concrete->arena, struct sd_entry, view->count);
    for (size_t i = 0; i < view->count; i++) {
        concrete->view.items[i] = view->items[i];
        concrete->view.items[i].content = copy_content(concrete, view->items[i].content, patches);
    }
    for (size_t i = 0; i < space->cells.count; i++) {
        struct sd_open_cell open = {&space->cells.items[i], NULL, patches[i]};
        if (!open.patches)
            continue;
        concrete->has_torn_values |= sd_cell_has_torn_values(open.cell);
        show(concrete, &open, sd_cell_extreme(open.cell, true));
        if (is_open(concrete, &open))
            SD_PUSH(concrete->cells, open);
    }
}

void sd_concrete_view_free(struct sd_concrete_view *concrete)
{
    free(concrete->cells.items);
    sd_arena_free(&concrete->arena);
}
