/* sim/machine/geometry.h: the sizes of a port, from which a suite derives its own. */
#ifndef SD_SIM_MACHINE_GEOMETRY_H
#define SD_SIM_MACHINE_GEOMETRY_H

#include "models/formats/expression.h"
#include "sim/machine/port.h"

/* In bytes. Each is what the port declares, or else what a trial shows, or else what is usual. */
struct sd_port_geometry {
    uint64_t device;
    uint64_t room;   /* What is free after mkfs. */
    uint64_t block;  /* In which files get their space. */
    uint64_t sector; /* A smaller unit, in which data reaches the device. */
    uint64_t erase;  /* 0 unless the device is flash. */
    uint64_t program;
    uint64_t name_max;
    uint64_t symlink_max;
    uint64_t file_max; /* A count, or 0 if the port declares none. */
    uint64_t size_max; /* 0 if the port declares none. */
    uint64_t reach;    /* How large a file with a few blocks of data can be. */
};

/* Makes a few calls on a new file system, and undoes them. What a faulty port makes of them is no
 * finding here: it leaves the usual size, and the workloads meet the fault again. */
struct sd_port_geometry sd_port_measure(const struct sd_port *port);

/* Appends each size, under the name by which a suite knows it. */
void sd_port_geometry_list(const struct sd_port_geometry *geometry,
                           struct sd_suite_variables *variables);

#endif
