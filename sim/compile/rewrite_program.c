/* sim/compile/rewrite_program.c: reports the stores, flushes and fences of a program that runs for
 * real. */
#include "sim/compile/rewriter.h"

#include <string.h>

/* The C library's copies get hooks too. */
static void add_program_instruction(struct sd_rewriter *rewriter, const char *text)
{
    static const char *const renamed[][2] = {{"memcpy", "memcpy"},
                                             {"memmove", "memmove"},
                                             {"memset", "memset"},
                                             {"__asan_handle_no_return", "handle_no_return"}};
    const char *callee = rewriter->statement.operands + (*rewriter->statement.operands == '*');
    sd_rewriter_restore_prefixes(rewriter);
    for (size_t i = 0; i < SD_COUNT(renamed) && sd_starts_with(text, "call"); i++) {
        if (sd_starts_with(callee, renamed[i][0]) && strchr("@", callee[strlen(renamed[i][0])]))
            text = sd_arena_format(&rewriter->arena, "callq __sd_%s", renamed[i][1]);
    }
    sd_text_add(rewriter->output, "\t%s\n", text);
}

/* The callee may have no hooks, and overwrite the last store before it has been read. */
static void report_call(struct sd_rewriter *rewriter)
{
    unsigned label = rewriter->label_count++;
    sd_text_add(rewriter->output, "\tcmpb $0, __sd_is_recorded(%%rip)\n\tje .Lsd_call%u\n", label);
    sd_rewriter_report(rewriter, &(struct sd_effect){.does = SD_DOES_RETURN});
    sd_text_add(rewriter->output, ".Lsd_call%u:\n", label);
}

/* A program that runs by itself skips the hook. None of this changes the flags. */
static void report_program_store(struct sd_rewriter *rewriter, const char *text)
{
    struct sd_effect effect = sd_rewriter_unannounced(rewriter);
    if (effect.refused || (effect.does != SD_DOES_STORE && effect.does != SD_DOES_UPDATE) ||
        sd_rewriter_is_local(rewriter, &effect) || strstr(effect.address, "(%rip)"))
        return;
    unsigned label = rewriter->label_count++;
    sd_text_add(rewriter->output,
                "\tpushq %%rcx; movzbl __sd_is_observed(%%rip), %%ecx; jrcxz .Lsd_alone%u\n"
                "\tpopq %%rcx\n",
                label);
    sd_rewriter_report_plain(rewriter, text, &effect);
    sd_text_add(rewriter->output, "\tpushq %%rcx\n.Lsd_alone%u:\n\tpopq %%rcx\n", label);
}

/* One store of rcx elements at rdi. Multiplying by 256 takes three steps that keep the flags. */
static void report_program_repeat(struct sd_rewriter *rewriter, unsigned element)
{
    sd_text_add(rewriter->output,
                "\tpushq %%rdi; leaq (,%%rcx,%u), %%rdi\n"
                "\tleaq (,%%rdi,8), %%rdi; leaq (,%%rdi,8), %%rdi; leaq %d(,%%rdi,4), %%rdi\n"
                "\tpushq %%rdi; movq 8(%%rsp), %%rdi; callq sd_instruction_entry; popq %%rdi\n",
                element, SD_DOES_STORE);
}

void sd_rewrite_for_program(struct sd_rewriter *rewriter, const char *text,
                            const struct sd_effect *effect)
{
    bool is_reported = !effect->refused && rewriter->in_function &&
                       ((effect->does >= SD_DOES_STORE && effect->does <= SD_DOES_NT_STORE) ||
                        (effect->does >= SD_DOES_CLWB && effect->does <= SD_DOES_FENCE) ||
                        effect->does == SD_DOES_FULL_FENCE);
    if (is_reported && !rewriter->statement.handwritten && effect->does <= SD_DOES_NT_STORE &&
        !sd_rewriter_is_local(rewriter, effect))
        sd_rewriter_replace_store_hook(rewriter, NULL);
    if (is_reported)
        sd_rewriter_report(rewriter, effect);
    else if (effect->does == SD_DOES_REPEAT_MOVE || effect->does == SD_DOES_REPEAT_STORE)
        report_program_repeat(rewriter, effect->size);
    else if (!effect->refused && !effect->does && rewriter->in_function)
        report_program_store(rewriter, text);
    /* The linker rewrites the call for a thread-local variable together with what precedes it. */
    if (rewriter->in_function && sd_starts_with(text, "call") && !rewriter->statement.handwritten &&
        !strstr(text, "__sd_") && !strstr(text, "__tls_get_addr") && !strcasestr(text, "@tlscall"))
        report_call(rewriter);
    if (sd_starts_with(text, "call") || (effect->stores && !sd_rewriter_is_local(rewriter, effect)))
        rewriter->store_hook = strstr(text, "__sd_store") ? rewriter->output->count : 0;
    add_program_instruction(rewriter, text);
}
