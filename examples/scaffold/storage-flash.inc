/* ---- Storage: flash, with Sundew's default erase block of 4 KiB ---- */

#define MODELS "flash"
#define DEVICE_SIZE (DATA + BLOCKS * BLOCK)

/* Byte offsets of erase blocks. An interrupted erase leaves anything, even what looks like a valid
 * table. So the first block holds nothing but a switch, of which every value is safe: while its
 * byte is erased table 0 is valid, and otherwise table 1. */
enum { TABLES = BLOCK, DATA = 3 * BLOCK };

static struct table tables[2];
static size_t valid;
static uint8_t staged[BLOCK];

static struct table *current(void)
{
    return &tables[valid];
}

/* Nothing in the copy counts until commit, so a call that fails simply returns. */
static struct table *begin(void)
{
    return memcpy(&tables[!valid], current(), sizeof(struct table));
}

static void switch_tables(void)
{
    if (valid)
        sundew_write(0, &(uint8_t){0}, 1);
    else
        sundew_erase(0, BLOCK);
}

static void commit(void)
{
    valid = !valid;
    sundew_erase(TABLES + valid * BLOCK, BLOCK);
    sundew_write(TABLES + valid * BLOCK, current(), sizeof(struct table));
    switch_tables(); /* Only now is the new table whole. */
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

static int attach(void *memory, size_t size)
{
    (void)memory, (void)size;
    uint8_t byte;
    sundew_read(0, &byte, 1);
    /* To Sundew a torn byte is two cases in memcmp here, but 256 in `byte != 0xff`. */
    valid = memcmp(&byte, "\xff", 1) != 0;
    sundew_read(TABLES + valid * BLOCK, current(), sizeof(struct table));
    return 0;
}

static int make(void *memory, size_t size)
{
    (void)memory;
    sundew_label_range(0, TABLES, "current table");
    sundew_label_range(TABLES, DATA - TABLES, "tables");
    sundew_label_range(DATA, size - DATA, "file data");
    sundew_erase(0, BLOCK);
    tables[1] = empty_table;
    commit();
    return 0;
}
