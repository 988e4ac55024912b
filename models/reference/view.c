#include "models/reference/view.h"

#include "base/map.h"

#include <string.h>

/* The end sorts first, then a slash, then any other byte. */
static int rank_of(char byte)
{
    if (byte == '\0')
        return 0;
    return byte == '/' ? 1 : 1 + (unsigned char)byte;
}

int sd_path_compare(const char *a, const char *b)
{
    while (*a && *a == *b) {
        a++;
        b++;
    }
    return rank_of(*a) - rank_of(*b);
}

char *sd_path_join(struct sd_arena *arena, const char *directory, const char *name)
{
    char *path = sd_arena_take(arena, strlen(directory) + strlen(name) + 2);
    char *end = directory[1] ? stpcpy(path, directory) : path;
    *end++ = '/';
    stpcpy(end, name);
    return path;
}

static int compare_entries(const void *a, const void *b)
{
    return sd_path_compare(((const struct sd_entry *)a)->path, ((const struct sd_entry *)b)->path);
}

void sd_view_finish(struct sd_view *view)
{
    qsort(view->items, view->count, sizeof *view->items, compare_entries);
    struct sd_map first = {0};
    for (size_t i = 0; i < view->count; i++) {
        struct sd_entry *entry = &view->items[i];
        uint32_t known = entry->inode ? sd_map_get(&first, entry->inode) : 0;
        entry->first_link = known ? known - 1 : i;
        if (!known)
            sd_map_put(&first, entry->inode, (uint32_t)i + 1);
    }
    sd_map_free(&first);
}

const struct sd_entry *sd_view_find(const struct sd_view *view, const char *path)
{
    struct sd_entry key = {.path = path};
    return view->count ? bsearch(&key, view->items, view->count, sizeof key, compare_entries)
                       : NULL;
}

/* A whole page, with zeros past the end of the file. */
static uint8_t *copy_page(struct sd_arena *arena, const struct sd_content *content, size_t index)
{
    uint8_t *bytes = sd_arena_zeroed(arena, SD_PAGE);
    uint64_t start = (uint64_t)index * SD_PAGE;
    if (start < content->size && content->pages[index].bytes)
        memcpy(bytes, content->pages[index].bytes,
               SD_MIN((uint64_t)SD_PAGE, content->size - start));
    return bytes;
}

static struct sd_page *copy_pages(struct sd_arena *arena, const struct sd_content *content,
                                  uint64_t size)
{
    struct sd_page *pages = SD_NEW(arena, struct sd_page, sd_page_count(size));
    size_t kept = sd_page_count(SD_MIN(size, content->size));
    for (size_t i = 0; i < kept; i++)
        pages[i] = content->pages[i];
    if (size > content->size && content->size % SD_PAGE != 0)
        pages[kept - 1].bytes = copy_page(arena, content, kept - 1);
    return pages;
}

struct sd_content sd_content_resize(struct sd_arena *arena, struct sd_content content,
                                    uint64_t size)
{
    return (struct sd_content){size, copy_pages(arena, &content, size)};
}

struct sd_content sd_content_write(struct sd_arena *arena, struct sd_content content,
                                   uint64_t offset, const uint8_t *data, size_t size)
{
    uint64_t new_size = SD_MAX(content.size, offset + size);
    struct sd_page *pages = copy_pages(arena, &content, new_size);
    for (size_t done = 0; done < size;) {
        size_t step = sd_until_boundary(offset + done, size - done, SD_PAGE);
        size_t index = (size_t)((offset + done) / SD_PAGE);
        uint8_t *bytes = copy_page(arena, &content, index);
        memcpy(bytes + (offset + done) % SD_PAGE, data + done, step);
        pages[index].bytes = bytes;
        done += step;
    }
    return (struct sd_content){new_size, pages};
}

struct sd_content sd_content_zero(struct sd_arena *arena, struct sd_content content,
                                  uint64_t offset, uint64_t length)
{
    struct sd_page *pages = copy_pages(arena, &content, content.size);
    for (uint64_t end = SD_MIN(offset + length, content.size), step; offset < end; offset += step) {
        size_t index = (size_t)(offset / SD_PAGE);
        step = sd_until_boundary(offset, end - offset, SD_PAGE);
        uint8_t *bytes = NULL;
        if (step < SD_PAGE && pages[index].bytes) {
            bytes = copy_page(arena, &content, index);
            memset(bytes + offset % SD_PAGE, 0, step);
        }
        pages[index].bytes = bytes;
    }
    return (struct sd_content){.size = content.size, .pages = pages};
}

struct sd_content sd_content_overlay(struct sd_arena *arena, struct sd_content content,
                                     const struct sd_excerpt *excerpts, size_t count)
{
    uint64_t size = content.size;
    for (const struct sd_excerpt *part = excerpts; part < excerpts + count; part++) {
        uint64_t end = part->offset + part->length;
        while (end > SD_MAX(size, part->offset) && sd_content_at(part->content, end - 1) == 0)
            end--;
        size = end > part->offset ? SD_MAX(size, end) : size;
    }
    struct sd_page *pages = copy_pages(arena, &content, size);
    content = (struct sd_content){size, pages};
    for (const struct sd_excerpt *part = excerpts; part < excerpts + count; part++) {
        uint64_t end = SD_MIN(part->offset + part->length, size);
        for (uint64_t offset = part->offset, step; offset < end; offset += step) {
            size_t index = (size_t)(offset / SD_PAGE);
            struct sd_page source = part->content->pages[index];
            step = sd_until_boundary(offset, end - offset, SD_PAGE);
            if (step < SD_PAGE && source.bytes != pages[index].bytes) {
                uint8_t *bytes = copy_page(arena, &content, index);
                sd_content_read(part->content, offset, bytes + offset % SD_PAGE, step);
                source.bytes = bytes;
            }
            pages[index] = source;
        }
    }
    return content;
}

char *sd_content_string(struct sd_arena *arena, const struct sd_content *content)
{
    char *text = sd_arena_zeroed(arena, content->size + 1);
    for (uint64_t i = 0; i < content->size; i++)
        text[i] = (char)sd_content_at(content, i);
    return text;
}

struct sd_content sd_content_of(struct sd_arena *arena, const uint8_t *data, size_t size)
{
    struct sd_page *pages = SD_NEW(arena, struct sd_page, sd_page_count(size));
    const uint8_t *copy = sd_arena_copy(arena, data, size);
    for (size_t i = 0; i < sd_page_count(size); i++)
        pages[i].bytes = copy + i * SD_PAGE;
    return (struct sd_content){size, pages};
}

void sd_content_read(const struct sd_content *content, uint64_t offset, uint8_t *data, size_t size)
{
    if (size > 0)
        memset(data, 0, size);
    for (uint64_t at = offset, step; at < SD_MIN(offset + size, content->size); at += step) {
        const uint8_t *bytes = content->pages[at / SD_PAGE].bytes;
        step = sd_until_boundary(at, SD_MIN(offset + size, content->size) - at, SD_PAGE);
        if (bytes)
            memcpy(data + (at - offset), bytes + at % SD_PAGE, step);
    }
}
