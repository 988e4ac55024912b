/* subjects/app/windows/slice.h: a window of a recording as a small program of its own, a *slice*.
 *
 * SLICE1  It has only the files that the window concerns. One whose data the window leaves alone is
 *         *idle*, and holds a tag in its place.
 * SLICE2  It has only the pages that the window touches, in any file. Each run of other pages is a
 *         *gap*, and is squeezed into one page, which begins with a tag.
 * SLICE3  A tag names a file of the window's start. So a crash tree of the slice says which of
 *         those bytes it holds, and can be expanded into one of the whole program.
 * SLICE4  A file's last write before the window is *carried* into it, if nothing that the program
 *         has done since could make a file system write it back. It is then still unsynced,
 *         although a commit has followed. Those of the files that the window concerns are, and a
 *         few more.
 * SLICE5  A file that is still open after a truncation to nothing is so in the slice too, since
 *         some file systems write it back when it is closed. */
#ifndef SD_SUBJECTS_APP_WINDOWS_SLICE_H
#define SD_SUBJECTS_APP_WINDOWS_SLICE_H

#include "models/reference/live_tree.h"
#include "subjects/app/windows/windows.h"

/* What the calls before the window have left of one node. */
struct sd_past {
    const char *descriptor; /* Under which it is open, or NULL. */
    bool is_truncated;      /* SLICE5 */

    /* SLICE4: the part of that write which lies in one page. */
    size_t carried; /* 1 + the call, or 0. */
    size_t place;   /* Among the carriers. */
    uint64_t offset;
    uint64_t length;
    uint8_t *old_bytes;
};

enum sd_slice_role {
    SD_LEFT_OUT,
    SD_IDLE,
    SD_SQUEEZED
};

/* A page of the slice stands for the pages from `first` up to the next one's. */
struct sd_slice_page {
    uint64_t first;
    bool is_gap;
};

/* How many of the whole program's calls are made once one of the slice's has ended, and by the time
 * that its next begins. Those between change nothing that shows. */
struct sd_made {
    size_t least;
    size_t most;
};

struct sd_slice {
    struct sd_call_window window;
    struct sd_program program;
    size_t unchecked_count; /* Of its calls: the set-up, and those of WIN2. */

    SD_VEC(struct sd_made) made; /* By a number of its calls. */
    SD_VEC(uint32_t) times;      /* By call of the set-up: the real mtime of its file. */

    SD_VEC(struct sd_slice_page) pages; /* The last is a gap without end. */
    struct sd_view start;               /* The whole program's tree. */
    SD_VEC(uint32_t) nodes;             /* That have a role. */
    uint64_t bytes;                     /* That a port needs room for. */
    uint64_t files;
    const char *largest; /* The path of the file that takes the most of them. */

    /* Once they are needed: the bytes of the start, less those of the slice's real pages. */
    struct sd_histogram *outside;
    struct sd_map gap_index; /* Of those that have been counted: 1 + the place in `gap_bytes`. */
    SD_VEC(struct sd_histogram) gap_bytes;
    struct sd_arena arena;
};

struct sd_slicer {
    struct sd_changes changes;
    const bool *joins;
    struct sd_live_tree base; /* At the start of the slice. */
    struct sd_past *pasts;    /* By node, like the next. */
    uint8_t *roles;
    SD_VEC(uint32_t) carriers; /* Nodes, by their first unsynced write. Some are stale. */
    struct sd_slice slice;
    struct sd_arena arena;
};

/* It must not move afterwards. */
void sd_slicer_init(struct sd_slicer *slicer, const struct sd_program *program, uint64_t scale);
void sd_slicer_free(struct sd_slicer *slicer);

/* Replaces the slice. Windows are quickest in their order. */
void sd_slicer_cut(struct sd_slicer *slicer, struct sd_call_window window);

/* ---- tags.c ---- */

enum {
    SD_TAG_SIZE = 24
};

void sd_tag_write(uint8_t tag[SD_TAG_SIZE], uint32_t node, bool is_idle);

/* The node that the page's tag names, or SD_NO_NODE. */
uint32_t sd_tag_read(const struct sd_slicer *slicer, const uint8_t *page, bool is_idle);

/* ---- expand.c: SLICE3. The view is one of the slice's, with no undecided byte. ---- */

struct sd_view sd_slice_expand(const struct sd_slicer *slicer, const struct sd_view *view,
                               struct sd_arena *arena);

/* The histogram of that, at the cost of the view's size. The program has no check command. */
void sd_slice_count(struct sd_slicer *slicer, const struct sd_view *view,
                    struct sd_histogram *histogram);

#endif
