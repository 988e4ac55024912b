/* The options that only the port of a module has. The port and the kernel both include this, so it
 * includes nothing. */
#ifndef LINUX_COMPAT_SETTINGS_H
#define LINUX_COMPAT_SETTINGS_H

/* A processor that has one of these has those before it. */
enum {
    LINUX_CLFLUSH,
    LINUX_CLFLUSHOPT,
    LINUX_CLWB
};
extern long linux_best_flush;

extern char linux_module_parameters[1024];

#endif
