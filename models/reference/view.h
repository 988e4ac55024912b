/* models/reference/view.h: a tree as a user sees it. The reference and a port are compared in this
 * form. */
#ifndef SD_MODELS_REFERENCE_VIEW_H
#define SD_MODELS_REFERENCE_VIEW_H

#include "base/alloc.h"
#include "models/devices/event.h"
#include "models/reference/xattrs.h"

#include <sundew/port.h>

enum {
    SD_PAGE = 4096
};

struct sd_page {
    const uint8_t *bytes; /* NULL in a hole. Holds at least the bytes below the file's size. */
    const sd_atom *atoms; /* If not NULL, replaces `bytes`: some of them are undecided. */
};

/* Immutable, so trees share it. */
struct sd_content {
    uint64_t size;
    const struct sd_page *pages;
};

struct sd_attributes {
    enum sundew_type type;
    uint32_t links; /* 0 in a port's view: not kept. */
    uint32_t mode;
    uint32_t mtime; /* 0 in the reference: POSIX leaves it open. */
    uint32_t ctime;
};

struct sd_entry {
    const char *path;
    uint64_t inode;
    size_t first_link; /* The index of the first entry that names the same file. */
    struct sd_attributes attributes;
    struct sd_content content;
    const struct sd_xattr *xattrs;
};

/* Sorted so that the root comes first and a directory is followed by what it holds. */
struct sd_view {
    struct sd_entry *items;
    size_t count;
};

int sd_path_compare(const char *a, const char *b);
char *sd_path_join(struct sd_arena *arena, const char *directory, const char *name);

/* Sorts the entries and derives `first_link` from `inode`, of which 0 matches nothing. */
void sd_view_finish(struct sd_view *view);

const struct sd_entry *sd_view_find(const struct sd_view *view, const char *path);

static inline size_t sd_page_count(uint64_t size)
{
    return (size_t)((size + SD_PAGE - 1) / SD_PAGE);
}

/* Whether the two are one and the same. Others may still hold equal bytes. */
static inline bool sd_content_is(const struct sd_content *a, const struct sd_content *b)
{
    return a->size == b->size && a->pages == b->pages;
}

/* Zero past the end. */
static inline sd_atom sd_content_at(const struct sd_content *content, uint64_t offset)
{
    if (offset >= content->size)
        return 0;
    const struct sd_page *page = &content->pages[offset / SD_PAGE];
    if (page->atoms)
        return page->atoms[offset % SD_PAGE];
    return page->bytes ? page->bytes[offset % SD_PAGE] : 0;
}

/* These take contents without undecided bytes, and return new ones. */
struct sd_content sd_content_resize(struct sd_arena *arena, struct sd_content content,
                                    uint64_t size);
struct sd_content sd_content_write(struct sd_arena *arena, struct sd_content content,
                                   uint64_t offset, const uint8_t *data, size_t size);

/* Zeroes as much of the range as lies within the size. */
struct sd_content sd_content_zero(struct sd_arena *arena, struct sd_content content,
                                  uint64_t offset, uint64_t length);

/* A range that lies within the contents. */
struct sd_excerpt {
    const struct sd_content *content;
    uint64_t offset;
    uint64_t length;
};

/* As a write of each in turn, to its own offset, except that a hole at the end of one adds nothing
 * to the size. It shares the pages that it can. */
struct sd_content sd_content_overlay(struct sd_arena *arena, struct sd_content content,
                                     const struct sd_excerpt *excerpts, size_t count);

struct sd_content sd_content_of(struct sd_arena *arena, const uint8_t *data, size_t size);
void sd_content_read(const struct sd_content *content, uint64_t offset, uint8_t *data, size_t size);
char *sd_content_string(struct sd_arena *arena, const struct sd_content *content);

#endif
