/* What the port of each file system is made of. Each entry is the system call of the same name.
 *
 * The builder defines LINUX_TYPE, the name that mount knows, and LINUX_RELEASE and LINUX_SERIES,
 * such as 6.12.9 and 6.12. A baseline tells kernels apart by the port's name, which has the series.
 */
#ifndef LINUX_PORT_H
#define LINUX_PORT_H

#include <sundew/checksum.h>
#include <sundew/port.h>

/* A module for persistent memory promises more for a write than a store to a mapping can keep. */
#if defined LINUX_MACHINE_MMU || (defined LINUX_MACHINE_PM && !defined LINUX_MODULE)
#define LINUX_HAS_MAPPINGS
#define LINUX_MAPPED_CALLS .write_mapped = linux_write_mapped, .sync_mapped = linux_sync_mapped,
#else
#define LINUX_MAPPED_CALLS
#endif

#ifdef LINUX_MACHINE_PM
#define LINUX_MODELS "x86 eadr"
#define LINUX_PROGRAM_OPTIONS NULL
#define LINUX_MACHINE_ASSUMPTIONS                                                                  \
    "|the kernel's locks and atomics are no fences, as when it is built for one CPU|"              \
    "the memory has no media errors, and no huge page maps it"
#else
#define LINUX_MODELS "block"
#define LINUX_PROGRAM_OPTIONS "slow-data=on"
#define LINUX_MACHINE_ASSUMPTIONS ""
#endif

#ifdef LINUX_MACHINE_THREADS
#define LINUX_HAS_THREADS true
#define LINUX_TASKS                                                                                   \
    "one CPU, so no task is preempted within a spinlock, a read section of RCU's or an interrupt|"    \
    "outside fs/, a task is preempted only before a lock or a marked access|"                         \
    "a race counts only if one of its accesses is in fs/, and neither is marked or a seqlock's read|" \
    "a use of memory that comes before its free is no race|"                                          \
    "requests complete, timers fire and grace periods end only while every task waits, or as a call returns"
#else
#define LINUX_HAS_THREADS false
#define LINUX_TASKS "one CPU, on which the kernel's tasks run in one order"
#endif

#define LINUX_ASSUMPTIONS                                                                          \
    LINUX_TASKS                                                                                    \
    "|"                                                                                            \
    "each call stamps its files with a later second|"                                              \
    "the times in superblocks and commit records stand still" LINUX_MACHINE_ASSUMPTIONS

/* Each file system defines these, and `sundew_port` with the macros below. */
struct linux_traits {
    uint64_t size;           /* Of the disk, unless the user asks for another. */
    unsigned commit_seconds; /* By when its timers have committed. */
    const char *error_words; /* Make a warning in the log a finding. May be NULL. */
    /* Words of the errors that it logs in a recovery that goes well. NULL, or ends with NULL. */
    const char *const *harmless_errors;
    bool has_no_directory_links;
    bool has_extra_root_link;
    bool has_no_inode_numbers;

    /* Optional: adapts the configuration to the options. */
    void (*configure)(struct sundew_config *config);
};

extern const struct linux_traits linux_traits;

/* The option `sector`, which each also defines, with its default. */
enum {
    LINUX_SECTOR_512 = 0,
    LINUX_SECTOR_4096 = 3
};
extern long linux_sector_choice;

/* ---- machine.c ---- */

/* The options that do not depend on the device. */
extern struct linux_settings {
    char mount[4096]; /* The kernel copies a whole page. */
    long watches_slabs;
    long log_level;
} linux_settings;

/* clang-format off */
#ifdef LINUX_MODULE
#include "arch/compat/settings.h"

#define LINUX_PARAMETERS_OPTION                                                                    \
    {"parameters", "Of the module, as on the kernel's command line: myfs.checksums=1.",            \
     linux_module_parameters, sizeof linux_module_parameters},

#define LINUX_FLUSH_OPTION                                                                         \
    {"flush", "The newest flush instruction that the processor tells the module of.",              \
     &linux_best_flush, "clflush|clflushopt|clwb"},
#else
#define LINUX_PARAMETERS_OPTION
#define LINUX_FLUSH_OPTION
#endif

#define LINUX_MOUNT_OPTION                                                                         \
    LINUX_PARAMETERS_OPTION                                                                        \
    {"mount", "Mount options, as after mount -o.", linux_settings.mount,                           \
     sizeof linux_settings.mount}

#define LINUX_KERNEL_OPTIONS                                                                       \
    LINUX_FLUSH_OPTION                                                                             \
    {"quarantine", "Holds freed slab objects back, so that a use of one is found.",                \
     &linux_settings.watches_slabs, "off|on"},                                                     \
    {"loglevel", "The least urgent kernel messages that a trace shows.",                           \
     &linux_settings.log_level, NULL, 0, 7}
/* clang-format on */

extern const struct sundew_option linux_options[];
extern const struct sundew_text_option linux_text_options[];

/* Whether the option `mkfs`, or `mount`, has this word between its commas and blanks. */
bool linux_is_made_with(const char *word);
bool linux_is_mounted_with(const char *word);

int linux_configure(struct sundew_config *config);
int linux_start(size_t device_size);
int linux_start_with(int (*add_device)(size_t size), size_t device_size);
int linux_mount(void *device, size_t size);
int linux_mount_from(const char *source);
int linux_unmount(void);
int linux_background(unsigned action);

/* ---- calls.c ---- */

int linux_stat(const char *path, struct sundew_stat *result);
int linux_readdir(const char *path, sundew_emit *emit, void *context);
int linux_open(const char *path, unsigned flags, uint32_t mode, sundew_handle *handle);
int linux_close(sundew_handle file);
int64_t linux_read(sundew_handle file, void *buffer, size_t size, uint64_t offset);
int64_t linux_write(sundew_handle file, const void *data, size_t size, uint64_t offset);
int64_t linux_write_direct(sundew_handle file, const void *data, size_t size, uint64_t offset);
int linux_truncate(sundew_handle file, uint64_t size);
int linux_fallocate(sundew_handle file, uint64_t offset, uint64_t length, bool keep_size);
int linux_punch_hole(sundew_handle file, uint64_t offset, uint64_t length);
int linux_zero_range(sundew_handle file, uint64_t offset, uint64_t length, bool keep_size);
int linux_fsync(sundew_handle file, bool data_only);
int linux_fsync_range(sundew_handle file, uint64_t offset, uint64_t length, bool data_only);
int linux_write_back(sundew_handle file, uint64_t offset, uint64_t length, unsigned stages);
int linux_sync(void);
int linux_mkdir(const char *path, uint32_t mode);
int linux_rmdir(const char *path);
int linux_unlink(const char *path);
int linux_link(const char *old_path, const char *new_path);
int linux_rename(const char *old_path, const char *new_path);
int linux_rename_exchange(const char *path, const char *other_path);
int linux_rename_noreplace(const char *old_path, const char *new_path);
int linux_symlink(const char *target, const char *path);
int64_t linux_readlink(const char *path, char *buffer, size_t size);
int linux_chmod(const char *path, uint32_t mode);
int linux_set_xattr(sundew_handle file, const char *name, const void *value, size_t size,
                    unsigned flags);
int linux_remove_xattr(sundew_handle file, const char *name);
int64_t linux_get_xattr(sundew_handle file, const char *name, void *buffer, size_t size);
int linux_list_xattrs(sundew_handle file, sundew_emit *emit, void *context);
int linux_space(struct sundew_space *result);

/* ---- mappings.c ---- */

int64_t linux_write_mapped(sundew_handle file, const void *data, size_t size, uint64_t offset);
int linux_sync_mapped(sundew_handle file, uint64_t offset, uint64_t length);
int linux_unmap(sundew_handle file);

#define LINUX_MIB (UINT64_C(1) << 20)

/* With these, mkfs writes the same image each time, where it can. */
#define LINUX_UUID "73756e64-6577-4000-8000-000000000000"
#define LINUX_EPOCH "1000000000"

/* What its documentation adds about errors, which its file may define before it includes this. */
#ifndef LINUX_OWN_ERRORS
#define LINUX_OWN_ERRORS ""
#endif
#define LINUX_ERRORS                                                                               \
    "any allocation may fail, but one with __GFP_NOFAIL or for a mempool|"                         \
    "until the next mount, an error warrants any message and a read-only file system|" LINUX_OWN_ERRORS

/* What every file system has, on any device. */
#define LINUX_COMMON                                                                               \
    .api_version = SUNDEW_API_VERSION, .name = "linux-" LINUX_TYPE "-" LINUX_SERIES,               \
    .summary = LINUX_TYPE " of Linux " LINUX_RELEASE, .error_assumptions = LINUX_ERRORS,           \
    .stat = linux_stat, .readdir = linux_readdir, .open = linux_open, .close = linux_close,        \
    .read = linux_read, .write = linux_write, .truncate = linux_truncate, .fsync = linux_fsync,    \
    .sync_range = linux_fsync_range, .write_back = linux_write_back, .sync = linux_sync,           \
    .mkdir = linux_mkdir, .rmdir = linux_rmdir, .unlink = linux_unlink, .rename = linux_rename,    \
    .rename_noreplace = linux_rename_noreplace

/* What every file system on a disk has. */
#define LINUX_PORT(its_contract, its_commands)                                                     \
    LINUX_COMMON,                                                                                  \
        .config = {.contract = (its_contract),                                                     \
                   .commands = (its_commands),                                                     \
                   .models = LINUX_MODELS,                                                         \
                   .skips_library = true,                                                          \
                   .reports_errors_once = true,                                                    \
                   .is_single_threaded = !LINUX_HAS_THREADS},                                      \
        .options = linux_options, .program_options = LINUX_PROGRAM_OPTIONS,                        \
        .text_options = linux_text_options, .configure = linux_configure, .boot = linux_start,     \
        .mount = linux_mount, .unmount = linux_unmount, .write_direct = linux_write_direct,        \
        LINUX_MAPPED_CALLS.background = linux_background

/* clang-format off */
#define LINUX_DISK_VARIANTS                                                                        \
    {"newest-first", "Writes overtake a flush", {"completion=newest-first"}},                      \
    {"at-once", "A disk without a queue", {"completion=at-once"}}
/* clang-format on */

/* For `passed_over`: the way of every write to the disk, and of every page to being dirty. */
#define LINUX_PLUMBING "submit|__submit_bio*|submit_bio*|submit_bh*|note|__wrap_*dirty*"

/* Its background actions, with a journal or the like and without. */
#define LINUX_COMMITS .background_names = "writeback|commit"
#define LINUX_NEVER_COMMITS .background_names = "writeback"

#define LINUX_UNIX_CALLS                                                                           \
    .link = linux_link, .symlink = linux_symlink, .readlink = linux_readlink, .chmod = linux_chmod

#define LINUX_XATTR_CALLS                                                                          \
    .set_xattr = linux_set_xattr, .remove_xattr = linux_remove_xattr,                              \
    .get_xattr = linux_get_xattr, .list_xattrs = linux_list_xattrs

#define LINUX_ALL_CALLS                                                                            \
    LINUX_UNIX_CALLS, LINUX_XATTR_CALLS,                                                           \
        .fallocate = linux_fallocate, .punch_hole = linux_punch_hole,                              \
        .zero_range = linux_zero_range, .rename_exchange = linux_rename_exchange

#endif
