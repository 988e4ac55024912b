/* Three key-value stores, each with switches for bugs that take a certain state to show. */
#include <sundew/sundew.h>

#include <errno.h>
#include <string.h>

/* ---- A hash table on persistent memory. A full bucket gets a chain, and a full table doubles. */

static bool unflushed_chain, unflushed_growth, leaves_twin, stale_cache, lists_removed, is_small;

enum {
    SLOTS = 3,
    FIRST_BUCKETS = 64,
    GROWTH_AT = 100 /* Keys. */
};

struct bucket {
    uint64_t keys[SLOTS]; /* 0: free. */
    uint64_t values[SLOTS];
    struct bucket *next;
    uint64_t padding;
};

struct table {
    _Alignas(64) uint64_t count;
    struct bucket buckets[] __attribute__((aligned(64)));
};

static struct pool {
    _Alignas(64) struct table *table;
    _Alignas(64) uint64_t used;
} * pool;
static size_t pool_size;
static uint64_t cached_key, cached_value;

static void *allocate(size_t size)
{
    if (size > pool_size - pool->used)
        return NULL;
    pool->used += size;
    sundew_persist(&pool->used, sizeof pool->used);
    return (char *)pool + pool->used - size;
}

static struct table *new_table(uint64_t count)
{
    struct table *table = allocate(sizeof *table + count * sizeof(struct bucket));
    if (table)
        table->count = count;
    return table;
}

/* Keys that ascend never share a bucket before the table grows. */
static struct bucket *bucket_of(struct table *table, uint64_t key)
{
    return &table->buckets[key % table->count];
}

static uint64_t *find(struct bucket *bucket, uint64_t key)
{
    for (; bucket; bucket = bucket->next) {
        for (size_t i = 0; i < SLOTS; i++) {
            if (bucket->keys[i] == key)
                return &bucket->keys[i];
        }
    }
    return NULL;
}

static int insert(struct table *table, uint64_t key, uint64_t value, bool flushes)
{
    struct bucket *bucket = bucket_of(table, key);
    uint64_t *slot = find(bucket, 0);
    if (!slot) {
        while (bucket->next)
            bucket = bucket->next;
        if (!(bucket->next = allocate(sizeof *bucket)))
            return -ENOSPC;
        if (!unflushed_chain || table->count > FIRST_BUCKETS)
            sundew_persist(&bucket->next, sizeof(void *));
        slot = bucket->next->keys;
    }
    slot[SLOTS] = value;
    *slot = key;
    if (flushes)
        sundew_persist(slot, sizeof *slot);
    return 0;
}

static size_t visit(sundew_emit_key *emit, struct table *copy)
{
    size_t count = 0;
    for (size_t index = 0; index < pool->table->count; index++) {
        for (struct bucket *bucket = &pool->table->buckets[index]; bucket; bucket = bucket->next) {
            for (size_t i = 0; i < SLOTS; i++) {
                count += bucket->keys[i] != 0;
                if (emit && (bucket->keys[i] || (lists_removed && bucket->values[i])))
                    emit(&(struct sundew_key){.number = bucket->keys[i]});
                if (copy && bucket->keys[i])
                    insert(copy, bucket->keys[i], bucket->values[i], !unflushed_growth);
            }
        }
    }
    return count;
}

static size_t key_count;

static void grow(void)
{
    struct table *table = new_table(2 * FIRST_BUCKETS);
    sundew_persist(table, sizeof *table);
    visit(NULL, table);
    pool->table = table;
    sundew_persist(&pool->table, sizeof(void *));
}

static int table_format(void *device, size_t size)
{
    pool = device;
    pool_size = size;
    pool->used = sizeof *pool;
    pool->table = new_table(FIRST_BUCKETS);
    return 0;
}

static int table_open(void *device, size_t size)
{
    pool = device;
    pool_size = size;
    key_count = visit(NULL, NULL);
    return 0;
}

static int table_put(const struct sundew_key *key, const void *bytes, size_t size)
{
    uint64_t value;
    memcpy(&value, bytes, size);
    if (!stale_cache)
        cached_key = 0;
    uint64_t *slot = find(bucket_of(pool->table, key->number), key->number);
    if (slot && leaves_twin) {
        int error = insert(pool->table, key->number, value, true);
        *slot = error ? *slot : 0;
        sundew_persist(slot, sizeof *slot);
        return error;
    }
    if (slot) {
        slot[SLOTS] = value;
        sundew_persist(&slot[SLOTS], sizeof value);
        return 0;
    }
    if (is_small && key_count == GROWTH_AT / 2)
        return -ENOSPC;
    if (key_count++ >= GROWTH_AT && pool->table->count == FIRST_BUCKETS)
        grow();
    return insert(pool->table, key->number, value, true);
}

static int64_t table_get(const struct sundew_key *key, void *buffer, size_t size)
{
    if (cached_key != key->number) {
        uint64_t *slot = find(bucket_of(pool->table, key->number), key->number);
        if (!slot)
            return -ENOENT;
        cached_key = key->number;
        cached_value = slot[SLOTS];
    }
    memcpy(buffer, &cached_value, size);
    return sizeof cached_value;
}

static int table_remove(const struct sundew_key *key)
{
    uint64_t *slot = find(bucket_of(pool->table, key->number), key->number);
    if (!slot)
        return -ENOENT;
    cached_key = *slot = 0;
    key_count--;
    sundew_persist(slot, sizeof *slot);
    return 0;
}

static int table_iterate(sundew_emit_key *emit)
{
    visit(emit, NULL);
    return 0;
}

static int table_configure(struct sundew_kv *kv)
{
    kv->iterate = leaves_twin ? NULL : kv->iterate;
    return 0;
}

SUNDEW_KV(table) = {
    .api_version = SUNDEW_API_VERSION,
    .config = {.device_size = 65536},
    .first_key = 1,
    .last_key = UINT64_MAX,
    .value_min = 8,
    .value_max = 8,
    .capacity = 300,
    .format = table_format,
    .open = table_open,
    .put = table_put,
    .get = table_get,
    .remove = table_remove,
    .iterate = table_iterate,
    .configure = table_configure,
    .bugs = (const struct sundew_bug[]){{.name = "unflushed-chain", .enabled = &unflushed_chain},
                                        {.name = "unflushed-growth", .enabled = &unflushed_growth},
                                        {.name = "leaves-twin", .enabled = &leaves_twin},
                                        {.name = "stale-cache", .enabled = &stale_cache},
                                        {.name = "lists-removed", .enabled = &lists_removed},
                                        {.name = "small", .enabled = &is_small},
                                        {0}},
};

/* ---- A log on flash, in one of two banks. The first block says which: see the scaffold. ---- */

static bool early_switch, erases_once, appends_to_torn, drops_when_full, stays_full, ends_at_ones,
    compares_prefix, short_copy, trusts_first_open, forgets_failure;

enum {
    BANK = 256,
    KEY_MAX = 4,
    VALUE_MAX = 40,
    REMOVED = 0xfe
};

struct record {
    uint8_t mark; /* It is programmed last. */
    uint8_t size;
    char key[KEY_MAX];
    uint8_t value[VALUE_MAX];
};
#define HEADER offsetof(struct record, value)

static size_t bank, end;
static bool is_torn, has_failed;

static bool is_erased(uint64_t offset, size_t size)
{
    uint8_t found[BANK], erased[BANK];
    sundew_read(offset, found, size);
    return memcmp(found, memset(erased, 0xff, size), size) == 0;
}

static size_t size_of(const struct record *record)
{
    return HEADER + (record->size == REMOVED ? 0 : record->size);
}

static size_t read_record(size_t at, struct record *record)
{
    sundew_read((1 + bank) * BANK + at + 1, &record->size, HEADER - 1);
    sundew_read((1 + bank) * BANK + at + HEADER, record->value, size_of(record) - HEADER);
    return at + size_of(record);
}

static void write_record(size_t to, size_t at, const struct record *record)
{
    sundew_write((1 + to) * BANK + at + 1, &record->size, size_of(record) - 1);
    sundew_write((1 + to) * BANK + at, &(uint8_t){0}, 1);
}

/* Returns where the key's last record ends, or 0. */
static size_t find_record(const char *key, struct record *found)
{
    size_t last = 0;
    struct record record;
    for (size_t at = 0; at < end;) {
        at = read_record(at, &record);
        if (memcmp(record.key, key, KEY_MAX - compares_prefix) == 0) {
            *found = record;
            last = at;
        }
    }
    return last;
}

/* Of the errors that may be injected, the log copes with those of erases. */
static bool erase(size_t block)
{
    bool has_succeeded = sundew_erase(block * BANK, BANK) == 0;
    has_failed |= !has_succeeded && !forgets_failure;
    return has_succeeded;
}

static bool switch_bank(size_t to)
{
    if (!erase(0))
        return false;
    if (to)
        sundew_write(0, &(uint8_t){0}, 1);
    return true;
}

/* Copies what is live to the other bank, with this record in place of its key's. */
static int compact(const struct record *added)
{
    size_t at = 0;
    struct record record, newest;
    if ((!erases_once || !bank) && !erase(2 - bank))
        return -EIO;
    if (early_switch)
        switch_bank(!bank);
    for (size_t from = 0; from < end;) {
        from = read_record(from, &record);
        if (find_record(record.key, &newest) != from || (record.size == REMOVED && !stays_full) ||
            memcmp(record.key, added->key, KEY_MAX) == 0)
            continue;
        if (short_copy && record.size == VALUE_MAX)
            record.value[VALUE_MAX - 1] = 0;
        write_record(!bank, at, &record);
        at += size_of(&record);
    }
    bool fits = at + size_of(added) <= BANK;
    if (!fits && !drops_when_full)
        return -ENOSPC;
    if (fits)
        write_record(!bank, at, added);
    if (!early_switch && !switch_bank(!bank))
        return -EIO;
    bank = !bank;
    end = at + (fits ? size_of(added) : 0);
    is_torn = false;
    return fits ? 0 : -ENOSPC;
}

static int append(const struct sundew_key *key, const void *value, uint8_t size)
{
    struct record record = {.size = size};
    memcpy(record.key, key->text, KEY_MAX);
    memcpy(record.value, value, size_of(&record) - HEADER);
    if (has_failed)
        return -EROFS;
    if (is_torn || end + size_of(&record) > BANK)
        return compact(&record);
    write_record(bank, end, &record);
    end += size_of(&record);
    return 0;
}

static int log_open(void *device, size_t size)
{
    (void)device, (void)size;
    /* A fourth block holds a signature, which nothing needs. */
    char signature[2];
    sundew_read(3 * BANK, signature, sizeof signature);
    if (is_erased(3 * BANK, sizeof signature))
        sundew_write(3 * BANK, "KV", sizeof signature);
    else if (trusts_first_open && memcmp(signature, "KV", sizeof signature) != 0)
        return -EINVAL;
    struct record record;
    bank = !is_erased(0, 1);
    while (end < BANK && !is_erased((1 + bank) * BANK + end, 1)) {
        size_t next = read_record(end, &record);
        if (ends_at_ones && size_of(&record) > HEADER + 4 &&
            is_erased((1 + bank) * BANK + end + HEADER, 4))
            break;
        end = next;
    }
    is_torn = !appends_to_torn && !is_erased((1 + bank) * BANK + end, BANK - end);
    return 0;
}

static int log_put(const struct sundew_key *key, const void *value, size_t size)
{
    return append(key, value, (uint8_t)size);
}

static int64_t log_get(const struct sundew_key *key, void *buffer, size_t size)
{
    (void)size;
    struct record record;
    if (!find_record(key->text, &record) || record.size == REMOVED)
        return -ENOENT;
    memcpy(buffer, record.value, record.size);
    return record.size;
}

static int log_remove(const struct sundew_key *key)
{
    return append(key, "", REMOVED);
}

SUNDEW_KV(log) = {
    .api_version = SUNDEW_API_VERSION,
    .config = {.models = "flash", .device_size = 4 * BANK, .erase_size = BANK, .blank = 0xff},
    .key_max = KEY_MAX,
    .value_max = VALUE_MAX,
    .takes_empty_values = true,
    .open = log_open,
    .put = log_put,
    .get = log_get,
    .remove = log_remove,
    .bugs = (const struct sundew_bug[]){{.name = "early-switch", .enabled = &early_switch},
                                        {.name = "erases-once", .enabled = &erases_once},
                                        {.name = "appends-to-torn", .enabled = &appends_to_torn},
                                        {.name = "drops-when-full", .enabled = &drops_when_full},
                                        {.name = "stays-full", .enabled = &stays_full},
                                        {.name = "ends-at-ones", .enabled = &ends_at_ones},
                                        {.name = "compares-prefix", .enabled = &compares_prefix},
                                        {.name = "short-copy", .enabled = &short_copy},
                                        {.name = "first-open", .enabled = &trusts_first_open},
                                        {.name = "forgets-failure", .enabled = &forgets_failure},
                                        {0}},
};

/* ---- A few keys on a disk. It keeps one durability, and declares another. ---- */

enum {
    SECTOR = 64,
    KEYS = 4
};

static long keeps, declares;

/* Under SUNDEW_DURABLE_AT_COMMIT each key has a sector, and otherwise all share the first. */
static struct {
    uint32_t values[KEYS]; /* 0: absent. */
    uint8_t padding[SECTOR - KEYS * sizeof(uint32_t)];
} sectors[KEYS];

static size_t sector_of(const struct sundew_key *key)
{
    return keeps == SUNDEW_DURABLE_AT_COMMIT ? key->number : 0;
}

static int disk_open(void *device, size_t size)
{
    (void)device;
    sundew_read(0, sectors, size);
    return 0;
}

static int set(const struct sundew_key *key, uint32_t value)
{
    size_t sector = sector_of(key);
    sectors[sector].values[key->number] = value;
    if (keeps != SUNDEW_DURABLE_TOGETHER)
        sundew_write(sector * SECTOR, &sectors[sector], SECTOR);
    if (keeps == SUNDEW_DURABLE_ON_RETURN)
        sundew_barrier();
    return 0;
}

static int disk_put(const struct sundew_key *key, const void *bytes, size_t size)
{
    uint32_t value;
    memcpy(&value, bytes, size);
    return set(key, value);
}

static int64_t disk_get(const struct sundew_key *key, void *buffer, size_t size)
{
    const uint32_t *value = &sectors[sector_of(key)].values[key->number];
    memcpy(buffer, value, size);
    return *value ? (int64_t)size : -ENOENT;
}

static int disk_remove(const struct sundew_key *key)
{
    return set(key, 0);
}

static int disk_commit(void)
{
    if (keeps == SUNDEW_DURABLE_TOGETHER)
        sundew_write(0, sectors, SECTOR);
    sundew_barrier();
    return 0;
}

static int disk_configure(struct sundew_kv *kv)
{
    kv->durability = (enum sundew_durability)declares;
    return 0;
}

#define DURABILITIES "on-return|at-commit|in-order|together"

SUNDEW_KV(disk) = {
    .api_version = SUNDEW_API_VERSION,
    .config = {.models = "block", .device_size = KEYS * SECTOR, .sector_size = SECTOR},
    .last_key = KEYS - 1,
    .value_min = 4,
    .value_max = 4,
    .reserves_values = true,
    .open = disk_open,
    .put = disk_put,
    .get = disk_get,
    .remove = disk_remove,
    .commit = disk_commit,
    .configure = disk_configure,
    .options =
        (const struct sundew_option[]){
            {.name = "keeps", .value = &keeps, .choices = DURABILITIES},
            {.name = "declares", .value = &declares, .choices = DURABILITIES},
            {0}},
};
