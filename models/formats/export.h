/* models/formats/export.h: a workload as a C program for Linux, which needs nothing of Sundew.
 *
 * Each step's C comes from its row. A user's text stands only in string literals. */
#ifndef SD_MODELS_FORMATS_EXPORT_H
#define SD_MODELS_FORMATS_EXPORT_H

#include "models/reference/call.h"

/* Every such program begins with this. */
#define SD_EXPORT_MARK "/* Written by `sundew export`."

/* Appends the program, which prints the lines of `about` with its usage. It refuses a workload with
 * a line that is no system call, or with a path that would lead out of the program's folder. */
enum sd_status sd_export_workload(const struct sd_workload *workload, const struct sd_words *about,
                                  struct sd_text *program, struct sd_error *err);

#endif
