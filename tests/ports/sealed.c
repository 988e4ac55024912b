/* Records that commit by their checksums alone, with no order among their writes. */
#include <sundew/checksum.h>
#include <sundew/sundew.h>

#include <assert.h>
#include <string.h>

enum {
    PAYLOAD_LIMIT = 512,
    SECTOR = 64,
    SUM_SIZE = 4,
    STRIDE = PAYLOAD_LIMIT + SECTOR,
    RECORD_LIMIT = 2,
    SEED = 7
};

enum function {
    BUILT_IN,
    OWN,
    SHORT,
    PREFIXED,
    IN_PLACE
};

static long size = PAYLOAD_LIMIT;
static long piece = PAYLOAD_LIMIT;
static long step = PAYLOAD_LIMIT;
static long records = 1;
static long versions = 1;
static long function;
static long tells;
static long reseals;

static const struct sundew_option options[] = {
    {"size", "Of a payload.", &size, NULL, 1, PAYLOAD_LIMIT, NULL},
    {"piece", "Recovery checksums so many bytes at a time.", &piece, NULL, 1, PAYLOAD_LIMIT, NULL},
    {"step", "A payload is written so many bytes at a time.", &step, NULL, 1, PAYLOAD_LIMIT, NULL},
    {"records", "", &records, NULL, 1, RECORD_LIMIT, NULL},
    {"versions", "How often each is written.", &versions, NULL, 1, 2, NULL},
    {"function", "", &function, "built-in|own|short|prefixed|in-place", 0, 0, NULL},
    {"tells", "Recovery reports which versions it has found.", &tells, "off|on", 0, 0, NULL},
    {"reseals", "Recovery accepts a torn record, and reads it again.", &reseals, "off|on", 0, 0,
     NULL},
    {0}};

static bool covers_too_few;
static bool skips_tail;
static bool uses_torn;
static bool needs_many_losses;
static bool blesses_torn;
static bool needs_order;

static const struct sundew_bug bugs[] = {
    {"covers-too-few", "The caller leaves the last word out.", &covers_too_few, 0, NULL},
    {"skips-tail", "The function leaves it out.", &skips_tail, 0, "function=own"},
    {"uses-torn", "A torn record's first byte is trusted.", &uses_torn, 0, NULL},
    {"needs-many-losses", "Likewise, of a rare pattern.", &needs_many_losses, 0, NULL},
    {"blesses-torn", "Recovery seals a torn record, looks at it, and verifies it.", &blesses_torn,
     0, NULL},
    {"needs-order", "The second record may not be there without the first.", &needs_order, 0,
     "records=2"},
    {0}};

static uint32_t own_sum(const uint8_t *data, size_t length, uint32_t sum)
{
    for (size_t i = 0; i + (skips_tail ? 8 : 0) < length; i++)
        sum = (sum ^ data[i]) * 0x01000193U + (sum >> 15);
    return sum;
}

static uint16_t short_sum(uint16_t sum, const uint8_t *data, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        sum ^= data[i];
        for (int bit = 0; bit < 8; bit++)
            sum = (uint16_t)(sum >> 1 ^ (sum & 1 ? 0xa001 : 0));
    }
    return sum;
}

/* Its first byte says how much it reads. */
static uint32_t prefixed_sum(const uint8_t *data, size_t length)
{
    return sundew_crc32c(SEED, data, data[0] ? length : length - 1);
}

static void update_sum(uint32_t *sum, const uint8_t *data, size_t length)
{
    *sum = sundew_crc32c(*sum, data, length);
}

SUNDEW_CHECKSUM(short_sum);

/* For the tests of bad input. */
uint32_t wide_sum(int a, int b, int c, int d, int e, int f, int g);
uint32_t wide_sum(int a, int b, int c, int d, int e, int f, int g)
{
    return (uint32_t)(a + b + c + d + e + f + g);
}

static uint32_t sum_of(const uint8_t *payload, size_t at_a_time)
{
    size_t covered = (size_t)size - (covers_too_few ? 8 : 0);
    uint32_t sum = SEED;
    if (function == PREFIXED)
        return prefixed_sum(payload, covered);
    for (size_t done = 0; done < covered; done += at_a_time) {
        size_t length = covered - done < at_a_time ? covered - done : at_a_time;
        if (function == BUILT_IN)
            sum = sundew_crc32c(sum, payload + done, length);
        else if (function == IN_PLACE)
            update_sum(&sum, payload + done, length);
        else if (function == OWN)
            sum = own_sum(payload + done, length, sum);
        else
            sum = short_sum((uint16_t)sum, payload + done, length);
    }
    return sum;
}

/* One bit a byte differs from the blank device, so that flash has few torn values. */
static uint8_t byte_of(long version, long index)
{
    return (uint8_t) ~(1U << (index + 3 * version) % 8);
}

static void put(uint8_t *device, size_t offset, const uint8_t *data, size_t length)
{
    if (device) {
        memcpy(device + offset, data, length);
        return;
    }
    size_t unit = sundew_geometry().write_size;
    sundew_write(offset, data, (length + unit - 1) / unit * unit);
}

static void write_records(void *device, size_t device_size)
{
    (void)device_size;
    static uint8_t record[STRIDE];
    for (long index = 0; index < records * versions; index++) {
        size_t start = (size_t)(index % records) * STRIDE;
        for (long i = 0; i < size; i++)
            record[i] = byte_of(1 + index / records, i);
        uint32_t sum = sum_of(record, PAYLOAD_LIMIT);
        memcpy(record + PAYLOAD_LIMIT, &sum, SUM_SIZE);
        for (long done = 0; done < size; done += step)
            put(device, start + (size_t)done, record + done,
                (size_t)(size - done < step ? size - done : step));
        put(device, start + PAYLOAD_LIMIT, record + PAYLOAD_LIMIT, SUM_SIZE);
    }
}

static bool is_sealed(const uint8_t *record)
{
    uint32_t sum = sum_of(record, (size_t)piece);
    return memcmp(&sum, record + PAYLOAD_LIMIT, SUM_SIZE) == 0;
}

static bool has_rare_pattern(const uint8_t *record)
{
    for (long word = 20; word < 40; word++) {
        if ((record[8 * word] == UINT8_MAX) != (word % 3 == 0))
            return false;
    }
    return true;
}

/* 0 if it is not sealed. */
static long version_of(uint8_t *record)
{
    if (blesses_torn && !is_sealed(record)) {
        uint32_t sum = sum_of(record, (size_t)piece);
        memcpy(record + PAYLOAD_LIMIT, &sum, SUM_SIZE);
        if (record[0] == UINT8_MAX || record[size - 1] != UINT8_MAX)
            return 0;
    }
    if (is_sealed(record)) {
        long version = record[0] == byte_of(1, 0) ? 1 : 2;
        for (long i = 0; i < size; i++)
            assert(record[i] == byte_of(version, i));
        return version;
    }
    assert(!uses_torn || record[0] == UINT8_MAX || record[size - 1] != UINT8_MAX);
    assert(!needs_many_losses || !has_rare_pattern(record));
    if (reseals) {
        uint32_t sum = sum_of(record, (size_t)piece);
        memcpy(record + PAYLOAD_LIMIT, &sum, SUM_SIZE);
        assert(is_sealed(record));
    }
    return 0;
}

static void recover(void *device, size_t device_size, size_t started, size_t returned)
{
    (void)started, (void)returned;
    uint8_t copy[RECORD_LIMIT * STRIDE];
    if (!device)
        sundew_read(0, copy, device_size);
    long found = 0;
    for (long index = 0; index < records; index++)
        found = 3 * found + version_of((device ? (uint8_t *)device : copy) + index * STRIDE);
    assert(!needs_order || found != 1);
    if (tells)
        sundew_error("%ld", found);
}

SUNDEW_UNIT(sealed) = {.api_version = SUNDEW_API_VERSION,
                       .device_size = RECORD_LIMIT * STRIDE,
                       .blank = UINT8_MAX,
                       .options = options,
                       .bugs = bugs,
                       .models = "x86 eadr block flash nor",
                       .sector_size = SECTOR,
                       .erase_size = SECTOR,
                       .operations = SUNDEW_OPERATIONS({"write", write_records}),
                       .recover = recover};

/* A CRC of zeros from a seed of 0 is 0, and so looks like the seed of the next record's. */
static void write_in_turn(void *device, size_t device_size)
{
    (void)device_size;
    memset(device, 1, SECTOR);
    memset((uint8_t *)device + SECTOR, 1, SECTOR);
}

static void expect_order(void *device, size_t device_size, size_t started, size_t returned)
{
    (void)device_size, (void)started, (void)returned;
    uint8_t ones[SECTOR];
    uint32_t first = sundew_crc32c(0, device, SECTOR);
    uint32_t second = sundew_crc32c(0, (uint8_t *)device + SECTOR, SECTOR);
    assert(first != 0 || second != sundew_crc32c(0, memset(ones, 1, SECTOR), SECTOR));
}

SUNDEW_UNIT(zeroed) = {.api_version = SUNDEW_API_VERSION,
                       .device_size = RECORD_LIMIT * SECTOR,
                       .operations = SUNDEW_OPERATIONS({"write", write_in_turn}),
                       .recover = expect_order};

/* Only the recovery from a torn record sets the flag that `use` cannot bear. */
static void fill(void *device, size_t device_size, const long *arguments)
{
    (void)device_size, (void)arguments;
    memset(device, 1, SECTOR);
    sundew_persist(device, SECTOR);
}

static void use(void *device, size_t device_size, const long *arguments)
{
    (void)device_size, (void)arguments;
    assert(!((uint8_t *)device)[SECTOR]);
}

static void flag_tear(void *device, size_t device_size, size_t started, size_t returned)
{
    (void)device_size, (void)started, (void)returned;
    uint8_t ones[SECTOR];
    uint32_t sum = sundew_crc32c(0, device, SECTOR);
    if (sum != 0 && sum != sundew_crc32c(0, memset(ones, 1, SECTOR), SECTOR))
        ((uint8_t *)device)[SECTOR] = 1;
}

static size_t go_on(void *device, size_t device_size, size_t started, size_t returned)
{
    (void)device, (void)device_size, (void)returned;
    return started;
}

SUNDEW_UNIT(flagged) = {.api_version = SUNDEW_API_VERSION,
                        .device_size = RECORD_LIMIT * SECTOR,
                        .choices = SUNDEW_CHOICES({"fill", fill, {"0"}}, {"use", use, {"0"}}),
                        .recover = flag_tear,
                        .resume = go_on};
