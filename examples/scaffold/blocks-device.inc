/* ---- File data, after the tables ---- */

static uint8_t staged[BLOCK];

/* Where to put the contents of a free block, before store_block. */
static uint8_t *fresh_block(size_t number)
{
    sundew_erase(TABLES_END + number * BLOCK, BLOCK); /* A disk ignores this. */
    return staged;
}

static void store_block(size_t number)
{
    sundew_write(TABLES_END + number * BLOCK, staged, BLOCK);
}

static void read_block(size_t number, void *buffer, size_t size, size_t start)
{
    if (sundew_geometry().read_size == 1) {
        sundew_read(TABLES_END + number * BLOCK + start, buffer, size);
        return;
    }
    sundew_read(TABLES_END + number * BLOCK, staged, BLOCK);
    memmove(buffer, staged + start, size);
}

static int make_with_data(void *memory, size_t size)
{
    sundew_label_range(TABLES_END, size - TABLES_END, "file data");
    return make(memory, size);
}
