/* fsimpl/ext4/buffers.c: the cache of journalled blocks. A metadata block stays until it is freed,
 * so its home, which lags behind the journal, is read only once. */
#include "ext4.h"

enum {
    BLOCKS_PER_BUCKET = 16
};

static struct buffer **buckets;
static uint32_t bucket_count;

void buffers_start(void)
{
    bucket_count = layout.end / BLOCKS_PER_BUCKET;
    buckets = calloc(bucket_count, sizeof *buckets);
}

struct buffer *buffer_find(uint32_t block)
{
    struct buffer *buffer = buckets[block % bucket_count];
    while (buffer && buffer->block != block)
        buffer = buffer->next;
    return buffer;
}

static struct buffer *insert(uint32_t block)
{
    if (block >= layout.end)
        sundew_error("block %u is outside the file system", block);
    struct buffer **bucket = &buckets[block % bucket_count];
    struct buffer *buffer = calloc(1, sizeof *buffer);
    buffer->block = block;
    buffer->next = *bucket;
    *bucket = buffer;
    return buffer;
}

struct buffer *buffer_read(uint32_t block)
{
    struct buffer *buffer = buffer_find(block);
    if (!buffer) {
        buffer = insert(block);
        sundew_read(BYTES(block), buffer->bytes, BLOCK_SIZE);
    }
    return buffer;
}

struct buffer *buffer_zeroed(uint32_t block)
{
    struct buffer *buffer = buffer_find(block);
    if (!buffer)
        return insert(block);
    memset(buffer->bytes, 0, BLOCK_SIZE);
    return buffer;
}

void buffer_drop(struct buffer *buffer)
{
    struct buffer **link = &buckets[buffer->block % bucket_count];
    while (*link != buffer)
        link = &(*link)->next;
    *link = buffer->next;
    free(buffer);
}

void buffers_drop_file_data(void)
{
    for (uint32_t i = 0; i < bucket_count; i++) {
        for (struct buffer *buffer = buckets[i], *next; buffer; buffer = next) {
            next = buffer->next;
            if (buffer->holds_file_data)
                buffer_drop(buffer);
        }
    }
}
