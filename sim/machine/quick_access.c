#include "sim/machine/quick_access.h"

#include "sim/machine/event_log.h"
#include "sim/machine/instruction.h"
#include "sim/machine/watch.h"

#include <stddef.h>

#define ONES UINT64_C(0x0101010101010101)

/* The tests are those of `load` and `store` in sim/machine/hooks.c. This function only lends its
 * operands to the assembly. Once the registers are pushed, the kind is at 48(%rsp) and the size
 * at 49. */
__attribute__((used)) static void define_access_entry(void)
{
    __asm__(".pushsection .text.sd_access_entry, \"ax\", @progbits\n"
            ".globl sd_access_entry\n"
            ".hidden sd_access_entry\n"
            "sd_access_entry:\n"
            "    push %%rax; seto %%al; lahf; push %%rax; push %%rcx; push %%rdx; push %%rsi\n"
            "    mov %%rdi, %%rax; sub sd_memory+%c[start](%%rip), %%rax\n"
            "    cmp sd_memory+%c[size](%%rip), %%rax; jae 9f\n"
            "    movabs %[base], %%rax; neg %%rax; add %%rdi, %%rax\n" /* The offset. */

            /* Whoever watches is told of all but the stack and the like. */
            "    lea -%c[library](%%rax), %%rcx; cmp %[device]-%c[library], %%rcx; jae 1f\n"
            "    cmpb $0, sd_watch+%c[has_mark](%%rip); je 2f\n"
            "1:  cmpb $0, sd_watch+%c[is_concurrent](%%rip); jne 9f\n"
            "    cmpq $0, sd_watch+%c[on_device](%%rip); jne 9f\n"

            /* rdx gets a bit for each right that a byte lacks, and if it is undecided. */
            "2:  movabs %[shadow], %%rsi; add %%rax, %%rsi\n"
            "    movabs %[rights], %%rcx; mov (%%rsi), %%rdx; xor %%rcx, %%rdx\n"
            "    cmpb $16, 49(%%rsp); jne 3f\n"
            "    xor 8(%%rsi), %%rcx; or %%rcx, %%rdx; jmp 4f\n"
            "3:  movzbl 49(%%rsp), %%ecx; cmp $8, %%ecx; ja 9f\n"
            "    shl $3, %%ecx; neg %%ecx; shl %%cl, %%rdx\n"
            "4:  movabs %[to_load], %%rcx; test %%rcx, %%rdx; jnz 9f\n"
            "    cmpb %[load], 48(%%rsp); je 8f\n"
            "    movabs %[rights], %%rcx; test %%rcx, %%rdx; jnz 9f\n"
            "    testb %[scratch], (%%rsi); jnz 8f\n"

            /* A store must be neither logged nor the first to its line since the last mark. */
            "    cmp %[device], %%rax; jb 5f\n"
            "    cmpq $0, sd_recorder+%c[log](%%rip); jne 9f\n"
            "5:  movzbl 49(%%rsp), %%ecx; lea -1(%%rax,%%rcx), %%rcx\n"
            "    shr $6, %%rax; shr $6, %%rcx; cmp %%rax, %%rcx; jne 9f\n"
            "    mov sd_memory+%c[epochs](%%rip), %%rcx; mov (%%rcx,%%rax,8), %%rax\n"
            "    cmp sd_memory+%c[epoch](%%rip), %%rax; jne 9f\n"

            "8:  pop %%rsi; pop %%rdx; pop %%rcx; pop %%rax; add $127, %%al; sahf; pop %%rax\n"
            "    ret $8\n"
            "9:  pop %%rsi; pop %%rdx; pop %%rcx; pop %%rax; add $127, %%al; sahf; pop %%rax\n"
            "    jmp sd_instruction_entry\n"
            ".popsection\n"
            :
            : [start] "i"(offsetof(struct sd_memory, window.start)),
              [size] "i"(offsetof(struct sd_memory, window.size)),
              [epochs] "i"(offsetof(struct sd_memory, epochs)),
              [epoch] "i"(offsetof(struct sd_memory, epoch)),
              [has_mark] "i"(offsetof(struct sd_watch, has_mark)),
              [is_concurrent] "i"(offsetof(struct sd_watch, is_concurrent)),
              [on_device] "i"(offsetof(struct sd_watch, on_device)),
              [log] "i"(offsetof(struct sd_recorder, log)), [base] "n"(SD_MEMORY_BASE),
              [shadow] "n"(SD_SHADOW_BASE), [library] "i"(SD_LIBRARY_START),
              [device] "i"(SD_DEVICE_START), [rights] "n"(ONES * (SD_READABLE | SD_WRITABLE)),
              [to_load] "n"(ONES * (SD_READABLE | SD_UNDECIDED)), [scratch] "i"(SD_SCRATCH),
              [load] "i"(SD_DOES_LOAD));
}
