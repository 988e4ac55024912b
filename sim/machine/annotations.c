/* sim/machine/annotations.c: what a port with its own allocator and cache tells Sundew of them. */
#include "sim/machine/event_log.h"
#include "sim/machine/imports.h"
#include "sim/machine/injection.h"
#include "sim/machine/inputs.h"
#include "sim/machine/ready.h"
#include "sim/machine/shadows.h"

#include <sundew/runtime.h>

#include <assert.h>
#include <string.h>

enum {
    POISON = SD_FREED | SD_POISONED
};

static bool is_ports_own(uint64_t offset, size_t size)
{
    if (offset < sd_memory.heap_floor || offset >= SD_IMAGE_END || size > SD_IMAGE_END - offset)
        return false;
    struct sd_shadows shadows = sd_shadows_of(offset, size);
    if (shadows.all & (SD_WRITABLE | SD_POISONED))
        return true;
    if ((shadows.any & SD_WITHHELD) == SD_WITHHELD)
        sd_inputs_reveal(offset, size, false);
    for (size_t i = 0; i < size; i++) {
        if (!(*sd_shadow(offset + i) & (SD_WRITABLE | SD_POISONED)))
            return false;
    }
    return true;
}

/* An undecided byte stays so, since it may be read again. */
static void set_shadows(const void *address, size_t size, uint8_t value, const char *call)
{
    if (size == 0)
        return;
    uint64_t offset = sd_offset(address);
    bool is_plain = offset >= SD_IMAGE_START && sd_is_all_known_plain(offset, size);
    if (!is_plain && !is_ports_own(offset, size))
        sd_run_fault(SD_FAULT_MEMORY,
                     "%s of %zu byte%s outside the port's variables and heap blocks", call, size,
                     sd_plural(size));
    sd_run_need_stack();
    sd_memory_save(offset, size);
    sd_ready_forget(offset, size);
    uint8_t *shadows = sd_shadow(offset);
    if (is_plain || !(sd_shadows_of(offset, size).any & SD_UNDECIDED)) {
        memset(shadows, value, size);
        return;
    }
    for (size_t i = 0; i < size; i++)
        shadows[i] = (shadows[i] & SD_UNDECIDED) | value;
}

static void poison(const void *address, size_t size)
{
    set_shadows(address, size, POISON, "sundew_poison");
}

static void unpoison(const void *address, size_t size)
{
    set_shadows(address, size, SD_PLAIN, "sundew_unpoison");
}

/* Only a recorded write can show it, so the walk is spared otherwise. */
static void capture_stack(struct sundew_stack *stack)
{
    static_assert(sizeof *stack == SD_DIRTIER_DEPTH * sizeof(uint32_t), "it fits an event");
    struct sd_call_site site = {0};
    if (sd_recorder.log)
        site = sd_run_frames(SD_DIRTIER_DEPTH);
    sd_port_store(stack, site.frames, sizeof *stack);
}

static void take_stack(uint32_t frames[SD_DIRTIER_DEPTH], const struct sundew_stack *stack)
{
    memset(frames, 0, sizeof *stack);
    if (!stack)
        return;
    sd_memory_inspect(stack, sizeof *stack);
    for (size_t i = 0; i < SD_DIRTIER_DEPTH && stack->frames[i]; i++) {
        if (!sd_run_is_code((uintptr_t)sd_address(SD_IMAGE_START + (uint64_t)stack->frames[i])))
            sd_run_fault(SD_FAULT_CRASH, "it names a stack that sundew_capture_stack did not fill");
        frames[i] = stack->frames[i];
    }
}

static void dirtied_by(const struct sundew_stack *stack)
{
    take_stack(sd_recorder.attribution.dirtier, stack);
}

static void issued_by(const struct sundew_stack *stack)
{
    take_stack(sd_recorder.attribution.issuer, stack);
}

static bool allocation_fails(void)
{
    return sd_inject(SD_FAILED_ALLOCATION) != NULL;
}

const struct sd_import sd_annotation_imports[] = {
    SD_IMPORT("sundew_allocation_fails", allocation_fails),
    SD_IMPORT("sundew_poison", poison),
    SD_IMPORT("sundew_unpoison", unpoison),
    SD_IMPORT("sundew_capture_stack", capture_stack),
    SD_IMPORT("sundew_dirtied_by", dirtied_by),
    SD_IMPORT("sundew_issued_by", issued_by),
    {0},
};
