#include "models/devices/debtors.h"

#include "base/digest.h"
#include "base/thread_set.h"

#define LISTED (1U << SD_MASKED_DEBTORS)

static SD_VEC(struct sd_thread_set) sets;
static struct sd_digest_map positions;

uint32_t sd_debtors_add_listed(uint32_t debtors, unsigned thread)
{
    struct sd_thread_set set = {.words = {debtors}};
    if (debtors & LISTED)
        set = sets.items[debtors - LISTED];
    sd_set_thread(&set, thread, true);
    XXH128_hash_t digest = XXH3_128bits(&set, sizeof set);
    if (!sd_digest_map_get(&positions, digest)) {
        SD_PUSH(sets, set);
        sd_digest_map_put(&positions, digest, (uint32_t)sets.count);
    }
    return LISTED + sd_digest_map_get(&positions, digest) - 1;
}

bool sd_debtors_list(uint32_t debtors, unsigned thread)
{
    return sd_has_thread(&sets.items[debtors - LISTED], thread);
}
