#include "base/alloc.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    CHUNK_SIZE = 128 * 1024,
    ALIGNMENT = 8
};

struct sd_chunk {
    struct sd_chunk *below;
    size_t start; /* The arena's height at the chunk's first byte. */
    size_t size;
    alignas(ALIGNMENT) unsigned char bytes[];
};

static void (*out_of_memory)(void);

void sd_on_out_of_memory(void (*handler)(void))
{
    out_of_memory = handler;
}

static void *checked(void *block)
{
    if (block)
        return block;
    if (out_of_memory)
        out_of_memory();
    abort();
}

void *sd_alloc(size_t size)
{
    return checked(calloc(1, size ? size : 1));
}

void *sd_realloc(void *block, size_t size)
{
    return checked(realloc(block, size ? size : 1));
}

char *sd_strdup(const char *text)
{
    return checked(strdup(text));
}

void *sd_vec_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    *capacity = SD_MAX(needed, *capacity * 2 + 8);
    return sd_realloc(items, *capacity * item_size);
}

static void add_chunk(struct sd_arena *arena, size_t size)
{
    struct sd_chunk *chunk = arena->spare;
    if (chunk && size <= CHUNK_SIZE) {
        arena->spare = chunk->below;
    } else {
        size = SD_MAX(size, (size_t)CHUNK_SIZE);
        chunk = sd_realloc(NULL, sizeof *chunk + size);
        chunk->size = size;
    }
    chunk->below = arena->top;
    chunk->start = arena->used;
    arena->top = chunk;
}

void *sd_arena_take(struct sd_arena *arena, size_t size)
{
    size = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if (!arena->top || arena->used - arena->top->start + size > arena->top->size)
        add_chunk(arena, size);
    void *block = arena->top->bytes + (arena->used - arena->top->start);
    arena->used += size;
    return block;
}

void *sd_arena_zeroed(struct sd_arena *arena, size_t size)
{
    return memset(sd_arena_take(arena, size), 0, size);
}

void *sd_arena_copy(struct sd_arena *arena, const void *data, size_t size)
{
    void *block = sd_arena_take(arena, size);
    return size ? memcpy(block, data, size) : block;
}

char *sd_arena_substring(struct sd_arena *arena, const char *text, size_t length)
{
    char *copy = sd_arena_take(arena, length + 1);
    memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

char *sd_arena_string(struct sd_arena *arena, const char *text)
{
    return text ? sd_arena_substring(arena, text, strlen(text)) : NULL;
}

char *sd_arena_format(struct sd_arena *arena, const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    char *copy = sd_arena_string(arena, checked(length < 0 ? NULL : text));
    free(text);
    return copy;
}

void sd_arena_release(struct sd_arena *arena, size_t mark)
{
    while (arena->top && arena->top->start > mark) {
        struct sd_chunk *chunk = arena->top;
        arena->top = chunk->below;
        if (chunk->size > CHUNK_SIZE) {
            free(chunk);
        } else {
            chunk->below = arena->spare;
            arena->spare = chunk;
        }
    }
    arena->used = mark;
}

static void free_chunks(struct sd_chunk *chunk)
{
    while (chunk) {
        struct sd_chunk *below = chunk->below;
        free(chunk);
        chunk = below;
    }
}

void sd_arena_free(struct sd_arena *arena)
{
    free_chunks(arena->top);
    free_chunks(arena->spare);
    *arena = (struct sd_arena){0};
}
