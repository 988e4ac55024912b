#include "subjects/app/canvas.h"

static uint8_t settled_value(struct sd_space *space, sd_atom atom)
{
    while (atom >= SD_FIRST_SYMBOL)
        atom = sd_space_value(space, atom);
    return (uint8_t)atom;
}

static uint8_t value_in(const struct sd_canvas *canvas, const struct sd_cell *cell,
                        const struct sd_option *option, sd_atom symbol)
{
    return settled_value(canvas->space, sd_option_byte(cell, option, symbol));
}

bool sd_canvas_differs(const struct sd_canvas *canvas, const struct sd_open_cell *open,
                       const struct sd_option *a, const struct sd_option *b)
{
    for (const struct sd_patch *patch = open->patches; patch; patch = patch->next) {
        for (sd_atom symbol = patch->first; symbol < patch->first + patch->size; symbol++) {
            if (value_in(canvas, open->cell, a, symbol) != value_in(canvas, open->cell, b, symbol))
                return true;
        }
    }
    return false;
}

static void show(const struct sd_canvas *canvas, struct sd_open_cell *open,
                 const struct sd_option *option)
{
    if (option == open->shown)
        return;
    open->shown = option;
    for (const struct sd_patch *patch = open->patches; patch; patch = patch->next) {
        for (uint32_t i = 0; i < patch->size; i++)
            patch->bytes[i] = value_in(canvas, open->cell, option, patch->first + i);
    }
}

void sd_canvas_pick(struct sd_canvas *canvas, struct sd_open_cell *open,
                    const struct sd_option *option)
{
    sd_space_pick(canvas->space, open->cell, option);
    show(canvas, open, option);
}

/* Leaves each byte that depends on a cell to a patch, in `patches` by cell. */
static const uint8_t *copy_page(struct sd_canvas *canvas, const sd_atom *atoms, size_t size,
                                struct sd_patch **patches)
{
    struct sd_space *space = canvas->space;
    uint8_t *bytes = sd_arena_take(&canvas->arena, size);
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
            *list = sd_arena_copy(&canvas->arena, &(struct sd_patch){bytes + i, atoms[i], 1, last},
                                  sizeof *last);
    }
    return bytes;
}

static struct sd_content copy_content(struct sd_canvas *canvas, struct sd_content content,
                                      struct sd_patch **patches)
{
    size_t count = sd_page_count(content.size);
    struct sd_page *pages = SD_NEW(&canvas->arena, struct sd_page, count);
    for (size_t i = 0; i < count; i++) {
        const struct sd_page *page = &content.pages[i];
        size_t size = SD_MIN(content.size - i * SD_PAGE, (uint64_t)SD_PAGE);
        pages[i].bytes = page->atoms ? copy_page(canvas, page->atoms, size, patches) : page->bytes;
    }
    return (struct sd_content){content.size, pages};
}

static bool is_open(const struct sd_canvas *canvas, const struct sd_open_cell *open)
{
    for (const struct sd_option *option = open->cell->options; option < open->shown; option++) {
        if (option->live && sd_canvas_differs(canvas, open, option, open->shown))
            return true;
    }
    return false;
}

void sd_canvas_init(struct sd_canvas *canvas, const struct sd_view *view, struct sd_space *space)
{
    *canvas = (struct sd_canvas){.space = space, .view.count = view->count};
    struct sd_patch **patches = SD_NEW(&canvas->arena, struct sd_patch *, space->cells.count);
    canvas->view.items = SD_NEW(&canvas->arena, struct sd_entry, view->count);
    for (size_t i = 0; i < view->count; i++) {
        canvas->view.items[i] = view->items[i];
        canvas->view.items[i].content = copy_content(canvas, view->items[i].content, patches);
    }
    for (size_t i = 0; i < space->cells.count; i++) {
        struct sd_open_cell open = {&space->cells.items[i], NULL, patches[i]};
        if (!open.patches)
            continue;
        show(canvas, &open, sd_cell_extreme(open.cell, true));
        if (is_open(canvas, &open))
            SD_PUSH(canvas->cells, open);
    }
}

void sd_canvas_free(struct sd_canvas *canvas)
{
    free(canvas->cells.items);
    sd_arena_free(&canvas->arena);
}
