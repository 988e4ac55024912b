#include "sim/compile/assembly.h"

#include "base/file.h"
#include "sim/compile/inline_check.h"
#include "sim/compile/rewriter.h"

#include <stdio.h>
#include <string.h>

static void close_block(struct sd_rewriter *rewriter)
{
    if (!rewriter->block_open)
        return;
    unsigned block = rewriter->block_count++;
    rewriter->block_open = false;
    sd_text_add(rewriter->output, ".Lsd_end%u:\n", block);
    /* The linker keeps one copy of an inline function, and must drop the others' entries too. */
    if (rewriter->group)
        sd_text_add(&rewriter->table, "\t.pushsection sundew_blocks,\"aG\",@progbits,%s,comdat\n",
                    rewriter->group);
    sd_text_add(&rewriter->table, "\t.long .Lsd_start%u-., .Lsd_end%u-.+4, ", block, block);
    if (rewriter->coverage)
        sd_text_add(&rewriter->table, ".Lsd_flags+%u-.+8\n", block);
    else
        sd_text_add(&rewriter->table, "0\n");
    if (rewriter->group)
        sd_text_add(&rewriter->table, "\t.popsection\n");
}

static void open_block(struct sd_rewriter *rewriter)
{
    if (rewriter->block_open || !rewriter->in_function || rewriter->is_program)
        return;
    rewriter->block_open = true;
    sd_text_add(rewriter->output, ".Lsd_start%u:\n", rewriter->block_count);
    if (rewriter->coverage)
        sd_text_add(rewriter->output, "\tmovb $1, .Lsd_flags+%u(%%rip)\n", rewriter->block_count);
}

/* Undecided bytes in a dying frame must go, because the compiler reuses it without hooks. */
static void report_return(struct sd_rewriter *rewriter, const char *instruction)
{
    if (rewriter->function.exposes_arguments) {
        sd_rewriter_report(rewriter, &(struct sd_effect){.does = SD_DOES_RETURN_ARGUMENTS});
        return;
    }
    unsigned label = rewriter->label_count++;
    sd_text_add(rewriter->output,
                "\tmovq __sd_lowest_stack_symbol@GOTPCREL(%%rip), %%r11\n"
                "\tcmpq (%%r11), %%rsp\n\tja .Lsd_return%u\n\t%s\n.Lsd_return%u:\n",
                label, instruction, label);
    sd_rewriter_report(rewriter, &(struct sd_effect){.does = SD_DOES_RETURN});
}

static void correct_store_hook(struct sd_rewriter *rewriter, const struct sd_effect *effect)
{
    /* A local may have no hook at all, and an atomic that changes nothing becomes a bare fence. */
    bool local = sd_rewriter_is_local(rewriter, effect);
    bool locked = effect->does == SD_DOES_LOCKED_UPDATE;
    if ((locked && local) || strcmp(rewriter->statement.mnemonic, "mfence") == 0)
        sd_rewriter_replace_store_hook(rewriter, "update");
    else if (locked)
        sd_rewriter_replace_store_hook(rewriter, "peek");
    else if (effect->does == SD_DOES_NT_STORE && !local)
        sd_rewriter_replace_store_hook(rewriter, NULL);
    else if (effect->stores && !local)
        rewriter->store_hook = 0; /* This is the store that it announced. */
}

static void refuse(struct sd_rewriter *rewriter, const char *what)
{
    struct sd_statement *statement = &rewriter->statement;
    const char *advice = "write it in C, or with sundew/pm.h";
    if (!statement->handwritten && (strstr(what, "{%k") || sd_starts_with(what, "vpmov")))
        advice = "compile with -mno-avx512f";
    struct sd_error refusal;
    sd_error_set(&refusal, "Sundew cannot simulate `%.100s`; %s\n", what, advice);
    sd_error_locate(&refusal, rewriter->file, rewriter->line);
    if (!strstr(sd_text_string(rewriter->refusals), refusal.message))
        sd_text_add(rewriter->refusals, "%s", refusal.message);
    rewriter->refusal_count++;
    *statement = (struct sd_statement){.handwritten = statement->handwritten};
}

/* Notes lock and rep, and returns what follows them. */
static char *take_prefixes(struct sd_statement *statement, char *text)
{
    for (;;) {
        size_t length = strcspn(text, " \t;");
        if (length == 4 && sd_starts_with(text, "lock"))
            statement->locked = true;
        else if (length == 3 && sd_starts_with(text, "rep"))
            statement->repeated = true;
        else
            return text;
        text += length + strspn(text + length, " \t;");
    }
}

static void rewrite_instruction(struct sd_rewriter *rewriter, char *text)
{
    struct sd_statement *statement = &rewriter->statement;
    text = take_prefixes(statement, text);
    if (*text == '\0')
        return;
    size_t length = strcspn(text, " \t");
    snprintf(statement->mnemonic, sizeof statement->mnemonic, "%.*s", (int)length, text);
    statement->operands = text + length + strspn(text + length, " \t");
    if (text[length])
        text[length] = ' ';
    struct sd_effect effect = sd_statement_effect(statement);
    if (sd_starts_with(text, "call"))
        rewriter->follows_assembly = false;
    if (rewriter->is_program) {
        sd_rewrite_for_program(rewriter, text, &effect);
        return;
    }
    struct sd_effect plain =
        effect.does ? (struct sd_effect){0} : sd_rewriter_unannounced(rewriter);
    open_block(rewriter);
    if (effect.refused || plain.refused || !rewriter->in_function) {
        refuse(rewriter, text);
        sd_text_add(rewriter->output, "\tud2\n");
        return;
    }

    if (!statement->handwritten)
        correct_store_hook(rewriter, &effect);
    if (effect.does)
        sd_rewriter_report(rewriter, &effect);
    /* A push may land where a copy has left the undecided bytes of an earlier argument. */
    if (sd_starts_with(text, "push") && !rewriter->function.has_hooks &&
        rewriter->function.exposes_stack_top)
        sd_rewriter_report(rewriter, &(struct sd_effect){.does = SD_DOES_RETURN});
    if (plain.does)
        sd_rewriter_report_plain(rewriter, text, &plain);
    if (sd_starts_with(text, "ret"))
        report_return(rewriter, text);
    bool is_checked_inline = !statement->handwritten && !rewriter->tests_ready_lines &&
                             sd_inline_check(rewriter->output, text, rewriter->label_count);
    if (sd_starts_with(text, "call") || statement->handwritten)
        rewriter->store_hook = strstr(text, "__sd_store") ? rewriter->output->count : 0;
    if (effect.does < SD_DOES_CLWB)
        sd_text_add(rewriter->output, "\t%s%s%s\n", statement->locked ? "lock " : "",
                    statement->repeated ? "rep; " : "", text);
    if (is_checked_inline)
        sd_text_add(rewriter->output, ".Lsd_past%u:\n", rewriter->label_count++);
    /* The end of a variable-length array. */
    if (sd_starts_with(text, "movq") && sd_ends_with(text, ", %rsp") && !strstr(text, "%rbp,"))
        sd_rewriter_report(rewriter, &(struct sd_effect){.does = SD_DOES_RETURN});
    if (text[0] == 'j' && !statement->handwritten)
        close_block(rewriter);
    *statement = (struct sd_statement){.handwritten = statement->handwritten};
}

static void take_byte(struct sd_rewriter *rewriter, const char *text)
{
    struct sd_statement *statement = &rewriter->statement;
    if (statement->byte_count == SD_PREFIX_BYTE_LIMIT && rewriter->is_program)
        sd_rewriter_restore_prefixes(rewriter);
    if (statement->byte_count == SD_PREFIX_BYTE_LIMIT)
        refuse(rewriter, ".byte");
    statement->bytes[statement->byte_count++] = (uint8_t)strtol(text + strlen(".byte"), NULL, 0);
    struct sd_effect effect = sd_bytes_effect(statement->bytes, statement->byte_count);
    if (effect.does) {
        open_block(rewriter);
        if (!rewriter->is_program || effect.does < SD_DOES_READ_COUNTER)
            sd_rewriter_report(rewriter, &effect);
        if (rewriter->is_program)
            sd_rewriter_restore_prefixes(rewriter);
        statement->byte_count = 0;
    }
}

/* .file NUMBER ["FOLDER"] "NAME" ... Returns the directive to assemble. */
static const char *note_file(struct sd_rewriter *rewriter, const char *text)
{
    char *rest;
    size_t number = strtoul(text + strlen(".file"), &rest, 10);
    const char *end = strrchr(rest, '"');
    const char *start = end ? memrchr(rest, '"', (size_t)(end - rest)) : NULL;
    if (rest == text + strlen(".file") || !start || number > SD_FILE_LIMIT)
        return text;
    while (rewriter->files.count <= number)
        SD_PUSH(rewriter->files, "");
    const char *name = sd_arena_substring(&rewriter->arena, start + 1, (size_t)(end - start - 1));
    rewriter->files.items[number] = name;
    /* Clang 14 lists a source that is spelled ./NAME twice. Its assembler then takes the second
     * for file 0, whatever the folder, and leaves that number unassigned. */
    if (number == 0 || name[0] == '/' || strcmp(name, rewriter->files.items[0]) != 0)
        return text;
    return sd_arena_format(&rewriter->arena, "%.*s./%s", (int)(start + 1 - text), text, start + 1);
}

static void note_location(struct sd_rewriter *rewriter, const char *text)
{
    char *rest;
    size_t file = strtoul(text, &rest, 10);
    long line = strtol(rest, NULL, 10);
    rewriter->location = text;
    if (line > 0 && file < rewriter->files.count && rewriter->files.items[file][0]) {
        rewriter->file = rewriter->files.items[file];
        rewriter->line = line;
    }
}

/* .section NAME,"FLAGS",@progbits,GROUP,comdat */
static const char *group_of(struct sd_arena *arena, const char *section)
{
    const char *end = strstr(section, ",comdat");
    const char *comma = end ? memrchr(section, ',', (size_t)(end - section)) : NULL;
    return comma ? sd_arena_substring(arena, comma + 1, (size_t)(end - comma - 1)) : NULL;
}

static bool is_directive(const char *text, const char *name)
{
    return sd_starts_with(text, name) && strchr(" \t", text[strlen(name)]);
}

static void rewrite_directive(struct sd_rewriter *rewriter, const char *text)
{
    static const char *const harmless[] = {".p2align", ".globl", ".weak", ".hidden",
                                           ".type",    ".size",  ".set",  ".symver"};
    bool emits_code = rewriter->statement.handwritten && rewriter->in_code;
    if (is_directive(text, ".file")) {
        text = note_file(rewriter, text);
    } else if (is_directive(text, ".loc")) {
        note_location(rewriter, text + strlen(".loc"));
    } else if (is_directive(text, ".section")) {
        rewriter->in_code = strstr(text, ".text") || strstr(text, "\"ax");
        rewriter->group = group_of(&rewriter->arena, text);
    } else if (is_directive(text, ".text") || is_directive(text, ".data") ||
               is_directive(text, ".bss")) {
        rewriter->in_code = text[1] == 't';
        rewriter->group = NULL;
    } else if (emits_code && is_directive(text, ".byte")) {
        take_byte(rewriter, text);
        return;
    } else if (emits_code && rewriter->is_program) {
        sd_rewriter_restore_prefixes(rewriter);
    } else if (emits_code && !sd_starts_with(text, ".cfi_")) {
        size_t i = 0;
        while (i < SD_COUNT(harmless) && !is_directive(text, harmless[i]))
            i++;
        if (i == SD_COUNT(harmless)) {
            refuse(rewriter, text);
            return;
        }
    } else if (is_directive(text, ".type") && strstr(text, "@function")) {
        rewriter->in_function = true;
    }
    sd_text_add(rewriter->output, "\t%s\n", text);
}

static void rewrite_line(struct sd_rewriter *rewriter, char *line)
{
    struct sd_statement *statement = &rewriter->statement;
    char *text = line + strspn(line, " \t");
    if (*text == '#') {
        if (strcmp(text, "#APP") == 0 || strstr(text, "Start of file scope inline assembly"))
            statement->handwritten = true;
        if (strcmp(text, "#NO_APP") != 0 && !strstr(text, "End of file scope inline assembly"))
            return;
        statement->handwritten = false;
        rewriter->follows_assembly = rewriter->in_function;
        if (rewriter->is_program)
            sd_rewriter_restore_prefixes(rewriter);
        if (statement->byte_count)
            refuse(rewriter, ".byte");
        if (statement->locked || statement->repeated)
            refuse(rewriter, "a lone prefix");
        return;
    }
    if (text == line) { /* A label or an assignment. */
        if (sd_starts_with(text, ".LBB") || sd_starts_with(text, ".Lfunc_end"))
            close_block(rewriter);
        if (sd_starts_with(text, ".Lfunc_end")) {
            rewriter->in_function = false;
            rewriter->store_hook = 0;
            rewriter->follows_assembly = false;
        }
        sd_text_add(rewriter->output, "%s\n", text);
        return;
    }
    if (*text == '.') {
        rewrite_directive(rewriter, text);
        return;
    }
    size_t length = strcspn(text, "#");
    rewriter->is_spill = strstr(text + length, " Spill") || strstr(text + length, " Reload");
    while (length > 0 && strchr(" \t", text[length - 1]))
        length--;
    text[length] = '\0';
    rewrite_instruction(rewriter, text);
}

bool sd_assembly_rewrite(char *input, const char *name, enum sd_code code, bool tests_ready_lines,
                         struct sd_text *output, struct sd_widths *widths, struct sd_text *refusals)
{
    struct sd_rewriter rewriter = {.output = output,
                                   .widths = widths,
                                   .refusals = refusals,
                                   .location = "",
                                   .file = name,
                                   .coverage = code == SD_PORT_CODE,
                                   .tests_ready_lines =
                                       tests_ready_lines && code != SD_PROGRAM_CODE,
                                   .is_program = code == SD_PROGRAM_CODE};
    size_t start = output->count;
    for (char *line; (line = sd_next_line(&input));) {
        if (input && strstr(line, ".type") && strstr(line, "@function"))
            rewriter.function = sd_scan_function(input);
        rewriter.rest = input;
        rewrite_line(&rewriter, line);
    }
    /* Only now is it known which of the hooks stay. */
    if (rewriter.tests_ready_lines)
        sd_inline_ready_lines(output, start);
    /* The flags get cache lines of their own, which rollback never touches. */
    if (!rewriter.is_program)
        sd_text_add(output,
                    "\t.section sundew_blocks,\"a\",@progbits\n\t.p2align 2\n%s"
                    "\t.section sundew_flags,\"aw\",@nobits\n\t.p2align 6\n"
                    ".Lsd_flags:\n\t.zero %u\n\t.p2align 6\n",
                    sd_text_string(&rewriter.table), rewriter.block_count + 1);
    free(rewriter.table.items);
    free(rewriter.files.items);
    sd_arena_free(&rewriter.arena);
    return rewriter.refusal_count == 0;
}
