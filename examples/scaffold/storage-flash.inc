/* ---- Storage: flash, with Sundew's default erase block of 4 KiB ---- */

#define MODELS "flash"
#define DEVICE_SIZE (DATA + BLOCKS * BLOCK)

enum { DATA = 2 * BLOCK };

/* Each of the first two erase blocks holds one. The newer of those with a whole seal is valid. */
static struct record {
    struct seal {
        uint32_t generation;
        uint32_t complement; /* A half-programmed or half-erased seal does not add up. */
    } seal;
    struct table table;
} records[2];
static size_t valid;
static uint8_t staged[BLOCK];

static struct table *current(void)
{
    return &records[valid].table;
}

/* Nothing in the copy counts until commit, so a call that fails simply returns. */
static struct table *begin(void)
{
    return memcpy(&records[!valid].table, current(), sizeof(struct table));
}

static void commit(void)
{
    uint32_t generation = records[valid].seal.generation + 1;
    valid = !valid;
    records[valid].seal = (struct seal){generation, ~generation};
    sundew_erase(valid * BLOCK, BLOCK);
    sundew_write(valid * BLOCK + offsetof(struct record, table), current(), sizeof(struct table));
    sundew_write(valid * BLOCK, &records[valid].seal, sizeof(struct seal)); /* The switch. */
}

static void read_block(size_t number, void *buffer, size_t size, size_t start)
{
    sundew_read(DATA + number * BLOCK + start, buffer, size);
}

/* Where to put the contents of a free block, before store_block. */
static uint8_t *fresh_block(size_t number)
{
    sundew_erase(DATA + number * BLOCK, BLOCK);
    return staged;
}

static void store_block(size_t number)
{
    sundew_write(DATA + number * BLOCK, staged, BLOCK);
}

static uint32_t read_record(size_t index)
{
    const struct seal *seal = &records[index].seal;
    sundew_read(index * BLOCK, &records[index], sizeof(struct record));
    return seal->generation == ~seal->complement ? seal->generation : 0;
}

static int attach(void *memory, size_t size)
{
    (void)memory, (void)size;
    uint32_t first = read_record(0);
    uint32_t second = read_record(1);
    valid = second > first;
    return first || second ? 0 : -EINVAL;
}

static int make(void *memory, size_t size)
{
    (void)memory;
    sundew_label_range(0, DATA, "tables");
    sundew_label_range(DATA, size - DATA, "file data");
    sundew_erase(0, BLOCK);
    records[1].table = empty_table;
    commit();
    return 0;
}
