#include "sim/compile/inline_check.h"

#include "base/file.h"
#include "sim/machine/instruction.h"
#include "sim/machine/memory.h"

#include <string.h>

/* The call would clobber rax, rcx and the flags anyway. The same for stores gains nothing in
 * a small port. */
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

/* ---- Ready lines ---- */

static const struct hook {
    const char *name;
    enum sd_instruction does;
    unsigned size;
} hooks[] = {{"__sd_load1_", SD_DOES_LOAD, 1},   {"__sd_load2_", SD_DOES_LOAD, 2},
             {"__sd_load4_", SD_DOES_LOAD, 4},   {"__sd_load8_", SD_DOES_LOAD, 8},
             {"__sd_store1_", SD_DOES_STORE, 1}, {"__sd_store2_", SD_DOES_STORE, 2},
             {"__sd_store4_", SD_DOES_STORE, 4}, {"__sd_store8_", SD_DOES_STORE, 8}};

/* The index of the hook that the line calls, or their count. */
static size_t hook_called_by(const char *line)
{
    const char *name = sd_starts_with(line, "\tcall") ? strstr(line, "__sd_") : NULL;
    size_t index = 0;
    while (index < SD_COUNT(hooks) && !(name && sd_starts_with(name, hooks[index].name)))
        index++;
    return index;
}

/* A large program runs each of these too seldom for its branch to be predicted, so the usual case
 * takes none. The mask lets through only an aligned access, which cannot cross a line. */
static void add_test(struct sd_text *output, size_t index, unsigned label)
{
    const struct hook *hook = &hooks[index];
    sd_text_add(output,
                "\tmovq __sd_ready_to_%s@GOTPCREL(%%rip), %%rcx; movl %%edi, %%eax\n"
                "\tshrl $6, %%eax; movq (%%rcx,%%rax,8), %%rax; leaq .Lsd_ready%u(%%rip), %%rdx\n"
                "\txorq %%rdi, %%rax; andq $%d, %%rax; jne .Lsd_miss%zu\n.Lsd_ready%u:\n",
                hook->does == SD_DOES_LOAD ? "load" : "store", label, (int)hook->size - 1 - SD_LINE,
                index, label);
}

void sd_inline_ready_lines(struct sd_text *assembly, size_t start)
{
    char *input = sd_strdup(sd_text_string(assembly) + start);
    bool is_used[SD_COUNT(hooks)] = {0};
    unsigned label = 0;
    assembly->count = start;
    for (char *rest = input, *line; (line = sd_next_line(&rest));) {
        size_t index = hook_called_by(line);
        if (index == SD_COUNT(hooks)) {
            sd_text_add(assembly, "%s\n", line);
            continue;
        }
        add_test(assembly, index, label++);
        is_used[index] = true;
    }
    for (size_t i = 0; i < SD_COUNT(hooks); i++) {
        if (is_used[i])
            sd_text_add(
                assembly,
                "\t.text\n.Lsd_miss%zu:\n\tmovl $%u, %%esi; jmpq *__sd_miss@GOTPCREL(%%rip)\n", i,
                (unsigned)hooks[i].does | hooks[i].size << 8);
    }
    free(input);
}
