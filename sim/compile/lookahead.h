/* sim/compile/lookahead.h: what the rewriter must know of a whole function before it meets its
 * first line. */
#ifndef SD_SIM_COMPILE_LOOKAHEAD_H
#define SD_SIM_COMPILE_LOOKAHEAD_H

#include <stdbool.h>

struct sd_function_facts {
    bool has_hooks;         /* The sanitizer has instrumented it. */
    bool has_base_pointer;  /* It reaches its locals through rbx. */
    bool exposes_locals;    /* It takes the address of something in its frame. */
    bool exposes_arguments; /* It takes the address of an argument on the stack. */
    bool exposes_stack_top; /* And of the place where it passes arguments to others. */
};

/* `text` is assembly, from the start of the function on. */
struct sd_function_facts sd_scan_function(const char *text);

/* True if the next access in `text` is a locked compare-and-exchange, and no other source location
 * than `location`, the operands of a .loc, applies to it. */
bool sd_is_exchange_next(const char *text, const char *location);

#endif
