#include "subjects/fs/subject.h"

#include "subjects/fs/binding.h"
#include "subjects/simulator/smaller.h"

const struct sd_code_subject sd_fs_subject = {
    .binding = &sd_fs_binding,
    .shrinking = sd_smaller_calls,
    .start_call = "mkfs",
    .start_title = "mkfs, mount",
    .assumption = "unmount crashes only in a remount call",
    .no_effect = "no call changes the tree or stores to the device, so nothing was checked",
};
