/* models/litmus.h: reads a litmus program, and runs it to the events that it issues. */
#ifndef SD_MODELS_LITMUS_H
#define SD_MODELS_LITMUS_H

#include "base/text.h"
#include "models/event.h"

struct sd_variable {
    const char *name;
    uint64_t offset;
    uint64_t value; /* At the end of the program. */
};

struct sd_litmus {
    SD_VEC(struct sd_variable) variables; /* Sorted by name. */
    struct sd_events events;
    uint64_t memory_size;
};

/* Free the program whatever the result. */
enum sd_status sd_litmus_read(const char *file, struct sd_arena *arena, struct sd_litmus *litmus,
                              struct sd_error *err);
void sd_litmus_free(struct sd_litmus *litmus);

#endif
