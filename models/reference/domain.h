/* models/reference/domain.h: the arguments that a subject without a tree declares for its calls. */
#ifndef SD_MODELS_REFERENCE_DOMAIN_H
#define SD_MODELS_REFERENCE_DOMAIN_H

#include "models/reference/call.h"

struct sd_domain {
    const struct sd_key_limits *keys; /* Of a key-value store (keys.h), or NULL. */
    struct sd_calls runs; /* Of a unit with choices: each with all its arguments, in an arena. */
};

#endif
