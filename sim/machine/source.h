/* sim/machine/source.h: from a port's addresses to its source lines. */
#ifndef SD_SIM_MACHINE_SOURCE_H
#define SD_SIM_MACHINE_SOURCE_H

#include "sim/machine/image.h"

/* Built-in ports name their sources under this folder, which stands for Sundew's own. */
#define SD_HOME_PREFIX "/sundew-home"

struct sd_source_line {
    const char *path; /* Absolute where the compiler knew it; NULL if the address has no line. */
    unsigned line;
};

struct sd_source_row {
    uint32_t address;
    struct sd_source_line source; /* Holds up to the next row's address. */
};

/* The line table, sorted by address. */
struct sd_sources {
    struct sd_source_row *items;
    size_t count;
    size_t capacity;
};

/* `home`, unless NULL, replaces SD_HOME_PREFIX. Paths go to the arena. The caller frees
 * sources->items. */
void sd_sources_read(struct sd_sources *sources, Elf *elf, const char *home,
                     struct sd_arena *arena);

struct sd_source_line sd_sources_find(const struct sd_sources *sources, uint32_t address);

/* Code that the compiler has copied in place of a call. */
struct sd_inlined_range {
    uint32_t start;
    uint32_t end;
    uint32_t call;                /* The index of that call's first range. */
    struct sd_source_line source; /* Of the call. */
    const char *function;         /* The one that is called, or NULL. */
};

/* A call comes before those within it. */
struct sd_inlined {
    struct sd_inlined_range *items;
    size_t count;
    size_t capacity;
};

/* As sd_sources_read. */
void sd_inlined_read(struct sd_inlined *inlined, Elf *elf, const char *home,
                     struct sd_arena *arena);

int sd_source_compare(const struct sd_source_line *a, const struct sd_source_line *b);

/* "file.c:12", or "" for an unknown line. */
char *sd_source_name(struct sd_arena *arena, struct sd_source_line source);

/* The line's text without its indentation, or NULL if the file cannot be read. */
char *sd_source_text(struct sd_arena *arena, struct sd_source_line source);

#endif
