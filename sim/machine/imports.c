#include "sim/machine/imports.h"

#include "sim/machine/choices.h"
#include "sim/threads/processor.h"

#include <string.h>

static const struct sd_import *const lists[] = {
    sd_watched_imports,  sd_hook_imports,       sd_pm_imports,    sd_device_imports,
    sd_heap_imports,     sd_string_imports,     sd_print_imports, sd_stdlib_imports,
    sd_lock_imports,     sd_wait_imports,       sd_mark_imports,  sd_context_imports,
    sd_history_imports,  sd_annotation_imports, sd_time_imports,  sd_random_imports,
    sd_math_imports,     sd_jump_imports,       sd_cxx_imports,   sd_thread_local_imports,
    sd_processor_imports};

uintptr_t sd_import_find(const char *name, bool watched)
{
    for (size_t i = !watched; i < SD_COUNT(lists); i++) {
        for (const struct sd_import *import = lists[i]; import->name; import++) {
            if (strcmp(import->name, name) == 0)
                return import->function ? (uintptr_t)import->function : (uintptr_t)import->object;
        }
    }
    return 0;
}

void sd_import_names(struct sd_words *names)
{
    for (size_t i = 1; i < SD_COUNT(lists); i++) {
        for (const struct sd_import *import = lists[i]; import->name; import++)
            SD_PUSH(*names, import->name);
    }
}
