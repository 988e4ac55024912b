#include "sim/record/pmem/unseen.h"

#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <unistd.h>

/* Flushes and fences are all 0F AE, and a ModRM byte whose middle field selects among them. */
enum {
    OPERAND_SIZE = 0x66,
    CALL = 0xe8,
    JUMP = 0xe9,
    POP_RDI = 0x5f,
    CLWB_OR_MFENCE = 6, /* Without the prefix and with memory, it is xsaveopt. */
    CLFLUSH_OR_SFENCE = 7,
    CONTEXT = 12 /* Bytes before the opcode that are looked at. */
};

static bool is_prefix(uint8_t byte)
{
    return byte == OPERAND_SIZE || byte == 0x3e || (byte & 0xf0) == 0x40;
}

/* The code is not decoded from its start, so the bytes may be the distance to a nearby address. */
static bool is_displacement(const uint8_t *opcode)
{
    uint8_t before = opcode[-1];
    bool takes_one = before == CALL || before == JUMP ||
                     ((before & 0xc7) == 0x05 && !is_prefix(before)) ||
                     (opcode[-2] == 0x0f && (before & 0xf0) == 0x80);
    return takes_one && (opcode[3] == 0x00 || opcode[3] == 0xff);
}

static const uint8_t *start_of(const uint8_t *opcode)
{
    const uint8_t *start = opcode;
    while (opcode - start < 3 && is_prefix(start[-1]))
        start--;
    return start;
}

/* By the call of its hook. */
static bool is_announced(const uint8_t *opcode)
{
    const uint8_t *start = start_of(opcode);
    return start[-1] == POP_RDI && start[-6] == CALL;
}

/* movnti of 8 bytes, movntdq or vmovntdq. The other forms are too short to be told from chance. */
static bool is_non_temporal(const uint8_t *opcode)
{
    if (opcode[0] == 0xc5)
        return (opcode[1] & 0x7b) == 0x79 && opcode[2] == 0xe7 && opcode[3] < 0xc0;
    return opcode[0] == 0x0f && opcode[2] < 0xc0 &&
           ((opcode[1] == 0xc3 && (opcode[-1] & 0xf8) == 0x48) ||
            (opcode[1] == 0xe7 && *start_of(opcode) == OPERAND_SIZE));
}

static void examine(const uint8_t *opcode, const char *module, struct sd_unseen *unseen)
{
    const uint8_t *start = start_of(opcode);
    unsigned selector = opcode[2] >> 3 & 7;
    if (is_announced(opcode) || is_displacement(opcode))
        return;
    if (opcode[2] == 0xf0 || opcode[2] == 0xf8)
        unseen->fence = module;
    else if (opcode[2] < 0xc0 && (selector == CLFLUSH_OR_SFENCE ||
                                  (selector == CLWB_OR_MFENCE &&
                                   memchr(start, OPERAND_SIZE, (size_t)(opcode - start)))))
        unseen->flush = module;
}

static void search_module(const char *module, struct sd_unseen *unseen)
{
    int file = open(module, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const Elf_Data *code = gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR
                                   ? elf_rawdata(section, NULL)
                                   : NULL;
        const uint8_t *bytes = code ? code->d_buf : NULL;
        for (size_t i = CONTEXT; bytes && i + 4 <= code->d_size; i++) {
            if (bytes[i] == 0x0f && bytes[i + 1] == 0xae)
                examine(bytes + i, module, unseen);
            else if (is_non_temporal(bytes + i) && !is_announced(bytes + i))
                unseen->flush = module;
        }
    }
    elf_end(elf);
    close(file);
}

struct sd_unseen sd_find_unseen(const struct sd_code_locations *locations)
{
    struct sd_unseen unseen = {0};
    struct sd_words modules = {0};
    SD_EACH(code, locations->all) {
        if (code->module)
            SD_PUSH(modules, code->module);
    }
    sd_words_sort(&modules);
    SD_EACH(module, modules)
        search_module(*module, &unseen);
    free(modules.items);
    return unseen;
}
