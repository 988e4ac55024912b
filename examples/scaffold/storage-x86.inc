/* ---- Storage: two copies of the table, on persistent memory ---- */

#define MODELS "x86 eadr"
#define TABLES_END ((sizeof(struct device) + BLOCK - 1) / BLOCK * BLOCK)

static struct device {
    uint64_t current; /* Which table is valid. */
    struct {
        _Alignas(SUNDEW_CACHE_LINE) struct table table;
    } tables[2];
} *device;

static struct table *current(void)
{
    return &device->tables[device->current].table;
}

/* Nothing in the copy counts until commit, so a call that fails simply returns. */
static struct table *begin(void)
{
    return memcpy(&device->tables[!device->current], current(), sizeof(struct table));
}

static int commit(void)
{
    sundew_flush(&device->tables[!device->current], sizeof(struct table));
    sundew_fence(); /* The table and what it points to must be durable before the switch. */
    device->current = !device->current;
    sundew_flush(&device->current, sizeof device->current);
    sundew_fence(); /* The call must be durable when it returns. */
    return 0;
}

static int attach(void *memory, size_t size)
{
    (void)size;
    device = memory;
    return device->current > 1 ? -EINVAL : 0;
}

static int make(void *memory, size_t size)
{
    attach(memory, size);
    sundew_label(&device->current, sizeof device->current, "current table");
    sundew_label(device->tables, sizeof device->tables, "tables");
    device->current = 0;
    device->tables[1].table = empty_table;
    return commit();
}
