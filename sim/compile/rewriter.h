/* sim/compile/rewriter.h: what the rewriting of a port's assembly and of a program's have in
 * common. */
#ifndef SD_SIM_COMPILE_REWRITER_H
#define SD_SIM_COMPILE_REWRITER_H

#include "sim/compile/lookahead.h"
#include "sim/compile/mnemonic.h"
#include "sim/compile/widths.h"

struct sd_rewriter {
    struct sd_text *output;
    struct sd_widths *widths;
    struct sd_text *refusals;
    size_t refusal_count;
    const char *rest;     /* Of the input, after the current line. */
    const char *location; /* The operands of the last .loc. */
    struct sd_text table; /* The entries of section sundew_blocks. */
    struct sd_arena arena;
    struct sd_words files; /* By .file number. */
    const char *file;
    long line;
    bool coverage;
    bool tests_ready_lines;
    bool is_program; /* It runs for real, so every instruction stays, and none is refused. */

    const char *group; /* The COMDAT group of the current section, or NULL. */
    bool in_code;
    bool in_function;
    bool block_open;
    struct sd_function_facts function;
    bool follows_assembly; /* Inline assembly has come since the last call. */
    bool is_spill;         /* The compiler's comment says so. No pointer reaches such a slot. */
    unsigned block_count;
    unsigned label_count;
    size_t store_hook; /* Where the last call begins in the output if it is a store hook, or 0. */
    struct sd_statement statement; /* Collects prefixes. */
};

void sd_rewriter_report(struct sd_rewriter *rewriter, const struct sd_effect *effect);

void sd_rewriter_report_plain(struct sd_rewriter *rewriter, const char *text,
                              const struct sd_effect *effect);

/* The sanitizer announces atomic and non-temporal stores as plain ones. This turns its last store
 * hook into another kind, or removes it if `kind` is NULL. */
void sd_rewriter_replace_store_hook(struct sd_rewriter *rewriter, const char *kind);

bool sd_rewriter_is_local(const struct sd_rewriter *rewriter, const struct sd_effect *effect);

/* The access of one of the compiler's own instructions, if no hook has announced it. Even where
 * there are hooks, the stores that deliver the results of inline assembly get none. */
struct sd_effect sd_rewriter_unannounced(const struct sd_rewriter *rewriter);

void sd_rewriter_restore_prefixes(struct sd_rewriter *rewriter);

void sd_rewrite_for_program(struct sd_rewriter *rewriter, const char *text,
                            const struct sd_effect *effect);

#endif
