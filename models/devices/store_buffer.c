#include "models/devices/store_buffer.h"

bool sd_holds_back(const struct sd_event *older, const struct sd_event *newer)
{
    /* A flush covers whole lines, so this also says whether a store is in one of them. */
    bool overlaps = sd_is_store(older) && older->offset < newer->offset + newer->size &&
                    newer->offset < older->offset + older->size;
    if (older->kind == SD_FENCE || newer->kind == SD_FENCE)
        return true; /* SB1 */
    if (newer->kind == SD_STORE)
        return overlaps || older->kind == SD_STORE || older->kind == SD_CLFLUSH; /* SB2 */
    if (newer->kind == SD_NT_STORE)
        return overlaps || older->kind == SD_CLFLUSH;                  /* SB3 */
    return newer->kind == SD_CLWB ? overlaps : older->kind != SD_CLWB; /* SB4, SB5 */
}
