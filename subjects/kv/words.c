/* subjects/kv/words.c: values, and how they differ, in words. */
#include "subjects/kv/oracle.h"

#include "models/reference/keys.h"

#include <string.h>

enum {
    SHOWN_BYTES = 3,
    STAMP_PERIOD = 255, /* Of sd_call_data. */
    TELLING_SIZE = 4    /* A shorter value may look like a put's by chance. */
};

const char *sd_kv_value_text(const struct sd_key_value *value, struct sd_arena *arena)
{
    if (value->is_absent)
        return "absent";
    struct sd_text text = {0};
    sd_text_add(&text, "%zu byte%s%s", value->size, sd_plural(value->size), value->size ? ":" : "");
    for (size_t i = 0; i < SD_MIN(value->size, (size_t)SHOWN_BYTES); i++)
        sd_text_add(&text, " %02x", value->bytes[i]);
    sd_text_add(&text, "%s", value->size > SHOWN_BYTES ? "…" : "");
    return sd_text_finish(&text, arena);
}

/* Whether it is all that some put writes, or the start of that. */
static bool is_of_a_put(const struct sd_key_value *value, struct sd_arena *arena)
{
    uint8_t *bytes = sd_arena_take(arena, value->size);
    for (uint32_t stamp = 0; stamp < STAMP_PERIOD && value->size >= TELLING_SIZE; stamp++) {
        struct sd_call put = {.op = SD_PUT, .length = TELLING_SIZE, .stamp = stamp};
        sd_put_value(&put, bytes);
        if (memcmp(bytes, value->bytes, TELLING_SIZE) != 0)
            continue;
        put.length = value->size;
        sd_put_value(&put, bytes);
        return memcmp(bytes, value->bytes, value->size) == 0;
    }
    return false;
}

/* The index of the first byte that differs, or the smaller size. */
static size_t common_size(const struct sd_key_value *a, const struct sd_key_value *b)
{
    size_t index = 0;
    while (index < SD_MIN(a->size, b->size) && a->bytes[index] == b->bytes[index])
        index++;
    return index;
}

struct sd_kv_difference sd_kv_difference(const struct sd_key_entry *found,
                                         const struct sd_key_value *allowed, struct sd_arena *arena)
{
    const struct sd_key_value *value = found->value;
    const char *key = sd_quoted(arena, found->key);
    if (value->is_absent)
        return (struct sd_kv_difference){"missing",
                                         sd_arena_format(arena, "key %s is missing", key)};
    while (allowed->is_absent && allowed->other)
        allowed = allowed->other;
    if (allowed->is_absent)
        return (struct sd_kv_difference){"extra", sd_arena_format(arena, "key %s exists", key)};
    size_t common = common_size(value, allowed);
    if (common == 0 && is_of_a_put(value, arena))
        return (struct sd_kv_difference){
            "stale", sd_arena_format(arena, "key %s has the value of another put", key)};
    if (value->size != allowed->size)
        return (struct sd_kv_difference){
            "size", sd_arena_format(arena, "key %s has %zu byte%s, not %zu", key, value->size,
                                    sd_plural(value->size), allowed->size)};
    return (struct sd_kv_difference){
        "byte", sd_arena_format(arena, "byte %zu of key %s is 0x%02x, not 0x%02x", common, key,
                                value->bytes[common], allowed->bytes[common])};
}
