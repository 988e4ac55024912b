#include "explore/suggest.h"

enum {
    REMEDY_LIMIT = 48
};

struct lister {
    const struct sd_witness *witness;
    const struct sd_events *events;
    struct sd_arena *arena;
    struct sd_remedies *remedies;
};

/* The edit applies to every instruction of the event's source line that stored or flushed. */
static void add(struct lister *lister, enum sd_edit_kind kind, const struct sd_event *event)
{
    struct sd_port *port = &lister->witness->session->target->port;
    struct sd_source_line line = sd_port_source(port, event->site.frames[0]);
    SD_EACH(known, *lister->remedies) {
        if (known->edit.kind == kind && known->address == event->site.frames[0])
            return;
    }
    if (lister->remedies->count == REMEDY_LIMIT || !line.path)
        return;
    SD_VEC(uint32_t) addresses = {0};
    struct sd_map seen = {0};
    SD_EACH(other, *lister->events) {
        uint32_t address = other->site.frames[0];
        if (sd_map_put(&seen, address, 1))
            continue;
        struct sd_source_line source = sd_port_source(port, address);
        if (sd_source_compare(&source, &line) == 0)
            SD_PUSH(addresses, address);
    }
    SD_PUSH(*lister->remedies,
            (struct sd_remedy){{kind, SD_KEEP(lister->arena, addresses), addresses.count},
                               event->site.frames[0]});
    free(addresses.items);
    sd_map_free(&seen);
}

static void add_fence_after_flush(struct lister *lister, const struct sd_event *store)
{
    for (const struct sd_event *event = store;
         event < lister->events->items + lister->events->count; event++) {
        if (event->kind == SD_CLWB && event->offset < store->offset + store->size &&
            store->offset < event->offset + event->size) {
            add(lister, SD_ADD_FENCE, event);
            return;
        }
    }
}

static void add_flush_of_all_unflushed(struct lister *lister, const struct sd_cut *cut)
{
    SD_VEC(uint32_t) addresses = {0};
    struct sd_map seen = {0};
    for (const struct sd_piece *piece = cut->pieces; piece < cut->pieces + cut->count; piece++) {
        uint32_t address = lister->events->items[piece->event].site.frames[0];
        if (!piece->owed && !sd_map_put(&seen, address, 1))
            SD_PUSH(addresses, address);
    }
    if (addresses.count > 1)
        SD_PUSH(*lister->remedies,
                (struct sd_remedy){
                    {SD_ADD_FLUSH, SD_KEEP(lister->arena, addresses), addresses.count}, 0});
    free(addresses.items);
    sd_map_free(&seen);
}

void sd_remedies_list(const struct sd_witness *witness, struct sd_arena *arena,
                      struct sd_remedies *remedies)
{
    enum sd_medium medium = witness->session->target->setup.medium;
    if (witness->hunt.cut_count == 0 || medium == SD_FLASH_DEVICE)
        return;
    struct lister lister = {witness, &sd_witness_log(witness, witness->hunt.cut_count - 1)->events,
                            arena, remedies};
    for (int both = 0; both < (medium == SD_MEMORY_DEVICE ? 2 : 1); both++) {
        for (size_t i = witness->culprits.count; i-- > 0;) {
            const struct sd_event *store = &lister.events->items[witness->culprits.items[i].event];
            if (!witness->culprits.items[i].lost)
                continue;
            if (both) {
                add(&lister, SD_ADD_FLUSH_AND_FENCE, store);
            } else if (store->kind == SD_NT_STORE || medium == SD_BLOCK_DEVICE) {
                add(&lister, SD_ADD_FENCE, store);
            } else {
                add_fence_after_flush(&lister, store);
                add(&lister, SD_ADD_FLUSH, store);
            }
        }
    }
    if (remedies->count == 0)
        return;
    /* Before it is called a logic bug, the failure must survive every possible flush and fence. */
    if (medium == SD_MEMORY_DEVICE) {
        add_flush_of_all_unflushed(&lister, &witness->hunt.cuts[witness->hunt.cut_count - 1]);
        SD_PUSH(*remedies, (struct sd_remedy){{SD_ADD_FLUSH, NULL, 0}, 0});
    }
    SD_PUSH(*remedies, (struct sd_remedy){{SD_ADD_FLUSH_AND_FENCE, NULL, 0}, 0});
}

static const char *describe(struct sd_target *target, const struct sd_remedy *remedy,
                            struct sd_arena *arena)
{
    static const char *const phrases[] = {[SD_ADD_FLUSH] = "flush what is stored at",
                                          [SD_ADD_FENCE] = "add a fence after",
                                          [SD_ADD_FLUSH_AND_FENCE] =
                                              "flush and fence what is stored at"};
    const struct sd_edit *edit = &remedy->edit;
    bool is_block = target->setup.medium == SD_BLOCK_DEVICE;
    if (!edit->addresses && is_block)
        return "no one barrier cures this workload, but one after every write does";
    if (!edit->addresses)
        return sd_arena_format(
            arena, "no one flush or fence cures this workload, but %s after every store does",
            edit->kind == SD_ADD_FLUSH ? "a flush" : "a flush and a fence");
    struct sd_words lines = {0};
    struct sd_text text = {0};
    for (size_t i = 0; i < edit->address_count; i++)
        SD_PUSH(lines, sd_target_locate(target, edit->addresses[i], arena).name);
    sd_words_sort(&lines);
    sd_text_add(&text, "%s", is_block ? "add a barrier after" : phrases[edit->kind]);
    SD_EACH(line, lines)
        sd_text_add(&text, "%s%s",
                    line == lines.items       ? " "
                    : line == &SD_LAST(lines) ? " and "
                                              : ", ",
                    *line);
    sd_text_add(&text, "; with that, this workload passes");
    free(lines.items);
    return sd_text_finish(&text, arena);
}

const char *sd_remedies_try(struct sd_session *session, const struct sd_workload *workload,
                            const struct sd_remedies *remedies, struct sd_arena *arena)
{
    /* A mutant is an edit already, and its cure is known. */
    if (sd_recorder.edit.kind != SD_NO_EDIT)
        return NULL;
    SD_EACH(remedy, *remedies) {
        sd_recorder.edit = remedy->edit;
        sd_session_check(session, workload);
        sd_session_clear(session);
        sd_recorder.edit = (struct sd_edit){0};
        if (session->failures.count == 0)
            return describe(session->target, remedy, arena);
    }
    if (session->target->setup.medium == SD_FLASH_DEVICE)
        return "it is a logic bug: flash keeps its operations in order";
    if (session->target->setup.medium == SD_BLOCK_DEVICE)
        return remedies->count
                   ? "it is a logic bug: the workload fails even with a barrier after every write"
                   : "it is a logic bug: no write is lost, so no barrier can help";
    return remedies->count
               ? "it is a logic bug: the workload fails even with a flush and a fence after every store"
               : "it is a logic bug: no store is lost, so no flush or fence can help";
}
