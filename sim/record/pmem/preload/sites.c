/* sim/record/pmem/preload/sites.c: a call stack as addresses in the program's own files. */
#include "sim/record/pmem/preload/preload.h"

#include <execinfo.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

enum {
    MODULE_LIMIT = 256,
    STACK_LIMIT = 32,
    THREAD_LIMIT = 32
};

struct module {
    uintptr_t start;
    uintptr_t end;
    uintptr_t bias;
    const char *name;
    bool is_library; /* Of the system's, or of PMDK's. */
    uint32_t number; /* On the wire, once it is there. */
};

PER_THREAD bool is_on_behalf;

static struct module modules[MODULE_LIMIT];
static size_t module_count;

static int add_module(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size, (void)context;
    const char *slash = strrchr(info->dlpi_name, '/');
    const char *name = slash ? slash + 1 : info->dlpi_name;
    struct module module = {.start = UINTPTR_MAX, .bias = info->dlpi_addr, .name = info->dlpi_name};
    module.is_library = strstr(name, "libpmem") == name || strstr(name, "libc.so") == name ||
                        strstr(name, "ld-linux") == name || strstr(name, "libsundew-pmem") == name;
    for (const Elf64_Phdr *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum;
         part++) {
        if (part->p_type != PT_LOAD)
            continue;
        module.start = module.start == UINTPTR_MAX ? module.bias + part->p_vaddr : module.start;
        module.end = module.bias + part->p_vaddr + part->p_memsz;
    }
    modules[module_count++] = module;
    return module_count == MODULE_LIMIT;
}

static struct module *module_of(uintptr_t address)
{
    for (int attempt = 0; attempt < 2; attempt++) {
        for (struct module *module = modules; module < modules + module_count; module++) {
            if (address >= module->start && address < module->end)
                return module;
        }
        module_count = 0;
        dl_iterate_phdr(add_module, NULL);
    }
    return NULL;
}

static uint32_t number_of(struct module *module)
{
    static char path[SD_WIRE_PATH];
    if (module->number)
        return module->number;
    memset(path, 0, sizeof path);
    if (*module->name || readlink("/proc/self/exe", path, sizeof path - 1) < 0)
        strncpy(path, module->name, sizeof path - 1);
    uint32_t index = 0;
    while (index < wire->module_count && strcmp(wire->modules[index], path) != 0)
        index++;
    if (index == SD_WIRE_MODULES)
        return 0;
    memcpy(wire->modules[index], path, sizeof path);
    wire->module_count += index == wire->module_count;
    return module->number = index + 1;
}

void list_modules(void)
{
    if (!is_in_mode(SD_WIRE_RECORDING))
        return;
    lock();
    module_count = 0;
    dl_iterate_phdr(add_module, NULL);
    for (struct module *module = modules; module < modules + module_count; module++) {
        bool is_of_system = strstr(module->name, "/lib") == module->name ||
                            strstr(module->name, "/usr/lib") == module->name;
        /* Half of the room is left to the files that call stacks name. */
        if (!module->is_library && !is_of_system && wire->module_count < SD_WIRE_MODULES / 2)
            number_of(module);
    }
    unlock();
}

/* The first backtrace loads the unwinder, which must not happen under the lock. */
void prepare_sites(void)
{
    if (is_in_mode(SD_WIRE_RECORDING))
        backtrace(&(void *){NULL}, 1);
}

struct sd_wire_record describe(enum sd_wire_kind kind, const void *caller)
{
    static unsigned thread_count;
    static PER_THREAD unsigned thread;
    void *stack[STACK_LIMIT];
    int count = backtrace(stack, STACK_LIMIT);
    int first = 0;
    while (first < count && stack[first] != caller)
        first++;
    if (first == count) {
        stack[first = 0] = (void *)caller;
        count = 1;
    }
    lock();
    thread = thread ? thread : ++thread_count;
    struct sd_wire_record record = {.kind = (uint8_t)kind,
                                    .thread = (uint8_t)((thread - 1) % THREAD_LIMIT),
                                    .command = lines_read(),
                                    .printed = bytes_printed()};
    for (int i = first, depth = 0; i < count && depth < SD_SITE_DEPTH; i++) {
        struct module *module = module_of((uintptr_t)stack[i]);
        bool is_own = module && !module->is_library;
        if (!is_own && depth > 0)
            break;
        if (!is_own) {
            record.flags |= is_on_behalf ? 0 : SD_WIRE_BY_LIBRARY;
            continue;
        }
        record.frames[depth].module = number_of(module);
        record.frames[depth++].address = (uint32_t)((uintptr_t)stack[i] - 1 - module->bias);
    }
    unlock();
    return record;
}
