#include "explore/session/diagnostics.h"

#include "base/plural.h"
#include "explore/session/harness.h"

#include "explore/schedules/thread_section.h"
#include "explore/subject/evidence.h"

#include <inttypes.h>
#include <string.h>

void sd_diagnostics_add(struct sd_diagnostics *diagnostics, struct sd_diagnostic diagnostic)
{
    uint64_t key;
    _Static_assert(sizeof key == sizeof diagnostic, "a diagnostic is its own key");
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

enum sd_diagnostic_kind sd_judge_use(const struct sd_pending *pending, const struct sd_event *event)
{
    enum sd_use use = pending->model->warnings->judge_use(pending, event);
    if (sd_is_fence(event))
        return use == SD_USEFUL ? SD_USEFUL_FENCE : SD_IDLE_FENCE;
    if (use == SD_USEFUL)
        return SD_USEFUL_FLUSH;
    return use == SD_REPEATED ? SD_REPEATED_FLUSH : SD_CLEAN_FLUSH;
}

void sd_diagnostics_survey(struct sd_diagnostics *diagnostics, const struct sd_event *event)
{
    if (sd_can_be_dropped(event))
        note(diagnostics, sd_is_fence(event) ? SD_SEEN_FENCE : SD_SEEN_FLUSH, event);
}

void sd_diagnostics_observe(struct sd_diagnostics *diagnostics, const struct sd_pending *pending,
                            const struct sd_event *event)
{
    sd_diagnostics_survey(diagnostics, event);
    if (sd_can_be_dropped(event) && pending->model->warnings)
        note(diagnostics, sd_judge_use(pending, event), event);
}

void sd_diagnostics_unflushed(struct sd_diagnostics *diagnostics, const struct sd_pending *pending,
                              const struct sd_event *events)
{
    const struct sd_device_warnings *warnings = pending->model->warnings;
    SD_EACH(piece, pending->pieces) {
        if (warnings && warnings->is_neglected(piece))
            note(diagnostics, SD_UNFLUSHED_STORE, &events[piece->event]);
    }
}

static bool same_line(struct sd_locator locator, uint32_t a, uint32_t b)
{
    struct sd_source_line first = locator.find(locator.context, a);
    struct sd_source_line second = locator.find(locator.context, b);
    return sd_source_compare(&first, &second) == 0;
}

struct wording {
    const char *kind; /* In the JSON report. */
    const char *summary;

    /* If its line is also seen as this, the warning holds only sometimes. Zero: no such thing. */
    enum sd_diagnostic_kind useful;
};

static struct wording wording_of(enum sd_diagnostic_kind kind, const struct sd_model *model)
{
    const struct sd_device_warnings device =
        model->warnings ? *model->warnings : (struct sd_device_warnings){0};
    const struct wording wordings[] = {
        [SD_CLEAN_FLUSH] = {.kind = "clean-flush",
                            .summary = device.needless_flush,
                            .useful = SD_USEFUL_FLUSH},
        [SD_REPEATED_FLUSH] = {.kind = "repeated-flush",
                               .summary = device.repeated_flush,
                               .useful = SD_USEFUL_FLUSH},
        [SD_IDLE_FENCE] = {.kind = "idle-fence",
                           .summary = device.needless_fence,
                           .useful = SD_USEFUL_FENCE},
        [SD_UNFLUSHED_STORE] = {.kind = "unflushed-store", .summary = device.neglected_store},
        [SD_BIT_RACE] = {.kind = "bit-race",
                         .summary =
                             "two threads change different bits of one word, unsynchronised"},
        [SD_HALF_MARKED_RACE] = {.kind = "half-marked-race",
                                 .summary = "a plain access races with a marked one"},
        [SD_REPEATED_ADDITION] = {.kind = "repeated-tx-add",
                                  .summary = "range added twice to a transaction",
                                  .useful = SD_USEFUL_ADDITION},
        [SD_UNLOGGED_STORE] = {.kind = "unlogged-store",
                               .summary =
                                   "store within a transaction to a range that was never added"}};
    return wordings[kind];
}

static void add_warning(const struct sd_diagnostics *diagnostics,
                        const struct sd_diagnostic *diagnostic, struct wording wording,
                        struct sd_locator locator, struct sd_arena *arena, struct sd_report *report)
{
    bool always = true;
    SD_EACH(other, *diagnostics) {
        if (other < diagnostic && other->kind == diagnostic->kind &&
            same_line(locator, other->address, diagnostic->address))
            return;
        if (wording.useful && other->kind == wording.useful &&
            same_line(locator, other->address, diagnostic->address))
            always = false;
    }
    struct sd_source_line line = locator.find(locator.context, diagnostic->address);
    SD_PUSH(report->warnings, (struct sd_warning){.kind = wording.kind,
                                                  .summary = wording.summary,
                                                  .source = sd_location_of(line, arena),
                                                  .always = always});
}

static const char *describe_limit(const struct sd_diagnostic *diagnostic, struct sd_target *target,
                                  bool has_parts, struct sd_arena *arena)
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
                   ? sd_arena_format(arena, "only up to %" PRIu64 " whole %s dropped at a time",
                                     settings->cap,
                                     sd_agree(settings->cap, "write was", "writes were"))
                   : "only whole writes were dropped";
    if (diagnostic->shortfall == SD_SUBSETS_ONLY && settings->cap)
        return sd_arena_format(arena,
                               "only subsets of up to %" PRIu64 " flushed write%s were tried",
                               settings->cap, sd_plural(settings->cap));
    if (diagnostic->shortfall == SD_SUBSETS_ONLY)
        return "only subsets of the flushed writes were tried";
    const struct sd_judge *judge = target->binding->judge;
    const char *own = judge->describe_shortfall
                          ? judge->describe_shortfall(settings, diagnostic->address != 0, arena)
                          : NULL;
    if (own)
        return own;
    const char *place = sd_target_locate(target, diagnostic->address, arena).name;
    const char *budget = sd_arena_format(arena, "budget of %" PRIu64 " recover%s", settings->budget,
                                         settings->budget == 1 ? "y" : "ies");
    return sd_arena_format(arena, "crash points in %s used up their %s%s%s",
                           sd_op_name(diagnostic->op), has_parts ? "part's budget" : budget,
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

void sd_diagnostics_warn(const struct sd_diagnostics *diagnostics, const struct sd_model *model,
                         struct sd_locator locator, struct sd_arena *arena,
                         struct sd_report *report)
{
    SD_EACH(diagnostic, *diagnostics) {
        if (diagnostic->kind > SD_UNLOGGED_STORE)
            continue;
        struct wording wording = wording_of(diagnostic->kind, model);
        if (wording.summary)
            add_warning(diagnostics, diagnostic, wording, locator, arena, report);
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
            SD_PUSH(report->limits,
                    describe_limit(diagnostic, target, report->parts.count > 0, arena));
    }
    sd_words_sort(&report->limits);
    /* A call that the port lacks promises nothing. */
    called[SD_SYNC] |= !sd_port_supports(&target->port, SD_SYNC);
    called[SD_FSYNC] |= !sd_port_supports(&target->port, SD_FSYNC);
    const char *missing = called[SD_SYNC] ? "fsync" : "sync";
    if (!called[SD_SYNC] && !called[SD_FSYNC])
        missing = "sync or fsync";
    if (sd_contract_defers(&target->settings.contract) && !(called[SD_SYNC] && called[SD_FSYNC]))
        SD_PUSH(report->gaps,
                sd_arena_format(
                    arena,
                    "no workload calls %s, so what that promises is untested; --bounds syncs does",
                    missing));
    sd_diagnostics_warn(diagnostics, target->model,
                        (struct sd_locator){&target->port, find_in_port}, arena, report);
}
