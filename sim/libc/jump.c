/* sim/libc/jump.c: setjmp and longjmp for ports. There are no signals, so no mask is kept. */
#include "sim/machine/imports.h"
#include "sim/machine/memory.h"

#include <assert.h>
#include <setjmp.h>

/* The stack as sd_setjmp leaves it, lowest address first. */
struct registers {
    uint64_t stack_pointer; /* The caller's, after the return. */
    uint64_t r15, r14, r13, r12, rbx, rbp;
    uint64_t return_address;
};

struct jump_buffer {
    struct registers registers;
    uint64_t frame_return; /* Where the caller returns to. Its frame holds that while it lives. */
};
static_assert(sizeof(struct jump_buffer) <= sizeof(jmp_buf), "it fits");

void sd_setjmp(void);
_Noreturn void sd_resume(const struct registers *registers, int value);
__attribute__((visibility("hidden"), used)) void sd_keep_registers(void *destination,
                                                                   const struct registers *now);

__asm__(".pushsection .text\n"
        ".globl sd_setjmp, sd_resume\n"
        ".hidden sd_setjmp, sd_resume\n"
        "sd_setjmp:\n"
        "    push %rbp; mov %rsp, %rbp\n"
        "    push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "    lea 16(%rbp), %rax; push %rax\n"
        "    mov %rsp, %rsi\n"
        "    call sd_keep_registers\n"
        "    xor %eax, %eax\n"
        "    leave; ret\n"
        "sd_resume:\n"
        "    mov %esi, %eax\n"
        "    mov 8(%rdi), %r15; mov 16(%rdi), %r14; mov 24(%rdi), %r13; mov 32(%rdi), %r12\n"
        "    mov 40(%rdi), %rbx; mov 48(%rdi), %rbp; mov 56(%rdi), %rdx\n"
        "    mov (%rdi), %rsp\n"
        "    jmp *%rdx\n"
        ".popsection\n");

__attribute__((no_sanitize("address"))) static uint64_t return_address_in(uint64_t frame)
{
    return ((const uint64_t *)frame)[1];
}

void sd_keep_registers(void *destination, const struct registers *now)
{
    struct jump_buffer buffer = {.registers = *now, .frame_return = return_address_in(now->rbp)};
    sd_port_store(destination, &buffer, sizeof buffer);
}

static bool is_live(const struct jump_buffer *buffer, uintptr_t here)
{
    const struct registers *registers = &buffer->registers;
    return here < registers->stack_pointer && registers->stack_pointer <= registers->rbp &&
           registers->rbp <= (uintptr_t)sd_address(sd_memory.stack_top - 16) &&
           sd_run_is_code(registers->return_address) &&
           return_address_in(registers->rbp) == buffer->frame_return;
}

/* It never returns, so it must leave no red zones of its own on the port's stack. */
__attribute__((no_sanitize("address"))) static void port_longjmp(const struct jump_buffer *buffer,
                                                                 int value)
{
    void (*volatile resume)(const struct registers *, int) = sd_resume; /* Hides that it leaves. */
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    sd_memory_inspect(buffer, sizeof *buffer);
    if (!is_live(buffer, here))
        sd_run_fault(SD_FAULT_CRASH, "longjmp to a function that is not running on this stack");
    uintptr_t target = buffer->registers.stack_pointer;
    sd_memory_leave_frames(target);
    sd_run_forget_frames(sd_offset((void *)here), target - here);
    resume(&buffer->registers, value ? value : 1);
}

const struct sd_import sd_jump_imports[] = {
    SD_IMPORT("setjmp", sd_setjmp),
    SD_IMPORT("_setjmp", sd_setjmp),
    SD_IMPORT("__sigsetjmp", sd_setjmp),
    SD_IMPORT("longjmp", port_longjmp),
    SD_IMPORT("_longjmp", port_longjmp),
    SD_IMPORT("siglongjmp", port_longjmp),
    {0},
};
