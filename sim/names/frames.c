#include "sim/names/frames.h"

#include "sim/machine/memory.h"
#include "sim/machine/run.h"
#include "sim/machine/saved_registers.h"

#include <dwarf.h>
#include <unwind.h>

enum {
    RAX,
    RDX,
    RCX,
    RBX,
    RSI,
    RDI,
    RBP,
    RSP,
    R8,
    R9,
    R10,
    R11,
    R12,
    R13,
    R14,
    R15,
    CALLEE_SAVED = 1 << RBX | 1 << R12 | 1 << R13 | 1 << R14 | 1 << R15,
    FRAME_RECORD = 16 /* The caller's frame pointer, and the return address. */
};

/* The stack's shadows are made only as hooks need them, and the host's sanitizer may have left
 * marks there. */
__attribute__((no_sanitize("address"))) bool sd_peek(uint64_t address, size_t size, uint64_t *value)
{
    uint64_t offset = address - SD_MEMORY_BASE;
    bool is_on_stack = address >= (uintptr_t)__builtin_frame_address(0) &&
                       offset < sd_memory.stack_top && size <= sd_memory.stack_top - offset;
    if (size > sizeof *value || (!is_on_stack && sd_memory_reach(offset) < size))
        return false;
    *value = 0;
    for (size_t i = 0; i < size; i++) {
        uint8_t shadow = *sd_shadow(offset + i);
        if (shadow & SD_UNDECIDED || !(is_on_stack || shadow & SD_READABLE))
            return false;
        *value |= (uint64_t) * (const volatile uint8_t *)sd_address(offset + i) << 8 * i;
    }
    return true;
}

static uint32_t image_address(uint64_t return_address)
{
    return (uint32_t)(return_address - 1 - (uintptr_t)sd_address(SD_IMAGE_START));
}

/* Follows frame pointers to the next frame of the port's. Registers do not outlast one of Sundew's
 * in between. */
static bool follow_frame_pointer(struct sd_live_frame *frame)
{
    for (uint64_t own = frame->registers[RBP], pc, next;; own = next) {
        if (!sd_is_in_stack(own - SD_MEMORY_BASE) || !sd_peek(own, sizeof next, &next) ||
            !sd_peek(own + sizeof next, sizeof pc, &pc) || next <= own)
            return false;
        if (sd_run_is_code(pc - 1)) {
            frame->address = image_address(pc);
            frame->registers[RBP] = next;
            return true;
        }
        frame->known = 1 << RBP;
    }
}

struct unwound {
    struct sd_live_frame *frame;
    uintptr_t pc;
};

/* The host's unwinder knows Sundew's C alone. So it ends in the port, or in an entry that is
 * written in assembly, and leaves the registers that a callee saves as they are. */
static _Unwind_Reason_Code take_registers(struct _Unwind_Context *context, void *argument)
{
    struct unwound *unwound = argument;
    unwound->pc = _Unwind_GetIP(context);
    unwound->frame->known = CALLEE_SAVED | 1 << RBP;
    for (int i = 0; i < SD_REGISTER_COUNT; i++) {
        if (unwound->frame->known >> i & 1)
            unwound->frame->registers[i] = _Unwind_GetGR(context, i);
    }
    return sd_run_is_code(unwound->pc) ? _URC_END_OF_STACK : _URC_NO_REASON;
}

/* Before one of the port's instructions, every register has its value. */
__attribute__((no_sanitize("address"))) static void
take_saved_registers(struct sd_live_frame *frame)
{
    const struct saved_registers *saved =
        (const void *)(frame->registers[RBP] - offsetof(struct saved_registers, rbp));
    uint64_t *registers = frame->registers;
    registers[RAX] = saved->rax;
    registers[RDX] = saved->rdx;
    registers[RCX] = saved->rcx;
    registers[RSI] = saved->rsi;
    registers[RDI] = saved->rdi;
    registers[R8] = saved->r8;
    registers[R9] = saved->r9;
    registers[R10] = saved->r10;
    registers[R11] = saved->r11;
    frame->known = (1U << SD_REGISTER_COUNT) - 1 - (1U << RSP);
}

bool sd_live_frame_innermost(struct sd_live_frame *frame)
{
    struct unwound unwound = {.frame = frame};
    *frame = (struct sd_live_frame){0};
    _Unwind_Backtrace(take_registers, &unwound);
    if (sd_run_is_code(unwound.pc - 1)) {
        frame->address = image_address(unwound.pc);
        return true;
    }
    if (unwound.pc == (uintptr_t)sd_instruction_return)
        take_saved_registers(frame);
    else
        frame->known = 1 << RBP;
    return follow_frame_pointer(frame);
}

/* A register that the function has not saved still has its caller's value. */
static bool restore(struct sd_live_frame *frame, Dwarf_Frame *rules, int number)
{
    Dwarf_Op room[3];
    Dwarf_Op *ops;
    size_t count;
    if (dwarf_frame_register(rules, number, room, &ops, &count) != 0)
        return false;
    if (count == 0)
        return frame->known >> number & 1;
    return count == 2 && ops[0].atom == DW_OP_call_frame_cfa && ops[1].atom == DW_OP_plus_uconst &&
           sd_peek(frame->registers[RBP] + FRAME_RECORD + ops[1].number, sizeof(uint64_t),
                   &frame->registers[number]);
}

bool sd_live_frame_leave(struct sd_live_frame *frame, Dwarf_CFI *cfi)
{
    unsigned known = 1 << RBP;
    Dwarf_Frame *rules;
    if (cfi && dwarf_cfi_addrframe(cfi, frame->address, &rules) == 0) {
        for (int i = 0; i < SD_REGISTER_COUNT; i++) {
            if (CALLEE_SAVED >> i & 1 && restore(frame, rules, i))
                known |= 1U << i;
        }
        free(rules);
    }
    frame->known = known;
    return follow_frame_pointer(frame);
}
