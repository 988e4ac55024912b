/* An item's key and value are not flushed before it is marked. One flush would cover both, but not
 * with -DAPART, which gives each a cache line. With -DHELPER a function of its own fills them.
 * With -DTORN recovery notices only a field that has arrived in part. */
#include <sundew/sundew.h>

#include <assert.h>
#include <string.h>

static const uint64_t words[2] = {5, 5};

struct item {
    _Alignas(64) uint64_t key[2];
#ifdef APART
    _Alignas(64)
#endif
        uint64_t value[2];
    _Alignas(64) uint64_t valid;
};

#ifdef HELPER
static void fill(struct item *item)
{
    memcpy(item->key, words, sizeof words);
    memcpy(item->value, words, sizeof words);
}
#endif

static void insert(void *device, size_t size)
{
    (void)size;
    struct item *item = device;
#ifdef HELPER
    fill(item);
#else
    memcpy(item->key, words, sizeof words);
    memcpy(item->value, words, sizeof words);
#endif
    item->valid = 1;
    sundew_persist(&item->valid, 8);
}

static bool is_sound(const uint64_t field[2])
{
#ifdef TORN
    return field[0] == field[1];
#else
    return field[0] != 0 || field[1] != 0;
#endif
}

static void recover(void *device, size_t size, size_t started, size_t returned)
{
    (void)size, (void)started, (void)returned;
    const struct item *item = device;
    assert(!item->valid || is_sound(item->key));
    assert(!item->valid || is_sound(item->value));
}

SUNDEW_UNIT(item) = {
    .api_version = SUNDEW_API_VERSION,
    .device_size = 4096,
    .operations = SUNDEW_OPERATIONS({"insert", insert}),
    .recover = recover,
};
