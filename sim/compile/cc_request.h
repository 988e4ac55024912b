/* sim/compile/cc_request.h: what a C compiler's arguments ask of `sundew cc`. */
#ifndef SD_SIM_COMPILE_CC_REQUEST_H
#define SD_SIM_COMPILE_CC_REQUEST_H

#include "sim/compile/assembly.h"

/* A file, a library or a flag for the linker. */
struct sd_cc_input {
    const char *word;
    const char *language; /* As -x spells it. NULL for what only the linker reads. */
    const char *output;   /* Of compiling it, once that is known. */
};

struct sd_cc_request {
    struct sd_words flags;
    struct sd_words dependency_flags;  /* -MD and its relatives. */
    struct sd_words side_outputs;      /* The files that those name. */
    SD_VEC(struct sd_cc_input) inputs; /* In the order of the link. */
    const char *output;
    enum sd_cc_goal {
        SD_CC_LINK,
        SD_CC_OBJECT,
        SD_CC_ASSEMBLY,
        SD_CC_NO_CODE
    } goal;
    enum sd_code code;
    bool is_optimised;
    bool has_early_hooks;   /* Even if it is optimised. */
    bool tests_ready_lines; /* Its data is in globals, as a kernel's is. */
};

/* Refuses a source that cannot be instrumented. The request needs freeing even then. */
enum sd_status sd_cc_parse(struct sd_cc_request *request, const struct sd_words *arguments,
                           struct sd_arena *arena, struct sd_error *err);
void sd_cc_request_free(struct sd_cc_request *request);

bool sd_cc_has_flag(const struct sd_words *flags, const char *prefix);

#endif
