/* ---- File data, after the tables ---- */

/* Where to put the contents of a free block, before store_block. */
static uint8_t *fresh_block(size_t number)
{
    return (uint8_t *)device + TABLES_END + number * BLOCK;
}

static void store_block(size_t number)
{
    sundew_flush(fresh_block(number), BLOCK);
}

static void read_block(size_t number, void *buffer, size_t size, size_t start)
{
    memcpy(buffer, fresh_block(number) + start, size);
}

static int make_with_data(void *memory, size_t size)
{
    sundew_label((uint8_t *)memory + TABLES_END, size - TABLES_END, "file data");
    return make(memory, size);
}
