/* oracle/odd_reads.h: reads a file at odd offsets, which must show what reading it whole does. */
#ifndef SD_ORACLE_ODD_READS_H
#define SD_ORACLE_ODD_READS_H

#include "models/reference/view.h"
#include "oracle/problem.h"
#include "sim/machine/driver.h"

enum {
    SD_ODD_LENGTH = 51
};

struct sd_odd_read {
    uint64_t offset;
    int64_t result;
    sd_atom atoms[SD_ODD_LENGTH];
};

struct sd_odd_reads {
    struct sd_odd_read items[2];
    size_t count;
};

/* Of an open file of this size. Call it before anything else has brought the data into a cache. */
void sd_read_oddly(const struct sd_port *port, sundew_handle file, uint64_t size,
                   struct sd_odd_reads *reads);

struct sd_problem sd_check_odd_reads(const struct sd_odd_reads *reads, const struct sd_entry *entry,
                                     struct sd_arena *arena);

#endif
