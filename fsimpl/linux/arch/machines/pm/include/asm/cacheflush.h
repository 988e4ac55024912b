#ifndef _ASM_SUNDEW_PM_CACHEFLUSH_H
#define _ASM_SUNDEW_PM_CACHEFLUSH_H

#include <asm-generic/cacheflush.h>

void clflush_cache_range(void *address, unsigned int size);

#endif
