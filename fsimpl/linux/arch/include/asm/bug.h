#ifndef _ASM_SUNDEW_BUG_H
#define _ASM_SUNDEW_BUG_H

/* Both are findings. */
void machine_report(const char *what, const char *file, int line) __attribute__((__noreturn__));

#define HAVE_ARCH_BUG
#define BUG() machine_report("BUG", __FILE__, __LINE__)
#define __WARN_FLAGS(flags) machine_report("WARNING", __FILE__, __LINE__)

#include <asm-generic/bug.h>

#endif
