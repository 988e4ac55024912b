/* sim/machine/contexts.h: the stacks of sundew/contexts.h.
 *
 * They are ordinary memory to the undo log, but for one thing: pushes and spills have no hooks.
 *
 * CTX1  Before a context runs in an epoch, every line is saved that has ever been live while it
 *       was suspended. Whatever lies below was dead at every mark.
 * CTX2  Each call into the port begins and ends in the main context. */
#ifndef SD_SIM_MACHINE_CONTEXTS_H
#define SD_SIM_MACHINE_CONTEXTS_H

/* For a memory that has just been opened. */
void sd_contexts_reset(void);

#endif
