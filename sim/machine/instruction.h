/* sim/machine/instruction.h: how rewritten assembly reports an instruction. Compiled ports hold
 * these numbers, so they never change.
 *
 * The port pushes rdi, loads the operand's address into it, pushes `kind | size << 8` and calls
 * __sd_instruction, which preserves every other register and the flags. A plain load, store or
 * update may call __sd_access instead, in the same way.
 *
 * A load or a store that finds its line not ready (sim/machine/ready.h) jumps to __sd_miss, with
 * the address in rdi, `kind | size << 8` in esi, and where to go on in rdx. It clobbers as a call.
 */
#ifndef SD_SIM_MACHINE_INSTRUCTION_H
#define SD_SIM_MACHINE_INSTRUCTION_H

enum sd_instruction {
    SD_DOES_LOAD = 1,
    SD_DOES_STORE = 2,
    SD_DOES_UPDATE = 3,
    SD_DOES_LOCKED_UPDATE = 4,
    SD_DOES_NT_STORE = 5,
    SD_DOES_RETURN = 6, /* Or moves the stack pointer. In a real program: calls. */

    /* The hook replaces these instructions. */
    SD_DOES_CLWB = 7,
    SD_DOES_CLFLUSH = 8,
    SD_DOES_FENCE = 9,
    SD_DOES_REPEAT_MOVE = 10,
    SD_DOES_REPEAT_STORE = 11,
    SD_DOES_CPUID = 12,

    /* Returns from a function that may have copied into its arguments on the stack. */
    SD_DOES_RETURN_ARGUMENTS = 13,

    /* The hook replaces these too. */
    SD_DOES_FULL_FENCE = 14,

    /* The load with which the compiler begins a loop around a locked instruction. */
    SD_DOES_PEEK = 15,

    /* The hook replaces rdtsc and rdtscp. */
    SD_DOES_READ_COUNTER = 16,
    SD_DOES_READ_COUNTER_AND_CPU = 17,
};

#endif
