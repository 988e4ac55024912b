/* explore/run/ledger_file.c: a ledger as JSON. Numbers of 64 bits are hexadecimal strings, and
 * words are quoted as in a workload file, so that they keep every byte. */
#include "explore/run/ledger.h"

#include "base/file.h"
#include "explore/run/ledger_diagnostics.h"
#include "models/reference/calls/fail.h"

#include <assert.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    SIZE_LIMIT = 64 << 20
};

static const char lead[] = "{\"sundew_ledger\":";

#define COUNTER(name, member)                                                                      \
    {                                                                                              \
        (name), offsetof(struct sd_batch_results, member)                                          \
    }

static const struct {
    const char *name;
    size_t offset;
} counters[] = {COUNTER("workloads", workloads),
                COUNTER("skipped", skipped),
                COUNTER("cut_short", cut_short),
                COUNTER("points", totals.counts.points),
                COUNTER("bounded_points", totals.counts.bounded_points),
                COUNTER("unaccounted_points", totals.counts.unaccounted_points),
                COUNTER("recoveries", totals.counts.recoveries),
                COUNTER("schedules", totals.counts.schedules),
                COUNTER("sampled_sections", totals.counts.sampled_sections)};

static const struct {
    const char *name;
    size_t offset;
} part_counters[] = {{"workloads", offsetof(struct sd_part_results, workloads)},
                     {"skipped", offsetof(struct sd_part_results, skipped)},
                     {"failing", offsetof(struct sd_part_results, failing)},
                     {"points", offsetof(struct sd_part_results, points)},
                     {"bounded_points", offsetof(struct sd_part_results, bounded_points)},
                     {"recoveries", offsetof(struct sd_part_results, recoveries)}};

static const char *hex(uint64_t number, struct sd_arena *arena)
{
    return sd_arena_format(arena, "%016" PRIx64, number);
}

static const char *big_hex(const mpz_t number, struct sd_arena *arena)
{
    return mpz_get_str(sd_arena_take(arena, mpz_sizeinbase(number, SD_REPLY_BASE) + 2),
                       SD_REPLY_BASE, number);
}

static json_t *words_json(const struct sd_words *words, struct sd_arena *arena)
{
    json_t *array = json_array();
    SD_EACH(word, *words)
        json_array_append_new(array, json_string(sd_quoted(arena, *word)));
    return array;
}

/* Each is its position and its line. */
static json_t *errors_json(const struct sd_variant *variant, struct sd_arena *arena)
{
    json_t *errors = variant->error_count > 0 ? json_array() : NULL;
    for (size_t i = 0; i < variant->error_count; i++) {
        const struct sd_call line = sd_fail_line(variant->errors[i].injection);
        json_array_append_new(errors, json_pack("[Is]", (json_int_t)variant->errors[i].position,
                                                sd_call_string(arena, &line)));
    }
    return errors;
}

static json_t *symptom_json(const struct sd_symptom *symptom, const struct sd_words *actions,
                            struct sd_arena *arena)
{
    json_t *variant = json_array();
    for (size_t i = 0; i < symptom->variant.count; i++) {
        assert(symptom->variant.actions[i] < actions->count);
        const char *action = sd_quoted(arena, actions->items[symptom->variant.actions[i]]);
        json_array_append_new(variant,
                              json_pack("[Is]", (json_int_t)symptom->variant.positions[i], action));
    }
    return json_pack("{ss sI sI sI ss ss so sb sb ss so*}", "key", hex(symptom->key, arena),
                     "workload", (json_int_t)symptom->workload, "calls",
                     (json_int_t)symptom->call_count, "rank", (json_int_t)symptom->rank, "kind",
                     sd_kind_names[symptom->kind], "text", sd_printable(arena, symptom->text),
                     "background", variant, "further", symptom->is_further, "follows_crash",
                     symptom->follows_crash, "needs", hex(symptom->needs, arena), "errors",
                     errors_json(&symptom->variant, arena));
}

static json_t *parts_json(const struct sd_batch_results *results)
{
    json_t *parts = json_object();
    SD_EACH(part, results->parts) {
        json_t *object = json_pack("{sf}", "cpu_seconds", part->cpu_seconds);
        for (size_t i = 0; i < SD_COUNT(part_counters); i++)
            json_object_set_new(
                object, part_counters[i].name,
                json_integer(*(const json_int_t *)((const char *)part + part_counters[i].offset)));
        json_object_set_new(parts, part->name, object);
    }
    return parts;
}

static json_t *results_json(const struct sd_ledger *ledger, struct sd_arena *arena)
{
    const struct sd_batch_results *results = &ledger->results;
    json_t *lists[] = {json_array(), json_array(), json_array()};
    SD_EACH(symptom, results->symptoms)
        json_array_append_new(lists[0], symptom_json(symptom, &ledger->actions, arena));
    SD_EACH(syndrome, results->syndromes) {
        json_t *numbers = json_pack("[I]", (json_int_t)syndrome->workloads);
        for (size_t i = 0; i < syndrome->count; i++)
            json_array_append_new(numbers, json_integer(syndrome->symptoms[i]));
        json_array_append_new(lists[1], numbers);
    }
    SD_EACH(diagnostic, results->diagnostics)
        json_array_append_new(lists[2], sd_diagnostic_json(diagnostic));
    json_t *object =
        json_pack("{ss ss ss so so so so}", "states", big_hex(results->totals.states, arena),
                  "covered", big_hex(results->totals.covered, arena), "limit",
                  sd_printable(arena, results->limit ? results->limit : ""), "lacking",
                  words_json(&results->lacking, arena), "symptoms", lists[0], "syndromes", lists[1],
                  "remarks", lists[2]);
    for (size_t i = 0; i < SD_COUNT(counters); i++)
        json_object_set_new(
            object, counters[i].name,
            json_integer(*(const json_int_t *)((const char *)results + counters[i].offset)));
    if (results->parts.count > 0)
        json_object_set_new(object, "parts", parts_json(results));
    return object;
}

enum sd_status sd_ledger_write(const struct sd_ledger *ledger, const char *path,
                               struct sd_error *err)
{
    sd_ledger_assert(ledger);
    assert(ledger->search == SD_SEARCH_VERSION); /* LED5 */
    struct sd_arena arena = {0};
    json_t *holes = json_array();
    SD_EACH(hole, ledger->holes)
        json_array_append_new(holes, json_integer((json_int_t)*hole));
    const char *reached = sd_ranges_write(ledger->reached.items, ledger->reached.count, &arena);
    json_t *root = json_pack(
        "{si so ss ss sI sI sI so sI ss sf sI so}", "sundew_ledger", SD_LEDGER_VERSION, "command",
        words_json(&ledger->command, &arena), "folder", sd_quoted(&arena, ledger->folder),
        "identity", hex(ledger->identity.tag, &arena), "shard", (json_int_t)ledger->shard, "shards",
        (json_int_t)ledger->shard_count, "next", (json_int_t)ledger->next, "holes", holes, "blocks",
        (json_int_t)ledger->reached.count, "reached", reached ? reached : "", "cpu_seconds",
        ledger->cpu_seconds, "worker_kilobytes", (json_int_t)ledger->worker_kilobytes, "tally",
        results_json(ledger, &arena));
    json_object_set_new(root, "finished", json_boolean(ledger->is_finished));
    json_object_set_new(root, "search", json_integer(SD_SEARCH_VERSION));
    json_object_set_new(root, "digest",
                        json_pack("[ss]", hex(ledger->identity.digest[0], &arena),
                                  hex(ledger->identity.digest[1], &arena)));
    json_object_set_new(root, "actions", words_json(&ledger->actions, &arena));
    if (ledger->passed_races)
        json_object_set_new(root, "races", json_string(hex(ledger->passed_races, &arena)));
    if (ledger->start_digest)
        json_object_set_new(root, "start", json_string(ledger->start_digest));
    char *text = json_dumps(root, JSON_COMPACT);
    enum sd_status status = text ? sd_write_file(path, text, strlen(text), err)
                                 : sd_fail(err, SD_ESYSTEM, "%s: cannot be put into JSON", path);
    free(text);
    json_decref(root);
    sd_arena_free(&arena);
    return status;
}

/* Each of these is false if its part is malformed. */

static bool read_word(const json_t *value, struct sd_arena *arena, const char **word)
{
    struct sd_words words = {0};
    struct sd_error ignored;
    bool is_sound = json_is_string(value) &&
                    sd_split_words(json_string_value(value), arena, &words, &ignored) == SD_OK &&
                    words.count == 1;
    *word = is_sound ? words.items[0] : "";
    free(words.items);
    return is_sound;
}

static bool read_count(const json_t *value, uint64_t limit, uint64_t *count)
{
    *count = (uint64_t)json_integer_value(value);
    return json_is_integer(value) && *count <= limit;
}

static bool read_words(const json_t *array, struct sd_arena *arena, struct sd_words *words)
{
    *words = (struct sd_words){.items = SD_NEW(arena, const char *, json_array_size(array))};
    while (words->count < json_array_size(array)) {
        const json_t *value = json_array_get(array, words->count);
        if (!read_word(value, arena, &words->items[words->count++]))
            return false;
    }
    return true;
}

static uint64_t hex_value(const json_t *value)
{
    return json_is_string(value) ? strtoull(json_string_value(value), NULL, SD_REPLY_BASE) : 0;
}

/* A file before version 3 has its number among the port's. */
static bool read_action(const json_t *value, const struct sd_words *actions,
                        struct sd_arena *scratch, uint32_t *action)
{
    const char *name;
    *action = (uint32_t)json_integer_value(value);
    if (json_is_integer(value))
        return true;
    if (!read_word(value, scratch, &name))
        return false;
    while (*action < actions->count && strcmp(actions->items[*action], name) != 0)
        ++*action;
    return *action < actions->count;
}

static bool read_error(json_t *value, struct sd_arena *scratch, struct sd_placed_error *error)
{
    int position;
    const char *text;
    struct sd_words words = {0};
    struct sd_call line;
    struct sd_error ignored;
    bool is_sound = json_unpack(value, "[is]", &position, &text) == 0 && position >= 0 &&
                    sd_split_words(text, scratch, &words, &ignored) == SD_OK && words.count > 0 &&
                    sd_call_parse(&words, &line, &ignored) == SD_OK && line.op == SD_FAIL;
    if (is_sound)
        *error = (struct sd_placed_error){.position = (uint32_t)position,
                                          .injection = sd_injection_of(&line)};
    free(words.items);
    return is_sound;
}

static bool read_symptom(json_t *value, const struct sd_words *actions, struct sd_arena *scratch,
                         struct sd_symptom *symptom)
{
    const char *key;
    const char *kind;
    const char *text;
    const char *needs = "0";
    json_t *variant;
    size_t index;
    struct sd_error ignored;
    if (json_unpack(value, "{ss s?s ss ss so}", "key", &key, "needs", &needs, "kind", &kind, "text",
                    &text, "background", &variant) != 0 ||
        json_array_size(variant) > SD_BACKGROUND_LIMIT ||
        sd_match_word(kind, "", sd_kind_names, SD_KIND_COUNT, &index, &ignored) != SD_OK)
        return false;
    *symptom =
        (struct sd_symptom){.key = strtoull(key, NULL, SD_REPLY_BASE),
                            .needs = strtoull(needs, NULL, SD_REPLY_BASE),
                            .kind = (enum sd_kind)index,
                            .is_further = json_is_true(json_object_get(value, "further")),
                            .follows_crash = json_is_true(json_object_get(value, "follows_crash")),
                            .variant.count = (uint32_t)json_array_size(variant)};
    snprintf(symptom->text, sizeof symptom->text, "%s", text);
    for (size_t i = 0; i < symptom->variant.count; i++) {
        const json_t *line = json_array_get(variant, i);
        symptom->variant.positions[i] = (uint32_t)json_integer_value(json_array_get(line, 0));
        if (!read_action(json_array_get(line, 1), actions, scratch, &symptom->variant.actions[i]))
            return false;
    }
    const json_t *errors = json_object_get(value, "errors");
    for (size_t i = 0; i < json_array_size(errors); i++, symptom->variant.error_count++) {
        if (i == SD_INJECTION_LIMIT ||
            !read_error(json_array_get(errors, i), scratch, &symptom->variant.errors[i]))
            return false;
    }
    return read_count(json_object_get(value, "workload"), INT64_MAX, &symptom->workload) &&
           read_count(json_object_get(value, "calls"), UINT32_MAX, &symptom->call_count) &&
           read_count(json_object_get(value, "rank"), UINT32_MAX, &symptom->rank);
}

static bool read_failures(const json_t *root, struct sd_ledger *ledger, struct sd_arena *scratch)
{
    struct sd_batch_results *results = &ledger->results;
    const json_t *symptoms = json_object_get(root, "symptoms");
    const json_t *syndromes = json_object_get(root, "syndromes");
    size_t count = json_array_size(symptoms);
    uint32_t *indexes = SD_NEW(scratch, uint32_t, count);
    for (size_t i = 0; i < count; i++) {
        struct sd_symptom symptom;
        if (!read_symptom(json_array_get(symptoms, i), &ledger->actions, scratch, &symptom))
            return false;
        indexes[i] = sd_batch_results_add_symptom(results, &symptom);
    }
    for (size_t i = 0; i < json_array_size(syndromes); i++) {
        const json_t *numbers = json_array_get(syndromes, i);
        uint32_t *members = SD_NEW(scratch, uint32_t, json_array_size(numbers));
        struct sd_syndrome syndrome = {.symptoms = members};
        if (!read_count(json_array_get(numbers, 0), INT64_MAX, &syndrome.workloads))
            return false;
        for (uint64_t index; syndrome.count + 1 < json_array_size(numbers);
             members[syndrome.count++] = indexes[index]) {
            if (!read_count(json_array_get(numbers, syndrome.count + 1), count, &index) ||
                index == count)
                return false;
        }
        sd_batch_results_add_syndrome(results, syndrome);
    }
    return json_is_array(symptoms) && json_is_array(syndromes);
}

static bool read_diagnostics(const json_t *diagnostics, struct sd_batch_results *results)
{
    for (size_t i = 0; i < json_array_size(diagnostics); i++) {
        struct sd_diagnostic diagnostic;
        if (!sd_diagnostic_read(json_array_get(diagnostics, i), &diagnostic))
            return false;
        sd_diagnostics_add(&results->diagnostics, diagnostic);
    }
    return json_is_array(diagnostics);
}

static bool add_big(mpz_t sum, const json_t *value)
{
    mpz_t number;
    mpz_init(number);
    bool is_sound = json_is_string(value) &&
                    mpz_set_str(number, json_string_value(value), SD_REPLY_BASE) == 0 &&
                    mpz_sgn(number) >= 0;
    mpz_add(sum, sum, number);
    mpz_clear(number);
    return is_sound;
}

static bool read_parts(json_t *parts, struct sd_batch_results *results)
{
    const char *name;
    json_t *object;
    json_object_foreach(parts, name, object)
    {
        if (!sd_is_plain_name(name) || results->parts.count > SD_PART_LIMIT)
            return false;
        struct sd_part_results *part = sd_batch_results_part(results, name);
        part->cpu_seconds += json_number_value(json_object_get(object, "cpu_seconds"));
        for (size_t i = 0; i < SD_COUNT(part_counters); i++) {
            uint64_t count;
            if (!read_count(json_object_get(object, part_counters[i].name), INT64_MAX, &count))
                return false;
            *(uint64_t *)((char *)part + part_counters[i].offset) += count;
        }
    }
    return !parts || json_is_object(parts);
}

static bool read_results(const json_t *root, struct sd_ledger *ledger, struct sd_arena *scratch)
{
    struct sd_batch_results *results = &ledger->results;
    const json_t *lacking = json_object_get(root, "lacking");
    const char *limit = json_string_value(json_object_get(root, "limit"));
    bool is_sound = limit && add_big(results->totals.states, json_object_get(root, "states")) &&
                    add_big(results->totals.covered, json_object_get(root, "covered")) &&
                    mpz_cmp(results->totals.covered, results->totals.states) <= 0;
    for (size_t i = 0; i < SD_COUNT(counters) && is_sound; i++) {
        uint64_t count;
        is_sound = read_count(json_object_get(root, counters[i].name), INT64_MAX, &count);
        *(uint64_t *)((char *)results + counters[i].offset) += count;
    }
    for (size_t i = 0; i < json_array_size(lacking) && is_sound; i++) {
        const char *lack;
        is_sound = read_word(json_array_get(lacking, i), scratch, &lack);
        SD_PUSH(results->lacking, sd_printable(&results->arena, lack));
    }
    sd_words_sort(&results->lacking);
    if (is_sound && *limit && !results->limit)
        results->limit = sd_printable(&results->arena, limit);
    return is_sound && read_parts(json_object_get(root, "parts"), results) &&
           read_failures(root, ledger, scratch) &&
           read_diagnostics(json_object_get(root, "remarks"), results);
}

static bool read_progress(const json_t *root, struct sd_ledger *ledger, struct sd_arena *scratch)
{
    const json_t *holes = json_object_get(root, "holes");
    const char *list = json_string_value(json_object_get(root, "reached"));
    uint64_t blocks;
    uint64_t kilobytes;
    if (!list || !read_count(json_object_get(root, "next"), INT64_MAX, &ledger->next) ||
        !read_count(json_object_get(root, "blocks"), SIZE_LIMIT, &blocks) ||
        !read_count(json_object_get(root, "worker_kilobytes"), INT64_MAX, &kilobytes))
        return false;
    ledger->is_finished = json_is_true(json_object_get(root, "finished"));
    ledger->holes.count = 0;
    for (uint64_t hole; ledger->holes.count < json_array_size(holes);
         SD_PUSH(ledger->holes, hole)) {
        if (!read_count(json_array_get(holes, ledger->holes.count), INT64_MAX, &hole) ||
            hole >= ledger->next || (ledger->holes.count > 0 && hole <= SD_LAST(ledger->holes)))
            return false;
    }
    while (ledger->reached.count < blocks)
        SD_PUSH(ledger->reached, false);
    ledger->cpu_seconds += json_number_value(json_object_get(root, "cpu_seconds"));
    ledger->worker_kilobytes = SD_MAX(ledger->worker_kilobytes, kilobytes);
    return sd_ranges_read(*list ? list : NULL, ledger->reached.items, blocks) &&
           read_results(json_object_get(root, "tally"), ledger, scratch);
}

static bool read_root(const json_t *root, struct sd_ledger *ledger, struct sd_arena *scratch)
{
    struct sd_arena *arena = &ledger->results.arena;
    const json_t *tag = json_object_get(root, "identity");
    const json_t *digest = json_object_get(root, "digest");
    ledger->identity = (struct sd_run_identity){
        .tag = hex_value(tag),
        .digest = {hex_value(json_array_get(digest, 0)), hex_value(json_array_get(digest, 1))}};
    ledger->passed_races = hex_value(json_object_get(root, "races"));
    const char *start = json_string_value(json_object_get(root, "start"));
    ledger->start_digest = sd_arena_string(arena, start);
    return json_is_string(tag) && (!start || sd_is_start_digest(start)) &&
           read_words(json_object_get(root, "command"), arena, &ledger->command) &&
           read_words(json_object_get(root, "actions"), arena, &ledger->actions) &&
           read_word(json_object_get(root, "folder"), arena, &ledger->folder) &&
           read_count(json_object_get(root, "shards"), INT64_MAX, &ledger->shard_count) &&
           ledger->shard_count > 0 &&
           read_count(json_object_get(root, "shard"), ledger->shard_count - 1, &ledger->shard) &&
           read_progress(root, ledger, scratch);
}

static enum sd_status read_document(const json_t *root, const char *path, struct sd_ledger *ledger,
                                    struct sd_error *err)
{
    json_int_t version = json_integer_value(json_object_get(root, "sundew_ledger"));
    json_int_t search = version < 3 ? version : json_integer_value(json_object_get(root, "search"));
    if (version > SD_LEDGER_VERSION || search > SD_SEARCH_VERSION)
        return sd_fail(err, SD_EINPUT, "%s: it has version %lld, from a newer Sundew than this one",
                       path, version);
    struct sd_arena scratch = {0};
    bool is_sound = search > 0 && read_root(root, ledger, &scratch);
    sd_arena_free(&scratch);
    if (!is_sound)
        return sd_fail(err, SD_EINPUT,
                       "%s: the ledger is damaged; run its shard again, without --resume", path);
    ledger->search = (uint64_t)search;
    sd_ledger_assert(ledger);
    return SD_OK;
}

enum sd_status sd_ledger_read(struct sd_ledger *ledger, const char *path, struct sd_error *err)
{
    struct sd_text text = {0};
    json_error_t cause = {0};
    enum sd_status status = sd_read_file_up_to(path, SIZE_LIMIT, &text, err);
    json_t *root =
        status == SD_OK ? json_loadb(sd_text_string(&text), text.count, 0, &cause) : NULL;
    if (root)
        status = read_document(root, path, ledger, err);
    else if (status == SD_OK)
        status = sd_fail(err, SD_EINPUT,
                         "%s: the ledger is damaged: %s; run its shard again, without --resume",
                         path, cause.text);
    json_decref(root);
    free(text.items);
    return status;
}

bool sd_ledger_may_replace(const char *path)
{
    struct sd_head head;
    if (!sd_read_head(path, &head))
        return access(path, F_OK) != 0;
    return memcmp(head.bytes, lead, SD_MIN(head.size, strlen(lead))) == 0;
}
