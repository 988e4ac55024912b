/* Inline assembly delivers a value through each kind of operand. Only -DFIXED flushes it. */
#include "units.h"

struct record {
    _Alignas(64) uint64_t value;
    _Alignas(64) uint64_t valid;
};

static void publish(struct record *record)
{
#ifdef FIXED
    sundew_persist(&record->value, sizeof record->value);
#endif
    record->valid = 1;
    sundew_persist(&record->valid, sizeof record->valid);
}

static void check(const struct record *record, bool has_returned)
{
    assert(record->valid ? record->value == 42 : !has_returned);
}

#define OPERAND(name, ...)                                                                         \
    static void name(struct record *record)                                                        \
    {                                                                                              \
        __asm__ volatile(__VA_ARGS__);                                                             \
        publish(record);                                                                           \
    }                                                                                              \
    UNIT(name, sizeof(struct record), check)

OPERAND(register_or_memory, "orq $42, %0" : "+rm"(record->value))
OPERAND(general, "orq $42, %0" : "+g"(record->value))
OPERAND(narrow, "orb $42, %0" : "+qm"(*(uint8_t *)&record->value))
OPERAND(tied, "" : "=rm"(record->value) : "0"(UINT64_C(42)))
OPERAND(vector, "" : "=xm"(*(double *)&record->value) : "0"(42 * __DBL_DENORM_MIN__))
OPERAND(second, "orq $42, %1" : "+rm"(record->valid), "+rm"(record->value))
