/* subjects/app/concrete_view.h: a copy of a view with undecided bytes, which shows one state at a
 * time. Moving to another state rewrites only the bytes that differ. */
#ifndef SD_SUBJECTS_APP_CONCRETE_VIEW_H
#define SD_SUBJECTS_APP_CONCRETE_VIEW_H

#include "models/devices/space.h"
#include "models/reference/view.h"

/* Adjacent bytes of the view that come from one cell. */
struct sd_patch {
    uint8_t *bytes;
    sd_atom first;
    uint32_t size;
    struct sd_patch *next;
};

/* A cell whose live options do not all give the same view. */
struct sd_open_cell {
    struct sd_cell *cell;
    const struct sd_option *shown;
    struct sd_patch *patches;
};

struct sd_concrete_view {
    struct sd_view view; /* It has no undecided byte. */
    struct sd_space *space;
    SD_VEC(struct sd_open_cell) cells; /* In the order of the space's. */
    bool has_torn_values;              /* Some byte can be what no option of its cell shows. */
    struct sd_arena arena;
};

/* The spaces below must be settled. At first every cell shows its newest live option. */
void sd_concrete_view_init(struct sd_concrete_view *concrete, const struct sd_view *view,
                           struct sd_space *space);
void sd_concrete_view_free(struct sd_concrete_view *concrete);

/* Narrows the space to a live option of the cell, and shows it. */
void sd_concrete_view_pick(struct sd_concrete_view *concrete, struct sd_open_cell *open,
                           const struct sd_option *option);

/* Whether two options of the cell give different views. */
bool sd_concrete_view_differs(const struct sd_concrete_view *concrete,
                              const struct sd_open_cell *open, const struct sd_option *a,
                              const struct sd_option *b);

#endif
