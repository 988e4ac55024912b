/* ---- Storage: a block device ---- */

#define MODELS "block"
#define DEVICE_SIZE (DATA + BLOCKS * BLOCK)

/* Byte offsets. The first sector says which table is valid. */
enum { SECTOR = 512, TABLES = BLOCK, DATA = 3 * BLOCK };

static uint8_t first_sector[SECTOR];
static union {
    struct table table;
    uint8_t block[BLOCK];
} tables[2];
static uint8_t staged[BLOCK];

static struct table *current(void)
{
    return &tables[first_sector[0]].table;
}

/* Nothing in the copy counts until commit, so a call that fails simply returns. */
static struct table *begin(void)
{
    return memcpy(&tables[!first_sector[0]], current(), sizeof(struct table));
}

static void commit(void)
{
    first_sector[0] = !first_sector[0];
    sundew_write(TABLES + first_sector[0] * BLOCK, current(), BLOCK);
    sundew_barrier(); /* The table and its new blocks must be durable before the switch. */
    sundew_write(0, first_sector, SECTOR);
    sundew_barrier(); /* The call must be durable when it returns. */
}

static void read_block(size_t number, void *buffer, size_t size, size_t start)
{
    sundew_read(DATA + number * BLOCK, staged, BLOCK);
    memmove(buffer, staged + start, size);
}

/* Where to put the contents of a free block, before store_block. */
static uint8_t *fresh_block(size_t number)
{
    (void)number;
    return staged;
}

static void store_block(size_t number)
{
    sundew_write(DATA + number * BLOCK, staged, BLOCK);
}

static int attach(void *memory, size_t size)
{
    (void)memory, (void)size;
    sundew_read(0, first_sector, SECTOR);
    if (first_sector[0] > 1)
        return -EINVAL;
    sundew_read(TABLES + first_sector[0] * BLOCK, current(), BLOCK);
    return 0;
}

static int make(void *memory, size_t size)
{
    (void)memory;
    sundew_label_range(0, SECTOR, "current table");
    sundew_label_range(TABLES, DATA - TABLES, "tables");
    sundew_label_range(DATA, size - DATA, "file data");
    tables[1].table = empty_table;
    commit();
    return 0;
}
