/* sim/machine/image.h: loads a compiled port into the simulated memory.
 *
 * The system's loader would choose a different address in each run, and would resolve any name. */
#ifndef SD_SIM_MACHINE_IMAGE_H
#define SD_SIM_MACHINE_IMAGE_H

#include "base/text.h"
#include "sim/machine/run.h"

#include <libelf.h>

/* A basic block. Addresses are offsets into the image. */
struct sd_code_block {
    uint32_t start;
    uint32_t end;
    uint32_t flag; /* Of a byte that the block sets, or 0 if it is library code. */
};

enum {
    SD_WATCHED_HOOKS = 32
};

struct sd_image {
    struct sd_text file; /* Read once, so that rebuilding the port cannot disturb a run. */
    Elf *elf;
    uint64_t size;
    SD_VEC(struct sd_code_block) blocks; /* Sorted. */
    struct sd_binding {
        uint32_t slot;
        uintptr_t function;
    } watched[SD_WATCHED_HOOKS]; /* What sd_image_watch changes. */
    size_t watched_count;
    uint8_t *passed_over; /* As sd_run has it. */
    bool spawns;          /* It may start threads. */
    sd_function *const *constructors;
    size_t constructor_count;
};

/* The simulated memory must be open, and the image zeroed but for `file`, which is read if it is
 * empty. Close the image whatever the result. */
enum sd_status sd_image_load(struct sd_image *image, const char *path, struct sd_error *err);
void sd_image_close(struct sd_image *image);

/* Gives the port the hooks of sim/machine/watch.h, until the next rollback or boot. */
void sd_image_watch(const struct sd_image *image);

/* Makes stacks leave out library code, if asked to, and the functions that match a pattern. */
void sd_image_pass_over(struct sd_image *image, bool skips_library,
                        const struct sd_words *patterns);

/* The address of a global variable, or NULL. */
const void *sd_image_object(const struct sd_image *image, const char *name, size_t *size);

/* The name of the function at this offset, or NULL. */
const char *sd_image_function(const struct sd_image *image, uint32_t address);

/* The offset of the next function of this name, or 0. *cursor starts at 0. */
uint32_t sd_image_next_function(const struct sd_image *image, const char *name, size_t *cursor);

/* Appends the names of the variables that start with `prefix`, without it. */
void sd_image_objects(const struct sd_image *image, const char *prefix, struct sd_words *names);

/* Of its code and data, and not of where its sources lie. */
uint64_t sd_image_hash(const struct sd_image *image, uint64_t seed);

/* Whether the checker may follow a pointer that the port supplies. */
bool sd_image_holds(const void *address, size_t size, unsigned access);
bool sd_image_holds_string(const char *text);

const struct sd_code_block *sd_image_block(const struct sd_image *image, uint32_t address);

#endif
