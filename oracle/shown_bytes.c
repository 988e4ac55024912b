#include "oracle/shown_bytes.h"

enum {
    FILE_LIMIT = 4,
    ROW = 16,
    WINDOW = 6 * ROW
};

static const char *hex_of(const struct sd_content *content, uint64_t offset, struct sd_arena *arena)
{
    struct sd_text text = {0};
    for (uint64_t at = offset; at < SD_MIN(content->size, offset + WINDOW); at++)
        sd_text_add(&text, "%02x", (uint8_t)sd_content_at(content, at));
    return sd_text_finish(&text, arena);
}

/* Files may be large and sparse, so pages that they share are passed over. */
static bool share_page(const struct sd_content *a, const struct sd_content *b, uint64_t offset)
{
    const struct sd_page *left = &a->pages[offset / SD_PAGE];
    const struct sd_page *right = &b->pages[offset / SD_PAGE];
    return left->bytes == right->bytes && left->atoms == right->atoms;
}

void sd_show_bytes(struct sd_shown_tree *allowed, const char *path, const struct sd_content *wanted,
                   const struct sd_content *found, uint64_t from, struct sd_arena *arena)
{
    if (allowed->bytes.count == FILE_LIMIT)
        return;
    uint64_t shared = SD_MIN(wanted->size, found->size);
    uint64_t first = shared;
    uint64_t differing = SD_MAX(wanted->size, found->size) - shared;
    for (uint64_t at = 0; at < shared; at++) {
        if (at % SD_PAGE == 0 && share_page(wanted, found, at)) {
            at += SD_PAGE - 1;
        } else if (sd_content_at(wanted, at) != sd_content_at(found, at)) {
            differing++;
            first = at >= from ? SD_MIN(first, at) : first;
        }
    }
    if (first == shared && wanted->size == found->size)
        return;
    if (!allowed->bytes.items)
        allowed->bytes.items = SD_NEW(arena, struct sd_shown_bytes, FILE_LIMIT);
    uint64_t offset = first / ROW * ROW;
    offset -= SD_MIN(offset, (uint64_t)ROW);
    allowed->bytes.items[allowed->bytes.count++] =
        (struct sd_shown_bytes){.path = sd_printable(arena, path),
                                .offset = offset,
                                .differing = differing,
                                .allowed = hex_of(wanted, offset, arena),
                                .found = hex_of(found, offset, arena)};
}
