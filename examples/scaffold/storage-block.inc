/* ---- Storage: two copies of the table, on a block device ---- */

#define MODELS "block"

/* Byte offsets. The first sector says which table is valid. */
enum { SECTOR = 512, TABLES = BLOCK, TABLES_END = 3 * BLOCK };

static union {
    struct table table;
    uint8_t block[BLOCK];
} tables[2];
static size_t valid;
static bool is_in_doubt; /* A switch has failed, so the device may name either table. */

static struct table *current(void)
{
    return &tables[valid].table;
}

/* Nothing in the copy counts until commit, so a call that fails simply returns. */
static struct table *begin(void)
{
    return memcpy(&tables[!valid], current(), sizeof(struct table));
}

static int switch_to(size_t table)
{
    const uint8_t sector[SECTOR] = {(uint8_t)table};
    int error = sundew_write(0, sector, SECTOR);
    error = error ? error : sundew_barrier(); /* The call must be durable when it returns. */
    is_in_doubt = error != 0;
    valid = error ? valid : table;
    return error;
}

static int commit(void)
{
    int error = is_in_doubt ? switch_to(valid) : 0;
    error = error ? error : sundew_write(TABLES + !valid * BLOCK, &tables[!valid], BLOCK);
    error = error ? error : sundew_barrier(); /* All of it must be durable before the switch. */
    return error ? error : switch_to(!valid);
}

static int attach(void *memory, size_t size)
{
    (void)memory, (void)size;
    uint8_t sector[SECTOR];
    int error = sundew_barrier(); /* A switch that failed before a restart may not be durable. */
    error = error ? error : sundew_read(0, sector, SECTOR);
    if (error || sector[0] > 1)
        return error ? error : -EINVAL;
    valid = sector[0];
    return sundew_read(TABLES + valid * BLOCK, current(), BLOCK);
}

static int make(void *memory, size_t size)
{
    (void)memory, (void)size;
    sundew_label_range(0, SECTOR, "current table");
    sundew_label_range(TABLES, TABLES_END - TABLES, "tables");
    tables[1].table = empty_table;
    return commit();
}
