/* scaffold: a small key-value store that commits by shadow paging.
 *
 * All keys fit in one table, of which the device holds two. A call edits a copy of the current
 * table, makes that durable, and then switches tables atomically. To check a store of your own,
 * keep the SUNDEW_KV at the end, and let its functions call that store. */
#include <sundew/sundew.h>

#include <errno.h>
#include <string.h>

enum {
    BLOCK = 4096,
    ENTRIES = 6,
    KEY_MAX = 7,
    VALUE_MAX = 23
};

struct entry {
    char key[KEY_MAX + 1]; /* Empty: free. */
    uint8_t size;
    uint8_t value[VALUE_MAX];
};

struct table {
    struct entry entries[ENTRIES];
};

static const struct table empty_table;

#include "storage-x86.inc"

/* ---- Keys ---- */

static struct entry *find(struct table *table, const char *key)
{
    for (struct entry *entry = table->entries; entry < table->entries + ENTRIES; entry++) {
        if (strcmp(entry->key, key) == 0)
            return entry;
    }
    return NULL;
}

static int put(const struct sundew_key *key, const void *value, size_t size)
{
    struct table *table = begin();
    struct entry *entry = find(table, key->text);
    if (!entry && !(entry = find(table, "")))
        return -ENOSPC;
    memcpy(entry->key, key->text, key->size + 1);
    memcpy(entry->value, value, size);
    entry->size = (uint8_t)size;
    return commit();
}

static int64_t get(const struct sundew_key *key, void *buffer, size_t size)
{
    (void)size;
    const struct entry *entry = find(current(), key->text);
    if (!entry)
        return -ENOENT;
    memcpy(buffer, entry->value, entry->size);
    return entry->size;
}

static int remove_key(const struct sundew_key *key)
{
    struct entry *entry = find(begin(), key->text);
    if (!entry)
        return -ENOENT;
    *entry = (struct entry){0};
    return commit();
}

static int iterate(sundew_emit_key *emit)
{
    for (size_t i = 0; i < ENTRIES; i++) {
        const char *key = current()->entries[i].key;
        if (*key)
            emit(&(struct sundew_key){.text = key, .size = strlen(key)});
    }
    return 0;
}

SUNDEW_KV(store) = {
    .api_version = SUNDEW_API_VERSION,
    .summary = "A small key-value store that commits by shadow paging.",
    .config = {.models = MODELS, .device_size = TABLES_END, .blank = 0xa5},
    .key_max = KEY_MAX,
    .value_max = VALUE_MAX,
    .takes_empty_values = true,
    .capacity = ENTRIES,
    .format = make,
    .open = attach,
    .put = put,
    .get = get,
    .remove = remove_key,
    .iterate = iterate,
};
