/* subjects/kv/reading.c: reads what a store holds. */
#include "subjects/kv/oracle.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

struct sd_problem sd_kv_get(const struct sd_port *port, const char *key, struct sd_arena *arena,
                            const struct sd_key_value **value)
{
    struct sd_key_value found;
    int64_t result = sd_drive_kv_get(port, key, arena, &found);
    *value = &sd_no_value;
    if (result >= 0 && result <= port->kv->value_max)
        *value = sd_arena_copy(arena, &found, sizeof found);
    else if (result > 0)
        return sd_problem(arena, SD_UNREADABLE, "huge-size",
                          "get %s returns %" PRId64 ", which is more than value_max",
                          sd_quoted(arena, key), result);
    else if (result != -ENOENT)
        return sd_problem(arena, SD_UNREADABLE, "get-fails", "get %s fails with %s",
                          sd_quoted(arena, key), sd_result_text(arena, result));
    return (struct sd_problem){0};
}

static int compare_words(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static struct sd_problem compare_list(struct sd_words *listed, const struct sd_key_map *found,
                                      struct sd_arena *arena)
{
    if (listed->count > 1)
        qsort(listed->items, listed->count, sizeof *listed->items, compare_words);
    SD_EACH(key, *listed) {
        if (key > listed->items && strcmp(key[-1], *key) == 0)
            return sd_problem(arena, SD_UNREADABLE, "listed-twice", "iterate lists key %s twice",
                              sd_quoted(arena, *key));
        if (sd_key_map_find(found, *key)->is_absent)
            return sd_problem(
                arena, SD_UNREADABLE, "listed-but-absent",
                "iterate lists key %.200s, which get does not find or no call has put",
                sd_quoted(arena, *key));
    }
    SD_EACH(entry, *found) {
        if (!entry->value->is_absent && !sd_words_hold(listed, entry->key))
            return sd_problem(arena, SD_UNREADABLE, "unlisted",
                              "get finds key %s, which iterate leaves out",
                              sd_quoted(arena, entry->key));
    }
    return (struct sd_problem){0};
}

static struct sd_problem check_list(const struct sd_port *port, const struct sd_key_map *found,
                                    struct sd_arena *arena)
{
    struct sd_words listed = {0};
    int64_t result = sd_drive_kv_iterate(port, arena, &listed);
    struct sd_problem problem =
        result == 0 ? compare_list(&listed, found, arena)
                    : sd_problem(arena, SD_UNREADABLE, "iterate-fails", "iterate fails with %s",
                                 sd_result_text(arena, result));
    free(listed.items);
    return problem;
}

struct sd_problem sd_kv_read(const struct sd_port *port, const struct sd_key_map *known,
                             struct sd_arena *arena, struct sd_key_map *found)
{
    struct sd_problem problem = {0};
    *found = (struct sd_key_map){.items = SD_KEEP(arena, *known), .count = known->count};
    for (size_t i = 0; i < found->count && !problem.kind; i++)
        problem = sd_kv_get(port, found->items[i].key, arena, &found->items[i].value);
    if (!problem.kind && port->kv->iterate)
        problem = check_list(port, found, arena);
    sd_problem_place(&problem, "while the keys are read", arena);
    return problem;
}
