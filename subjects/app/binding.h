/* subjects/app/binding.h: a recorded program, replayed on a port and judged by what it loses. */
#ifndef SD_SUBJECTS_APP_BINDING_H
#define SD_SUBJECTS_APP_BINDING_H

#include "subjects/app/signs.h"
#include "subjects/fs/binding.h"

/* The binding's state. */
struct sd_app {
    struct sd_fs fs; /* First, for the harness. */
    struct sd_crash_trees crash_trees;
    uint64_t budget;

    /* Unless NULL, a crash tree that fails is only added to these, and the replay goes on. */
    struct sd_app_signs *signs;
};

extern const struct sd_code_binding sd_app_binding;

#endif
