/* As damaged-log.c, on a block device. A record is a sector, and the next one commits it. */
#include "flat.h"

enum {
    SECTOR = 512,
    RECORDS = 32
};

union sector {
    struct {
        uint64_t slot; /* From 1; 0 if the sector was never written. */
        char name[NAME_SIZE];
    };
    char bytes[SECTOR];
};

static uint64_t tail; /* In sectors. */

static union sector read_sector(uint64_t number)
{
    union sector sector;
    sundew_read(number * SECTOR, &sector, SECTOR);
    return sector;
}

static int set_name(int slot, const char name[NAME_SIZE])
{
    if (tail == 2 * RECORDS)
        return -ENOSPC;
    union sector sector = {.bytes = ""};
    sector.slot = (uint64_t)slot + 1;
    memcpy(sector.name, name, NAME_SIZE);
    for (int copy = 0; copy < 2; copy++) {
        sundew_write(tail++ * SECTOR, &sector, SECTOR);
        sundew_barrier();
    }
    return 0;
}

static int mount(void *memory, size_t size)
{
    (void)memory, (void)size;
    for (; tail < 2 * RECORDS && read_sector(tail + 1).slot; tail += 2) {
        union sector record = read_sector(tail);
        memcpy(names[record.slot - 1], record.name, NAME_SIZE);
    }
#ifndef FIXED
    while (tail < 2 * RECORDS && read_sector(tail).slot)
        tail += 2;
#endif
    return 0;
}

static int mkfs(void *memory, size_t size)
{
    (void)memory, (void)size;
    return 0;
}

FLAT_PORT("disk-log", "block", 2 * RECORDS * SECTOR);
