/* Zydis's decoder keeps all its state on the stack, and its library is bound when it is loaded. */
#include "sim/record/pmem/preload/decode.h"

#include <Zydis/Decoder.h>

enum {
    WIDEST_OPERAND = 512 /* Bits. Saved processor states are larger, and vary. */
};

static bool is_store_string(const ZydisDecodedInstruction *instruction)
{
    return instruction->mnemonic == ZYDIS_MNEMONIC_STOSB ||
           instruction->mnemonic == ZYDIS_MNEMONIC_STOSW ||
           instruction->mnemonic == ZYDIS_MNEMONIC_STOSD ||
           instruction->mnemonic == ZYDIS_MNEMONIC_STOSQ;
}

/* Zydis calls these writes, but they spare the bytes that a mask leaves out. */
static bool is_masked(const ZydisDecodedInstruction *instruction)
{
    return instruction->avx.mask.mode > ZYDIS_MASK_MODE_DISABLED ||
           instruction->mnemonic == ZYDIS_MNEMONIC_MASKMOVQ ||
           instruction->mnemonic == ZYDIS_MNEMONIC_MASKMOVDQU ||
           instruction->mnemonic == ZYDIS_MNEMONIC_VMASKMOVDQU;
}

/* A store that passes for a load costs only pruning, so just the plain moves count. */
static bool overwrites(const ZydisDecodedInstruction *instruction,
                       const ZydisDecodedOperand *operand)
{
    if (is_store_string(instruction))
        return true; /* A single step ends after each round. */
    return instruction->meta.category == ZYDIS_CATEGORY_DATAXFER &&
           operand->actions == ZYDIS_OPERAND_ACTION_WRITE && !is_masked(instruction);
}

/* The stack, which a push or a call also touches, is not in the pool. */
static bool may_be_in_pool(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
           !(operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
             operand->mem.base == ZYDIS_REGISTER_RSP);
}

/* The x87 may access a long operand in any order, and a string is too long to step through. */
static bool is_worth_sizing(const ZydisDecodedInstruction *instruction)
{
    return instruction->meta.isa_ext != ZYDIS_ISA_EXT_X87 &&
           (instruction->meta.category != ZYDIS_CATEGORY_STRINGOP || is_store_string(instruction));
}

struct access decode(const uint8_t *code)
{
    ZydisDecoder decoder;
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, code, ZYDIS_MAX_INSTRUCTION_LENGTH,
                                           &instruction, operands)) ||
        !is_worth_sizing(&instruction))
        return (struct access){0};
    const ZydisDecodedOperand *memory = NULL;
    for (size_t i = 0; i < instruction.operand_count; i++) {
        if (!may_be_in_pool(&operands[i]))
            continue;
        if (memory)
            return (struct access){0};
        memory = &operands[i];
    }
    /* A gather or a scatter has an operand of another type. */
    if (!memory || memory->mem.type != ZYDIS_MEMOP_TYPE_MEM || memory->size > WIDEST_OPERAND)
        return (struct access){0};
    return (struct access){.size = memory->size / 8U,
                           .overwrites = overwrites(&instruction, memory)};
}
