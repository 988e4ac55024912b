/* models/formats/bounds_reader.h: the elements that plain bounds and suites have in common. */
#ifndef SD_MODELS_FORMATS_BOUNDS_READER_H
#define SD_MODELS_FORMATS_BOUNDS_READER_H

#include "models/formats/bounds.h"
#include "models/formats/xml.h"

enum {
    SD_PERSISTENCE_POINTS = 5
};

/* They hold for the <ace> elements that follow, in the same file or stage. */
struct sd_ace_settings {
    struct sd_ace_sizes sizes;
    bool points[SD_PERSISTENCE_POINTS];
    const char *siblings[2];
};

struct sd_ace_settings sd_default_ace_settings(void);

struct sd_bounds_reader {
    const char *folder;
    struct sd_arena *arena;
    struct sd_bounds *bounds; /* Receives the starts and the operations. */
    struct sd_workload seen;  /* Every literal call so far, so that descriptors can be checked. */
    bool is_in_suite;
    unsigned depth;
    unsigned include_count;
    size_t expanded;
    struct sd_ace_settings settings;
};

/* Close the file whatever the result. */
enum sd_status sd_bounds_open(struct sd_bounds_reader *reader, const char *path, struct sd_xml *xml,
                              struct sd_error *err);

/* Counts bytes against the limit on what a file may grow to. */
enum sd_status sd_bounds_grow(struct sd_bounds_reader *reader, size_t bytes, struct sd_error *err);

/* The file that an <include> names. */
enum sd_status sd_bounds_find_included(struct sd_bounds_reader *reader, const struct sd_xml *xml,
                                       const xmlNode *node, const char **path,
                                       struct sd_error *err);

/* Adds one operation for each way to choose from the {a,b,c} lists in `text`. */
enum sd_status sd_bounds_read_calls(struct sd_bounds_reader *reader, const struct sd_xml *xml,
                                    const xmlNode *node, const char *text,
                                    struct sd_operations *list, struct sd_error *err);

enum sd_status sd_bounds_read_element(struct sd_bounds_reader *reader, const struct sd_xml *xml,
                                      const xmlNode *node, struct sd_error *err);

/* They are if they have a part, or choose parts of another suite. */
bool sd_bounds_are_suite(const xmlNode *root);

#endif
