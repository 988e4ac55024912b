/* sim/machine/saved_registers.h: what the entry of sim/machine/entry.h keeps of the port's. */
#ifndef SD_SIM_MACHINE_SAVED_REGISTERS_H
#define SD_SIM_MACHINE_SAVED_REGISTERS_H

#include <stdint.h>

/* The stack as sd_instruction_entry leaves it, lowest address first. */
struct saved_registers {
    uint64_t r11, r10, r9, r8, rsi, rdx, rcx, rbx, rax, flags, rbp;
    uint64_t return_address;
    uint64_t instruction;
    uint64_t rdi;
};

/* Where its call of sd_instruction returns to. */
extern const char sd_instruction_return[] __attribute__((visibility("hidden")));

#endif
