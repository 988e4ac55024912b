#include "explore/schedules/schedules.h"

#include "sim/threads/processor.h"

#include <assert.h>

/* Option 0 goes on as it comes. Option 1 + t switches to thread t, and PARKING + t parks first. */
enum {
    PARKING = 1 + SD_THREAD_LIMIT,
    OPTION_COUNT = PARKING + SD_THREAD_LIMIT
};

static uint64_t site_key(unsigned thread, uint32_t site, enum sd_point_kind kind)
{
    return (uint64_t)site << 16 | thread << 1 | (kind == SD_AT_ACCESS);
}

static bool is_contended(void *context, unsigned thread, uint32_t site, enum sd_point_kind kind)
{
    const struct sd_schedules *schedules = context;
    return !schedules->is_reduced ||
           sd_map_get(&schedules->contended, site_key(thread, site, kind));
}

static void contend(void *context, unsigned thread, uint32_t site, enum sd_point_kind kind)
{
    struct sd_schedules *schedules = context;
    if (site && !is_contended(context, thread, site, kind))
        SD_PUSH(schedules->newly_contended, site_key(thread, site, kind));
}

static bool can_go_on(const struct sd_offer *offer)
{
    return sd_has_thread(&offer->enabled, offer->current) && offer->kind != SD_AT_WAIT;
}

static unsigned thread_of(const struct sd_offer *offer, unsigned option)
{
    if (option > 0)
        return option < PARKING ? option - 1 : (option - PARKING) | SD_PARK;
    if (can_go_on(offer))
        return offer->current;
    struct sd_thread_set awake = offer->enabled;
    if (offer->may_wake_spuriously)
        sd_set_thread(&awake, offer->current, false);
    unsigned caller = sd_next_thread(&offer->callers, 0);
    while (caller < SD_THREAD_LIMIT && !sd_has_thread(&awake, caller))
        caller = sd_next_thread(&offer->callers, caller + 1);
    return caller < SD_THREAD_LIMIT ? caller : sd_next_thread(&awake, 0);
}

/* A kernel wakes so many tasks that their every order is out of reach. */
static bool is_out_of_turn(const struct sd_offer *offer, unsigned option)
{
    unsigned thread = thread_of(offer, option);
    return sd_port_has_processor && !sd_has_thread(&offer->callers, thread % SD_PARK);
}

/* A spurious wake counts as a preemption, and so does a task out of turn. */
static unsigned cost_of(const struct sd_decision *decision)
{
    const struct sd_offer *offer = &decision->offer;
    if (decision->option == 0 || !sd_has_any_thread(&offer->enabled))
        return 0;
    return can_go_on(offer) || is_out_of_turn(offer, decision->option) ||
           (offer->may_wake_spuriously && thread_of(offer, decision->option) == offer->current);
}

/* True if the option has been taken in this state before, with as many preemptions left (POR3). */
static bool is_explored(struct sd_schedules *schedules, const struct sd_decision *decision)
{
    const struct sd_offer *offer = &decision->offer;
    if (!schedules->is_reduced || !sd_has_any_thread(&offer->enabled))
        return false;
    unsigned spent = decision->spent + cost_of(decision);
    assert(spent <= schedules->bound);
    uint32_t left = 1 + schedules->bound - spent;
    XXH128_hash_t key =
        SD_DIGEST(SD_DIGEST_WORDS(offer->state), offer->current, offer->kind, decision->option);
    if (sd_digest_map_get(&schedules->explored, key) >= left)
        return true;
    sd_digest_map_put(&schedules->explored, key, left);
    return false;
}

static const struct sd_decision *decide(struct sd_schedules *schedules,
                                        const struct sd_offer *offer)
{
    if (schedules->position < schedules->path.count &&
        (!sd_are_same_threads(&schedules->path.items[schedules->position].offer.enabled,
                              &offer->enabled) ||
         schedules->path.items[schedules->position].offer.site != offer->site)) {
        schedules->diverged = true;
        schedules->path.count = schedules->position;
    }
    if (schedules->position == schedules->path.count) {
        SD_PUSH(schedules->path, (struct sd_decision){.offer = *offer,
                                                      .spent = schedules->spent,
                                                      .is_closed = schedules->is_covered});
        schedules->is_covered =
            schedules->is_covered || is_explored(schedules, &SD_LAST(schedules->path));
    }
    const struct sd_decision *decision = &schedules->path.items[schedules->position++];
    schedules->spent += cost_of(decision);
    return decision;
}

static unsigned pick(void *context, const struct sd_offer *offer)
{
    return thread_of(offer, decide(context, offer)->option);
}

static bool delays(void *context)
{
    return decide(context, &(struct sd_offer){0})->option;
}

static bool is_possible(const struct sd_schedules *schedules, const struct sd_decision *decision)
{
    const struct sd_offer *offer = &decision->offer;
    if (!sd_has_any_thread(&offer->enabled))
        return decision->option == 1;
    unsigned thread = thread_of(offer, decision->option);
    return thread % SD_PARK != thread_of(offer, 0) &&
           (thread >= SD_PARK) == (offer->kind == SD_AT_FENCE && schedules->is_reduced);
}

/* The next that names an enabled thread, or OPTION_COUNT. An offer without any has option 1. */
static unsigned option_after(const struct sd_decision *decision)
{
    const struct sd_thread_set *enabled = &decision->offer.enabled;
    unsigned option = decision->option + 1;
    if (!sd_has_any_thread(enabled))
        return option == 1 ? option : OPTION_COUNT;
    if (option < PARKING)
        option = 1 + sd_next_thread(enabled, option - 1);
    return option < PARKING ? option : PARKING + sd_next_thread(enabled, option - PARKING);
}

static bool advance(struct sd_schedules *schedules, struct sd_decision *decision)
{
    while (!decision->is_closed && (decision->option = option_after(decision)) < OPTION_COUNT) {
        if (!is_possible(schedules, decision))
            continue;
        if (decision->spent + cost_of(decision) > schedules->bound)
            schedules->was_bound = true;
        else if (!is_explored(schedules, decision))
            return true;
    }
    return false;
}

static void start_over(struct sd_schedules *schedules)
{
    schedules->path.count = 0;
    schedules->was_bound = false;
    sd_digest_map_clear(&schedules->explored);
}

void sd_schedules_start(struct sd_schedules *schedules, unsigned preemptions, bool is_reduced)
{
    schedules->policy = (struct sd_policy){.context = schedules,
                                           .is_contended = is_contended,
                                           .watches_accesses = !is_reduced,
                                           .contend = contend,
                                           .pick = pick,
                                           .delays = delays};
    schedules->is_reduced = is_reduced;
    schedules->most = preemptions;
    schedules->bound = schedules->spent = 0;
    schedules->position = schedules->newly_contended.count = 0;
    schedules->diverged = schedules->is_covered = false;
    sd_map_clear(&schedules->contended);
    start_over(schedules);
}

void sd_schedules_free(struct sd_schedules *schedules)
{
    free(schedules->path.items);
    free(schedules->newly_contended.items);
    sd_map_free(&schedules->contended);
    sd_digest_map_free(&schedules->explored);
}

bool sd_schedules_next(struct sd_schedules *schedules)
{
    schedules->path.count = schedules->position;
    schedules->position = schedules->spent = 0;
    schedules->is_covered = false;
    if (schedules->newly_contended.count > 0) {
        SD_EACH(key, schedules->newly_contended) {
            sd_map_put(&schedules->contended, *key, 1);
            schedules->policy.watches_accesses |= *key & 1;
        }
        schedules->newly_contended.count = 0;
        start_over(schedules);
        return true;
    }
    while (schedules->path.count > 0 && !advance(schedules, &SD_LAST(schedules->path)))
        schedules->path.count--;
    if (schedules->path.count > 0)
        return true;
    if (!schedules->was_bound || schedules->bound == schedules->most)
        return false;
    schedules->bound++;
    start_over(schedules);
    return true;
}
