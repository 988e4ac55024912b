/* What the port imports from the kernel, besides sys_*. Both sides include this, so it includes
 * nothing. Results are as a system call's. */
#ifndef LINUX_ENTRY_H
#define LINUX_ENTRY_H

/* When the disk serves a request. A flush covers only the writes that have completed, so serving
 * all at once would hide a missing wait. What is queued is served newest first, and only while
 * every task waits or when a call returns. Reads are never queued. */
enum linux_completion {
    LINUX_FLUSHES_FIRST, /* A flush is served at once. */
    LINUX_NEWEST_FIRST,
    LINUX_AT_ONCE
};

struct linux_disk {
    const char *path; /* Of its node. */
    unsigned long size;
    unsigned int sector_size;
    enum linux_completion completion;

    /* Writes of file data outlast their call, and are served last. A timed commit overtakes them.
     */
    _Bool has_slow_data;
};

/* Returns as process 1, which the caller then is in every later call. */
void linux_boot(void);
int linux_add_disk(const struct linux_disk *disk);

/* From now on, a message of level KERN_ERR or worse is a finding, and so is one that holds
 * `error_words`, which may be NULL. Messages less urgent than `level` are not printed. */
void linux_watch_log(int level, const char *error_words);

/* A message that holds one of these texts is no finding. The list is NULL, or ends with NULL. */
void linux_excuse_errors(const char *const *texts);

/* From now on, an access to a recently freed slab object is a finding. */
void linux_watch_slabs(void);

/* It is a finding if process 1's root is read-only when a call returns. */
void linux_watch_root(_Bool is_watched);

/* These bracket each of the rest, and do what the way in from user mode and back would. */
void linux_enter(void);
long linux_leave(long result);

/* On the machine with threads: which of a workload's threads makes this call, or 0. */
#define LINUX_CALLER_LIMIT 8
unsigned int linux_caller(void);

/* Timers fire, but for that of periodic writeback, and their work is finished. */
long linux_sleep(unsigned int seconds);

/* The flusher threads write all that is dirty, as under memory pressure. */
long linux_flush(void);

/* Without an MMU, the kernel can do direct I/O only from its own pages. */
long linux_write_from_pages(int file, const void *data, unsigned long size, long offset);

/* What msync and a synchronous write end with. */
long linux_sync_range(int file, long offset, long length, _Bool data_only);

#endif
