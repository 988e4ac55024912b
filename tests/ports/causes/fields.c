/* An item's key and value are not flushed before it is marked. One flush would cover both, but not
 * with -DAPART, which gives each a cache line. With -DHELPER a function of its own fills them. */
#include <sundew/sundew.h>

#include <assert.h>

struct item {
    _Alignas(64) uint64_t key;
#ifdef APART
    _Alignas(64)
#endif
        uint64_t value;
    _Alignas(64) uint64_t valid;
};

#ifdef HELPER
static void fill(struct item *item)
{
    item->key = 5;
    item->value = 42;
}
#endif

static void insert(void *device, size_t size)
{
    (void)size;
    struct item *item = device;
#ifdef HELPER
    fill(item);
#else
    item->key = 5;
    item->value = 42;
#endif
    item->valid = 1;
    sundew_persist(&item->valid, 8);
}

static void recover(void *device, size_t size, size_t started, size_t returned)
{
    (void)size, (void)started, (void)returned;
    const struct item *item = device;
    assert(!item->valid || item->key == 5);
    assert(!item->valid || item->value == 42);
}

SUNDEW_UNIT(item) = {
    .api_version = SUNDEW_API_VERSION,
    .device_size = 4096,
    .operations = SUNDEW_OPERATIONS({"insert", insert}),
    .recover = recover,
};
