/* explore/fuzz/port.h: fuzzes a port. */
#ifndef SD_EXPLORE_FUZZ_PORT_H
#define SD_EXPLORE_FUZZ_PORT_H

#include "explore/fuzz/campaign.h"

/* What to open, as for sd_target_open. The options that it sets do not vary. */
struct sd_fuzzed_port {
    const struct sd_settings *wanted;
    const char *contract;
    const char *home;
};

/* `target` is open with just those, and is so again afterwards. The report lies in the arena. Free
 * it whatever the result. */
enum sd_status sd_fuzz_port(struct sd_target *target, struct sd_fuzzed_port port,
                            const struct sd_fuzz *fuzz, struct sd_arena *arena,
                            struct sd_report *report, struct sd_error *err);

#endif
