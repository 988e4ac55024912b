/* traces/device_rules.h: what the rule says that a device has enforced. */
#ifndef SD_TRACES_DEVICE_RULES_H
#define SD_TRACES_DEVICE_RULES_H

#include "oracle/finding.h"

/* Such as "NOR2". NULL if the finding breaks no rule. */
const char *sd_device_rule_name(const struct sd_finding *finding, struct sd_arena *arena);

/* That name and one sentence, or NULL. */
const char *sd_device_rule_text(const struct sd_finding *finding, struct sd_arena *arena);

#endif
