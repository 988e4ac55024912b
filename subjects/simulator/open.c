#include "subjects/simulator/open.h"

#include "subjects/app/binding.h"
#include "subjects/fs/binding.h"
#include "subjects/unit/binding.h"

#include <assert.h>

/* The first that claims a target has it. */
static const struct sd_code_binding *const bindings[] = {
    &sd_app_binding,
    &sd_unit_binding,
    &sd_fs_binding,
};

enum sd_status sd_target_open(struct sd_target *target, const struct sd_settings *wanted,
                              const char *contract, const char *home, struct sd_error *err)
{
    SD_TRY(sd_target_load(target, wanted, home, err));
    size_t index = 0;
    while (index < SD_COUNT(bindings) && !bindings[index]->claims(target))
        index++;
    assert(index < SD_COUNT(bindings)); /* Nothing else loads. */
    return sd_target_bind(target, bindings[index], contract, err);
}
