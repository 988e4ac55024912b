/* subjects/app/windows/tags.c: a tag is 128 bits that no program writes, and a node. */
#include "subjects/app/windows/slice.h"

#include <string.h>

struct tag {
    XXH128_hash_t mark;
    uint32_t node;
    uint32_t is_idle;
};

_Static_assert(sizeof(struct tag) == SD_TAG_SIZE, "a tag has no padding");

void sd_tag_write(uint8_t tag[SD_TAG_SIZE], uint32_t node, bool is_idle)
{
    memcpy(tag, &(struct tag){SD_DIGEST(SD_TAG_SIZE, node, is_idle), node, is_idle}, SD_TAG_SIZE);
}

uint32_t sd_tag_read(const struct sd_slicer *slicer, const uint8_t *page, bool is_idle)
{
    struct tag found;
    uint8_t wanted[SD_TAG_SIZE];
    if (!page)
        return SD_NO_NODE;
    memcpy(&found, page, sizeof found);
    sd_tag_write(wanted, found.node, is_idle);
    return found.node < slicer->changes.nodes.count && memcmp(page, wanted, sizeof wanted) == 0
               ? found.node
               : SD_NO_NODE;
}
