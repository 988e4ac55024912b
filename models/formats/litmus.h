/* models/formats/litmus.h: reads a litmus program, and runs it to the events that it can issue. */
#ifndef SD_MODELS_FORMATS_LITMUS_H
#define SD_MODELS_FORMATS_LITMUS_H

#include "base/text.h"
#include "models/devices/pending.h"

enum {
    SD_LITMUS_THREAD_LIMIT = 16,
    SD_LITMUS_SIZE_LIMIT = 10000, /* Instructions, and variables. */
    SD_LITMUS_STATE_LIMIT = 1 << 20,
    SD_LITMUS_LENGTH_LIMIT = 256 /* Instructions, in a program of several threads. */
};

struct sd_variable {
    const char *name;
    uint64_t offset;
};

struct sd_litmus_instruction {
    struct sd_event event; /* Without its bytes. A locked store is an xchg. */
    bool is_load;          /* Of the event's offset, into the register `target`. */
    bool waits;            /* For an empty store buffer, and does not enter it. */
    uint64_t value;
    size_t target;
    size_t guard; /* 1 + the register that must hold `expected`, or 0. */
    uint64_t expected;
};

struct sd_litmus {
    SD_VEC(struct sd_variable) variables;              /* Sorted by name. */
    SD_VEC(struct sd_litmus_instruction) instructions; /* Thread after thread. */
    unsigned thread_count;
    size_t register_count;
    uint64_t memory_size;
};

/* Free the program whatever the result. */
enum sd_status sd_litmus_read(const char *file, struct sd_arena *arena, struct sd_litmus *litmus,
                              struct sd_error *err);
void sd_litmus_free(struct sd_litmus *litmus);

/* Returns whether to go on. */
typedef bool sd_litmus_visit(void *context, const struct sd_events *events);

/* Visits runs, as events in the order that they leave the store buffers. Every state of the machine
 * is met in one of them. Takes its work from `*steps_left`, as `visit` may. False if `visit` stops
 * it, if no step is left, or if there are too many states. */
bool sd_litmus_run(const struct sd_litmus *litmus, const struct sd_model *model,
                   sd_litmus_visit *visit, void *context, int64_t *steps_left);

#endif
