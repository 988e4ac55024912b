#include "subjects/kv/bounds.h"

#include "subjects/kv/plots.h"

#include <inttypes.h>
#include <string.h>

struct depth {
    const char *name;
    struct sd_reach reach;
    uint64_t seq;
    uint64_t budget;
    uint32_t calls_per_path; /* Of a part's scripts: so many are crashed, */
    size_t place_limit; /* and so many more of each script for the places that they store to. */
};

static const struct depth usual = {.name = "keys",
                                   .reach = {.keys = 256, .calls = 600, .laps = 2},
                                   .seq = 2,
                                   .budget = 64,
                                   .calls_per_path = 2,
                                   .place_limit = 16};

static const struct depth thorough = {.name = "thorough",
                                      .reach = {.keys = 2048, .calls = 5000, .laps = 4},
                                      .seq = 3,
                                      .budget = 256,
                                      .calls_per_path = 4,
                                      .place_limit = 128};

enum {
    PATH_LIMIT = 64 /* Of one script. */
};

struct planner {
    struct sd_plan *plan;
    const struct sd_port *port;
    const struct sd_key_limits *limits;
    const struct depth *depth;
    struct sd_arena *arena;
    struct sd_map paths;  /* How many calls of each are crashed in this part. */
    struct sd_map places; /* Likewise. */
    size_t longest;       /* Of the scripts, in calls. */
    size_t most_keys;
    bool meets_errors;
    bool was_cut; /* Some script has had more paths than are crashed. */
};

/* ---- Operations, stages and parts ---- */

static const char *key_at(const struct planner *planner, uint64_t index)
{
    return sd_key_near(planner->limits, index, planner->arena);
}

static struct sd_call put(const struct planner *planner, uint64_t key, uint64_t size)
{
    return sd_put_near(planner->limits, key_at(planner, key), size);
}

static struct sd_operation borrowing(const struct sd_call *calls, size_t count)
{
    return (struct sd_operation){.kind = SD_LITERAL_CALLS, .calls = calls, .call_count = count};
}

static bool is_same(const struct sd_operation *a, const struct sd_operation *b)
{
    size_t equal = 0;
    while (equal < SD_MIN(a->call_count, b->call_count) &&
           sd_call_compare(&a->calls[equal], &b->calls[equal]) == 0)
        equal++;
    return equal == SD_MAX(a->call_count, b->call_count);
}

/* It does without the calls that the store lacks. One that is empty or known is left out. */
static void add_calls(const struct planner *planner, struct sd_operations *operations,
                      const struct sd_call *calls, size_t count)
{
    struct sd_call *kept = SD_NEW(planner->arena, struct sd_call, count);
    struct sd_operation operation = borrowing(kept, 0);
    for (size_t i = 0; i < count; i++) {
        if (sd_port_supports(planner->port, calls[i].op))
            kept[operation.call_count++] = calls[i];
    }
    SD_EACH(known, *operations) {
        if (is_same(known, &operation))
            return;
    }
    if (operation.call_count > 0)
        SD_PUSH(*operations, operation);
}

#define ADD(planner, operations, ...)                                                              \
    add_calls((planner), (operations), (const struct sd_call[]){__VA_ARGS__},                      \
              SD_COUNT(((const struct sd_call[]){__VA_ARGS__})))

static void begin_part(struct planner *planner, const char *name)
{
    SD_PUSH(planner->plan->suite.parts,
            (struct sd_part){
                .name = name, .summary = "", .share = 1, .budget = planner->depth->budget});
    sd_map_clear(&planner->paths);
    sd_map_clear(&planner->places);
}

static void end_part(const struct planner *planner)
{
    if (SD_LAST(planner->plan->suite.parts).searches.count == 0)
        planner->plan->suite.parts.count--;
}

/* It takes over both lists. */
static void add_search(const struct planner *planner, struct sd_operations starts,
                       struct sd_operations operations, uint64_t seq)
{
    struct sd_suite_search search = {0};
    if (starts.count > 0)
        SD_PUSH(search.stages, (struct sd_stage){.operations = starts, .seq = 1, .is_setup = true});
    SD_PUSH(search.stages, (struct sd_stage){.operations = operations, .seq = seq});
    SD_PUSH(SD_LAST(planner->plan->suite.parts).searches, search);
}

/* ---- Short workloads ---- */

static const struct sd_call commit = {.op = SD_COMMIT};

static struct sd_call deletion(const char *key)
{
    return (struct sd_call){.op = SD_DELETE, .target = key};
}

static struct sd_operations list_starts(const struct planner *planner)
{
    struct sd_operations starts = {0};
    SD_PUSH(starts, borrowing(NULL, 0));
    ADD(planner, &starts, put(planner, 0, SD_WORD), put(planner, 1, SD_WORD), commit);
    return starts;
}

static struct sd_operations list_calls(const struct planner *planner)
{
    struct sd_operations operations = {0};
    ADD(planner, &operations, put(planner, 0, SD_WORD));
    ADD(planner, &operations, put(planner, 0, 2 * SD_WORD + 1));
    ADD(planner, &operations, put(planner, 1, SD_WORD));
    ADD(planner, &operations, deletion(key_at(planner, 0)));
    ADD(planner, &operations, commit);
    ADD(planner, &operations, {.op = SD_COLLECT});
    ADD(planner, &operations, {.op = SD_REMOUNT});
    /* It takes two changes to tell whether a commit keeps them together. */
    if (planner->port->kv->durability != SUNDEW_DURABLE_ON_RETURN)
        ADD(planner, &operations, put(planner, 1, SD_WORD), commit);
    return operations;
}

void sd_kv_plan_sequences(struct sd_plan *plan, const struct sd_port *port, struct sd_arena *arena)
{
    const struct planner planner = {.port = port, .limits = port->domain.keys, .arena = arena};
    plan->bounds = (struct sd_bounds){.name = "calls on two keys",
                                      .starts = list_starts(&planner),
                                      .operations = list_calls(&planner)};
}

static void plan_calls(struct planner *planner)
{
    struct sd_operations others = {0};
    const struct sd_call get = {.op = SD_GET, .target = key_at(planner, 0)};
    begin_part(planner, "calls");
    add_search(planner, list_starts(planner), list_calls(planner), planner->depth->seq);
    if (planner->plan->setup.calls.count == 0)
        ADD(planner, &others, {.op = SD_FIRST_OPEN});
    /* What a get has cached must not outlive its key. */
    ADD(planner, &others, get, put(planner, 0, SD_WORD), get, put(planner, 0, SD_WORD), get,
        deletion(get.target), commit);
    add_search(planner, (struct sd_operations){0}, others, 1);
}

static void plan_values(struct planner *planner)
{
    static const unsigned flags[] = {SD_ALL_ZEROS, SD_ALL_ONES};
    struct sd_operations operations = {0};
    uint64_t sizes[SD_VALUE_SIZE_LIMIT];
    size_t count = sd_value_sizes(planner->limits, sizes);
    for (size_t i = 0; i < count; i++) {
        struct sd_call sized = put(planner, 0, sizes[i]);
        ADD(planner, &operations, sized, commit, sized, put(planner, 1, SD_WORD), commit);
    }
    for (size_t i = 0; i < SD_COUNT(flags) && !planner->limits->reserves_values; i++) {
        struct sd_call plain = put(planner, 0, 2 * SD_MAX(planner->limits->unit, SD_WORD));
        plain.flags = flags[i];
        ADD(planner, &operations, plain, commit, put(planner, 1, SD_WORD),
            put(planner, 0, plain.length), plain, commit);
    }
    begin_part(planner, "values");
    add_search(planner, (struct sd_operations){0}, operations, 1);
}

static void plan_keys(struct planner *planner)
{
    struct sd_words keys = sd_odd_keys(planner->limits, planner->arena);
    struct sd_calls all = {0};
    struct sd_operations starts = {0};
    struct sd_operations operations = {0};
    SD_EACH(key, keys) {
        struct sd_call one = sd_put_near(planner->limits, *key, SD_WORD);
        SD_PUSH(all, one);
        ADD(planner, &operations, deletion(*key), commit, one, commit);
    }
    SD_PUSH(all, commit);
    add_calls(planner, &starts, all.items, all.count);
    free(all.items);
    begin_part(planner, "keys");
    add_search(planner, starts, operations, 1);
}

/* ---- Scripts ---- */

/* The key of the first put, or else any. */
static const char *oldest_key(const struct planner *planner, const struct sd_call *calls,
                              size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (calls[i].op == SD_PUT)
            return calls[i].target;
    }
    return key_at(planner, 0);
}

/* An error may leave the running store confused, which shows only once it goes on. The smallest
 * changes may fit where the call that has failed did not, and then that is tried again. */
static void add_sequel(const struct planner *planner, const char *key, struct sd_call call)
{
    struct sd_operations operations = {0};
    ADD(planner, &operations, deletion(key), commit, sd_put_near(planner->limits, key, 0), call,
        commit);
    SD_PUSH(SD_LAST(SD_LAST(planner->plan->suite.parts).searches).stages,
            (struct sd_stage){.operations = operations, .seq = 1});
}

/* Crashes calls[index] after those before it. If its path is new, the store is on the brink of
 * something, and other calls take its place too. */
static void add_moment(const struct planner *planner, const struct sd_call *calls, size_t index,
                       bool is_brink)
{
    struct sd_operations starts = {0};
    struct sd_operations operations = {0};
    struct sd_call call = calls[index];
    call.stamp = 0;
    SD_PUSH(starts, borrowing(calls, index));
    ADD(planner, &operations, call);
    const char *key = oldest_key(planner, calls, index);
    if (is_brink && index > 0) {
        ADD(planner, &operations, deletion(key), commit);
        ADD(planner, &operations, sd_put_near(planner->limits, key, call.length), commit);
        ADD(planner, &operations, {.op = SD_COLLECT});
    }
    add_search(planner, starts, operations, 1);
    if (planner->meets_errors)
        add_sequel(planner, key, call);
}

static void add_script(struct planner *planner, const struct sd_script *script)
{
    const struct sd_call *calls = SD_KEEP(planner->arena, script->calls);
    size_t path_count = 0;
    size_t place_count = 0;
    for (size_t i = 0; i < script->steps.count; i++) {
        struct sd_script_step step = script->steps.items[i];
        uint32_t crashed = sd_map_get(&planner->paths, step.path);
        bool is_for_path = crashed < planner->depth->calls_per_path;
        bool is_for_place = !is_for_path && !sd_map_get(&planner->places, step.place);
        if (is_for_path && path_count++ >= PATH_LIMIT * planner->depth->calls_per_path) {
            planner->was_cut = true;
            is_for_path = false;
        }
        is_for_place = is_for_place && place_count++ < planner->depth->place_limit;
        if (!is_for_path && !is_for_place && i + 1 < script->steps.count)
            continue;
        sd_map_put(&planner->paths, step.path, crashed + 1);
        sd_map_put(&planner->places, step.place, 1);
        add_moment(planner, calls, i, crashed == 0);
    }
    planner->longest = SD_MAX(planner->longest, script->calls.count);
    planner->most_keys = SD_MAX(planner->most_keys, script->reference.live.count);
}

static void plan_scripts(struct planner *planner)
{
    for (const struct sd_plot *plot = sd_plots; plot->part; plot++) {
        if (plot == sd_plots || strcmp(plot[-1].part, plot->part) != 0) {
            end_part(planner);
            begin_part(planner, plot->part);
        }
        struct sd_script script;
        sd_script_begin(&script, planner->port, &planner->plan->setup.calls, planner->arena);
        plot->play(&script, planner->depth->reach);
        add_script(planner, &script);
        sd_script_end(&script);
    }
    end_part(planner);
}

void sd_kv_plan_suite(struct sd_plan *plan, const struct sd_port *port, bool is_thorough,
                      bool meets_errors, struct sd_arena *arena)
{
    struct planner planner = {.plan = plan,
                              .port = port,
                              .limits = port->domain.keys,
                              .depth = is_thorough ? &thorough : &usual,
                              .meets_errors = meets_errors,
                              .arena = arena};
    plan_calls(&planner);
    plan_values(&planner);
    plan_keys(&planner);
    plan_scripts(&planner);
    plan->bounds.name = plan->bounds.suite_path = planner.depth->name;
    plan->bounds.summary = sd_arena_format(
        arena,
        "of long workloads, with up to %zu calls and %zu keys, only the first %" PRIu32
        " calls that store from the same lines are crashed%s, and some that store to other places",
        planner.longest, planner.most_keys, planner.depth->calls_per_path,
        planner.was_cut ? " (not all of those)" : "");
    sd_map_free(&planner.paths);
    sd_map_free(&planner.places);
}
