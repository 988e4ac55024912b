/* oracle/stock.c: the *stock* tree, which is what mkfs leaves, such as /lost+found.
 *
 * Only its names, types and data are taken on trust. It must then behave like anything else: have
 * the right link counts, survive every crash, and give its space back when it is deleted. */
#include "oracle/oracle.h"

#include <string.h>

/* A mkfs that fails to clear its tables shows the device's blank bytes, or other junk, as names. */
static bool is_deliberate(const char *path, uint8_t blank)
{
    bool is_blank = true;
    for (const char *name = strrchr(path, '/') + 1; *name; name++) {
        if (*name < ' ' || *name > '~')
            return false;
        is_blank = is_blank && (uint8_t)*name == blank;
    }
    return !is_blank;
}

static bool remove_all(const struct sd_port *port, const struct sd_view *view)
{
    for (size_t i = view->count; i-- > 1;) {
        const struct sd_entry *entry = &view->items[i];
        struct sd_call step = {.op = sd_removal_of(entry), .path = entry->path};
        if (!sd_port_supports(port, step.op) || sd_drive_step(port, &step, NULL) != 0)
            return false;
    }
    return true;
}

/* What goes wrong here is left for the probe to meet, and a loss of space is not learnt. */
static void learn_capacity(struct sd_oracle *oracle, const struct sd_view *stock)
{
    struct sundew_space space;
    if (oracle->port->calls.space && remove_all(oracle->port, stock) &&
        sd_drive_space(oracle->port, &space) == 0)
        oracle->capacity = SD_MAX(oracle->capacity, space.free + space.retained);
}

void sd_oracle_adopt_stock(struct sd_oracle *oracle, struct sd_reference *reference,
                           struct sd_arena *arena)
{
    struct sd_mark mark = sd_memory_mark();
    struct sd_view stock;
    bool adopts = !sd_oracle_walk(oracle, reference, arena, &stock).kind && stock.count > 1;
    for (size_t i = 1; adopts && !oracle->port->start.image.bytes && i < stock.count; i++)
        adopts = is_deliberate(stock.items[i].path, oracle->port->config.blank);
    oracle->stock_count = adopts ? stock.count - 1 : 0;
    if (adopts) {
        stock.items[0].attributes = reference->view.items[0].attributes;
        sd_reference_adopt(reference, &stock, arena);
        learn_capacity(oracle, &stock);
    }
    sd_run.fault.kind = SD_NO_FAULT;
    sd_memory_rollback(&mark);
}

struct sd_problem sd_oracle_remove_stock(const struct sd_oracle *oracle,
                                         struct sd_reference *reference, struct sd_arena *arena)
{
    if (!remove_all(oracle->port, &reference->view))
        return sd_problem(arena, SD_UNUSABLE, "stock-stays", "what mkfs leaves cannot be deleted");
    sd_tree_init(&reference->tree, &oracle->port->config, arena);
    sd_reference_restart(reference, arena);
    return (struct sd_problem){0};
}
