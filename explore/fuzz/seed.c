#include "explore/fuzz/seed.h"

#include "base/file.h"
#include "explore/fuzz/mutate_calls.h"
#include "models/formats/workload.h"

#include <string.h>

enum {
    EMPTY_EDIT_LIMIT = 1000 /* Bounds may hold nothing that can begin a workload. */
};

static const char option_lead[] = "# option ";

enum sd_status sd_port_seed_parse(const char *text, const char *path, struct sd_arena *arena,
                                  struct sd_port_seed *seed, struct sd_error *err)
{
    *seed = (struct sd_port_seed){0};
    for (const char *found = text; (found = strstr(found, option_lead)); found++) {
        const char *setting = found + strlen(option_lead);
        if (found == text || found[-1] == '\n')
            SD_PUSH(seed->options, sd_arena_substring(arena, setting, strcspn(setting, " \t\n")));
    }
    sd_words_sort(&seed->options);
    return sd_workload_parse(sd_arena_string(arena, text), path, 1, arena, &seed->workload, err);
}

void sd_port_seed_free(struct sd_port_seed *seed)
{
    free(seed->options.items);
    free(seed->workload.calls.items);
}

void sd_port_seed_format(const struct sd_port_seed *seed, size_t count, struct sd_text *text)
{
    SD_EACH(option, seed->options)
        sd_text_add(text, "%s%s\n", option_lead, *option);
    for (size_t i = 0; i < count; i++) {
        sd_call_format(text, &seed->workload.calls.items[i]);
        sd_text_bytes(text, "\n", 1);
    }
}

bool sd_same_option(const char *a, const char *b)
{
    return strncmp(a, b, strcspn(a, "=") + 1) == 0;
}

static void change_option(struct sd_words *options, const char *setting)
{
    SD_EACH(option, *options)
        *option = sd_same_option(*option, setting) ? setting : *option;
    SD_PUSH(*options, setting);
    sd_words_sort(options);
}

static void add_range(struct sd_call_mutator *mutator, const struct sd_calls *calls, size_t first,
                      size_t end)
{
    for (size_t i = first; i < SD_MIN(end, calls->count); i++)
        sd_call_mutator_add(mutator, calls->items[i]);
}

/* Repeats the last few calls, which is what fills logs and journals. */
static void repeat(struct sd_call_mutator *mutator)
{
    const struct sd_calls *calls = &mutator->workload->calls;
    size_t end = calls->count;
    size_t first = end - SD_MIN(end, 1 + sd_random_below(mutator->random, 3));
    bool advances = sd_one_in(mutator->random, 3) && !mutator->scope.bounds;
    for (uint64_t round = 1,
                  rounds = sd_random_scale(mutator->random, sd_one_in(mutator->random, 4) ? 9 : 4);
         round <= rounds; round++) {
        for (size_t i = first; i < end; i++) {
            struct sd_call call = calls->items[i];
            if (advances && sd_op_is(call.op, SD_WRITES_BYTES) && call.length <= SD_PAGE &&
                call.offset < SD_FILE_SIZE_LIMIT / 16)
                call.offset += round * call.length;
            if (advances && sd_op_is(call.op, SD_NAMES_KEY)) /* That is what makes a table grow. */
                sd_add_random_call(mutator, call.op);
            else if (call.op != SD_CRASH)
                sd_call_mutator_add(mutator, call);
        }
    }
}

enum edit {
    APPEND,
    INSERT,
    CHANGE,
    DELETE,
    SPLICE,
    REPEAT,
    CRASH
};

static void edit(struct sd_call_mutator *mutator, const struct sd_calls *calls,
                 const struct sd_calls *other)
{
    static const enum edit edits[] = {APPEND, APPEND, APPEND, APPEND, APPEND, APPEND,
                                      APPEND, INSERT, INSERT, INSERT, CHANGE, CHANGE,
                                      CHANGE, DELETE, SPLICE, REPEAT, CRASH,  CRASH};
    struct sd_random *random = mutator->random;
    enum edit kind = calls->count ? SD_PICK(random, edits) : APPEND;
    /* Near the end, where less has to run again. */
    size_t position = calls->count;
    if (kind != APPEND && kind != CRASH) {
        size_t reach = sd_one_in(random, 4) ? calls->count : SD_MIN(calls->count, 4);
        position -= 1 + sd_random_below(random, reach);
    }
    sd_call_mutator_start(mutator);
    for (size_t i = 0; i < position; i++)
        sd_call_mutator_keep(mutator, calls->items[i]);
    if (kind == APPEND || kind == INSERT) {
        for (uint64_t count = sd_random_scale(random, 2); count > 0; count--)
            sd_add_random_operation(mutator);
    } else if (kind == CRASH) {
        /* What recovery leaves behind shows only in the calls after it, often in ones like those
         * before. */
        sd_add_random_call(mutator, SD_CRASH);
        for (uint64_t count = 1 + sd_random_below(random, 5); count > 0; count--) {
            if (sd_one_in(random, 2) && !mutator->scope.bounds)
                sd_add_random_call(mutator, SD_LAST(*calls).op);
            else
                sd_add_random_operation(mutator);
        }
    } else if (kind == CHANGE && mutator->scope.bounds) {
        sd_add_random_operation(mutator);
        position++;
    } else if (kind == CHANGE) {
        sd_call_mutator_add(mutator, sd_call_mutator_vary(mutator, calls->items[position++]));
    } else if (kind == DELETE) {
        position += sd_random_scale(random, 3);
    } else if (kind == SPLICE) {
        size_t first = other->count - SD_MIN(other->count, sd_random_scale(random, 4));
        sd_call_mutator_keep(mutator, calls->items[position++]);
        add_range(mutator, other, first, other->count);
    } else {
        sd_call_mutator_keep(mutator, calls->items[position++]);
        repeat(mutator);
    }
    add_range(mutator, calls, position, calls->count);
}

void sd_port_seed_mutate(const struct sd_port *port, struct sd_fuzz_scope scope,
                         const struct sd_words *option_values, struct sd_thread_mutation mutation,
                         struct sd_random *random, const char *parent, const char *other,
                         struct sd_text *child)
{
    struct sd_arena arena = {0};
    struct sd_port_seed seed;
    struct sd_port_seed donor;
    struct sd_workload next = {0};
    struct sd_error ignored; /* The corpus has accepted both. */
    sd_port_seed_parse(parent, "", &arena, &seed, &ignored);
    sd_port_seed_parse(other, "", &arena, &donor, &ignored);
    struct sd_call_mutator mutator = {
        .random = random, .port = port, .arena = &arena, .workload = &next, .scope = scope};
    const struct sd_calls spliced = sd_past_setup(&donor.workload, &scope.setup);
    unsigned edits = 0;
    do {
        const struct sd_calls own = sd_past_setup(&seed.workload, &scope.setup);
        if (mutation.threads)
            sd_mutate_threads(&mutator, mutation, &own, &spliced);
        else
            edit(&mutator, &own, &spliced);
        struct sd_workload before = seed.workload;
        seed.workload = next;
        next = before;
    } while (sd_one_in(random, 4) ||
             (seed.workload.calls.count == scope.setup.count && ++edits < EMPTY_EDIT_LIMIT));
    /* Rare, because the port must then be opened anew. */
    if (option_values->count > 0 && sd_one_in(random, *parent ? 48 : 8))
        change_option(&seed.options,
                      option_values->items[sd_random_below(random, option_values->count)]);
    sd_port_seed_format(&seed, seed.workload.calls.count, child);
    free(next.calls.items);
    sd_port_seed_free(&seed);
    sd_port_seed_free(&donor);
    sd_arena_free(&arena);
}
