#include "sim/compile/rewriter.h"

#include <stdio.h>
#include <string.h>

/* `request` is the expression to push. */
static void call_hook(struct sd_rewriter *rewriter, const char *hook, const char *address,
                      const char *request)
{
    sd_text_add(rewriter->output, "\tpushq %%rdi\n");
    if (address[0])
        sd_text_add(rewriter->output, "\tleaq %s, %%rdi\n", address);
    if (strstr(address, "%rsp"))
        sd_text_add(rewriter->output, "\tleaq 8(%%rdi), %%rdi\n");
    sd_text_add(rewriter->output, "\tpushq $%s\n\tcallq %s\n\tpopq %%rdi\n", request,
                rewriter->is_program ? "sd_instruction_entry" : hook);
}

void sd_rewriter_report(struct sd_rewriter *rewriter, const struct sd_effect *effect)
{
    char request[16];
    snprintf(request, sizeof request, "%u", (unsigned)effect->does | effect->size << 8);
    call_hook(rewriter, "*__sd_instruction@GOTPCREL(%rip)", effect->address, request);
}

void sd_rewriter_report_plain(struct sd_rewriter *rewriter, const char *text,
                              const struct sd_effect *effect)
{
    char request[64];
    if (effect->size)
        snprintf(request, sizeof request, "%u", (unsigned)effect->does | effect->size << 8);
    else
        snprintf(
            request, sizeof request, "%u+256*" SD_WIDTH_SYMBOL "%zu", (unsigned)effect->does,
            sd_widths_ask(rewriter->widths, text, effect->address,
                          (struct sd_width_place){.file = rewriter->file, .line = rewriter->line}));
    call_hook(rewriter,
              effect->does == SD_DOES_PEEK ? "*__sd_instruction@GOTPCREL(%rip)"
                                           : "*__sd_access@GOTPCREL(%rip)",
              effect->address, request);
}

void sd_rewriter_replace_store_hook(struct sd_rewriter *rewriter, const char *kind)
{
    struct sd_text *output = rewriter->output;
    if (rewriter->store_hook == 0)
        return;
    char *rest = sd_strdup(output->items + rewriter->store_hook);
    char *name = strstr(rest, "store");
    output->count = rewriter->store_hook;
    rewriter->store_hook = 0;
    if (kind)
        sd_text_add(output, "%.*s%s%s", (int)(name - rest), rest, kind, name + strlen("store"));
    else
        sd_text_add(output, "%s", strchr(rest, '\n') + 1);
    free(rest);
}

bool sd_rewriter_is_local(const struct sd_rewriter *rewriter, const struct sd_effect *effect)
{
    return strstr(effect->address, "(%rsp)") || strstr(effect->address, "(%rbp)") ||
           (rewriter->function.has_base_pointer && strstr(effect->address, "(%rbx)"));
}

/* Constants, the table of imports, and parts of the frame that no copy can have reached. */
static bool is_beyond_doubt(const struct sd_rewriter *rewriter, const struct sd_effect *effect)
{
    const char *address = effect->address;
    if (rewriter->is_spill || strstr(address, "@GOTPCREL") ||
        (sd_starts_with(address, ".LCPI") && strstr(address, "(%rip)")))
        return true;
    return !rewriter->function.exposes_locals &&
           (strstr(address, "(%rsp)") || (address[0] == '-' && strstr(address, "(%rbp)")));
}

struct sd_effect sd_rewriter_unannounced(const struct sd_rewriter *rewriter)
{
    const struct sd_effect none = {0};
    bool has_hooks = rewriter->function.has_hooks;
    if (rewriter->statement.handwritten || (has_hooks && !rewriter->follows_assembly))
        return none;
    struct sd_effect effect = sd_plain_effect(&rewriter->statement);
    if (is_beyond_doubt(rewriter, &effect) || (has_hooks && effect.does == SD_DOES_LOAD))
        return none;
    if (effect.does == SD_DOES_LOAD && sd_starts_with(rewriter->statement.mnemonic, "mov") &&
        sd_is_exchange_next(rewriter->rest, rewriter->location))
        effect.does = SD_DOES_PEEK;
    return effect;
}

void sd_rewriter_restore_prefixes(struct sd_rewriter *rewriter)
{
    struct sd_statement *statement = &rewriter->statement;
    for (size_t i = 0; i < statement->byte_count; i++)
        sd_text_add(rewriter->output, "\t.byte %u\n", statement->bytes[i]);
    sd_text_add(rewriter->output, "%s%s", statement->locked ? "\tlock\n" : "",
                statement->repeated ? "\trep\n" : "");
    *statement = (struct sd_statement){.handwritten = statement->handwritten};
}
