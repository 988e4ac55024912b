/* subjects/app/dirty_pages.h: numbers the files and pages that a recorded program has dirty at the
 * same time. A number is used again once its holder is synced, so there are few. */
#ifndef SD_SUBJECTS_APP_DIRTY_PAGES_H
#define SD_SUBJECTS_APP_DIRTY_PAGES_H

#include "models/reference/program.h"

/* What one write makes dirty. Its pages before `first_new` lie within the synced size. */
struct sd_dirtied {
    uint32_t file;      /* Differs from that of every other file that is dirty. */
    uint64_t first_new; /* The file's first page that is new since it was synced. */
    uint32_t write;     /* How many precede it since no file was dirty. */
};

struct sd_dirty_pages {
    struct sd_dirtied *by_call; /* Meaningful for the writes after the set-up. */
    uint32_t file_count;        /* The most that are dirty at once. */
    uint64_t new_page_count;    /* The most that one file has. */
    uint32_t write_count;       /* The most in a row, with some file dirty all along. */
    uint64_t written_pages;
    bool has_overwrite;
};

struct sd_dirty_pages sd_dirty_pages_of(const struct sd_program *program, struct sd_arena *arena);

#endif
