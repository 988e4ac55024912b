#include "sim/machine/choices.h"

#include "models/reference/sets.h"
#include "sim/machine/device.h"
#include "sim/machine/driver.h"
#include "sim/machine/memory.h"

#include <string.h>
#include <strings.h>

enum {
    RUN_LIMIT = 10000 /* Of all choices, each with all its arguments. */
};

static size_t count_sets(const struct sundew_choice *choice)
{
    size_t count = 0;
    while (count < SUNDEW_ARGUMENT_LIMIT && choice->sets[count])
        count++;
    return count;
}

/* ---- The description ---- */

/* Appends the line with each member of the sets from `index` on. */
static enum sd_status add_runs(const struct sundew_choice *choice, size_t index,
                               struct sd_call line, struct sd_arena *arena, struct sd_calls *runs,
                               struct sd_error *err)
{
    if (runs->count == RUN_LIMIT)
        return sd_fail(err, SD_EINPUT, "a unit is limited to %d calls with different arguments",
                       RUN_LIMIT);
    if (index == count_sets(choice)) {
        SD_PUSH(*runs, line);
        return SD_OK;
    }
    struct sd_words members = {0};
    enum sd_status status = sd_set_list(choice->sets[index], RUN_LIMIT, arena, &members, err);
    for (size_t i = 0; i < members.count && status == SD_OK; i++) {
        struct sd_call longer = line;
        longer.arguments = index > 0
                               ? sd_arena_format(arena, "%s,%s", line.arguments, members.items[i])
                               : members.items[i];
        status = add_runs(choice, index + 1, longer, arena, runs, err);
    }
    free(members.items);
    return status;
}

static bool is_well_formed(const struct sundew_choice *choice)
{
    bool is_whole = choice->name && choice->run && sd_image_holds_string(choice->name) &&
                    sd_is_plain_name(choice->name);
    for (size_t i = 0; is_whole && i < SUNDEW_ARGUMENT_LIMIT; i++)
        is_whole =
            !choice->sets[i] || (i < count_sets(choice) && sd_image_holds_string(choice->sets[i]));
    return is_whole;
}

static enum sd_status list_runs(struct sd_port *port, struct sd_calls *runs, struct sd_error *err)
{
    const struct sundew_choice *first = port->unit->choices;
    for (const struct sundew_choice *choice = first;; choice++) {
        bool is_readable = sd_image_holds(choice, sizeof *choice, SD_READABLE);
        if (is_readable && !choice->name && choice > first)
            return SD_OK;
        if (!is_readable || !is_well_formed(choice))
            return sd_fail(
                err, SD_EINPUT,
                "choice %td is missing or malformed: each needs a name of letters, digits, - and _, a function and no gap among its sets, and the list ends with {0}",
                choice - first + 1);
        for (const struct sundew_choice *other = first; other < choice; other++) {
            if (strcasecmp(other->name, choice->name) == 0)
                return sd_fail(err, SD_EINPUT, "two choices are called %s", choice->name);
        }
        const struct sd_call line = {.op = SD_RUN, .target = choice->name};
        if (add_runs(choice, 0, line, &port->arena, runs, err) != SD_OK) {
            sd_error_locate(err, sd_arena_format(&port->arena, "choice %s", choice->name), 0);
            return SD_EINPUT;
        }
    }
}

enum sd_status sd_choices_prepare(struct sd_port *port, struct sd_error *err)
{
    if (port->unit->operations)
        return sd_fail(err, SD_EINPUT, "the unit %s has both operations and choices; keep one",
                       port->calls.name);
    struct sd_calls runs = {0};
    enum sd_status status = list_runs(port, &runs, err);
    port->domain.runs =
        (struct sd_calls){.items = SD_KEEP(&port->arena, runs), .count = runs.count};
    free(runs.items);
    return status;
}

/* ---- Calls ---- */

static enum sd_status find_choice(const struct sundew_unit *unit, const char *name, size_t *index,
                                  struct sd_error *err)
{
    struct sd_words names = {0};
    for (const struct sundew_choice *choice = unit->choices; choice->name; choice++)
        SD_PUSH(names, choice->name);
    enum sd_status status = sd_match_word(name, "operation", names.items, names.count, index, err);
    free(names.items);
    return status;
}

enum sd_status sd_choices_resolve(const struct sundew_unit *unit, const struct sd_call *line,
                                  struct sundew_call *call, struct sd_error *err)
{
    *call = (struct sundew_call){0};
    SD_TRY(find_choice(unit, line->target, &call->choice, err));
    const struct sundew_choice *choice = &unit->choices[call->choice];
    call->name = choice->name;
    size_t count = count_sets(choice);
    size_t given = 0;
    const char *word = line->arguments;
    for (; word && given < count; given++) {
        size_t length = strcspn(word, ",");
        if (!sd_set_find(choice->sets[given], word, length, &call->arguments[given]))
            return sd_fail(err, SD_EINPUT, "argument %zu of %s is one of %.200s, not '%.*s'",
                           given + 1, choice->name, choice->sets[given], (int)SD_MIN(length, 80U),
                           word);
        word = word[length] ? word + length + 1 : NULL;
    }
    if (word || given < count)
        return sd_fail(err, SD_EINPUT, "%s takes %zu argument%s", choice->name, count,
                       sd_plural(count));
    return SD_OK;
}

int64_t sd_drive_choice(const struct sd_port *port, const struct sundew_call *call)
{
    sd_drive_forget_arguments();
    const long *arguments = memcpy(sd_drive_lend(sizeof call->arguments, false), call->arguments,
                                   sizeof call->arguments);
    uintptr_t device = sd_device.model.is_mapped ? (uintptr_t)sd_address(SD_DEVICE_START) : 0;
    sd_run_call((sd_function *)port->unit->choices[call->choice].run, device, sd_memory.device_size,
                (uintptr_t)arguments, 0);
    return sd_run.fault.kind == SD_NO_FAULT ? 0 : SD_FAULTED;
}

/* ---- The history ---- */

struct sd_unit_history sd_unit_history;

static void history(size_t index, struct sundew_call *result)
{
    const struct sd_unit_history *told = &sd_unit_history;
    if (index >= told->count)
        sd_run_fault(SD_FAULT_CRASH,
                     "sundew_history is for recover and resume, and for an index below `started`");
    struct sundew_call call = {.choice = index};
    if (told->operations)
        call.name = told->operations[index].name;
    else
        call = told->calls[index];
    sd_port_store(result, &call, sizeof call);
}

const struct sd_import sd_history_imports[] = {SD_IMPORT("sundew_history", history), {0}};
