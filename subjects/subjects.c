#include "subjects/subjects.h"

#include "subjects/app/profile.h"
#include "subjects/app/subject.h"
#include "subjects/fs/profile.h"
#include "subjects/fs/subject.h"
#include "subjects/kv/profile.h"
#include "subjects/kv/subject.h"
#include "subjects/pmem/profile.h"
#include "subjects/unit/choices.h"
#include "subjects/unit/profile.h"
#include "subjects/unit/subject.h"

#include <assert.h>

const struct sd_profile *const sd_profiles[] = {
    &sd_fs_profile, &sd_unit_profile, &sd_kv_profile, &sd_app_profile, &sd_pmem_profile, NULL,
};

/* Those that run in the simulator. The first that claims a target has it. */
static const struct sd_code_subject *const subjects[] = {
    &sd_app_subject, &sd_choices_subject, &sd_unit_subject, &sd_kv_subject, &sd_fs_subject,
};

enum sd_status sd_target_open(struct sd_target *target, const struct sd_settings *wanted,
                              const char *contract, const char *home, struct sd_error *err)
{
    SD_TRY(sd_target_load(target, wanted, home, err));
    size_t index = 0;
    while (index < SD_COUNT(subjects) && !subjects[index]->binding->claims(target))
        index++;
    assert(index < SD_COUNT(subjects)); /* Nothing else loads. */
    target->subject = subjects[index];
    return sd_target_bind(target, subjects[index]->binding, contract, err);
}
