/* Units with two separate bugs each, which fail alike. With neither switch, each is correct. */
#include <sundew/sundew.h>

#include <assert.h>

enum {
    WORDS = 12,
    SECTOR = 512
};

static bool first;
static bool second;
static const struct sundew_bug bugs[] = {
    {"first", "", &first, 0, NULL}, {"second", "", &second, 0, NULL}, {0}};

#define PAIR(name, recovery, ...)                                                                  \
    SUNDEW_UNIT(name) = {.api_version = SUNDEW_API_VERSION,                                        \
                         .device_size = 4096,                                                      \
                         .bugs = bugs,                                                             \
                         .recover = (recovery),                                                    \
                         .operations = SUNDEW_OPERATIONS(__VA_ARGS__)}

struct word {
    _Alignas(SUNDEW_CACHE_LINE) uint64_t value;
};

struct record {
    struct word data;
    struct word valid;
};

struct store {
    struct record records[2];
    struct word words[WORDS];
};

static void flush_unless(bool is_broken, const struct word *word)
{
    if (!is_broken)
        sundew_flush(word, sizeof *word);
}

static void check_records(void *device, size_t size, size_t started, size_t returned)
{
    (void)size, (void)started, (void)returned;
    const struct store *store = device;
    for (size_t i = 0; i < 2; i++)
        assert(!store->records[i].valid.value || store->records[i].data.value);
}

static void commit(struct record *record)
{
    sundew_fence();
    record->valid.value = 1;
    sundew_persist(record, sizeof *record);
}

/* The same text twice in one function, at two crash points. */
static void fill_twice(void *device, size_t size)
{
    (void)size;
    struct record *record = device;
    record->data.value = 1;
    flush_unless(first, &record->data);
    commit(record++);
    record->data.value = 1;
    flush_unless(second, &record->data);
    commit(record);
}

PAIR(one_function, check_records, {"fill", fill_twice});

static void fill_left(struct record *record)
{
    record->data.value = 2;
    flush_unless(first, &record->data);
    commit(record);
}

static void fill_right(struct record *record)
{
    record->data.value = 2;
    flush_unless(second, &record->data);
    commit(record);
}

static void fill_both(void *device, size_t size)
{
    (void)size;
    struct store *store = device;
    fill_left(&store->records[0]);
    fill_right(&store->records[1]);
}

PAIR(two_functions, check_records, {"fill", fill_both});

static void put(struct word *word)
{
    word->value = 3;
}

/* Every store comes from one line. */
static void fill_by_helper(void *device, size_t size)
{
    (void)size;
    struct store *store = device;
    put(&store->words[0]);
    flush_unless(first, &store->words[0]);
    put(&store->words[1]);
    flush_unless(second, &store->words[1]);
    sundew_fence();
    put(&store->records[0].valid);
    sundew_persist(store, sizeof *store);
}

static void check_two_words(void *device, size_t size, size_t started, size_t returned)
{
    (void)size, (void)started, (void)returned;
    const struct store *store = device;
    assert(!store->records[0].valid.value || (store->words[0].value && store->words[1].value));
}

PAIR(helper, check_two_words, {"fill", fill_by_helper});

/* The first bug fails in thousands of ways, which all come before the second's. */
static void fill_many(void *device, size_t size)
{
    (void)size;
    struct store *store = device;
    store->words[0].value = 1;
    flush_unless(second, &store->words[0]);
    for (size_t i = 1; i < WORDS; i++) {
        store->words[i].value = 1;
        flush_unless(first, &store->words[i]);
    }
    commit(store->records);
}

static void check_sum(void *device, size_t size, size_t started, size_t returned)
{
    (void)size, (void)started, (void)returned;
    const struct store *store = device;
    uint64_t sum = 0;
    for (size_t i = 0; store->records[0].valid.value && i < WORDS; i++)
        sum += store->words[i].value;
    assert(!store->records[0].valid.value || sum == WORDS);
}

PAIR(many_failures, check_sum, {"fill", fill_many});

static void set_left(void *device, size_t size)
{
    (void)size;
    struct store *store = device;
    store->words[0].value = 4;
    flush_unless(first, &store->words[0]);
    sundew_fence();
}

static void set_right(void *device, size_t size)
{
    (void)size;
    struct store *store = device;
    store->words[1].value = 4;
    flush_unless(second, &store->words[1]);
    sundew_fence();
}

static void check_durable(void *device, size_t size, size_t started, size_t returned)
{
    (void)size, (void)started;
    const struct store *store = device;
    for (size_t i = 0; i < returned; i++)
        assert(store->words[i].value);
}

/* The first failure outlasts its operation. */
PAIR(lasting, check_durable, {"left", set_left}, {"right", set_right});

static void forget_left(void *device, size_t size)
{
    (void)size;
    struct store *store = device;
    store->words[0].value = !first;
    sundew_persist(store, sizeof *store);
}

static void check_each(void *device, size_t size, size_t started, size_t returned)
{
    (void)size, (void)started;
    const struct store *store = device;
    assert(returned < 2 || store->words[1].value);
    assert(returned < 1 || store->words[0].value);
}

/* So does this one, and no flush would end it. */
PAIR(lasting_logic, check_each, {"forget", forget_left}, {"set", set_right});

static void fill_backwards(void *device, size_t size)
{
    (void)size;
    struct record *records = device;
    records[0].valid.value = first;
    sundew_persist(records, sizeof(struct store));
    records[0].data.value = 1;
    sundew_persist(records, sizeof(struct store));
    records[1].valid.value = second;
    sundew_persist(records, sizeof(struct store));
    records[1].data.value = 1;
    sundew_persist(records, sizeof(struct store));
}

PAIR(order, check_records, {"fill", fill_backwards});

/* The first bug is one missing fence, though any of three stores may be lost. */
static void fill_unfenced(void *device, size_t size)
{
    (void)size;
    struct store *store = device;
    store->words[0].value = 5;
    sundew_flush(&store->words[0], 1);
    store->words[1].value = 5;
    sundew_flush(&store->words[1], 1);
    store->records[0].data.value = 5;
    sundew_flush(&store->records[0].data, 1); /* at last flush */
    if (!first)
        sundew_fence();
    store->records[0].valid.value = 5;
    sundew_persist(store, sizeof *store);
    store->records[1].data.value = 5;
    sundew_flush(&store->records[1].data, 1);
    if (!second)
        sundew_fence();
    store->records[1].valid.value = 5;
    sundew_persist(store, sizeof *store);
}

static void check_fenced(void *device, size_t size, size_t started, size_t returned)
{
    (void)size, (void)started, (void)returned;
    const struct store *store = device;
    const struct record *records = store->records;
    bool is_whole = store->words[0].value && store->words[1].value && records[0].data.value;
    assert((!records[0].valid.value || is_whole) &&
           (!records[1].valid.value || records[1].data.value));
}

PAIR(fences, check_fenced, {"fill", fill_unfenced});

/* NOLINTNEXTLINE(misc-no-recursion): it stands for the layers of a driver. */
static void write_through(unsigned layers, uint64_t sector)
{
    if (layers > 0)
        write_through(layers - 1, sector);
    else
        sundew_write(sector * SECTOR, (uint8_t[SECTOR]){1}, SECTOR);
}

static void write_sectors(void *device, size_t size)
{
    (void)device, (void)size;
    write_through(7, 0);
    if (!first)
        sundew_barrier();
    write_through(7, 1);
    sundew_barrier();
    write_through(7, 2);
    if (!second)
        sundew_barrier();
    write_through(7, 3);
    sundew_barrier();
}

static void check_sectors(void *device, size_t size, size_t started, size_t returned)
{
    (void)device, (void)size, (void)started, (void)returned;
    uint8_t bytes[4][SECTOR];
    sundew_read(0, bytes, sizeof bytes);
    assert(bytes[1][0] <= bytes[0][0] && bytes[3][0] <= bytes[2][0]);
}

SUNDEW_UNIT(disk) = {.api_version = SUNDEW_API_VERSION,
                     .device_size = 4096,
                     .bugs = bugs,
                     .recover = check_sectors,
                     .operations = SUNDEW_OPERATIONS({"write", write_sectors}),
                     .models = "block"};
