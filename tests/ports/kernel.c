/* A unit that exercises the kernel spellings which have no litmus test. */
#include <sundew/kernel.h>

struct item {
    int value;
    struct list_head link;
};

static LIST_HEAD(items);
static DEFINE_MUTEX(lock);

static void use_lists(void)
{
    struct item *item;
    struct item *spare;
    int digits = 0;
    for (int value = 1; value <= 3; value++) {
        item = kzalloc(sizeof *item, GFP_KERNEL);
        item->value += value;
        list_add_tail(&item->link, &items);
    }
    list_for_each_entry(item, &items, link)
    {
        digits = 10 * digits + item->value;
    }
    BUG_ON(digits != 123);
    list_for_each_entry_safe(item, spare, &items, link)
    {
        list_del(&item->link); /* NOLINT(clang-analyzer-unix.Malloc) */
        kfree(item);
    }
    BUG_ON(!list_empty(&items));
}

static void use_the_rest(void *device, size_t size)
{
    unsigned long map[BITS_TO_LONGS(100)] = {~0UL};
    int calls = 0;
    mutex_lock(&lock);
    use_lists();
    __set_bit(70, map);
    clear_bit(3, map);
    BUG_ON(find_first_zero_bit(map, 100) != 3 || find_next_bit(map, 100, 64) != 70 ||
           find_next_bit(map, 100, 71) != 100);
    BUG_ON(min(++calls, max(5, 2)) != 1 || calls != 1);
    BUG_ON(round_up(size + 1, 64) != 128 || !IS_ALIGNED(size, 8) || cpu_to_be32(1) != 1U << 24);
    BUG_ON(!IS_ERR(ERR_PTR(-ENOSPC)) || IS_ERR(device) || !IS_ERR_OR_NULL(NULL) ||
           IS_ERR_OR_NULL(device));
    WRITE_ONCE(*(__le64 *)device, cpu_to_le64(7));
    mutex_unlock(&lock);
}

static void warn_if_lost(void *device, size_t size, size_t started, size_t returned)
{
    (void)size, (void)started;
    (void)WARN_ON(returned && le64_to_cpu(READ_ONCE(*(__le64 *)device)) != 7);
}

SUNDEW_UNIT(kernel) = {.api_version = SUNDEW_API_VERSION,
                       .device_size = 64,
                       .operations = SUNDEW_OPERATIONS({"use", use_the_rest}),
                       .recover = warn_if_lost};

static void exchange_pair(void *device, size_t size)
{
    (void)size;
    u64 *pair = device;
    BUG_ON(!cmpxchg_double_local(pair, pair + 1, 0, 0, 1, 1));
    BUG_ON(cmpxchg_double(pair, pair + 1, 0, 0, 2, 2));
}

static void warn_if_torn(void *device, size_t size, size_t started, size_t returned)
{
    (void)size, (void)started, (void)returned;
    const u64 *pair = device;
    BUG_ON(pair[0] != pair[1]);
}

SUNDEW_UNIT(pair) = {.api_version = SUNDEW_API_VERSION,
                     .device_size = 64,
                     .operations = SUNDEW_OPERATIONS({"exchange", exchange_pair}),
                     .recover = warn_if_torn};
