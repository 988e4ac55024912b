/* models/reference/calls/row.h: all that Sundew knows about one call.
 *
 * The parser, the reference, the driver, the oracle, the fuzzer and the shrinker ask the row. Only
 * `name` is required. A row never runs a port: it describes the call, and the driver makes it. */
#ifndef SD_MODELS_REFERENCE_CALLS_ROW_H
#define SD_MODELS_REFERENCE_CALLS_ROW_H

#include "models/reference/call.h"

#include <sundew/port.h>

/* A row's lists end with a zeroed item, which these count. */
enum {
    SD_ARGUMENT_LIMIT = 7,
    SD_FLAG_LIMIT = 6,
    SD_ENTRY_LIMIT = 4
};
enum {
    SD_WEIGHT_LIMIT = 24
};

/* The type of an argument in a workload, which also says where struct sd_call holds it. */
enum sd_argument {
    SD_NO_ARGUMENT,
    SD_ARG_PATH,
    SD_ARG_NEW_PATH,
    SD_ARG_WORD,       /* In `target`. */
    SD_ARG_DESCRIPTOR, /* Its name. */
    SD_ARG_FILE,       /* First only. A descriptor, or a path that is opened and closed for it. */
    SD_ARG_OFFSET,
    SD_ARG_LENGTH,
    SD_ARG_MODE /* In `length`. */
};

struct sd_flag {
    const char *name;
    unsigned bit;
    const char *in_c; /* The system call's constant, if it has one. */
};

/* A function of struct sundew_port. */
struct sd_port_entry {
    const char *name;
    size_t offset;
};
#define SD_ENTRY(member)                                                                           \
    {                                                                                              \
        .name = #member, .offset = offsetof(struct sundew_port, member)                            \
    }

/* One argument of a port's function. */
struct sd_passed {
    enum {
        SD_PASS_NOTHING,
        SD_PASS_NUMBER,
        SD_PASS_TEXT,
        SD_PASS_FILE,     /* The descriptor's handle. */
        SD_PASS_NEW_FILE, /* Where the port puts a handle. */
        SD_PASS_DATA,     /* The call's `length` bytes, from sd_call_data. */
        SD_PASS_BUFFER,   /* Room for `length` bytes. */
        SD_PASS_ACTION    /* The index of the background action called `text`. */
    } as;
    union {
        uint64_t number;
        const char *text;
    };
};
/* clang-format off */
#define SD_PASS(what) {.as = SD_PASS_##what}
#define SD_NUMBER(value) {.as = SD_PASS_NUMBER, .number = (value)}
#define SD_TEXT(string) {.as = SD_PASS_TEXT, .text = (string)}
/* clang-format on */

/* A call of a port's function. Without a function, it succeeds and does nothing. */
struct sd_port_call {
    void (*function)(void);
    struct sd_passed arguments[SD_ARGUMENT_LIMIT];
};
#define SD_PORT_CALL(entry, ...)                                                                   \
    ((struct sd_port_call){.function = (void (*)(void))(entry), .arguments = {__VA_ARGS__}})

struct sd_choices;
struct sd_edit;
struct sd_tree;

struct sd_op_row {
    const char *name;
    unsigned traits; /* enum sd_trait */

    /* A contract's rule for that call covers this one too. */
    const struct sd_op_row *variant_of;

    /* ---- In a workload ---- */

    const char *usage; /* The arguments, for messages. */
    enum sd_argument arguments[SD_ARGUMENT_LIMIT];
    struct sd_flag flags[SD_FLAG_LIMIT]; /* Words that may follow the arguments. */
    bool may_take_range;                 /* OFFSET LENGTH may follow, and sets SD_RANGED. */
    uint64_t alignment;                  /* If not 0, OFFSET and LENGTH are multiples of it. */

    /* Refuses arguments that their types let through. Without it, they are a range of a file. */
    enum sd_status (*check)(const struct sd_call *call, struct sd_error *err);

    /* For a line whose arguments have no types. `words` holds the name and at least one more. */
    enum sd_status (*parse)(const struct sd_words *words, struct sd_call *call,
                            struct sd_error *err);
    void (*format)(struct sd_text *text, const struct sd_call *call);

    /* ---- On the reference (edit.h) ---- */

    /* Fills in what a caller's kernel would, before the reference and the port see the step. */
    void (*complete)(const struct sd_tree *tree, struct sd_call *step);

    /* Returns 0, a byte count, or a negated errno value. A call that fails changes nothing. */
    int64_t (*apply)(const struct sd_edit *edit);

    /* ---- On a port ---- */

    /* A port offers the call if it has all of `needs`. It is malformed if it then lacks one of
     * `seen_through`, by which the oracle reads the call's effect. */
    struct sd_port_entry needs[SD_ENTRY_LIMIT];
    struct sd_port_entry seen_through[SD_ENTRY_LIMIT];
    struct sd_port_call (*request)(const struct sundew_port *port, const struct sd_call *step);

    /* ---- On a key-value store ---- */

    /* The function of struct sundew_kv that it calls. That is passed the key if the call names one,
     * and then the value if it has a LENGTH. */
    struct sd_port_entry store_entry;

    /* ---- In an exported program (models/formats/export.c) ---- */

    /* An expression that makes the step on Linux, and is -1 if that fails. It may hold $path,
     * $new_path, $target, $file, $offset, $length, $mode, $access, $flags, $stamp and $data.
     * Without it, a workload that has the call cannot be exported. */
    const char *in_c;
    const char *c_helper; /* The definition of a function that it calls. */

    /* ---- In the fuzzer (choices.h) and the shrinker ---- */

    unsigned weight; /* How often it is drawn, up to SD_WEIGHT_LIMIT. */

    /* False if the tree has nothing to act on. The fuzzer then adds `enabled_by`, or a new file. */
    bool (*choose_names)(struct sd_choices *choices, struct sd_call *call);
    const struct sd_op_row *enabled_by;

    void (*choose_numbers)(struct sd_choices *choices, struct sd_call *call);
    bool varies_from_zero; /* Otherwise, a call whose numbers are all 0 gets other names. */

    /* Turns the call into a cheap one with the same effect on names and sizes. */
    void (*approximate)(struct sd_call *call);

    /* Turns the call into a plainer one that may show the same failure. False if there is none. */
    bool (*simplify)(struct sd_call *call);
};

#define SD_DECLARE_ROW(op, row) extern const struct sd_op_row row;
SD_CALL_TABLE(SD_DECLARE_ROW)
#undef SD_DECLARE_ROW

extern const struct sd_op_row *const sd_op_rows[SD_OP_COUNT];

enum sd_op sd_op_of(const struct sd_op_row *row);

bool sd_op_takes(enum sd_op op, enum sd_argument argument);

/* Moves the call's range to the nearest that its row allows: it starts no later, and is no shorter.
 */
void sd_call_align(struct sd_call *call);

/* Adds the flag of that name to the call. */
enum sd_status sd_call_add_flag(struct sd_call *call, const char *word, struct sd_error *err);

#endif
