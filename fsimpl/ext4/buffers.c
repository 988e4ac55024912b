/* fsimpl/ext4/buffers.c: the cache of journalled blocks. A metadata block stays until it is freed,
 * so its home, which lags behind the journal, is read only once. */
#include "ext4.h"

enum {
    BLOCKS_PER_BUCKET = 16
};

/* Its lock guards the chain. A buffer's bytes belong to whoever owns what they hold. */
struct bucket {
    struct buffer *first;
    struct rw_semaphore lock;
};

static struct bucket *buckets;
static uint32_t bucket_count;

void buffers_start(void)
{
    bucket_count = layout.end / BLOCKS_PER_BUCKET;
    buckets = calloc(bucket_count, sizeof *buckets);
}

static struct bucket *bucket_of(uint32_t block)
{
    return &buckets[block % bucket_count];
}

static struct buffer *find(const struct bucket *bucket, uint32_t block)
{
    struct buffer *buffer = bucket->first;
    while (buffer && buffer->block != block)
        buffer = buffer->next;
    return buffer;
}

static struct buffer *insert(struct bucket *bucket, uint32_t block)
{
    if (block >= layout.end)
        sundew_error("block %u is outside the file system", block);
    struct buffer *buffer = calloc(1, sizeof *buffer);
    buffer->block = block;
    buffer->next = bucket->first;
    bucket->first = buffer;
    return buffer;
}

struct buffer *buffer_find(uint32_t block)
{
    struct bucket *bucket = bucket_of(block);
    down_read(&bucket->lock);
    struct buffer *buffer = find(bucket, block);
    up_read(&bucket->lock);
    return buffer;
}

struct buffer *buffer_read(uint32_t block)
{
    struct buffer *buffer = buffer_find(block);
    if (buffer)
        return buffer;

    /* Another thread may have read it meanwhile. */
    struct bucket *bucket = bucket_of(block);
    down_write(&bucket->lock);
    buffer = find(bucket, block);
    if (!buffer) {
        buffer = insert(bucket, block);
        sundew_read(BYTES(block), buffer->bytes, BLOCK_SIZE);
    }
    up_write(&bucket->lock);
    return buffer;
}

struct buffer *buffer_zeroed(uint32_t block)
{
    struct bucket *bucket = bucket_of(block);
    down_write(&bucket->lock);
    struct buffer *buffer = find(bucket, block);
    if (buffer)
        memset(buffer->bytes, 0, BLOCK_SIZE);
    else
        buffer = insert(bucket, block);
    up_write(&bucket->lock);
    return buffer;
}

bool buffer_copy(uint32_t block, size_t start, size_t size, void *destination)
{
    struct bucket *bucket = bucket_of(block);
    down_read(&bucket->lock);
    const struct buffer *buffer = find(bucket, block);
    if (buffer)
        memcpy(destination, buffer->bytes + start, size);
    up_read(&bucket->lock);
    return buffer != NULL;
}

static void drop(struct bucket *bucket, struct buffer *buffer)
{
    struct buffer **link = &bucket->first;
    while (*link != buffer)
        link = &(*link)->next;
    *link = buffer->next;
    free(buffer);
}

void buffer_drop(struct buffer *buffer)
{
    struct bucket *bucket = bucket_of(buffer->block);
    down_write(&bucket->lock);
    drop(bucket, buffer);
    up_write(&bucket->lock);
}

void buffers_drop_file_data(void)
{
    for (struct bucket *bucket = buckets; bucket < buckets + bucket_count; bucket++) {
        down_write(&bucket->lock);
        for (struct buffer *buffer = bucket->first, *next; buffer; buffer = next) {
            next = buffer->next;
            if (buffer->holds_file_data)
                drop(bucket, buffer);
        }
        up_write(&bucket->lock);
    }
}
