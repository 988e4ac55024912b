/* oracle/boot_memo.h: remembers the probe's mounts that have passed, from call to call.
 *
 * A boot sees nothing but the device and the time. So a mount, and the calls that follow it, pass
 * again if they are asked the same *question* and every range that they requested holds the same
 * bytes. Recoveries that differ only in what they have left behind, such as a torn journal, thus
 * share one mount. */
#ifndef SD_ORACLE_BOOT_MEMO_H
#define SD_ORACLE_BOOT_MEMO_H

#include "models/reference/view.h"
#include "sim/machine/footprint.h"

/* A zeroed one is empty. */
struct sd_boot_memo {
    size_t size_limit; /* In bytes. A full memo is emptied. */
    size_t range_count;
    struct sd_digest_map latest; /* By question: 1 + the index of its last footprint. */
    SD_VEC(struct sd_footprint) footprints;
    struct sd_digest_map passed; /* By a question, its footprint and the bytes there. */
};

/* For a question. The view must hold no undecided byte. */
XXH128_hash_t sd_view_digest(const struct sd_view *view);

/* Whether it has passed on a device like the present one. */
bool sd_boot_memo_knows(const struct sd_boot_memo *memo, XXH128_hash_t question);

/* The device is again as it was before that boot. Takes the footprint's items. */
void sd_boot_memo_add(struct sd_boot_memo *memo, XXH128_hash_t question,
                      struct sd_footprint footprint);

void sd_boot_memo_free(struct sd_boot_memo *memo);

#endif
