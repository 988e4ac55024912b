/* sundew/port.h: the interface between Sundew and a file system.
 *
 * A port defines one `const struct sundew_port sundew_port`. It keeps its volatile state in globals
 * and on the heap: mkfs and every mount start with pristine globals and an empty heap.
 *
 * Calls return 0, or a byte count, on success and a negated errno value on failure, as Linux's do.
 * Paths are absolute within the file system. Arguments are borrowed for the call only. */
#ifndef SUNDEW_PORT_H
#define SUNDEW_PORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A port states the version that it was built for, and every later Sundew accepts it. Structures
 * grow only at the end, and a member that is zero or absent leaves things as they were without it.
 */
#define SUNDEW_API_VERSION 2

/* What the members of struct sundew_port with these names mean when they are NULL. */
#define SUNDEW_DEFAULT_COMMIT_ACTION "commit"
#define SUNDEW_DEFAULT_WRITEBACK_ACTION "writeback"
#define SUNDEW_DEFAULT_BUG_CATALOGUE "flytrap"

enum sundew_type {
    SUNDEW_FILE = 1,
    SUNDEW_DIRECTORY = 2,
    SUNDEW_SYMLINK = 3,
};

enum sundew_open_flag {
    SUNDEW_O_WRITE = 1 << 0, /* Without it the descriptor is read-only, and may be a directory. */
    SUNDEW_O_CREAT = 1 << 1,
    SUNDEW_O_EXCL = 1 << 2,
    SUNDEW_O_TRUNC = 1 << 3,
    SUNDEW_O_APPEND = 1 << 4, /* On one thread, the offset passed is the end of the file already. */
    SUNDEW_O_SYNC = 1 << 5,   /* Where the contract defers writes, Sundew syncs after each. */
};

/* The stages of `write_back`. If both are asked for, they happen in this order. */
enum sundew_writeback_stage {
    SUNDEW_WRITEBACK_START = 1 << 0, /* The range's dirty data sets out for the device. */
    SUNDEW_WRITEBACK_WAIT = 1 << 1,  /* What has set out arrives, if only in the device's cache. */
};

enum sundew_xattr_flag {
    SUNDEW_XATTR_CREATE = 1 << 0,  /* -EEXIST if the attribute exists. */
    SUNDEW_XATTR_REPLACE = 1 << 1, /* -ENODATA if it does not. */
};

/* Whatever identifies an open file to the port: a pointer, an index, an inode number. */
typedef uint64_t sundew_handle;

/* Zeroed before the call. */
struct sundew_stat {
    enum sundew_type type;
    uint32_t links; /* Always 0 if the port keeps no count for this kind of file. */
    uint64_t inode; /* Equal for hard links, otherwise distinct. 0 if the port has no links. */
    uint64_t size;  /* Of a file's contents or a symlink's target; ignored for a directory. */
    uint32_t mode;  /* Permission bits. These three matter only if the contract compares them. */
    uint32_t mtime;
    uint32_t ctime;
};

/* In bytes. Once everything is deleted, free + retained must equal its value after mkfs. */
struct sundew_space {
    uint64_t free;
    uint64_t retained; /* Held by the root directory and by tables that never shrink. */
};

/* Receives one name of a directory. "." and ".." may be passed, and are ignored. */
typedef void sundew_emit(void *context, const char *name, size_t length);

/* A setting for `--option NAME=VALUE`. Sundew writes *value before any of the port's code runs. */
struct sundew_option {
    const char *name;
    const char *summary;
    long *value;         /* Its initial value is the default. */
    const char *choices; /* Such as "off|on": *value is the word's index. NULL for a number. */
    long minimum;        /* The range of a number. */
    long maximum;

    /* The values among which `sundew fuzz` varies it, such as "1|2|8". NULL: it stays as it is. */
    const char *fuzzed;
};

/* The same for text, such as the options of a mount. */
struct sundew_text_option {
    const char *name;
    const char *summary;
    char *value; /* A buffer of `size` bytes. Its initial text is the default. */
    size_t size;
};

/* Programs that work on an image of the device, each as in "NAME=VALUE program -x {mkfs} {image}".
 * They run without a shell. {image} is the file, and any other name in braces is an option's value.
 * A text option that is a whole word is split into words. Each member may be NULL. */
struct sundew_commands {
    const char *mkfs;    /* Makes the device. The port's own mkfs, if it has one, runs after it. */
    const char *fsck;    /* For --fsck. It only reads, and any status but 0 is a finding. */
    const char *repair;  /* Runs before recovery, under a contract that asks for it. */
    int repaired_status; /* The highest status of `repair` that means success. */
    const char *package; /* What to install if a program is missing. */
    uint64_t reserved[4];
};

/* A switch for `--bug NAME`. Sundew only sets *enabled; the port's logic does the rest. */
struct sundew_bug {
    const char *name;
    const char *summary;
    bool *enabled;
    int flytrap;       /* Its number in the port's `bug_catalogue`, or 0. */
    const char *needs; /* Options and switches it brings along, such as "cpus=1 other-bug". */
};

/* On-disk features and mount options that are worth a search of their own. A suite can go through
 * them all. A trace records the options, so it does not depend on the name. */
struct sundew_variant {
    const char *name; /* Letters, digits, - and _. "default" stands for no options. */
    const char *summary;
    const char *options[4]; /* Each as it would follow --option. */
};

struct sundew_config {
    const char *contract; /* The default contract's name; NULL means "atomic-data". */
    uint64_t device_size; /* In bytes. */
    uint8_t blank;        /* Every device byte before mkfs. Nonzero exposes missing zeroing. */
    uint32_t name_max;    /* The longest name; 0 means 255. */
    uint32_t file_max;    /* How many files, directories and symlinks fit; 0 means enough. */
    uint64_t size_max;    /* The largest file; 0 means no limit. */

    /* The persistency models that the port runs on, its default first. NULL means "x86 eadr". */
    const char *models;
    uint32_t sector_size; /* Of a block device: a power of two from 64; 0 means 512. */
    uint32_t read_size;   /* These three are of a flash device; 0 means 1, 1 and 4096. */
    uint32_t program_size;
    uint32_t erase_size;
    /* Before `configure`, Sundew sets these to what a recorded program needs room for, or to 0. */
    uint64_t needed_bytes;
    uint64_t needed_files;
    const struct sundew_commands *commands; /* Constant, or NULL. */
    /* Stacks leave out what was compiled with --library, unless nothing else is left. */
    bool skips_library;
    bool is_single_threaded; /* Only one thread may call it, so no workload has more. */
    /* As Linux does, it drops data that it could not write back, and tells only the file's next
     * fsync. After an injected error, sync and unmount then promise nothing. */
    bool reports_errors_once;
    /* The functions that `configure` finds ruled out by the options: "fallocate zero_range". */
    const char *absent_functions;
    /* Its defaults for the options of its devices, without "device.": "spare_size=8 unstable=on".
     */
    const char *device_options;
    /* What the port itself leaves out or holds fixed, for the verdict: "one CPU|no mmap". */
    const char *assumptions;
    uint64_t reserved[1];
};

struct sundew_port {
    uint32_t api_version; /* SUNDEW_API_VERSION */
    const char *name;
    const char *summary;
    struct sundew_config config;
    const struct sundew_option *options; /* Both end with an entry whose name is NULL. */
    const struct sundew_bug *bugs;

    /* Optional: adapts a copy of `config` to the options. An error refuses their combination. */
    int (*configure)(struct sundew_config *config);

    /* Required, though a command may stand in for mkfs. mount also recovers; stat does not follow a
     * final symlink. */
    int (*mkfs)(void *device, size_t size);
    int (*mount)(void *device, size_t size);
    int (*stat)(const char *path, struct sundew_stat *result);
    int (*readdir)(const char *path, sundew_emit *emit, void *context);
    int (*open)(const char *path, unsigned flags, uint32_t mode, sundew_handle *handle);

    /* Optional, and taken to succeed when absent. */
    int (*unmount)(void);
    int (*close)(sundew_handle file);

    /* Optional. A workload that needs an absent call is skipped. write needs read, and symlink
     * needs readlink, which copies the target without a terminator and returns its length. */
    int64_t (*read)(sundew_handle file, void *buffer, size_t size, uint64_t offset);
    int64_t (*write)(sundew_handle file, const void *data, size_t size, uint64_t offset);
    int (*truncate)(sundew_handle file, uint64_t size);
    int (*fallocate)(sundew_handle file, uint64_t offset, uint64_t length, bool keep_size);
    int (*fsync)(sundew_handle file, bool data_only);
    int (*sync)(void);
    int (*mkdir)(const char *path, uint32_t mode);
    int (*rmdir)(const char *path);
    int (*unlink)(const char *path);
    int (*link)(const char *old_path, const char *new_path);
    int (*rename)(const char *old_path, const char *new_path);
    int (*symlink)(const char *target, const char *path);
    int64_t (*readlink)(const char *path, char *buffer, size_t size);
    int (*chmod)(const char *path, uint32_t mode);

    /* Optional: lets Sundew find leaked and doubly counted space. */
    int (*space)(struct sundew_space *result);

    /* Optional: the port's own invariants, run after every recovery. NULL, or what is wrong. */
    const char *(*check)(void);

    /* Optional: what the file system does on its own between calls, such as a timed commit. The
     * explorer chooses when. `background` receives an index into the names, as in
     * "commit|writeback". */
    const char *background_names;
    int (*background)(unsigned action);

    /* Optional, under the contract "fsync": an fsync of one range and of the size needed to read
     * it, as after a synchronous write or for msync. Without it Sundew calls fsync. */
    int (*sync_range)(sundew_handle file, uint64_t offset, uint64_t length, bool data_only);

    /* Optional: moves a range from the port's cache to the device, and promises nothing. It stands
     * for sync_file_range, for O_DIRECT, and for the kernel's own choice of pages. */
    int (*write_back)(sundew_handle file, uint64_t offset, uint64_t length, unsigned stages);

    /* Optional: gives a range these contents by changing the file's map of blocks, as punching,
     * zeroing and shifting do. Without it Sundew calls write. */
    int64_t (*remap)(sundew_handle file, const void *data, size_t size, uint64_t offset);

    /* Optional: for each option that is newer than some traces, the value under which the port
     * behaves as it did before, such as "cache=off cpus=1". A trace that lacks it replays so. */
    const char *former_options;

    /* Optional: which background action commits metadata without writing data, and which writes
     * data without committing. `sundew app` places them among a program's calls. */
    const char *commit_action;
    const char *writeback_action;

    /* Optional: the list that numbers the switches. With "cve", number 4 is also called cve-4. */
    const char *bug_catalogue;

    /* Among the installed ports, `sundew app` takes this one unless it is given --fs. */
    bool is_default_for_programs;

    /* The rest are the calls that Linux adds to POSIX's, with its errors. Each is optional, and a
     * workload that needs an absent one is skipped. */

    /* fallocate with FALLOC_FL_PUNCH_HOLE: the range reads as zeros, and the size stays. */
    int (*punch_hole)(sundew_handle file, uint64_t offset, uint64_t length);

    /* fallocate with FALLOC_FL_ZERO_RANGE. */
    int (*zero_range)(sundew_handle file, uint64_t offset, uint64_t length, bool keep_size);

    /* renameat2 with RENAME_EXCHANGE, and with RENAME_NOREPLACE. */
    int (*rename_exchange)(const char *path, const char *other_path);
    int (*rename_noreplace)(const char *old_path, const char *new_path);

    /* Extended attributes of a file or a directory, whose descriptor may be read-only. The first
     * two need the last two, by which Sundew compares all but "security.*", "system.*" and
     * "trusted.*". get_xattr returns the value's size, and is given room for any. An absent
     * attribute is -ENODATA. The built-in bounds and the fuzzer give a file at most two, of at most
     * 100 bytes each. */
    int (*set_xattr)(sundew_handle file, const char *name, const void *value, size_t size,
                     unsigned flags);
    int (*remove_xattr)(sundew_handle file, const char *name);
    int64_t (*get_xattr)(sundew_handle file, const char *name, void *buffer, size_t size);
    int (*list_xattrs)(sundew_handle file, sundew_emit *emit, void *context);

    /* The rest is for a port that brings its operating system along. Each is optional. */

    /* Runs once, after `configure`. The globals, contexts and threads that it leaves are what mkfs
     * and every mount start with. It may neither touch the device nor keep a heap block. */
    int (*boot)(size_t device_size);

    const struct sundew_text_option *text_options; /* It ends with an entry whose name is NULL. */

    /* The functions that stacks leave out, as shell patterns: "submit_*|write_block". */
    const char *passed_over;

    /* A write with O_DIRECT, which promises no more than `write`. The offset and the size are
     * multiples of 4,096, but `data` is not aligned. It needs `write`. */
    int64_t (*write_direct)(sundew_handle file, const void *data, size_t size, uint64_t offset);

    const struct sundew_variant *variants; /* Optional. Ends with an entry whose name is NULL. */

    /* What it documents about errors, for the verdict of --faults: "an error stops all writes". */
    const char *error_assumptions;

    /* The options whose defaults are different under `sundew app`, such as "cache=on cpus=1". */
    const char *program_options;

    /* Stores through a shared mapping of the file, which promise what `write` does, and msync with
     * MS_SYNC, which is an fdatasync of its range. A descriptor's mapping should last until it is
     * closed. The descriptor is writable, and the range is within the file and not empty. They need
     * `write` and `fsync`. */
    int64_t (*write_mapped)(sundew_handle file, const void *data, size_t size, uint64_t offset);
    int (*sync_mapped)(sundew_handle file, uint64_t offset, uint64_t length);
};

extern const struct sundew_port sundew_port;

#endif
