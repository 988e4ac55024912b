/* sim/record/pmem/preload/decode.h: how much memory an x86-64 instruction touches. */
#ifndef SD_SIM_RECORD_PMEM_PRELOAD_DECODE_H
#define SD_SIM_RECORD_PMEM_PRELOAD_DECODE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct access {
    size_t size;     /* Of its one memory operand. 0 if there are several, or if in doubt. */
    bool overwrites; /* It stores exactly so many bytes, and loads none. */
};

/* Safe in a signal handler. It reads no byte past the instruction. */
struct access decode(const uint8_t *code);

#endif
