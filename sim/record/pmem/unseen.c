#include "sim/record/pmem/unseen.h"

#include <Zydis/Decoder.h>
#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

enum {
    POP_RDI = 0x5f
};

static void examine(ZydisMnemonic mnemonic, const char *module, struct sd_unseen *unseen)
{
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_SFENCE:
    case ZYDIS_MNEMONIC_MFENCE:
        unseen->fence = module;
        break;
    case ZYDIS_MNEMONIC_CLFLUSH:
    case ZYDIS_MNEMONIC_CLFLUSHOPT:
    case ZYDIS_MNEMONIC_CLWB:
    case ZYDIS_MNEMONIC_MOVNTI:
    case ZYDIS_MNEMONIC_MOVNTQ:
    case ZYDIS_MNEMONIC_MOVNTDQ:
    case ZYDIS_MNEMONIC_MOVNTPS:
    case ZYDIS_MNEMONIC_MOVNTPD:
    case ZYDIS_MNEMONIC_MOVNTSS:
    case ZYDIS_MNEMONIC_MOVNTSD:
    case ZYDIS_MNEMONIC_VMOVNTDQ:
    case ZYDIS_MNEMONIC_VMOVNTPS:
    case ZYDIS_MNEMONIC_VMOVNTPD:
    case ZYDIS_MNEMONIC_MASKMOVQ:
    case ZYDIS_MNEMONIC_MASKMOVDQU:
    case ZYDIS_MNEMONIC_VMASKMOVDQU:
    case ZYDIS_MNEMONIC_MOVDIRI:
    case ZYDIS_MNEMONIC_MOVDIR64B:
        unseen->flush = module;
        break;
    default:
        break;
    }
}

void sd_search_code(const uint8_t *code, size_t size, const char *module, struct sd_unseen *unseen)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
    /* `sundew cc` announces an instruction by a call of its hook, and then restores rdi. */
    bool follows_call = false;
    bool is_announced = false;
    for (size_t offset = 0; offset < size;) {
        ZydisDecodedInstruction instruction;
        if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, code + offset, size - offset,
                                                      &instruction)))
            instruction = (ZydisDecodedInstruction){.length = 1}; /* Data or padding. */
        if (!is_announced)
            examine(instruction.mnemonic, module, unseen);
        is_announced = follows_call && code[offset] == POP_RDI;
        follows_call = instruction.mnemonic == ZYDIS_MNEMONIC_CALL;
        offset += instruction.length;
    }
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
        if (code && code->d_buf)
            sd_search_code(code->d_buf, code->d_size, module, unseen);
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
