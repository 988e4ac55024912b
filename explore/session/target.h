/* explore/session/target.h: a port, opened and configured for checking. */
#ifndef SD_EXPLORE_SESSION_TARGET_H
#define SD_EXPLORE_SESSION_TARGET_H

#include "models/devices/pending.h"
#include "oracle/finding.h"
#include "sim/machine/port.h"

struct sd_target {
    struct sd_port port;
    struct sd_settings
        settings; /* Complete: it holds every option, and the switches brought along. */
    struct sd_words given_options; /* Those that it was opened with. Borrowed. */
    bool has_given_contract;       /* And not the port's default. */
    const struct sd_model *model;
    const struct sd_code_binding *binding;
    const struct sd_code_subject *subject; /* For its runner: the search never looks into it. */
};

/* Whether it names a file, and not a built-in port. */
bool sd_is_port_path(const char *target);

/* Appends the names of the ports in `home`, the folder of Sundew's own files. */
void sd_target_names(const char *home, struct sd_arena *arena, struct sd_words *names);

/* Turns a built-in port's name into its path, and builds NAME:ARGUMENT. A path stays as it is. */
enum sd_status sd_target_find(const char *target, const char *home, struct sd_arena *arena,
                              const char **path, struct sd_error *err);

/* The two halves of opening. Close the target whatever the result. If wanted->contract has no name,
 * `contract` is loaded, or failing that the port's default. */
enum sd_status sd_target_load(struct sd_target *target, const struct sd_settings *wanted,
                              const char *home, struct sd_error *err);
enum sd_status sd_target_bind(struct sd_target *target, const struct sd_code_binding *binding,
                              const char *contract, struct sd_error *err);

/* Opens it with other settings. The port is the same even if its file has been rebuilt. */
enum sd_status sd_target_reopen(struct sd_target *target, const struct sd_settings *wanted,
                                const char *contract, const char *home, struct sd_error *err);
void sd_target_close(struct sd_target *target);

struct sd_location sd_target_locate(struct sd_target *target, uint32_t address,
                                    struct sd_arena *arena);

/* The innermost frame that is the port's own code, not a library's. */
uint32_t sd_target_own_frame(const struct sd_target *target, const struct sd_call_site *site);

#endif
