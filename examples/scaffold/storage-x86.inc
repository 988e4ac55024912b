/* ---- Storage: persistent memory ---- */

#define MODELS "x86 eadr"
#define DEVICE_SIZE sizeof(struct device)

static struct device {
    uint64_t current; /* Which table is valid. */
    _Alignas(SUNDEW_CACHE_LINE) struct table tables[2];
    _Alignas(BLOCK) uint8_t blocks[BLOCKS][BLOCK];
} *device;

static struct table *current(void)
{
    return &device->tables[device->current];
}

/* Nothing in the copy counts until commit, so a call that fails simply returns. */
static struct table *begin(void)
{
    return memcpy(&device->tables[!device->current], current(), sizeof(struct table));
}

static void commit(void)
{
    sundew_flush(&device->tables[!device->current], sizeof(struct table));
    sundew_fence(); /* The table and its new blocks must be durable before the switch. */
    device->current = !device->current;
    sundew_flush(&device->current, sizeof device->current);
    sundew_fence(); /* The call must be durable when it returns. */
}

static void read_block(size_t number, void *buffer, size_t size, size_t start)
{
    memcpy(buffer, device->blocks[number] + start, size);
}

/* Where to put the contents of a free block, before store_block. */
static uint8_t *fresh_block(size_t number)
{
    return device->blocks[number];
}

static void store_block(size_t number)
{
    sundew_flush(device->blocks[number], BLOCK);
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
    sundew_label(device->blocks, sizeof device->blocks, "file data");
    device->current = 0;
    device->tables[1] = empty_table;
    commit();
    return 0;
}
