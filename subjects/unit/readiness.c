#include "subjects/unit/readiness.h"

#include "oracle/oracle.h"

#include <string.h>

struct survey {
    const struct sd_port *port;
    struct sd_readiness readiness;
    struct sd_arena arena;
    struct sd_log log; /* The operations' events in an unbroken run, and then one's again. */
    size_t *starts;    /* By operation: its first event. One more ends the last. */
    bool has_hung;     /* That has cost seconds, so nothing more is tried. */
};

int64_t sd_unit_run(const struct sd_port *port, size_t index)
{
    sd_run.stamp = (uint32_t)index + 1;
    return sd_drive_unit_operation(port, port->unit->operations[index].name);
}

static int64_t recover_stop(const struct sd_port *port, size_t stop)
{
    sd_run.stamp = SD_RECOVERY_STAMP;
    return sd_drive_unit_recover(port, stop, stop);
}

bool sd_unit_accepts(const struct sd_port *port, size_t stop)
{
    struct sd_mark mark = sd_memory_mark();
    bool accepts = recover_stop(port, stop) == 0;
    sd_run.fault.kind = SD_NO_FAULT;
    sd_memory_rollback(&mark);
    return accepts;
}

struct sd_operation_range sd_operations_after(const struct sd_readiness *readiness, size_t stop)
{
    bool is_second_pass = stop == readiness->count && readiness->starts_over;
    size_t first = is_second_pass ? 0 : stop;
    return (struct sd_operation_range){
        .first = first,
        .end = SD_MIN(readiness->count, first + SD_LATER_OPERATION_LIMIT),
        .is_second_pass = is_second_pass};
}

/* ---- Trials ---- */

static bool passes(struct survey *survey, int64_t result)
{
    survey->has_hung = survey->has_hung || sd_run.fault.kind == SD_FAULT_HANG;
    sd_run.fault.kind = SD_NO_FAULT;
    return result == 0;
}

static bool run_logged(struct survey *survey, size_t index)
{
    sd_record_start(&survey->log);
    int64_t result = sd_unit_run(survey->port, index);
    sd_record_stop();
    return passes(survey, result);
}

static bool events_equal(const struct sd_event *a, const struct sd_event *b)
{
    return a->kind == b->kind && a->offset == b->offset && a->size == b->size &&
           (!sd_is_store(a) || memcmp(a->after, b->after, a->size * sizeof *a->after) == 0);
}

/* Whether the operation passes, with the events that it has in the unbroken run. */
static bool runs_as_ever(struct survey *survey, size_t index)
{
    size_t used = survey->arena.used;
    size_t first = survey->log.events.count;
    size_t count = survey->starts[index + 1] - survey->starts[index];
    bool is_same = run_logged(survey, index) && survey->log.events.count - first == count;
    for (size_t i = 0; is_same && i < count; i++)
        is_same = events_equal(&survey->log.events.items[survey->starts[index] + i],
                               &survey->log.events.items[first + i]);
    survey->log.events.count = first;
    sd_arena_release(&survey->arena, used);
    return is_same;
}

static bool goes_on(struct survey *survey, struct sd_operation_range range, bool must_be_as_ever)
{
    for (size_t i = range.first; i < range.end; i++) {
        if (must_be_as_ever ? !runs_as_ever(survey, i)
                            : !passes(survey, sd_unit_run(survey->port, i)))
            return false;
    }
    return range.is_second_pass || passes(survey, recover_stop(survey->port, range.end));
}

/* Each trial starts at a stop, and leaves the machine there. */

static bool is_ready_at(struct survey *survey, size_t stop)
{
    struct sd_mark mark = sd_memory_mark();
    bool is_ready = passes(survey, recover_stop(survey->port, stop)) &&
                    goes_on(survey, sd_operations_after(&survey->readiness, stop), true);
    sd_memory_rollback(&mark);
    return is_ready;
}

static enum sd_miscount pass_off_as(struct survey *survey, size_t stop)
{
    if (survey->has_hung)
        return SD_MISCOUNT_BREAKS;
    struct sd_mark mark = sd_memory_mark();
    enum sd_miscount result = SD_MISCOUNT_BREAKS;
    if (!passes(survey, recover_stop(survey->port, stop)))
        result = survey->has_hung ? SD_MISCOUNT_BREAKS : SD_MISCOUNT_REJECTED;
    else if (goes_on(survey, sd_operations_after(&survey->readiness, stop), false))
        result = SD_MISCOUNT_HARMLESS;
    sd_memory_rollback(&mark);
    return result;
}

static void put_stores(const struct survey *survey, size_t index)
{
    for (size_t i = survey->starts[index]; i < survey->starts[index + 1]; i++) {
        const struct sd_event *event = &survey->log.events.items[i];
        if (sd_is_store(event))
            sd_memory_put(SD_DEVICE_START + event->offset, event->after, event->size);
    }
}

/* From stop 0: gives each operation its own device, but the memory of the first stop's recovery. */
static bool needs_fresh_memory(struct survey *survey)
{
    bool is_same = passes(survey, recover_stop(survey->port, 0));
    for (size_t i = 1; is_same && i < survey->readiness.count; i++) {
        put_stores(survey, i - 1);
        struct sd_mark mark = sd_memory_mark();
        is_same = runs_as_ever(survey, i);
        sd_memory_rollback(&mark);
    }
    return !is_same;
}

/* ---- Passes over the stops, each from stop 0 ---- */

static bool run_unbroken(struct survey *survey)
{
    struct sd_readiness *readiness = &survey->readiness;
    for (size_t i = 0; i < readiness->count; i++) {
        if (!run_logged(survey, i))
            return false;
        survey->starts[i + 1] = survey->log.events.count;
    }
    return true;
}

static bool is_ready_everywhere(struct survey *survey)
{
    for (size_t stop = 0; is_ready_at(survey, stop); stop++) {
        if (stop == survey->readiness.count)
            return true;
        passes(survey, sd_unit_run(survey->port, stop));
    }
    return false;
}

static void try_miscounts(struct survey *survey)
{
    struct sd_readiness *readiness = &survey->readiness;
    readiness->traits = sd_alloc(readiness->count * sizeof *readiness->traits);
    for (size_t i = 0; i < readiness->count; i++) {
        readiness->traits[i].if_left_out = pass_off_as(survey, i + 1);
        passes(survey, sd_unit_run(survey->port, i));
        readiness->traits[i].if_repeated = pass_off_as(survey, i);
        if (readiness->sure_count == i && readiness->traits[i].if_left_out != SD_MISCOUNT_BREAKS)
            readiness->sure_count++;
    }
}

static enum sd_readiness_kind classify(struct survey *survey)
{
    struct sd_readiness *readiness = &survey->readiness;
    sd_run.stamp = 0;
    if (!passes(survey, sd_drive_unit_setup(survey->port)))
        return SD_NOT_READY;
    struct sd_mark first_stop = sd_memory_mark();
    if (!run_unbroken(survey))
        return SD_NOT_READY;
    sd_memory_rollback(&first_stop);
    if (!is_ready_everywhere(survey))
        return SD_NOT_READY;
    readiness->starts_over = true;
    readiness->starts_over = pass_off_as(survey, readiness->count) == SD_MISCOUNT_HARMLESS;
    sd_memory_rollback(&first_stop);
    survey->has_hung = false;
    try_miscounts(survey);
    sd_memory_rollback(&first_stop);
    return needs_fresh_memory(survey) ? SD_REBUILDS_MEMORY : SD_MAY_ONLY_ASSERT;
}

struct sd_readiness sd_unit_readiness(const struct sd_port *port)
{
    struct survey survey = {.port = port};
    while (port->unit->operations[survey.readiness.count].name)
        survey.readiness.count++;
    if (port->unit->resume || port->image.spawns) {
        survey.readiness.kind = port->unit->resume ? SD_HAS_RESUME : SD_STARTS_THREADS;
        return survey.readiness;
    }
    survey.log.arena = &survey.arena;
    survey.starts = SD_NEW(&survey.arena, size_t, survey.readiness.count + 1);
    struct sd_mark mark = sd_memory_mark();
    survey.readiness.kind = classify(&survey);
    sd_memory_rollback(&mark);
    sd_log_free(&survey.log);
    sd_arena_free(&survey.arena);
    return survey.readiness;
}
