/* What the files of this folder share.
 *
 * A function called __wrap_NAME receives the calls that other files of the kernel make to NAME, and
 * __real_NAME is the kernel's own. */
#ifndef LINUX_MACHINE_H
#define LINUX_MACHINE_H

#include <linux/types.h>
#include <linux/version.h>

#include "entry.h"
#include "host.h"

struct bio;
struct block_device_operations;
struct gendisk;
struct page;

void clock_note_call(void);
void clock_note_switch(void);

/* Lets time pass. False, instead, once the call has waited so long that it is taken to hang. */
bool clock_tick(void);
void clock_give_up(void) __noreturn;

/* Returns as process 1, once that has finished the boot. */
void tasks_boot(void);

#ifdef CONFIG_SUNDEW_THREADS
void tasks_note_call(void);
void races_forget_pages(struct page *page, unsigned int order);
void order_submission(const struct bio *bio);
void order_completion(const struct bio *bio);
#else
#define tasks_note_call() ((void)0)
#define races_forget_pages(page, order) ((void)0)
#define order_submission(bio) ((void)0)
#define order_completion(bio) ((void)0)
#endif

/* The two halves of adding a disk, for another driver too. */
struct gendisk *disk_allocate(unsigned int sector_size);
int disk_publish(struct gendisk *disk, const struct linux_disk *wanted,
                 const struct block_device_operations *operations);

/* Serves one queued request, as an interrupt would. False if there is none. */
bool disk_interrupt(void);

/* While process 1 sleeps, it waits for no data that is in flight. */
void disk_hold_data(bool holds);

/* Serves what may not outlast a call. */
void disk_finish_call(void);

/* An injected error warrants error messages and a read-only file system, until the next mount. */
void machine_note_error(void);
bool machine_has_met_error(void);

/* Fills an array with adjacent pages, which can be freed one by one. Returns `count`, or 0. */
unsigned long allocate_side_by_side(gfp_t flags, int count, struct page **pages);

/* Where the page was last dirtied, or NULL. */
const struct sundew_stack *blame_for(struct page *page);

void check_root(void);

#endif
