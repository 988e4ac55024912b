/* sim/record/program/originals.h: the folder as it was before the run, at a cost that follows what
 * the program changes.
 *
 * ORIG1  A small file is read at once. A large one is mapped, for the life of the process, and its
 *        pages are *live*: they show the real file.
 * ORIG2  A live page is replaced by a copy before the program can change it or cut it off. */
#ifndef SD_SIM_RECORD_PROGRAM_ORIGINALS_H
#define SD_SIM_RECORD_PROGRAM_ORIGINALS_H

#include "sim/record/program/recorder.h"

/* Sets program->originals, in the arena. */
enum sd_status sd_originals_take(struct sd_program *program, struct sd_arena *arena,
                                 struct sd_view *view, struct sd_error *err);

/* ORIG2, at the entry of any call, and for stores to a mapping. */
void sd_originals_watch(struct sd_tracer *tracer, const struct sd_syscall *call);
void sd_originals_save(struct sd_tracer *tracer, const struct stat *status,
                       struct sd_byte_range range);

/* Once the program has ended. */
void sd_originals_seal(const struct sd_program *program);

/* Reads the real folder, for comparing it with the tree that the recording leads to. Both views
 * lose what is ignored, and the contents of each large file in which they agree. */
enum sd_status sd_originals_contrast(const struct sd_program *program, struct sd_view *expected,
                                     struct sd_view *real, struct sd_arena *arena,
                                     struct sd_error *err);

/* The path of a file with live pages that has changed since the program ended, or NULL. */
const char *sd_originals_disturbed(const struct sd_program *program);

/* Whether the byte is that of a live page. */
bool sd_originals_hold(const struct sd_program *program, const uint8_t *byte);

#endif
