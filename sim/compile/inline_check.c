#include "sim/compile/inline_check.h"

#include "sim/machine/memory.h"

#include <string.h>

/* The call would clobber rax, rcx and the flags anyway. The same for stores gains nothing. */
bool sd_inline_check(struct sd_text *output, const char *instruction, unsigned label)
{
    static const char *const loads[] = {[1] = "movzbl", [2] = "movzwl", [4] = "movl", [8] = "movq"};
    const char *name =
        sd_starts_with(instruction, "call") ? strstr(instruction, "__sd_load") : NULL;
    const char *suffix = name ? name + strlen("__sd_load") : "";
    unsigned size = (unsigned)(*suffix - '0');
    if (size >= SD_COUNT(loads) || !loads[size] || suffix[1] != '_')
        return false;
    sd_text_add(
        output,
        "\tmovq __sd_window@GOTPCREL(%%rip), %%rax; movq %%rdi, %%rcx; subq (%%rax), %%rcx\n"
        "\tcmpq 8(%%rax), %%rcx; jae .Lsd_hook%u\n"
        "\tmovq 16(%%rax), %%rcx; %s (%%rdi,%%rcx), %s\n",
        label, loads[size], size == 8 ? "%rcx" : "%ecx");
    if (size == 8) {
        sd_text_add(output, "\tandq 24(%%rax), %%rcx; cmpq 32(%%rax), %%rcx\n");
    } else {
        unsigned ones = 0x01010101U >> (32 - 8 * size);
        sd_text_add(output, "\tandl $%u, %%ecx; cmpl $%u, %%ecx\n",
                    ones * (SD_READABLE | SD_UNDECIDED), ones * SD_READABLE);
    }
    sd_text_add(output, "\tje .Lsd_past%u\n.Lsd_hook%u:\n", label, label);
    return true;
}
