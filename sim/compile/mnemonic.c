#include "sim/compile/mnemonic.h"

#include "base/text.h"

#include <stdio.h>
#include <string.h>

/* Lists are separated by spaces. A final ? allows a size suffix, and a final * any ending. */

/* Compiled code may hold these through intrinsics, and no hook announces them. */
static const char unseen[] =
    "vgather* vpgather* vscatter* vpscatter* vmaskmov* vpmaskmov* maskmov* vcompress* vpcompress* "
    "vexpand* vpexpand* movdir* enqcmd* movntq movntss movntsd xsave* xrstor* fxsave* fxrstor* "
    "tile* ldtilecfg sttilecfg clzero xbegin xend xabort rdpmc rdpid rdrand* rdseed* "
    "syscall sysenter int wbinvd wbnoinvd xgetbv aadd? aand? aor? axor? cmpnexadd cmpexadd";

/* Inline assembly may use these and the flushes and fences, and nothing else. */
static const char without_access[] = "lea? nop? prefetch* cldemote";
static const char register_only[] =
    "j* loop* pause lfence ud2 cld clc stc cmc cltq cqto cltd cwtl bswap? movabs? vzeroupper "
    "pxor vpxor xorps vxorps cmov* rol? ror? movd movq vmovd vmovq pshuf* vpbroadcast* punpck*";
static const char moves[] = "mov? movdq* movup* movap* vmovdq* vmovup* vmovap*";
static const char reading[] =
    "cmp? test? mul? imul? div? idiv? bsf? bsr? popcnt? lzcnt? tzcnt? crc32? lddqu vlddqu movntdqa "
    "vmovntdqa movzb? movzw? movsbw movsbl movsbq movswl movswq movslq";
static const char updating[] =
    "add? adc? sub? sbb? and? or? xor? not? neg? inc? dec? shl? shr? sar? "
    "xadd? xchg? cmpxchg? cmpxchg8b cmpxchg16b";
static const char bit_tests[] = "bt? bts? btr? btc?";
static const char streaming[] = "movnti? movntdq movntps movntpd vmovntdq vmovntps vmovntpd";

/* What else the compiler emits with memory as the last operand. As any other, memory is read. */
static const char also_reading[] = "bt? push? call? jmp? fld* fild* fadd* fsub* fmul* fdiv* fcom* "
                                   "fiadd* fisub* fimul* fidiv* ficom* ldmxcsr vldmxcsr";
static const char also_updating[] = "rol? ror? rcl? rcr? sal? shld? shrd? bts? btr? btc?";
static const char storing[] = "mov* vmov* kmov* set* fst* fist* fnst* pextr* vpextr* extractps "
                              "vextract* vcvtps2ph vpmov* stmxcsr vstmxcsr";

static bool is_one_of(const char *mnemonic, const char *list)
{
    while (*list) {
        size_t length = strcspn(list, " ?*");
        const char *rest = mnemonic + length;
        if (strncmp(mnemonic, list, length) == 0 &&
            (*rest == '\0' || list[length] == '*' ||
             (list[length] == '?' && strchr("bwlq", *rest) && rest[1] == '\0')))
            return true;
        list += length + strspn(list + length, " ?*");
    }
    return false;
}

/* Copies the operand that is neither a register nor a constant. True if it is the last one. */
static bool find_address(const char *operands, struct sd_effect *effect)
{
    bool last = false;
    while (*operands) {
        size_t length = 0;
        for (bool inside = false; operands[length] && (inside || operands[length] != ','); length++)
            inside = operands[length] == '(' || (inside && operands[length] != ')');
        bool is_register = operands[0] == '%' && !memchr(operands, ':', length);
        if (!is_register && operands[0] != '$' && operands[0] != '{') {
            snprintf(effect->address, sizeof effect->address, "%.*s", (int)length, operands);
            last = operands[length] == '\0';
        }
        operands += length + strspn(operands + length, ", \t");
    }
    return last;
}

static unsigned size_of_letter(char letter)
{
    switch (letter) {
    case 'b':
        return 1;
    case 'w':
        return 2;
    case 'l':
        return 4;
    case 'q':
        return 8;
    default:
        return 0;
    }
}

static unsigned operand_size(const struct sd_statement *statement)
{
    const char *mnemonic = statement->mnemonic;
    if (is_one_of(mnemonic, "cmpxchg8b cmpxchg16b"))
        return mnemonic[7] == '8' ? 8 : 16;
    if (is_one_of(mnemonic, "movzb? movzw? movsb? movsw? movsl?"))
        return size_of_letter(mnemonic[4]);
    if (is_one_of(mnemonic, "movd vmovd"))
        return 4;
    if (is_one_of(mnemonic, "movq vmovq") || !strstr(statement->operands, "mm"))
        return size_of_letter(mnemonic[strlen(mnemonic) - 1]);
    if (strstr(statement->operands, "%zmm"))
        return 64;
    if (strstr(statement->operands, "%ymm"))
        return 32;
    return strstr(statement->operands, "%xmm") ? 16
                                               : size_of_letter(mnemonic[strlen(mnemonic) - 1]);
}

/* A 0x66 prefix turns clflush into clflushopt, and xsaveopt into clwb. A 0x3e prefix is padding. */
static enum sd_instruction prefixed_flush(const struct sd_statement *statement)
{
    uint8_t prefix = statement->byte_count == 1 ? statement->bytes[0] : 0;
    if (prefix == 0x66 && is_one_of(statement->mnemonic, "clflush xsaveopt"))
        return SD_DOES_CLWB;
    return prefix == 0x3e && is_one_of(statement->mnemonic, "clflush") ? SD_DOES_CLFLUSH : 0;
}

/* Instructions that the hook replaces. */
static enum sd_instruction replaced(const struct sd_statement *statement)
{
    const char *mnemonic = statement->mnemonic;
    if (statement->byte_count > 0)
        return prefixed_flush(statement);
    if (is_one_of(mnemonic, "clwb clflushopt"))
        return SD_DOES_CLWB;
    if (is_one_of(mnemonic, "clflush"))
        return SD_DOES_CLFLUSH;
    if (is_one_of(mnemonic, "sfence mfence"))
        return mnemonic[0] == 'm' ? SD_DOES_FULL_FENCE : SD_DOES_FENCE;
    if (statement->repeated && is_one_of(mnemonic, "movs?"))
        return SD_DOES_REPEAT_MOVE;
    if (statement->repeated && is_one_of(mnemonic, "stos?"))
        return SD_DOES_REPEAT_STORE;
    if (is_one_of(mnemonic, "rdtsc rdtscp"))
        return mnemonic[5] == 'p' ? SD_DOES_READ_COUNTER_AND_CPU : SD_DOES_READ_COUNTER;
    return is_one_of(mnemonic, "cpuid") ? SD_DOES_CPUID : 0;
}

/* Returns false if the instruction is not understood. */
static bool classify_handwritten(const struct sd_statement *statement, bool stores,
                                 struct sd_effect *effect)
{
    const char *mnemonic = statement->mnemonic;
    if (is_one_of(mnemonic, without_access))
        return true;
    if (is_one_of(mnemonic, "j* loop*"))
        return statement->operands[0] != '*';
    bool moving = is_one_of(mnemonic, moves) || is_one_of(mnemonic, "movd vmovd vmovq");
    bool known = moving || is_one_of(mnemonic, reading) || is_one_of(mnemonic, updating) ||
                 is_one_of(mnemonic, bit_tests);
    if (!effect->address[0])
        return known || is_one_of(mnemonic, register_only) || is_one_of(mnemonic, "set*");
    if (is_one_of(mnemonic, "set*")) {
        effect->does = SD_DOES_STORE;
        effect->size = 1;
        return true;
    }
    if (!stores || is_one_of(mnemonic, reading) || is_one_of(mnemonic, "bt?"))
        effect->does = SD_DOES_LOAD;
    else
        effect->does = moving ? SD_DOES_STORE : SD_DOES_UPDATE;
    return known;
}

struct sd_effect sd_statement_effect(const struct sd_statement *statement)
{
    const char *mnemonic = statement->mnemonic;
    struct sd_effect effect = {.does = replaced(statement), .size = operand_size(statement)};
    bool stores = find_address(statement->operands, &effect);
    bool in_memory = strchr(effect.address, '(') != NULL;
    effect.stores = stores && in_memory &&
                    (is_one_of(mnemonic, "mov* vmov* set* fst*") || is_one_of(mnemonic, updating));
    if (effect.does == SD_DOES_REPEAT_MOVE || effect.does == SD_DOES_REPEAT_STORE) {
        effect.address[0] = '\0';
        return effect;
    }
    effect.refused = strstr(statement->operands, "%fs:") || strstr(statement->operands, "%gs:") ||
                     strstr(statement->operands, "@TLS");
    if (effect.does || effect.refused)
        return effect;

    if (effect.address[0] && (statement->locked || is_one_of(mnemonic, "xchg?")))
        effect.does = SD_DOES_LOCKED_UPDATE;
    else if (is_one_of(mnemonic, streaming))
        effect.does = SD_DOES_NT_STORE;
    else if (statement->handwritten)
        effect.refused = !classify_handwritten(statement, stores, &effect);
    else if (is_one_of(mnemonic, "lddqu vlddqu"))
        effect.does = SD_DOES_LOAD;

    /* With a register for its bit number, a bit test reaches beyond its operand. */
    bool far_bit = statement->handwritten && effect.address[0] && is_one_of(mnemonic, bit_tests) &&
                   statement->operands[0] != '$';
    bool spill = !statement->handwritten &&
                 (strstr(effect.address, "(%rsp)") || strstr(effect.address, "(%rbp)") ||
                  strstr(effect.address, "(%rip)"));
    bool partial =
        in_memory && !spill &&
        (strstr(statement->operands, "{%k") || (stores && is_one_of(mnemonic, "vpmov*")));
    effect.refused = effect.refused || far_bit || partial || is_one_of(mnemonic, unseen) ||
                     statement->byte_count > 0 || (effect.does && effect.size == 0) ||
                     (statement->repeated && !is_one_of(mnemonic, "nop bsf? ret?"));
    return effect;
}

struct sd_effect sd_plain_effect(const struct sd_statement *statement)
{
    const char *mnemonic = statement->mnemonic;
    bool is_indirect = statement->operands[0] == '*';
    struct sd_effect effect = {0};
    bool is_last = find_address(statement->operands + is_indirect, &effect);
    if (!effect.address[0] || is_one_of(mnemonic, without_access) ||
        (!is_indirect && is_one_of(mnemonic, "j* loop* call?")))
        return (struct sd_effect){0};
    char *decoration = strchr(effect.address, '{');
    bool is_masked = decoration && decoration[1] == '%';
    if (decoration)
        decoration[decoration[-1] == ' ' ? -1 : 0] = '\0';

    if (!is_last || is_one_of(mnemonic, reading) || is_one_of(mnemonic, also_reading))
        effect.does = SD_DOES_LOAD;
    else if (is_masked || is_one_of(mnemonic, updating) || is_one_of(mnemonic, also_updating))
        effect.does = SD_DOES_UPDATE;
    else if (is_one_of(mnemonic, storing))
        effect.does = SD_DOES_STORE;
    effect.refused = !effect.does || is_one_of(mnemonic, "movabs?") ||
                     strchr(statement->operands, ':') ||
                     strlen(effect.address) == sizeof effect.address - 1;
    if (is_one_of(mnemonic, "movb movw movl movq cmpb cmpw cmpl cmpq"))
        effect.size = size_of_letter(mnemonic[3]);
    return effect;
}

struct sd_effect sd_bytes_effect(const uint8_t *bytes, size_t count)
{
    static const char *const registers[] = {"rax", "rcx", "rdx", "rbx", NULL, NULL, "rsi", "rdi"};
    struct sd_effect effect = {0};
    if (count == 2 && memcmp(bytes, "\x0f\x31", count) == 0)
        effect.does = SD_DOES_READ_COUNTER;
    if (count == 3 && memcmp(bytes, "\x0f\x01\xf9", count) == 0)
        effect.does = SD_DOES_READ_COUNTER_AND_CPU;
    bool prefixed = count == 4 && bytes[0] == 0x66;
    bytes += prefixed;
    if (count - prefixed != 3 || bytes[0] != 0x0f || bytes[1] != 0xae)
        return effect;
    uint8_t operation = bytes[2] & 0xf8; /* ModRM without its register. */
    if (!prefixed && (bytes[2] == 0xf8 || bytes[2] == 0xf0))
        effect.does = bytes[2] == 0xf0 ? SD_DOES_FULL_FENCE : SD_DOES_FENCE;
    if (registers[bytes[2] & 7] && (operation == 0x38 || (prefixed && operation == 0x30))) {
        effect.does = prefixed ? SD_DOES_CLWB : SD_DOES_CLFLUSH;
        snprintf(effect.address, sizeof effect.address, "(%%%s)", registers[bytes[2] & 7]);
    }
    return effect;
}
