/* sim/mutants/sites.h: the places in a listing at which a slip can be made. */
#ifndef SD_SIM_MUTANTS_SITES_H
#define SD_SIM_MUTANTS_SITES_H

#include "sim/mutants/listing.h"
#include "sim/mutants/mutants.h"

/* One copy of a mutant's code. */
struct sd_site {
    const struct sd_listed_file *file;
    uint32_t token;
    enum sd_slip slip;
    const char *change;
    struct sd_patch patch;
};

struct sd_sites {
    struct sd_site *items;
    size_t count;
    size_t capacity;
};

/* Each appends. Strings and patches go to the arena. */
void sd_sites_in_expressions(const struct sd_listing *listing, struct sd_arena *arena,
                             struct sd_sites *sites);
void sd_sites_in_statements(const struct sd_listing *listing, const struct sd_inlined *inlined,
                            struct sd_arena *arena, struct sd_sites *sites);

/* A site at the token of `where`, for `size` bytes from `first` on. *after is a copy of them, for
 * the caller to change. */
struct sd_site sd_site_new(const struct sd_listing *listing, const struct sd_listed *where,
                           const struct sd_listed *first, uint32_t size, uint8_t **after,
                           struct sd_arena *arena);

#endif
