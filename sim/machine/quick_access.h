/* sim/machine/quick_access.h: the hook for a load, store or update that the rewriter has announced.
 */
#ifndef SD_SIM_MACHINE_QUICK_ACCESS_H
#define SD_SIM_MACHINE_QUICK_ACCESS_H

/* Called as sd_instruction_entry is. It goes there, which saves every vector register, only if the
 * access needs something done. */
void sd_access_entry(void);

#endif
