/* sim/machine/port_options.h: sets a port's options and switches from the user's words. */
#ifndef SD_SIM_MACHINE_PORT_OPTIONS_H
#define SD_SIM_MACHINE_PORT_OPTIONS_H

#include "sim/machine/port.h"

/* Whether a field of the port's is NULL or a constant string. */
static inline bool sd_port_is_text(const char *text)
{
    return !text || sd_image_holds_string(text);
}

/* Adds the words of such a field. */
void sd_port_split(struct sd_arena *arena, const char *text, const char *separators,
                   struct sd_words *words);

/* The first part of sd_port_configure. It fills port->options and port->bugs. */
enum sd_status sd_port_apply_options(struct sd_port *port, const struct sd_words *options,
                                     const struct sd_words *bugs, struct sd_error *err);

#endif
