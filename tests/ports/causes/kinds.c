/* One unit for each kind of cause. */
#include <sundew/sundew.h>

#include <assert.h>
#include <stdlib.h>

struct shop {
    _Alignas(64) uint64_t price;
    _Alignas(64) uint64_t is_listed;
    _Alignas(64) uint64_t stock;
    _Alignas(64) uint64_t sold;
    _Alignas(64) uint64_t undo_offset;
    uint64_t undo_value;
};

#define SET(field, value) ((field) = (value), sundew_persist(&(field), sizeof(field)))

#define UNIT(name, run, check)                                                                     \
    SUNDEW_UNIT(name) = {.api_version = SUNDEW_API_VERSION,                                        \
                         .device_size = 4096,                                                      \
                         .operations = SUNDEW_OPERATIONS({#run, run}),                             \
                         .recover = (check)}

static void list(void *device, size_t size)
{
    (void)size;
    struct shop *shop = device;
    shop->price = 7;
    SET(shop->is_listed, 1);
}

static void check_price(void *device, size_t size, size_t started, size_t returned)
{
    (void)size, (void)started, (void)returned;
    const struct shop *shop = device;
    if (!shop->is_listed)
        return;
    assert(shop->price == 7);
}

UNIT(order, list, check_price);

static void sell(void *device, size_t size)
{
    (void)size;
    struct shop *shop = device;
    SET(shop->stock, 1);
    SET(shop->sold, 1);
}

static void check_sum(void *device, size_t size, size_t started, size_t returned)
{
    (void)size, (void)started, (void)returned;
    const struct shop *shop = device;
    assert(shop->stock == shop->sold);
}

UNIT(atomicity, sell, check_sum);

static void find_sale(void *device, size_t size, size_t started, size_t returned)
{
    (void)size, (void)started, (void)returned;
    struct shop *shop = device;
    uint64_t *sale = NULL;
    if (shop->sold)
        sale = &shop->sold;
    if (shop->stock)
        SET(shop->price, *sale); /* NOLINT: this is the bug. */
}

UNIT(recovery, sell, find_sale);

static void restock(void *device, size_t size)
{
    (void)size;
    struct shop *shop = device;
    SET(shop->price, 7);
}

static void check_stock(void *device, size_t size, size_t started, size_t returned)
{
    (void)size, (void)started;
    const struct shop *shop = device;
    assert(returned == 0 || shop->stock == 1);
}

UNIT(omission, restock, check_stock);

/* Its recovery never looks at the undo entry. */
static void sell_with_undo(void *device, size_t size)
{
    struct shop *shop = device;
    SET(shop->price, 9);
    SET(shop->undo_offset, offsetof(struct shop, stock));
    sell(device, size);
}

UNIT(unread, sell_with_undo, check_sum);

/* Its entry is for the store that is lost, so there is nothing to undo. */
static void sell_with_late_undo(void *device, size_t size)
{
    struct shop *shop = device;
    SET(shop->undo_value, offsetof(struct shop, sold));
    sell(device, size);
}

UNIT(nothing_to_undo, sell_with_late_undo, check_sum);

/* The second entry points only near the stock. */
static void sell_with_two_entries(void *device, size_t size)
{
    struct shop *shop = device;
    SET(shop->price, offsetof(struct shop, stock));
    SET(shop->is_listed, offsetof(struct shop, stock) - 8);
    sell(device, size);
}

UNIT(two_entries, sell_with_two_entries, check_sum);

/* Two bugs: the pair is not atomic, and it is not flushed. Recovery tells which it has met. */
static void sell_in_haste(void *device, size_t size)
{
    (void)size;
    struct shop *shop = device;
    shop->undo_offset = 1;
    shop->undo_value = 1;
}

static void check_pair(void *device, size_t size, size_t started, size_t returned)
{
    (void)size, (void)started;
    const struct shop *shop = device;
    assert(returned == 0 || shop->undo_value == 1);
    assert(shop->undo_offset == shop->undo_value);
}

UNIT(unflushed_pair, sell_in_haste, check_pair);

/* Only a flush is missing. Stock and sales need agree only once the call has returned. */
static void list_and_sell(void *device, size_t size)
{
    struct shop *shop = device;
    shop->price = 7;
    sell(device, size);
}

static void check_when_returned(void *device, size_t size, size_t started, size_t returned)
{
    (void)size, (void)started;
    const struct shop *shop = device;
    assert(!shop->stock || shop->price == 7);
    assert(returned == 0 || shop->sold == shop->stock);
}

UNIT(owed_on_return, list_and_sell, check_when_returned);

/* Either copy of the price is enough. */
static void list_twice(void *device, size_t size)
{
    struct shop *shop = device;
    shop->undo_value = 7;
    list(device, size);
}

static void check_either(void *device, size_t size, size_t started, size_t returned)
{
    (void)size, (void)started, (void)returned;
    const struct shop *shop = device;
    assert(!shop->is_listed || shop->price + shop->undo_value > 0);
}

UNIT(either, list_twice, check_either);

/* Too many crashes fail for each to be tried. */
static void count_up(void *device, size_t size)
{
    (void)size;
    struct shop *shop = device;
    for (uint64_t i = 1; i <= 40; i++)
        SET(shop->stock, i);
}

static void check_count(void *device, size_t size, size_t started, size_t returned)
{
    (void)size, (void)started, (void)returned;
    const struct shop *shop = device;
    assert(shop->stock % 40 == 0);
}

UNIT(long_update, count_up, check_count);

static void tally(void *device, size_t size, size_t started, size_t returned)
{
    (void)size, (void)started, (void)returned;
    const struct shop *shop = device;
    uint64_t *before = malloc(sizeof *before);
    uint64_t *sales = calloc(shop->sold + 1, sizeof *sales);
    uint64_t *after = malloc(sizeof *after);
    sales[shop->stock]++;
    free(after);
    free(sales);
    free(before);
}

UNIT(overrun, sell, tally);
