/* Two threads program a page each, with no lock. Their operations must not be mixed. */
#include <sundew/sundew.h>

#include <assert.h>
#include <pthread.h>

enum {
    PAGE = 8,
    BLOCK = 64
};

static void *write_page(void *offset)
{
    sundew_write((uintptr_t)offset, "1234567", PAGE);
    return NULL;
}

static void write_both(void *device, size_t size)
{
    (void)device, (void)size;
    pthread_t other;
    pthread_create(&other, NULL, write_page, (void *)BLOCK);
    write_page(NULL);
    pthread_join(other, NULL);
}

static void expect_one_torn(void *device, size_t size, size_t started, size_t returned)
{
    (void)device, (void)size, (void)started, (void)returned;
    char page[PAGE];
    assert(sundew_read(0, page, PAGE) == 0 || sundew_read(BLOCK, page, PAGE) == 0);
}

SUNDEW_UNIT(pair) = {.api_version = SUNDEW_API_VERSION,
                     .models = "nand",
                     .device_size = 2 * BLOCK,
                     .program_size = PAGE,
                     .erase_size = BLOCK,
                     .operations = SUNDEW_OPERATIONS({"both", write_both}),
                     .recover = expect_one_torn};
