#include "subjects/kv/profile.h"

const struct sd_profile sd_kv_profile = {
    .symbol_element = "kv",
    .noun = "key-value store",
    .workload = "workload",
    .fuzzed_workload = "workload",
    .has_port = true,
    .has_workload_files = true,
    .shares_helpers = true,
};
