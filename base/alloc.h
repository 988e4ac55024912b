/* base/alloc.h: allocation that cannot fail, arenas, and growable arrays. */
#ifndef SD_BASE_ALLOC_H
#define SD_BASE_ALLOC_H

#include <stddef.h>
#include <stdlib.h>

#define SD_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define SD_MIN(a, b) ((a) < (b) ? (a) : (b))
#define SD_MAX(a, b) ((a) > (b) ? (a) : (b))

/* Runs when the host has no memory left, and must not return. Without one, that aborts. */
void sd_on_out_of_memory(void (*handler)(void));

void *sd_alloc(size_t size); /* Zeroed. Release with free. */
void *sd_realloc(void *block, size_t size);
char *sd_strdup(const char *text);

/* An arena frees in stack order. A zeroed one is empty and ready. */
struct sd_arena {
    struct sd_chunk *top;
    struct sd_chunk *spare; /* Released chunks, kept because hot loops refill them at once. */
    size_t used;            /* The arena's height, which also serves as a mark. */
};

void *sd_arena_take(struct sd_arena *arena, size_t size); /* Not zeroed. */
void *sd_arena_zeroed(struct sd_arena *arena, size_t size);
void *sd_arena_copy(struct sd_arena *arena, const void *data, size_t size);
char *sd_arena_string(struct sd_arena *arena, const char *text); /* NULL stays NULL. */
char *sd_arena_substring(struct sd_arena *arena, const char *text, size_t length);
char *sd_arena_format(struct sd_arena *arena, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Frees everything taken since `used` had the value `mark`. */
void sd_arena_release(struct sd_arena *arena, size_t mark);
void sd_arena_free(struct sd_arena *arena);

#define SD_NEW(arena, type, count) ((type *)sd_arena_zeroed((arena), sizeof(type) * (count)))

/* A growable array. A zeroed one is empty; free(items) releases it. */
#define SD_VEC(type)                                                                               \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

void *sd_vec_grow(void *items, size_t *capacity, size_t needed, size_t item_size);

#define SD_RESERVE(vec, needed)                                                                    \
    ((vec).items && (needed) <= (vec).capacity                                                     \
         ? (void)0                                                                                 \
         : (void)((vec).items =                                                                    \
                      sd_vec_grow((vec).items, &(vec).capacity, (needed), sizeof *(vec).items)))
#define SD_RESIZE(vec, size) (SD_RESERVE(vec, size), (void)((vec).count = (size)))
#define SD_PUSH(vec, ...)                                                                          \
    (SD_RESERVE(vec, (vec).count + 1), (vec).items[(vec).count] = (__VA_ARGS__),                   \
     (void)(vec).count++)
#define SD_LAST(vec) ((vec).items[(vec).count - 1])

/* Walks anything with `items` and `count`. The array must not grow meanwhile. */
#define SD_EACH(item, vec)                                                                         \
    for (__typeof__ (&*(vec).items)(item) = (vec).items;                                           \
         (item) && (item) < (vec).items + (vec).count; (item)++)

/* Copies a vector's items into an arena. */
#define SD_KEEP(arena, vec) sd_arena_copy((arena), (vec).items, (vec).count * sizeof *(vec).items)

#endif
