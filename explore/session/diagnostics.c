#include "explore/session/diagnostics.h"

#include "explore/explain/timeline_events.h"
#include "explore/schedules/thread_section.h"

#include <inttypes.h>
#include <string.h>

void sd_diagnostics_add(struct sd_diagnostics *diagnostics, struct sd_diagnostic diagnostic)
{
    uint64_t key;
    _Static_assert(sizeof key == sizeof diagnostic, "a remark is its own key");
    memcpy(&key, &diagnostic, sizeof key);
    if (!sd_map_put(&diagnostics->known, key, 1))
        SD_PUSH(*diagnostics, diagnostic);
}

void sd_diagnostics_free(struct sd_diagnostics *diagnostics)
{
    free(diagnostics->items);
    sd_map_free(&diagnostics->known);
    *diagnostics = (struct sd_diagnostics){0};
}

static void note(struct sd_diagnostics *diagnostics, enum sd_diagnostic_kind kind,
                 const struct sd_event *event)
{
    sd_diagnostics_add(diagnostics, (struct sd_diagnostic){.address = event->site.frames[0],
                                                           .kind = (uint8_t)kind});
}

static enum sd_diagnostic_kind judge_flush(const struct sd_pending *pending,
                                           const struct sd_event *event)
{
    enum sd_diagnostic_kind kind = SD_CLEAN_FLUSH;
    for (uint64_t line = event->offset; line < event->offset + event->size; line += SD_LINE) {
        const struct sd_piece *piece = sd_pending_last(pending, line);
        for (; piece; piece = sd_pending_previous(pending, piece)) {
            if (!piece->owed || event->kind == SD_CLFLUSH)
                return SD_USEFUL_FLUSH;
            kind = SD_REPEATED_FLUSH;
        }
    }
    return kind;
}

static enum sd_diagnostic_kind judge_fence(const struct sd_pending *pending)
{
    SD_EACH(piece, pending->pieces) {
        if (piece->owed)
            return SD_USEFUL_FENCE;
    }
    return SD_IDLE_FENCE;
}

enum sd_diagnostic_kind sd_judge_use(const struct sd_pending *pending, const struct sd_event *event)
{
    return event->kind == SD_FENCE ? judge_fence(pending) : judge_flush(pending, event);
}

/* Where caches are durable, flushes mean nothing either way. */
static bool has_flushes(const struct sd_model *model)
{
    return model->medium == SD_MEMORY_DEVICE && model->unit_size;
}

void sd_diagnostics_survey(struct sd_diagnostics *diagnostics, const struct sd_event *event)
{
    if (!sd_is_store(event) && !event->locked)
        note(diagnostics, event->kind == SD_FENCE ? SD_SEEN_FENCE : SD_SEEN_FLUSH, event);
}

void sd_diagnostics_observe(struct sd_diagnostics *diagnostics, const struct sd_pending *pending,
                            const struct sd_event *event)
{
    sd_diagnostics_survey(diagnostics, event);

    if (!sd_is_store(event) && !event->locked && has_flushes(pending->model))
        note(diagnostics, sd_judge_use(pending, event), event);
}

void sd_diagnostics_unflushed(struct sd_diagnostics *diagnostics, const struct sd_pending *pending,
                              const struct sd_event *events)
{
    SD_EACH(piece, pending->pieces) {
        if (!piece->owed && has_flushes(pending->model))
            note(diagnostics, SD_UNFLUSHED_STORE, &events[piece->event]);
    }
}

static bool same_line(struct sd_locator locator, uint32_t a, uint32_t b)
{
    struct sd_source_line first = locator.find(locator.context, a);
    struct sd_source_line second = locator.find(locator.context, b);
    return sd_source_compare(&first, &second) == 0;
}

static void add_warning(const struct sd_diagnostics *diagnostics,
                        const struct sd_diagnostic *diagnostic, struct sd_locator locator,
                        struct sd_arena *arena, struct sd_report *report)
{
    static const char *const kinds[] = {"clean-flush",     "repeated-flush", "idle-fence",
                                        "unflushed-store", "bit-race",       "half-marked-race",
                                        "repeated-tx-add", "unlogged-store"};
    static const char *const summaries[] = {
        "flush of a clean line",
        "repeated flush",
        "fence with nothing pending",
        "store never flushed",
        "two threads change different bits of one word, unsynchronised",
        "a plain access races with a marked one",
        "range added twice to a transaction",
        "store within a transaction to a range that was never added"};
    enum sd_diagnostic_kind useful = diagnostic->kind == SD_IDLE_FENCE          ? SD_USEFUL_FENCE
                                     : diagnostic->kind == SD_REPEATED_ADDITION ? SD_USEFUL_ADDITION
                                                                                : SD_USEFUL_FLUSH;
    bool always = true;
    SD_EACH(other, *diagnostics) {
        if (other < diagnostic && other->kind == diagnostic->kind &&
            same_line(locator, other->address, diagnostic->address))
            return;
        if (other->kind == useful &&
            (diagnostic->kind < SD_UNFLUSHED_STORE || diagnostic->kind == SD_REPEATED_ADDITION) &&
            same_line(locator, other->address, diagnostic->address))
            always = false;
    }
    SD_PUSH(report->warnings,
            (struct sd_warning){
                kinds[diagnostic->kind], summaries[diagnostic->kind],
                sd_location_of(locator.find(locator.context, diagnostic->address), arena), always});
}

static const char *describe_limit(const struct sd_diagnostic *diagnostic, struct sd_target *target,
                                  struct sd_arena *arena)
{
    const struct sd_settings *settings = &target->settings;
    if (diagnostic->kind == SD_MANY_SCHEDULES)
        return sd_arena_format(arena, "a workload got only its first %d schedules",
                               SD_SCHEDULE_LIMIT);
    if (diagnostic->kind == SD_RANDOM_SCHEDULES)
        return "a delays line tries only some random schedules";
    if (diagnostic->kind == SD_MANY_ORDERS)
        return "some placements of background actions gave the threads' calls too many orders to follow";
    if (diagnostic->kind == SD_MIXED_ORDERS)
        return "where no one order of the threads' calls allows all states of a class, only some were judged";
    if (diagnostic->kind == SD_CRASH_LINE)
        return "a crash line goes on from the all-old and the all-new state of each class";
    if (diagnostic->shortfall == SD_MANY_FAILURES)
        return "a crash point is left once it has failed in many ways";
    if (diagnostic->shortfall == SD_SUBSETS_ONLY && settings->strategy == SD_DROPS)
        return settings->cap
                   ? sd_arena_format(arena,
                                     "only up to %" PRIu64 " whole write%s were dropped at a time",
                                     settings->cap, sd_plural(settings->cap))
                   : "only whole writes were dropped";
    if (diagnostic->shortfall == SD_SUBSETS_ONLY && settings->cap)
        return sd_arena_format(arena,
                               "only subsets of up to %" PRIu64 " flushed write%s were tried",
                               settings->cap, sd_plural(settings->cap));
    if (diagnostic->shortfall == SD_SUBSETS_ONLY)
        return "only subsets of the flushed writes were tried";
    if (settings->program && settings->strategy == SD_LAZY && !diagnostic->address)
        return "at some crash points each write was lost or torn, but not in every combination";
    if (settings->program && settings->strategy == SD_DROPS)
        return sd_arena_format(arena,
                               "some crash points got only %" PRIu64
                               " sites, those with the fewest dropped writes",
                               settings->budget);
    const char *place = sd_target_locate(target, diagnostic->address, arena).name;
    return sd_arena_format(
        arena, "crash points in %s used up their budget of %" PRIu64 " recover%s%s%s",
        sd_op_name(diagnostic->op), settings->budget, settings->budget == 1 ? "y" : "ies",
        *place ? ": recovery inspects torn bytes at " : "", place);
}

static int compare_warnings(const void *first, const void *second)
{
    const struct sd_warning *a = first;
    const struct sd_warning *b = second;
    int order =
        a->always != b->always ? b->always - a->always : strcmp(a->source.path, b->source.path);
    if (order == 0 && a->source.line != b->source.line)
        order = a->source.line < b->source.line ? -1 : 1;
    return order ? order : strcmp(a->kind, b->kind);
}

void sd_diagnostics_warn(const struct sd_diagnostics *diagnostics, struct sd_locator locator,
                         struct sd_arena *arena, struct sd_report *report)
{
    SD_EACH(diagnostic, *diagnostics) {
        if (diagnostic->kind <= SD_UNLOGGED_STORE)
            add_warning(diagnostics, diagnostic, locator, arena, report);
    }
    if (report->warnings.count > 1)
        qsort(report->warnings.items, report->warnings.count, sizeof *report->warnings.items,
              compare_warnings);
}

static struct sd_source_line find_in_port(void *port, uint32_t address)
{
    return address ? sd_port_source(port, address) : (struct sd_source_line){0};
}

void sd_diagnostics_report(const struct sd_diagnostics *diagnostics, struct sd_target *target,
                           struct sd_arena *arena, struct sd_report *report)
{
    bool called[SD_OP_COUNT] = {false};
    SD_EACH(diagnostic, *diagnostics) {
        called[diagnostic->op] |= diagnostic->kind == SD_CALLED;
        if (diagnostic->kind >= SD_FELL_SHORT && diagnostic->kind <= SD_MANY_ORDERS)
            SD_PUSH(report->limits, describe_limit(diagnostic, target, arena));
    }
    sd_words_sort(&report->limits);
    /* A call that the port lacks promises nothing. */
    called[SD_SYNC] |= !sd_port_supports(&target->port, SD_SYNC);
    called[SD_FSYNC] |= !sd_port_supports(&target->port, SD_FSYNC);
    if (sd_contract_defers(&target->settings.contract) && !(called[SD_SYNC] && called[SD_FSYNC]))
        SD_PUSH(report->gaps,
                sd_arena_format(
                    arena,
                    "no workload calls %s, so what that promises is untested; --bounds syncs does",
                    called[SD_SYNC]    ? "fsync"
                    : called[SD_FSYNC] ? "sync"
                                       : "sync or fsync"));
    sd_diagnostics_warn(diagnostics, (struct sd_locator){&target->port, find_in_port}, arena,
                        report);
}
