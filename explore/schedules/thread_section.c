#include "explore/schedules/thread_section.h"

#include <errno.h>

void sd_threading_free(struct sd_threading *threading)
{
    if (!threading)
        return;
    sd_thread_history_free(&threading->history);
    sd_orderer_free(&threading->orderer);
    sd_schedules_free(&threading->schedules);
    sd_map_free(&threading->seen_points);
    sd_digest_map_free(&threading->seen_ends);
    free(threading->orders.items);
    free(threading->event_hashes.items);
    sd_arena_free(&threading->arena);
    free(threading);
}

static const char *place_of(struct sd_session *session, uint32_t address)
{
    return sd_source_name(&session->scratch, sd_port_source(&session->target->port, address));
}

static struct sd_problem problem_of(const struct sd_race *race)
{
    size_t low = race->addresses[1] < race->addresses[0];
    return (struct sd_problem){
        .kind = SD_RACE, .shape = race->addresses[!low], .site = {{race->addresses[low]}}};
}

static bool is_hunted(const struct sd_session *session, const struct sd_race *race)
{
    struct sd_problem problem = problem_of(race);
    return session->reproduction &&
           session->reproduction->key == sd_session_key(session, &problem, NULL);
}

static struct sd_problem describe_race(struct sd_session *session, const struct sd_race *race)
{
    struct sd_problem found = problem_of(race);
    found.text = sd_printable(
        &session->scratch,
        sd_arena_format(&session->scratch, "the %s at %s races with the %s at %s",
                        race->writes[0] ? "store" : "load", place_of(session, race->addresses[0]),
                        race->writes[1] ? "store" : "load", place_of(session, race->addresses[1])));
    return found;
}

static void fail_for_other_races(struct sd_threading *threading)
{
    SD_EACH(race, threading->history.run.races) {
        if (race->kind != SD_PLAIN_RACE || race == threading->race)
            continue;
        struct sd_problem problem = describe_race(threading->session, race);
        sd_session_fail(threading->session, &problem, NULL);
    }
}

static struct sd_problem find_race(struct sd_threading *threading)
{
    struct sd_session *session = threading->session;

    SD_EACH(race, threading->history.run.races) {
        if (race->kind != SD_PLAIN_RACE)
            sd_diagnostics_add(
                &session->diagnostics,
                (struct sd_diagnostic){
                    .address = SD_MIN(race->addresses[0], race->addresses[1]),
                    .kind = race->kind == SD_DISJOINT_BITS ? SD_BIT_RACE : SD_HALF_MARKED_RACE});
        else if (!threading->race || is_hunted(session, race))
            threading->race = race;
    }
    return threading->race ? describe_race(session, threading->race) : (struct sd_problem){0};
}

static struct sd_problem describe_deadlock(struct sd_threading *threading)
{
    struct sd_session *session = threading->session;
    const struct sd_section_run *run = &threading->history.run;
    struct sd_problem problem = {.kind = SD_DEADLOCK};
    struct sd_words places = {0};
    for (size_t thread = 0; thread < SD_THREAD_LIMIT; thread++) {
        uint32_t address = run->is_stuck[thread]
                               ? sd_target_own_frame(session->target, &run->stuck_at[thread])
                               : 0;
        problem.shape += (uint32_t)(address * UINT64_C(0x9e3779b97f4a7c15) >> 32);
        if (address)
            SD_PUSH(places, place_of(session, address));
    }
    sd_words_sort(&places);
    problem.text =
        sd_printable(&session->scratch,
                     sd_arena_format(&session->scratch, "no thread can go on; they wait at %s",
                                     sd_words_join(&places, places.count > 2 ? ", " : " and ",
                                                   &session->scratch)));
    free(places.items);
    return problem;
}

static struct sd_problem follow_history(struct sd_threading *threading)
{
    struct sd_session *session = threading->session;
    struct sd_arena *scratch = &session->scratch;
    threading->orders.count = 1;
    SD_EACH(history_entry, threading->history.entries) {
        SD_PUSH(threading->orders,
                sd_orders_after(&threading->orderer, SD_LAST(threading->orders), history_entry));
        SD_LAST(session->frames).out_of_scope |= SD_LAST(threading->orders)->is_out_of_scope;
        if (SD_LAST(session->frames).out_of_scope)
            break;
        if (SD_LAST(threading->orders)->count > 0)
            continue;
        struct sd_problem problem =
            sd_problem(scratch, SD_NOT_LINEARIZABLE,
                       "in no order of the calls does the %s of thread %d return %s%s",
                       sd_op_name(history_entry->step->step.op), history_entry->step->client + 1,
                       sd_result_text(scratch, history_entry->result),
                       history_entry->data ? " with these bytes" : "");
        problem.shape += history_entry->step->step.op;
        problem.lacks_space = history_entry->result == -ENOSPC;
        threading->judged_at = threading->orders.count - 1;
        return problem;
    }
    return (struct sd_problem){0};
}

/* Goes on from the order that the port's tree shows, if there is one. */
static void check_final_tree(struct sd_threading *threading)
{
    struct sd_session *session = threading->session;
    struct sd_frame *frame = &SD_LAST(session->frames);
    const struct sd_orders *orders = SD_LAST(threading->orders);
    const struct sd_order *shown = orders->items;
    struct sd_mark mark = sd_memory_mark();
    struct sd_view view;
    if (orders->count > 1 &&
        !sd_oracle_walk(&session->oracle, &frame->reference, &session->scratch, &view).kind) {
        SD_EACH(order, *orders) {
            if (sd_compare(&view, &(struct sd_expected){.view = order->reference.view},
                           session->oracle.contract, NULL)
                    .kind == SD_SAME)
                shown = order;
        }
    }
    sd_memory_rollback(&mark);
    struct sd_tree *tree = &frame->reference.tree;
    frame->reference = shown->reference;
    frame->reference.paths = threading->history.start.paths;
    tree->descriptors = sd_arena_copy(&session->arena, tree->descriptors,
                                      tree->descriptor_count * sizeof *tree->descriptors);
    size_t kept = 0;
    for (size_t i = 0; i < tree->descriptor_count; i++) {
        const sundew_handle *handle =
            sd_thread_history_handle(&threading->history, tree->descriptors[i].name);
        tree->descriptors[i].handle = handle ? *handle : tree->descriptors[i].handle;
        if (tree->descriptors[i].name || tree->descriptors[i].handle)
            tree->descriptors[kept++] = tree->descriptors[i];
    }
    tree->descriptor_count = kept;
    frame->live_checked = false;
    sd_frame_check_live(session);
}

static struct sd_problem judge_run(struct sd_threading *threading)
{
    struct sd_session *session = threading->session;
    enum sd_ending ending = threading->history.run.ending;
    struct sd_problem fault = ending == SD_ENDED_IN_FAULT
                                  ? sd_problem(&session->scratch, SD_FAULT, "a fault")
                                  : (struct sd_problem){0};
    /* A race is the likely cause of whatever else has gone wrong. */
    struct sd_problem race = find_race(threading);
    if (race.kind || fault.kind)
        return race.kind ? race : fault;
    if (threading->schedules.diverged)
        return (struct sd_problem){.kind = SD_NONDETERMINISM,
                                   .text =
                                       "one schedule meets different choices when it runs again"};
    if (ending == SD_DEADLOCKED)
        return describe_deadlock(threading);
    return session->target->port.unit ? (struct sd_problem){0} : follow_history(threading);
}

static void check_schedule(struct sd_threading *threading, struct sd_policy *policy)
{
    struct sd_session *session = threading->session;
    struct sd_frame *frame = &SD_LAST(session->frames);
    const struct sd_guide *guide = session->guide;
    const struct sd_section_run *run = &threading->history.run;
    frame->reference = threading->history.start;
    frame->totals.counts.schedules++;
    threading->race = NULL;
    sd_arena_release(&session->scratch, 0);
    policy->alias = guide ? guide->alias : NULL;
    policy->alias_context = guide ? guide->context : NULL;
    if (guide)
        guide->begin(guide->context);
    sd_record_start(&session->log);
    sd_thread_history_run(&threading->history, policy, session->log.annotated);
    sd_record_stop();
    bool crashes = frame->checked && !session->skips_thread_crashes;
    crashes = guide ? guide->stepped(guide->context) && crashes : crashes;

    struct sd_problem problem = judge_run(threading);
    if (problem.kind)
        sd_session_fail(session, &problem, NULL);
    if (problem.kind == SD_RACE && !session->reproduction)
        fail_for_other_races(threading);
    if (problem.kind || frame->out_of_scope)
        return;
    size_t known = session->frame_failures.count;
    size_t step_failures = session->step_failures;
    if (run->ending == SD_ALL_RETURNED && !session->target->port.unit &&
        !sd_digest_map_put(&threading->seen_ends, run->state, 1))
        check_final_tree(threading);
    session->step_failures = step_failures;
    if (known != session->frame_failures.count || sd_session_is_over(session) || !crashes)
        return;
    frame->reference = threading->history.start;
    sd_threading_crash(threading);
}

static void forget_orders(struct sd_threading *threading)
{
    sd_arena_release(&threading->arena, threading->prepared);
    threading->orders.count = 0;
    SD_PUSH(threading->orders,
            sd_orders_start(&threading->orderer, &threading->history, &threading->arena));
}

/* What is forgotten is only done again. */
static void limit_caches(struct sd_threading *threading)
{
    size_t size = sd_cache_size(&threading->session->target->settings);
    struct sd_digest_map *maps[] = {&threading->seen_ends, &threading->schedules.explored};
    if (threading->arena.used - threading->prepared > size)
        forget_orders(threading);
    if (sd_map_size(&threading->seen_points) > size)
        sd_map_free(&threading->seen_points);
    for (size_t i = 0; i < SD_COUNT(maps); i++) {
        if (sd_digest_map_size(maps[i]) > size)
            sd_digest_map_free(maps[i]);
    }
}

static struct sd_threading *prepare(struct sd_session *session, struct sd_calls calls)
{
    if (!session->threading)
        session->threading = sd_alloc(sizeof *session->threading);
    struct sd_threading *threading = session->threading;
    threading->session = session;
    sd_arena_release(&threading->arena, 0);
    sd_map_clear(&threading->seen_points);
    sd_digest_map_clear(&threading->seen_ends);
    sd_thread_history_prepare(&threading->history, &session->oracle,
                              &SD_LAST(session->frames).reference, calls, &threading->arena);
    threading->prepared = threading->arena.used;
    forget_orders(threading);
    sd_schedules_start(&threading->schedules, (unsigned)session->target->settings.preemptions,
                       sd_uses(&session->target->settings, SD_SCHEDULE_REDUCTION));
    session->op = SD_THREAD;
    session->step_failures = session->frame_failures.count;
    if (session->reproduction)
        session->reproduction->step_start = session->log.events.count;
    return threading;
}

static void rewind_frame(struct sd_session *session, size_t arena_used)
{
    const struct sd_frame *frame = &SD_LAST(session->frames);
    sd_memory_rollback(&frame->mark);
    sd_arena_release(&session->arena, arena_used);
    session->log.events.count = frame->first_event;
    session->log.labels.count = frame->label_count;
    session->log.output.count = frame->output_count;
    sd_pending_restore(&session->pending, frame[-1].pieces, frame[-1].piece_count);
}

void sd_frame_threads(struct sd_session *session, struct sd_calls calls)
{
    struct sd_threading *threading = prepare(session, calls);
    struct sd_frame *frame = &SD_LAST(session->frames);
    const struct sd_call *delays = NULL;
    SD_EACH(call, calls) {
        delays = call->op == SD_DELAYS ? call : delays;
        if (call->op == SD_SYNC || call->op == SD_FSYNC)
            sd_diagnostics_add(&session->diagnostics,
                               (struct sd_diagnostic){.kind = SD_CALLED, .op = (uint16_t)call->op});
    }
    size_t arena_used = session->arena.used;
    for (uint64_t count = 1;; count++) {
        size_t known = session->frame_failures.count;
        if (delays)
            sd_delays_start(&threading->delays, delays->offset + count - 1);
        check_schedule(threading,
                       delays ? &threading->delays.policy : &threading->schedules.policy);
        bool has_failed = known != session->frame_failures.count;
        arena_used = has_failed ? session->arena.used : arena_used; /* It holds their texts. */
        /* A reproduction looks further for its own failure, unless each schedule would hang too. */
        if ((has_failed && (!session->reproduction ||
                            SD_LAST(session->frame_failures).problem.kind == SD_HANG)) ||
            sd_session_is_over(session) || frame->out_of_scope || !frame->checked)
            break;
        if (delays ? count >= delays->length : !sd_schedules_next(&threading->schedules))
            break;
        if (count == SD_SCHEDULE_LIMIT) {
            frame->totals.counts.sampled_sections++;
            sd_diagnostics_add(&session->diagnostics,
                               (struct sd_diagnostic){.kind = SD_MANY_SCHEDULES});
            break;
        }
        rewind_frame(session, arena_used);
        limit_caches(threading);
    }
    if (delays && !session->guide) {
        frame->totals.counts.sampled_sections++;
        sd_diagnostics_add(&session->diagnostics,
                           (struct sd_diagnostic){.kind = SD_RANDOM_SCHEDULES});
    }
    frame->live_checked = frame->return_checked = true;
}
