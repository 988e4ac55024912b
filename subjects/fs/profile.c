#include "subjects/fs/profile.h"

const struct sd_profile sd_fs_profile = {
    .noun = "file system",
    .workload = "workload",
    .fuzzed_workload = "workload",
    .has_port = true,
    .has_contract = true,
    .has_workload_files = true,
    .shares_helpers = true,
};
