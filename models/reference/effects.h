/* models/reference/effects.h: what a recorded run does to the files that it names.
 *
 * An *idle* file is one from before the run whose contents no call changes, though the program
 * opens, syncs or moves it, or the directory that holds it. */
#ifndef SD_MODELS_REFERENCE_EFFECTS_H
#define SD_MODELS_REFERENCE_EFFECTS_H

#include "models/reference/program.h"

struct sd_idle_file {
    uint64_t size;
    size_t first_write; /* The set-up's writes of it, up to but without `end_write`. */
    size_t end_write;
    bool is_removed; /* It has no name once the program has exited. */
};

struct sd_effects {
    bool *alters; /* By call: crash trees may differ in what lies at its paths. */
    SD_VEC(struct sd_idle_file) idle; /* Those that hold data. */
    bool destroys;                    /* It removes, cuts or overwrites data from before the run. */
};

/* All of the result lies in the arena. */
struct sd_effects sd_effects_of(const struct sd_program *program, struct sd_arena *arena);

bool sd_idle_file_holds(const struct sd_idle_file *file, const struct sd_program *program,
                        const struct sd_content *content);

/* Keeps the file's contents out of traces. */
void sd_idle_file_withhold(const struct sd_idle_file *file, struct sd_program *program);

/* What stands in for the data of a write that is withheld. It holds no zero, so that a crash which
 * damages the file still shows. */
const uint8_t *sd_stand_in(size_t position, size_t length, struct sd_arena *arena);

#endif
