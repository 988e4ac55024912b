/* sim/machine/annotations.c: what a port with its own allocator and cache tells Sundew of them. */
#include "sim/machine/event_log.h"
#include "sim/machine/imports.h"
#include "sim/machine/inputs.h"
#include "sim/machine/ready.h"
#include "sim/machine/shadows.h"

#include <sundew/runtime.h>

#include <assert.h>
#include <string.h>

enum {
    POISON = SD_FREED | SD_POISONED
};

/* Returns the range's offset. The caller may change its shadows. */
static uint64_t shadows_to_change(const void *address, size_t size, const char *call)
{
    uint64_t offset = sd_offset(address);
    bool is_own =
        offset >= sd_memory.heap_floor && offset < SD_IMAGE_END && size <= SD_IMAGE_END - offset;
    const uint8_t *shadows = sd_shadow(offset);
    struct sd_shadows found = is_own ? sd_shadows_of(offset, size) : (struct sd_shadows){0};
    if ((found.any & SD_WITHHELD) == SD_WITHHELD)
        sd_inputs_reveal(offset, size, false);
    unsigned foreign = 0;
    for (size_t i = 0; is_own && !(found.all & (SD_WRITABLE | SD_POISONED)) && i < size; i++)
        foreign |= !(shadows[i] & (SD_WRITABLE | SD_POISONED));
    if (!is_own || foreign)
        sd_run_fault(SD_FAULT_MEMORY,
                     "%s of %zu bytes outside the port's variables and heap blocks", call, size);
    sd_run_need_stack();
    sd_memory_save(offset, size);
    sd_ready_forget(offset, size);
    return offset;
}

/* An undecided byte stays so, since it may be read again. */
static void set_shadows(uint64_t offset, size_t size, uint8_t value)
{
    uint8_t *shadows = sd_shadow(offset);
    if (!(sd_shadows_of(offset, size).any & SD_UNDECIDED)) {
        memset(shadows, value, size);
        return;
    }
    for (size_t i = 0; i < size; i++)
        shadows[i] = (shadows[i] & SD_UNDECIDED) | value;
}

static void poison(const void *address, size_t size)
{
    if (size > 0)
        set_shadows(shadows_to_change(address, size, "sundew_poison"), size, POISON);
}

static void unpoison(const void *address, size_t size)
{
    if (size > 0)
        set_shadows(shadows_to_change(address, size, "sundew_unpoison"), size, SD_PLAIN);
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

const struct sd_import sd_annotation_imports[] = {
    SD_IMPORT("sundew_poison", poison),
    SD_IMPORT("sundew_unpoison", unpoison),
    SD_IMPORT("sundew_capture_stack", capture_stack),
    SD_IMPORT("sundew_dirtied_by", dirtied_by),
    SD_IMPORT("sundew_issued_by", issued_by),
    {0},
};
