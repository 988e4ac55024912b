/* Units that store in many ways, and then fail, so that their traces show the names. Each store has
 * bytes of its own, by which the test finds it. */
#include <sundew/sundew.h>

#include <assert.h>
#include <string.h>

#define APART __attribute__((noinline))

enum state {
    FREE,
    TAKEN
};

typedef uint32_t __be32; /* NOLINT: the kernel's name. */

struct node {
    uint64_t tail;
    enum state state;
    int32_t delta;
    char name[8];
    unsigned low : 3;
    unsigned high : 9;
    __be32 sequence;
};

struct stale {
    uint64_t ghost;
};

struct pool {
    uint64_t seal;
    uint64_t padding[7];
    struct node nodes[8]; /* From 64, and 32 bytes each. */
    union {
        uint64_t left;
        uint64_t right;
    } either[2];         /* From 320. */
    uint64_t grid[2][3]; /* From 336. */
    uint64_t slots[2];   /* From 384. */
    uint64_t count;
};

struct mount {
    struct pool *pool;
} mount;

static APART void put_word(uint64_t *word, uint64_t value)
{
    *word = value;
}

static APART void put_bytes(void *to, const void *from, size_t size)
{
    sundew_copy_nt(to, from, size);
}

static APART void set_tail(struct node *node)
{
    node->tail = 0x2080;
}

static APART void set_through_helper(struct node *node)
{
    put_word(&node->tail, 0x11);
    sundew_flush(node, sizeof *node);
}

static APART void copy_to_bare_address(void *place)
{
    struct node draft = {.tail = 7, .state = TAKEN, .delta = -2, .name = "foo", .high = 5};
    draft.sequence = __builtin_bswap32(9);
    put_bytes(place, &draft, sizeof draft);
}

/* Both pointers hold the address, but the statement that stores mentions only the second. */
static APART void reuse(void *place)
{
    struct stale *volatile old = place;
    char *bytes = place;
    memset(bytes, 0x22, sizeof(uint64_t));
    (void)old;
}

static APART void store_in_union(void *place)
{
    put_word(place, 0x33);
}

static void scatter(void *device, size_t size)
{
    struct pool *pool = device;
    size_t row = size > 0;
    mount.pool = pool;
    set_tail(&pool->nodes[0]);
    set_through_helper(&pool->nodes[1]);
    copy_to_bare_address((char *)device + 128);
    reuse((char *)device + 160);
    mount.pool->nodes[4].state = TAKEN;
    memcpy(pool->nodes[5].name, "abc", 3);
    pool->nodes[6].high = 0x101;
    pool->either[0].right = 0x44;
    store_in_union(&pool->either[1]);
    pool->grid[row][row + 1] = 0x55;
    pool->slots[pool->count++] = 0x77;
    pool->seal = 1;
}

static void needs_first_tail(void *device, size_t size, size_t started, size_t returned)
{
    const struct pool *pool = device;
    (void)size, (void)started, (void)returned;
    assert(!pool->seal || pool->nodes[0].tail);
}

SUNDEW_UNIT(memory) = {.api_version = SUNDEW_API_VERSION,
                       .device_size = 4096,
                       .operations = SUNDEW_OPERATIONS({"scatter", scatter}),
                       .recover = needs_first_tail};

enum {
    SECTOR = 512
};

/* Sector 0 is durable, 1 and 2 are one write, and 3 is the seal that needs it. */
static void write_sectors(void *device, size_t size)
{
    _Alignas(struct node) uint8_t bytes[2 * SECTOR] = {0};
    (void)device, (void)size;
    struct node *head = (struct node *)bytes;
    head->tail = 0x66;
    sundew_write(0, head, SECTOR);
    sundew_barrier();
    bytes[2 * sizeof *head] = bytes[300] = bytes[SECTOR] = 1;
    if (sundew_wants_labels()) {
        sundew_label_range(SECTOR, sizeof bytes, "table");
        sundew_label_struct(SECTOR, 4 * sizeof *head, "node", "node");
        sundew_label_struct(SECTOR + 296, 8, "unknown", "no_such_structure");
    }
    sundew_write(SECTOR, bytes, sizeof bytes);
    sundew_write(3 * SECTOR, bytes, SECTOR);
}

static bool is_written(uint64_t sector)
{
    uint8_t bytes[SECTOR];
    sundew_read(sector * SECTOR, bytes, SECTOR);
    return bytes[0];
}

static void needs_no_tear(void *device, size_t size, size_t started, size_t returned)
{
    (void)device, (void)size, (void)started, (void)returned;
    assert(!is_written(3) || !is_written(1) || is_written(2));
}

SUNDEW_UNIT(disk) = {.api_version = SUNDEW_API_VERSION,
                     .device_size = 4096,
                     .models = "block",
                     .operations = SUNDEW_OPERATIONS({"write", write_sectors}),
                     .recover = needs_no_tear};

enum {
    UNIT = 16
};

static void program_unit(void *device, size_t size)
{
    (void)device, (void)size;
    sundew_write(0, (uint8_t[UNIT]){0}, UNIT);
}

/* A unit that reads as erased may be half programmed. */
static void trusts_erased_look(void *device, size_t size, size_t started, size_t returned)
{
    uint8_t bytes[UNIT];
    (void)returned;
    if (started == 0 || sundew_read(0, bytes, UNIT) != 0)
        return;
    for (size_t i = 0; i < UNIT; i++) {
        if (bytes[i] != UINT8_MAX)
            return;
    }
    program_unit(device, size);
}

SUNDEW_UNIT(chip) = {.api_version = SUNDEW_API_VERSION,
                     .device_size = 8192,
                     .models = "nor-ecc",
                     .blank = UINT8_MAX,
                     .program_size = UNIT,
                     .erase_size = 4096,
                     .operations = SUNDEW_OPERATIONS({"program", program_unit}),
                     .recover = trusts_erased_look};
