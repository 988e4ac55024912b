/* base/plural.h: words that agree with a count. */
#ifndef SD_BASE_PLURAL_H
#define SD_BASE_PLURAL_H

#include <stdint.h>

/* As in sd_agree(count, "file is", "files are"). For a mere s there is sd_plural. */
static inline const char *sd_agree(uint64_t count, const char *one, const char *others)
{
    return count == 1 ? one : others;
}

#endif
