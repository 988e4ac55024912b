/* sim/machine/port.h: opens a compiled port on the simulated machine, and sets its options and
 * switches. A process has one port open at a time. */
#ifndef SD_SIM_MACHINE_PORT_H
#define SD_SIM_MACHINE_PORT_H

#include "models/reference/call.h"
#include "models/reference/domain.h"
#include "sim/machine/source.h"
#include "sim/machine/start.h"

#include <sundew/unit.h>

/* What a background action may be for. */
enum sd_role {
    SD_COMMITS_METADATA,
    SD_WRITES_DATA_BACK,
    SD_ROLE_COUNT
};

struct sd_port {
    struct sd_image image;
    struct sd_arena arena;
    struct sundew_port calls;         /* A checked copy of the port's description. */
    struct sundew_port declared;      /* The same, with the functions that its options rule out. */
    const struct sundew_unit *unit;   /* NULL unless it is one. */
    struct sundew_kv *kv;             /* Likewise. */
    struct sd_domain domain;          /* Of either. Set by sd_port_configure. */
    struct sd_words actions;          /* The names of what it does in the background. */
    const char *roles[SD_ROLE_COUNT]; /* The action that plays each, or NULL. */
    struct sd_words units;            /* The names of all that the file defines. */
    uint64_t needed_bytes;            /* Set these before sd_port_configure. */
    uint64_t needed_files;
    bool runs_program;
    bool has_stored_options; /* They are a trace's, which lists all that the port then had. */
    bool distrusts_options;  /* They may be a stranger's, so their text goes into no command. */
    const char *home;        /* What SD_HOME_PREFIX stands for, or NULL. */
    size_t option_count;
    struct sd_words text_defaults; /* One for each text option. */
    size_t bug_count;
    size_t variant_count;

    struct sd_start_request start_request; /* Set this before sd_port_configure, too. */
    struct sd_start start;
    struct sd_port_command *fsck; /* Each is NULL unless the run uses it. */
    struct sd_port_command *repair;

    struct sundew_config config; /* Set by sd_port_configure, as are the next three. */
    struct sundew_commands commands;
    struct sd_words options;        /* Every option, as KEY=VALUE. Those of text come last. */
    struct sd_words bugs;           /* The switches that are on. */
    struct sd_words device_options; /* Those that were given, without their "device.". */
    struct sd_sources sources;
    struct sd_inlined inlined;
    bool has_read_inlined;
    struct sd_namer *namer; /* Made when it is first needed. */
};

/* Opens the named unit. Without a name it opens the file system, or failing that the first unit.
 * Close the port whatever the result. */
enum sd_status sd_port_open(struct sd_port *port, const char *path, const char *unit,
                            struct sd_error *err);
/* The same from the contents of the file, which it takes over, unless they are empty. */
enum sd_status sd_port_load(struct sd_port *port, const char *path, struct sd_text file,
                            const char *unit, struct sd_error *err);
void sd_port_close(struct sd_port *port);

/* Names the port in `folder` that declares itself the default for recorded programs. It opens
 * each in turn, so no other may be open. */
enum sd_status sd_port_for_programs(const char *folder, struct sd_arena *arena, const char **name,
                                    struct sd_error *err);

/* Whether this Sundew can read a description of that API version. */
static inline bool sd_api_is_known(uint32_t version)
{
    return version >= 1 && version <= SUNDEW_API_VERSION;
}

/* Applies the switches, what they need, the former options if need be, and then the options, and
 * attaches the device and boots. `model` is NULL for the port's default. */
enum sd_status sd_port_configure(struct sd_port *port, const struct sd_words *options,
                                 const struct sd_words *bugs, const char *model,
                                 struct sd_error *err);

/* The option's current value, as a user would write it. */
char *sd_option_value(struct sd_arena *arena, const struct sundew_option *option);

/* The other name of a switch, or NULL. */
const char *sd_bug_alias(const struct sd_port *port, const struct sundew_bug *bug,
                         struct sd_arena *arena);

#define SD_DEFAULT_VARIANT "default"

/* NULL if the port declares none of that name, as for the default. */
const struct sundew_variant *sd_port_variant(const struct sd_port *port, const char *name);

/* The index of a background action, or their count if there is none of that name. */
size_t sd_port_action(const struct sd_port *port, const char *name);

bool sd_port_supports(const struct sd_port *port, enum sd_op op);

struct sd_source_line sd_port_source(struct sd_port *port, uint32_t address);
const struct sd_sources *sd_port_sources(struct sd_port *port);
const struct sd_inlined *sd_port_inlined(struct sd_port *port);

#endif
