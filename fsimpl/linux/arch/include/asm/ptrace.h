#ifndef _ASM_SUNDEW_PTRACE_H
#define _ASM_SUNDEW_PTRACE_H

/* Nothing traps, so there are no registers to save. */
struct pt_regs {
    unsigned long unused;
};

#define user_mode(registers) 0
#define instruction_pointer(registers) 0UL
#define user_stack_pointer(registers) 0UL
#define profile_pc(registers) 0UL

#endif
