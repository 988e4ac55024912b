/* models/formats/workload.h: workload files, in Sundew's syntax and in ACE's j-lang. */
#ifndef SD_MODELS_FORMATS_WORKLOAD_H
#define SD_MODELS_FORMATS_WORKLOAD_H

#include "models/reference/call.h"

/* Each appends to `workload`, with strings in `arena`. The caller frees workload->calls.items.
 * Errors name `file` and a line, counted from `first_line`. */
enum sd_status sd_workload_read(const char *file, struct sd_arena *arena,
                                struct sd_workload *workload, struct sd_error *err);
enum sd_status sd_workload_parse(const char *text, const char *file, long first_line,
                                 struct sd_arena *arena, struct sd_workload *workload,
                                 struct sd_error *err);
enum sd_status sd_jlang_parse(const char *text, const char *file, struct sd_arena *arena,
                              struct sd_workload *workload, struct sd_error *err);

bool sd_is_jlang(const char *text);

/* Appends one call as a trace holds it, where no character but a plain blank parts words. */
enum sd_status sd_workload_add_stored(const char *text, struct sd_arena *arena,
                                      struct sd_workload *workload, struct sd_error *err);

/* Records where the calls from `first` on were written. */
void sd_workload_locate(struct sd_workload *workload, size_t first, const char *file, long line);

/* Checks what one call requires of those before it. */
enum sd_status sd_workload_accepts(const struct sd_workload *workload, const struct sd_call *call,
                                   struct sd_error *err);

/* Whether some call opens the descriptor. */
bool sd_workload_knows(const struct sd_workload *workload, const char *descriptor);

/* ACE's name for a path and its descriptor: the path without slashes. */
char *sd_ace_name(struct sd_arena *arena, const char *path);

/* Appends ACE's dwrite: close, reopen for synchronous writes, and write once. */
void sd_ace_direct_write(struct sd_workload *workload, struct sd_call write, const char *path);

#endif
