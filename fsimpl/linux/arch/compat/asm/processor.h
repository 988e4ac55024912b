/* On x86, nearly every header leads here and on to these, so modules use them unasked. */
#include_next <asm/processor.h>

#include <asm/cpufeature.h>
#include <asm/special_insns.h>
