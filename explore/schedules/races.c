#include "explore/schedules/races.h"

#include "explore/schedules/thread_section.h"
#include "explore/subject/evidence.h"
#include "sim/threads/processor.h"

enum screening {
    UNKNOWN,
    PASSES,
    COUNTS
};

struct sd_race_screen sd_race_screen;

static bool is_in_header(struct sd_source_line source)
{
    return !source.path || !source.line || sd_ends_with(source.path, ".h");
}

const struct sd_inlined_range *sd_racing_call(struct sd_target *target, uint32_t address)
{
    struct sd_source_line own = sd_port_source(&target->port, address);
    if (!sd_port_has_processor || !is_in_header(own))
        return NULL;
    const struct sd_inlined *inlined = sd_port_inlined(&target->port);
    for (size_t i = inlined->count; i-- > 0;) {
        const struct sd_inlined_range *range = &inlined->items[i];
        if (range->start <= address && address < range->end && !is_in_header(range->source))
            return range;
    }
    return NULL;
}

static struct sd_source_line line_of(struct sd_target *target, uint32_t address)
{
    const struct sd_inlined_range *call = sd_racing_call(target, address);
    return call ? call->source : sd_port_source(&target->port, address);
}

static struct sd_problem problem_of(const struct sd_race *race)
{
    size_t low = race->addresses[1] < race->addresses[0];
    return (struct sd_problem){
        .kind = SD_RACE, .shape = race->addresses[!low], .site = {{race->addresses[low]}}};
}

static struct sd_problem describe(struct sd_session *session, const struct sd_race *race)
{
    struct sd_arena *arena = &session->scratch;
    const char *accesses[2];
    for (size_t i = 0; i < SD_COUNT(accesses); i++)
        accesses[i] =
            sd_arena_format(arena, "the %s at %s", race->writes[i] ? "store" : "load",
                            sd_source_name(arena, line_of(session->target, race->addresses[i])));
    struct sd_problem found = problem_of(race);
    found.text =
        sd_printable(arena, sd_arena_format(arena, "%s races with %s", accesses[0], accesses[1]));
    return found;
}

static bool is_awaited(const struct sd_session *session, const struct sd_race *race)
{
    struct sd_problem problem = problem_of(race);
    return session->control.reproduction && session->control.reproduction->key ==
                                                sd_explorer_key(&session->explorer, &problem, NULL);
}

/* An image is smaller than 2^31 bytes. */
static uint64_t key_of(const struct sd_race *race)
{
    size_t low = race->addresses[1] < race->addresses[0];
    uint64_t first = race->addresses[low] << 1 | race->writes[low];
    return first << 32 | race->addresses[!low] << 1 | race->writes[!low];
}

static bool passes(struct sd_threading *threading, const struct sd_race *race)
{
    struct sd_session *session = threading->session;
    if (!sd_race_screen.passes)
        return false;
    enum screening known = sd_map_get(&sd_race_screen.answers, key_of(race));
    if (known != UNKNOWN)
        return known == PASSES;
    struct sd_location lines[2];
    for (size_t i = 0; i < SD_COUNT(lines); i++)
        lines[i] = sd_location_of(line_of(session->target, race->addresses[i]), &session->scratch);
    bool is_passed = sd_race_screen.passes(sd_race_screen.context, &session->target->settings,
                                           lines, race->writes);
    sd_map_put(&sd_race_screen.answers, key_of(race), is_passed ? PASSES : COUNTS);
    return is_passed;
}

static void keep(struct sd_threading *threading, const struct sd_race *race)
{
    SD_EACH(known, threading->kept_races) {
        if (key_of(known) == key_of(race))
            return;
    }
    SD_PUSH(threading->kept_races, *race);
}

static void warn(struct sd_session *session, const struct sd_race *race)
{
    sd_diagnostics_add(
        &session->diagnostics,
        (struct sd_diagnostic){.address = SD_MIN(race->addresses[0], race->addresses[1]),
                               .kind = race->kind == SD_DISJOINT_BITS ? SD_BIT_RACE
                                                                      : SD_HALF_MARKED_RACE});
}

struct sd_problem sd_find_race(struct sd_threading *threading)
{
    struct sd_session *session = threading->session;
    bool goes_on = sd_port_has_processor;
    SD_EACH(race, threading->history.run.races) {
        if (passes(threading, race))
            continue;
        if (race->kind != SD_PLAIN_RACE)
            warn(session, race);
        else if (is_awaited(session, race) || (!threading->race && !goes_on))
            threading->race = race;
        else if (!session->control.reproduction)
            keep(threading, race);
    }
    return threading->race ? describe(session, threading->race) : (struct sd_problem){0};
}

void sd_fail_for_kept_races(struct sd_threading *threading)
{
    SD_EACH(race, threading->kept_races) {
        struct sd_problem problem = describe(threading->session, race);
        sd_explorer_fail(&threading->session->explorer, &problem);
    }
    threading->kept_races.count = 0;
}
