#include "subjects/simulator/open.h"

#include "subjects/app/subject.h"
#include "subjects/fs/subject.h"
#include "subjects/unit/subject.h"

#include <assert.h>

/* The first that claims a target has it. */
static const struct sd_code_subject *const subjects[] = {
    &sd_app_subject,
    &sd_unit_subject,
    &sd_fs_subject,
};

enum sd_status sd_target_open(struct sd_target *target, const struct sd_settings *wanted,
                              const char *contract, const char *home, struct sd_error *err)
{
    SD_TRY(sd_target_load(target, wanted, home, err));
    size_t index = 0;
    while (index < SD_COUNT(subjects) && !subjects[index]->binding->claims(target))
        index++;
    assert(index < SD_COUNT(subjects)); /* Nothing else loads. */
    return sd_target_bind(target, subjects[index]->binding, contract, err);
}

const struct sd_code_subject *sd_code_subject_of(const struct sd_target *target)
{
    size_t index = 0;
    while (index < SD_COUNT(subjects) && subjects[index]->binding != target->binding)
        index++;
    assert(index < SD_COUNT(subjects)); /* It was opened here. */
    return subjects[index];
}
