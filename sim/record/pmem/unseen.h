/* sim/record/pmem/unseen.h: finds the flushes and fences that a program can execute without a
 * trace.
 *
 * The preloaded library sees calls to a shared libpmem, and hooks announce what `sundew cc
 * --program` has built. That leaves a libpmem that is linked statically, and the program's own
 * instructions in code from another compiler. */
#ifndef SD_SIM_RECORD_PMEM_UNSEEN_H
#define SD_SIM_RECORD_PMEM_UNSEEN_H

#include "models/formats/pmem.h"

/* Each is the path of a file that holds such an instruction, or NULL. They borrow from the
 * locations. */
struct sd_unseen {
    const char *flush; /* Or a non-temporal store, which needs none. */
    const char *fence;
};

/* Adds what one section of the module holds. It is decoded from its start. */
void sd_search_code(const uint8_t *code, size_t size, const char *module, struct sd_unseen *unseen);

/* Searches the files that the locations lie in. */
struct sd_unseen sd_find_unseen(const struct sd_code_locations *locations);

#endif
