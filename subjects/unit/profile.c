#include "subjects/unit/profile.h"

const struct sd_profile sd_unit_profile = {
    .symbol_element = "unit",
    .noun = "unit",
    .workload = "workload",
    .fuzzed_workload = "workload",
    .has_port = true,
    .has_workload_files = true,
};
