#include "oracle/boot_memo.h"

#include <assert.h>

static XXH128_hash_t chain(XXH128_hash_t digest, uint64_t place, XXH128_hash_t next)
{
    return SD_DIGEST(SD_DIGEST_WORDS(digest), place, SD_DIGEST_WORDS(next));
}

static XXH128_hash_t digest_entry(const struct sd_entry *entry)
{
    const struct sd_attributes *attributes = &entry->attributes;
    uint64_t size = entry->content.size;
    XXH128_hash_t digest = SD_DIGEST(entry->first_link, attributes->type, attributes->links,
                                     attributes->mode, attributes->mtime, attributes->ctime, size);
    digest = chain(digest, 0, sd_digest_string(entry->path));
    for (uint64_t start = 0; start < size; start += SD_PAGE) {
        const struct sd_page *page = &entry->content.pages[start / SD_PAGE];
        assert(!page->atoms);
        if (page->bytes)
            digest = chain(digest, start,
                           XXH3_128bits(page->bytes, SD_MIN(size - start, (uint64_t)SD_PAGE)));
    }
    /* No page starts at the size or beyond. */
    for (const struct sd_xattr *xattr = entry->xattrs; xattr; xattr = xattr->next) {
        digest = chain(digest, size, sd_digest_string(xattr->name));
        digest = chain(digest, size, XXH3_128bits(xattr->value, xattr->size));
    }
    return digest;
}

XXH128_hash_t sd_view_digest(const struct sd_view *view)
{
    XXH128_hash_t digest = {0};
    for (size_t i = 0; i < view->count; i++)
        digest = chain(digest, i, digest_entry(&view->items[i]));
    return digest;
}

bool sd_boot_memo_knows(const struct sd_boot_memo *memo, XXH128_hash_t question)
{
    uint32_t position = sd_digest_map_get(&memo->latest, question);
    XXH128_hash_t digest = question;
    return position && sd_footprint_digest(&memo->footprints.items[position - 1], &digest) &&
           sd_digest_map_get(&memo->passed, digest);
}

static size_t size_of(const struct sd_boot_memo *memo)
{
    return sd_digest_map_size(&memo->latest) + sd_digest_map_size(&memo->passed) +
           memo->footprints.capacity * sizeof *memo->footprints.items +
           memo->range_count * sizeof(struct sd_device_range);
}

static struct sd_footprint *footprint_for(struct sd_boot_memo *memo, XXH128_hash_t question)
{
    uint32_t position = sd_digest_map_get(&memo->latest, question);
    if (position)
        return &memo->footprints.items[position - 1];
    SD_PUSH(memo->footprints, (struct sd_footprint){0});
    sd_digest_map_put(&memo->latest, question, (uint32_t)memo->footprints.count);
    return &SD_LAST(memo->footprints);
}

void sd_boot_memo_add(struct sd_boot_memo *memo, XXH128_hash_t question,
                      struct sd_footprint footprint)
{
    XXH128_hash_t digest = question;
    sd_footprint_compact(&footprint);
    if (!sd_footprint_digest(&footprint, &digest)) {
        free(footprint.items);
        return;
    }
    if (size_of(memo) > memo->size_limit)
        sd_boot_memo_free(memo);
    struct sd_footprint *kept = footprint_for(memo, question);
    memo->range_count = memo->range_count - kept->capacity + footprint.capacity;
    free(kept->items);
    *kept = footprint;
    sd_digest_map_put(&memo->passed, digest, 1);
}

void sd_boot_memo_free(struct sd_boot_memo *memo)
{
    SD_EACH(footprint, memo->footprints)
        free(footprint->items);
    free(memo->footprints.items);
    sd_digest_map_free(&memo->latest);
    sd_digest_map_free(&memo->passed);
    *memo = (struct sd_boot_memo){.size_limit = memo->size_limit};
}
