/* What the port imports from this machine. See kernel/entry.h. */
#ifndef LINUX_PM_ENTRY_H
#define LINUX_PM_ENTRY_H

struct linux_disk;

/* In place of linux_add_disk. The boot is not told where the memory is, so each mount says. */
int linux_add_pmem(const struct linux_disk *disk);
void linux_place_pmem(void *memory);

/* Stores through process 1's mappings, with the faults that this takes. -EFAULT is a SIGBUS. */
long linux_store(unsigned long address, const void *data, unsigned long size);

/* Gives process 1 an address space, which is empty. */
long linux_add_address_space(void);

#endif
