/* subjects/pmem/mutate_commands.h: mutates a program's command lines, knowing only their words and
 * numbers. */
#ifndef SD_SUBJECTS_PMEM_MUTATE_COMMANDS_H
#define SD_SUBJECTS_PMEM_MUTATE_COMMANDS_H

#include "base/random.h"
#include "base/text.h"

/* One entry a line, bare or as in AFL's dictionaries: name="value". # begins a comment. */
enum sd_status sd_dictionary_read(const char *file, struct sd_arena *arena,
                                  struct sd_words *entries, struct sd_error *err);

/* `input` is not empty. It also stands in for an empty parent. */
void sd_script_mutate(struct sd_words input, struct sd_words dictionary, struct sd_random *random,
                      const char *parent, const char *other, struct sd_text *child);

#endif
