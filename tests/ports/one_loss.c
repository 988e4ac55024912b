/* Units that write more pieces at once than the budget has recoveries, and inspect them all. */
#include <sundew/sundew.h>

#include <assert.h>
#include <string.h>

enum {
    PIECES = 1104,
    SECTOR = 64,
    PAYLOAD = 4096,
    BLANK = 0xff
};

static uint8_t buffer[PIECES * SECTOR];

/* Reports the piece that is lost, if that is the only one. It looks at the newest first. */
static void report_loss(const uint8_t *bytes, size_t piece_size)
{
    size_t count = 0;
    size_t lost = 0;
    for (size_t i = PIECES; i-- > 0;) {
        if (bytes[i * piece_size] == BLANK) {
            count++;
            lost = i;
        }
    }
    sundew_error(count == 1 ? "%zu" : "other", lost);
}

/* Each word is written twice, so that one is lost only if two stores are. */
static void store_words(void *device, size_t size)
{
    (void)size;
    sundew_set_nt(device, 1, PIECES * 8);
    sundew_set_nt(device, 2, PIECES * 8);
}

static void copy_words(void *device, size_t size)
{
    (void)size;
    memset(device, 1, PIECES * 8);
}

static void read_words(void *device, size_t size, size_t started, size_t returned)
{
    (void)size, (void)started, (void)returned;
    report_loss(device, 8);
}

static size_t piece_size(void)
{
    return sundew_geometry().write_size;
}

static void write_pieces(void *device, size_t size)
{
    (void)device, (void)size;
    sundew_write(0, memset(buffer, 1, PIECES * piece_size()), PIECES * piece_size());
}

static void read_pieces(void *device, size_t size, size_t started, size_t returned)
{
    (void)device, (void)size, (void)started, (void)returned;
    sundew_read(0, buffer, PIECES * piece_size());
    report_loss(buffer, piece_size());
}

#define DEVICE .api_version = SUNDEW_API_VERSION, .device_size = PIECES * SECTOR, .blank = BLANK

SUNDEW_UNIT(words) = {DEVICE, .operations = SUNDEW_OPERATIONS({"copy", copy_words}),
                      .recover = read_words};
SUNDEW_UNIT(rewritten) = {DEVICE, .operations = SUNDEW_OPERATIONS({"store", store_words}),
                          .recover = read_words};
SUNDEW_UNIT(pieces) = {DEVICE,
                       .models = "block flash",
                       .sector_size = SECTOR,
                       .erase_size = SECTOR,
                       .operations = SUNDEW_OPERATIONS({"write", write_pieces}),
                       .recover = read_pieces};

/* A record commits by its checksum, which leaves out `owner` unless `fixed` is on. */
struct record {
    uint8_t payload[PAYLOAD];
    uint64_t sum;
    uint64_t owner;
};

static long fixed;
static const struct sundew_option options[] = {{"fixed", "", &fixed, "off|on", 0, 0, NULL}, {0}};

static uint32_t sum_of(const struct record *record, uint64_t owner)
{
    uint32_t sum = sundew_crc32c(1, record->payload, PAYLOAD);
    return fixed ? sundew_crc32c(sum, &owner, sizeof owner) : sum;
}

static void append(void *device, size_t size)
{
    (void)size;
    struct record *record = device;
    memset(record->payload, 0x5a, PAYLOAD);
    record->sum = sum_of(record, 42);
    record->owner = 42;
    sundew_persist(record, sizeof *record);
}

static void check_record(void *device, size_t size, size_t started, size_t returned)
{
    (void)size, (void)started;
    const struct record *record = device;
    bool is_whole = sum_of(record, record->owner) == record->sum;
    assert(is_whole ? record->owner == 42 : returned == 0);
}

SUNDEW_UNIT(record) = {DEVICE, .options = options,
                       .operations = SUNDEW_OPERATIONS({"append", append}),
                       .recover = check_record};
