/* sim/machine/event_log.h: the log of what a port does to the device. */
#ifndef SD_SIM_MACHINE_EVENT_LOG_H
#define SD_SIM_MACHINE_EVENT_LOG_H

#include "base/text.h"
#include "sim/machine/memory.h"

/* One call may store this much, in this many events. More is taken for an endless loop. */
enum {
    SD_RECORDED_BYTE_LIMIT = 16 << 20,
    SD_RECORDED_EVENT_LIMIT = 1 << 20
};

struct sd_label {
    uint64_t offset;
    uint64_t size;
    size_t event; /* How many events preceded it. */
    const char *name;
    const char *type; /* The name of the structure that lies there, or NULL. */
};

struct sd_output {
    size_t event;
    const char *text;
};

struct sd_log {
    struct sd_events events;
    struct sd_arena *arena; /* Receives the stored bytes and the texts. */
    uint32_t call;          /* Given to each new event. */
    bool annotated;         /* Labels and output are kept only to explain a finding. */
    SD_VEC(struct sd_label) labels;
    SD_VEC(struct sd_output) output;
};

/* A change to the port, simulated at the instructions of one source line. Flushes and fences do not
 * affect what a program computes, so editing its events is the same as editing its code. */
struct sd_edit {
    enum sd_edit_kind {
        SD_NO_EDIT,
        SD_DROP_FLUSH,
        SD_DROP_FENCE,
        SD_ADD_FLUSH, /* Of the bytes that the line stores. */
        SD_ADD_FENCE,
        SD_ADD_FLUSH_AND_FENCE,
    } kind;
    const uint32_t *addresses; /* NULL: every store. */
    size_t address_count;
    bool is_of_callers; /* They are calls, and a fence follows the last store made within one. */
};

struct sd_recorder {
    struct sd_log *log; /* NULL while nothing is recorded. */
    struct sd_edit edit;
    size_t trap_event; /* 1 + the event at which to trap to a debugger, or 0. */
    uint8_t thread;    /* Given to each new event. */
    struct sd_attribution {
        uint32_t dirtier[SD_DIRTIER_DEPTH];
        uint32_t issuer[SD_DIRTIER_DEPTH];
    } attribution;   /* Of the next write. */
    bool store_open; /* The last event is a store whose bytes are not yet captured. */
    bool owes_fence; /* An edited call has stored, with this event, and may not have returned. */
    struct sd_event edited;
    struct sd_text *console; /* If not NULL, receives what no log does, since the last boot. */
    size_t first_event;
    size_t stored_bytes;
    struct sd_port *named; /* If not NULL, annotated logs name their stores in its words. */
    const void *source;    /* Of the copy or the write that is under way, or NULL. */
};

extern struct sd_recorder sd_recorder;

void sd_log_free(struct sd_log *log);

/* The last lines that were printed, within `limit` bytes, each indented on a new line. */
const char *sd_log_last_output(const struct sd_log *log, size_t limit, struct sd_arena *arena);

void sd_record_start(struct sd_log *log);
void sd_record_stop(void);

/* Hooks run before their store, so its bytes are read at the next event, or at the stop. */
void sd_record_store(uint64_t device_offset, size_t size, struct sd_store how);

void sd_record_close(void); /* Reads them now. */

/* Appends an event that was taken back. A store has not yet reached memory. */
void sd_record_again(struct sd_event event);

/* Appends a fence that stands for no instruction. */
void sd_record_drain(void);

/* These do nothing while there is no log, except to check the range. */
void sd_record_flush(const struct sd_event_kind *kind, const void *address, size_t size);
void sd_record_fence(bool locked);
void sd_record_signal(const struct sd_event_kind *kind, uint64_t device_offset, size_t size);
void sd_record_label(const void *address, size_t size, const char *name);
void sd_record_typed_label(uint64_t device_offset, size_t size, const char *name, const char *type);
void sd_record_output(const char *text, size_t length);

#endif
