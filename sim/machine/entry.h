/* sim/machine/entry.h: the way from a reported instruction into C. One file of a binary includes
 * it, and defines sd_instruction. */
#ifndef SD_SIM_MACHINE_ENTRY_H
#define SD_SIM_MACHINE_ENTRY_H

#include "sim/machine/saved_registers.h"

void sd_instruction_entry(void);
__attribute__((visibility("hidden"), used)) void sd_instruction(void *address,
                                                                struct saved_registers *registers);

/* xsave keeps the x87, SSE, AVX and AVX-512 registers (mask 0xe7), and needs a zeroed header. */
__asm__(".pushsection .text\n"
        ".globl sd_instruction_entry, sd_instruction_return\n"
        ".hidden sd_instruction_entry, sd_instruction_return\n"
        "sd_instruction_entry:\n"
        "    push %rbp; mov %rsp, %rbp; pushf\n"
        "    push %rax; push %rbx; push %rcx; push %rdx; push %rsi\n"
        "    push %r8; push %r9; push %r10; push %r11\n"
        "    mov %rsp, %rsi\n"
        "    sub $2752, %rsp; and $-64, %rsp\n"
        "    xor %edx, %edx\n"
        "    .irp offset, 512, 520, 528, 536, 544, 552, 560, 568\n"
        "    mov %rdx, \\offset(%rsp)\n"
        "    .endr\n"
        "    mov $0xe7, %eax; xsave (%rsp)\n"
        "    call sd_instruction\n"
        "sd_instruction_return:\n"
        "    xor %edx, %edx; mov $0xe7, %eax; xrstor (%rsp)\n"
        "    lea -80(%rbp), %rsp\n"
        "    pop %r11; pop %r10; pop %r9; pop %r8\n"
        "    pop %rsi; pop %rdx; pop %rcx; pop %rbx; pop %rax\n"
        "    popf; pop %rbp\n"
        "    ret $8\n"
        ".popsection\n");

#endif
