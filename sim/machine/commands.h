/* sim/machine/commands.h: the programs that a port names to make and to check its device. */
#ifndef SD_SIM_MACHINE_COMMANDS_H
#define SD_SIM_MACHINE_COMMANDS_H

#include "base/command.h"
#include "sim/machine/port.h"

/* A command with the options' values in it, and {image} still to be filled in. */
struct sd_port_command {
    struct sd_command command;
    const char *name;         /* Of the program, as the port wrote it. */
    const char *text;         /* The whole of it, for people. */
    bool has_given_text;      /* A text option in it is not at its default. */
    bool names_other_file;    /* Such an option names something that exists. */
    const char *usual_output; /* Of a checker, about a sound file system. Or NULL. */
};

/* `declared` is a member of the configured port's commands. The result lies in the arena. */
enum sd_status sd_port_command_prepare(const struct sd_port *port, const char *declared,
                                       struct sd_arena *arena, struct sd_port_command *command,
                                       struct sd_error *err);

/* Before it runs: finds its program, and refuses it if it holds a stranger's text. */
enum sd_status sd_port_command_admit(const struct sd_port *port, struct sd_port_command *command,
                                     struct sd_arena *arena, struct sd_error *err);

/* Whether this NAME=VALUE is one for the mkfs command, which a given start image replaces. */
bool sd_port_skips_mkfs_option(const struct sd_port *port, const char *option);

/* In its output, the image's path reads IMAGE. */
enum sd_status sd_port_command_run(const struct sd_port_command *command, const char *image,
                                   struct sd_arena *arena, struct sd_command_result *result,
                                   struct sd_error *err);

#endif
