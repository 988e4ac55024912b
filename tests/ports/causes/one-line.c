/* Two causes that blame one store. A short text is not flushed. A long one is overwritten in place,
 * which no flush would mend. */
#include <sundew/sundew.h>

#include <assert.h>
#include <string.h>

enum {
    LINE = 64,
    LONG_TEXT = 128
};

static void put(void *device, size_t size, const long *arguments)
{
    (void)size;
    size_t length = (size_t)arguments[0];
    memset(device, 1, length);
    if (length == LONG_TEXT)
        sundew_persist(device, length);
}

static void check(void *device, size_t size, size_t started, size_t returned)
{
    (void)size, (void)started;
    const char *text = device;
#ifdef ONE_CHECK
    assert((returned == 0 || text[0] == 1) && text[LINE] == text[LONG_TEXT - 1]);
#else
    assert(returned == 0 || text[0] == 1);
    assert(text[LINE] == text[LONG_TEXT - 1]);
#endif
}

SUNDEW_UNIT(text) = {.api_version = SUNDEW_API_VERSION,
                     .device_size = 4096,
                     .choices = SUNDEW_CHOICES({"put", put, {"1|128"}}),
                     .recover = check};
