/* ---- Storage: two copies of the table, on flash with Sundew's default erase block of 4 KiB ---- */

#define MODELS "flash nor nor-ecc nand"

/* Byte offsets of erase blocks. An interrupted erase leaves anything, even what looks like a valid
 * table. So the first block holds nothing but a switch, of which every value is safe: while its
 * first byte reads as erased table 0 is valid, and otherwise table 1. */
enum { TABLES = BLOCK, TABLES_END = 3 * BLOCK };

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

/* It always erases first, since what reads as erased may be half programmed. */
static int rewrite(uint64_t block, const void *data, size_t size)
{
    size_t unit = sundew_geometry().write_size;
    int error = sundew_erase(block, BLOCK);
    return error || !size ? error : sundew_write(block, data, (size + unit - 1) / unit * unit);
}

static int switch_to(size_t table)
{
    static const uint8_t zeros[BLOCK];
    int error = rewrite(0, zeros, table);
    is_in_doubt = error != 0;
    valid = error ? valid : table;
    return error;
}

static int commit(void)
{
    int error = is_in_doubt ? switch_to(valid) : 0;
    error = error ? error : rewrite(TABLES + !valid * BLOCK, &tables[!valid], sizeof(struct table));
    return error ? error : switch_to(!valid); /* Only now is the new table whole. */
}

static int attach(void *memory, size_t size)
{
    (void)memory, (void)size;
    uint8_t byte;
    int error = sundew_read(0, &byte, 1);
    if (error == -EBADMSG) /* The switch is torn, and its ECC says so. */
        byte = 0;
    else if (error)
        return error;
    /* To Sundew a torn byte is two cases in memcmp here, but 256 in `byte != 0xff`. */
    valid = memcmp(&byte, "\xff", 1) != 0;
    return sundew_read(TABLES + valid * BLOCK, current(), sizeof(struct table));
}

static int make(void *memory, size_t size)
{
    (void)memory, (void)size;
    sundew_label_range(0, TABLES, "current table");
    sundew_label_range(TABLES, TABLES_END - TABLES, "tables");
    tables[1].table = empty_table;
    return commit();
}
