/* traces/folder.h: the output folder. Nothing is removed from it here, and only a file that Sundew
 * wrote is replaced; a name that something else holds is passed over. */
#ifndef SD_TRACES_FOLDER_H
#define SD_TRACES_FOLDER_H

#include "oracle/report.h"

/* Zero it, and set the first two fields.  */
struct sd_folder {
    const char *path;
    struct sd_arena *arena;
    struct sd_words taken; /* Its files that this run writes or reads. */
    int lock;
};

/* Creates the folder, and checks that it can be written. If another run is using it, the path
 * becomes that of a folder within it, named after `spare`. */
enum sd_status sd_folder_prepare(struct sd_folder *folder, const char *spare, struct sd_error *err);
void sd_folder_close(struct sd_folder *folder);

/* Writes the trace and the picture, and notes their paths in the finding. */
enum sd_status sd_folder_add_finding(struct sd_folder *folder, struct sd_finding *finding,
                                     struct sd_error *err);

/* Writes every finding, the line coverage and the page. */
enum sd_status sd_folder_add_report(struct sd_folder *folder, struct sd_report *report,
                                    struct sd_error *err);

#endif
