/* oracle/oracle.h: runs a port beside the reference file system, and judges what it does. */
#ifndef SD_ORACLE_ORACLE_H
#define SD_ORACLE_ORACLE_H

#include "oracle/boot_memo.h"
#include "oracle/compare.h"
#include "oracle/later_steps.h"
#include "oracle/problem.h"
#include "sim/machine/driver.h"
#include "sim/machine/event_log.h"

/* Recoveries all happen at this time, later than any call, so that they can be shared. */
enum {
    SD_RECOVERY_STAMP = 2 * SD_CALL_LIMIT
};

struct sd_oracle {
    const struct sd_port *port;
    const struct sd_contract *contract;
    struct sd_boot_memo *boot_memo; /* NULL if every mount is to be made. */
    bool skips_probe;
    bool spares_open_files;                /* A walk does not read them: exposed.h. */
    bool looks_up_all;                     /* See paths.c. */
    bool reads_oddly;                      /* See odd_reads.h. */
    bool counts_links[SUNDEW_SYMLINK + 1]; /* By type. */
    uint64_t capacity;                     /* Free and retained space of an empty file system. */
    size_t stock_count;                    /* How many names mkfs leaves. */
};

/* What the reference knows after a step. A value: its parts are immutable, in an arena. */
struct sd_reference {
    struct sd_tree tree;
    struct sd_view view;
    struct sd_allowed during;      /* After a crash within the last step. */
    struct sd_allowed after;       /* After a later crash. */
    struct sd_words paths;         /* Every path that ever existed, the most recent last. */
    size_t changes;                /* How often the tree has changed. */
    uint64_t high_water;           /* The highest file offset that a call has reached. */
    size_t origin;                 /* Of the last call that came from a recorded program. */
    const struct sd_view *carried; /* If the tree stems from an undecided one: see carried.h. */
    const struct sd_reference
        *rival;       /* If a failed step may have gone the other way: failed_step.h. */
    bool is_degraded; /* An injected error has struck since the mount. */
    const struct sd_forfeit *forfeits; /* Of files whose sync has failed: forfeits.h. */
    struct sd_words exposed_during;    /* Within the last step, and perhaps not after: exposed.h. */
    bool stays_exposed;                /* That step has failed with an injected error. */
    bool nearly_full;
    bool has_rebooted; /* The workload has had a crash line or a remount. */
    bool changed;      /* The last step changed the tree. */
    bool obliges;      /* Its return rules out something that a crash could leave before. */
};

/* What one recovery showed, whichever trees are allowed. */
struct sd_outcome {
    struct sd_problem early; /* If there is one, there is no view. */
    struct sd_view view;
    struct sd_problem late;             /* From the port's check, or the probe. */
    const struct sd_later_steps *later; /* NULL unless the probe has logged its steps. */
};

/* ---- What a crash may leave: allowed.c ---- */

/* Only the reference's own tree. */
void sd_reference_restart(struct sd_reference *reference, struct sd_arena *arena);

/* Moves on to the tree that a completed step has made. */
void sd_reference_advance(struct sd_reference *reference, const struct sd_contract *contract,
                          const struct sd_tree *tree, const struct sd_call *step, bool succeeded,
                          struct sd_arena *arena);

/* What the port must show now, or after a clean remount. */
struct sd_expected sd_reference_live(const struct sd_reference *reference, bool remounted,
                                     struct sd_arena *arena);

/* ---- paths.c ---- */

/* Whether so many paths have existed that a walk looks up only some of those that are gone. */
bool sd_reference_samples_paths(const struct sd_reference *reference);

/* Call this whenever the view has changed. */
void sd_reference_note_paths(struct sd_reference *reference, const struct sd_view *old,
                             struct sd_arena *arena);

/* Those that a walk looks up. The result must not grow. */
struct sd_words sd_reference_paths(const struct sd_reference *reference, bool all,
                                   struct sd_arena *arena);

/* ---- move.c ---- */

/* Between steps. Afterwards the reference lies wholly in this arena, and `during` is `after`. */
void sd_reference_move(struct sd_reference *reference, struct sd_arena *arena);

/* ---- Steps without a crash: step.c ---- */

/* False if the contract says nothing about the step. */
bool sd_oracle_admits(const struct sd_oracle *oracle, const struct sd_reference *reference,
                      const struct sd_call *step);

/* Runs mkfs and mount. */
struct sd_problem sd_oracle_start(struct sd_oracle *oracle, struct sd_reference *reference,
                                  struct sd_arena *arena);

/* After the start, and unrecorded: finds out for which types the port keeps a link count, by making
 * one of each and undoing that. A count of 0 is then a problem, not the lack of a count. */
void sd_oracle_learn(struct sd_oracle *oracle);

/* The two halves of the next. The first also completes the step. */
int64_t sd_oracle_predict(const struct sd_oracle *oracle, struct sd_tree *tree,
                          struct sd_call *step, struct sd_arena *arena);
int64_t sd_oracle_drive(const struct sd_oracle *oracle, const struct sd_call *step,
                        unsigned file_flags, sundew_handle *handle);

/* Makes the step on the port and on the reference, and compares their results. */
struct sd_problem sd_oracle_step(const struct sd_oracle *oracle, struct sd_reference *reference,
                                 const struct sd_call *step, struct sd_arena *arena,
                                 int64_t *result);

/* Likewise, but of the reference only the tree moves on, which costs far less. No remount. */
struct sd_problem sd_oracle_step_on_tree(const struct sd_oracle *oracle,
                                         struct sd_reference *reference, const struct sd_call *step,
                                         struct sd_arena *arena, int64_t *result);

/* Goes on from a tree that a recovery produced. */
void sd_reference_adopt(struct sd_reference *reference, const struct sd_view *view,
                        struct sd_arena *arena);

/* The first closes the descriptors, and the second also unmounts. */
struct sd_problem sd_oracle_close_all(const struct sd_oracle *oracle, const struct sd_tree *tree,
                                      struct sd_arena *arena);
struct sd_problem sd_oracle_unmount(const struct sd_oracle *oracle, const struct sd_tree *tree,
                                    struct sd_arena *arena);

/* ---- What mkfs leaves: stock.c ---- */

/* After the start, and unrecorded: makes it the reference's tree, unless it is junk. */
void sd_oracle_adopt_stock(struct sd_oracle *oracle, struct sd_reference *reference,
                           struct sd_arena *arena);

/* Deletes it again, from the port and from the reference. */
struct sd_problem sd_oracle_remove_stock(const struct sd_oracle *oracle,
                                         struct sd_reference *reference, struct sd_arena *arena);

/* ---- Reading the port's tree: walk.c ---- */

struct sd_problem sd_oracle_walk(const struct sd_oracle *oracle,
                                 const struct sd_reference *reference, struct sd_arena *arena,
                                 struct sd_view *view);

/* ---- Using the port's tree: probe.c ---- */

struct sd_problem sd_oracle_probe(const struct sd_oracle *oracle,
                                  const struct sd_reference *reference, const struct sd_view *view,
                                  struct sd_arena *arena);

/* For a file system that is nearly full. It uses one entry at a time, where there is room, and
 * deletes it before the next. */
struct sd_problem sd_oracle_probe_sparingly(const struct sd_oracle *oracle,
                                            const struct sd_reference *reference,
                                            const struct sd_view *view, struct sd_arena *arena);

/* Only the last part of either: deletes everything, and all the space must return. */
struct sd_problem sd_oracle_empty(const struct sd_oracle *oracle, const struct sd_view *view,
                                  struct sd_arena *arena);

/* Whether the port has the calls to delete all of it. */
bool sd_oracle_can_empty(const struct sd_oracle *oracle, const struct sd_view *view);

/* To where the probe extends a file of this size: past anything that the workload wrote, and to the
 * end of a page. With small erase blocks, a whole further one is enough. */
static inline uint64_t sd_probe_end(const struct sd_reference *reference, uint64_t size)
{
    uint64_t block = reference->tree.limits.erase_size;
    uint64_t reached = SD_MAX(size, reference->high_water);
    uint64_t end = (reached / SD_PAGE + 1) * SD_PAGE;
    return block ? SD_MIN(end, (reached / block + 2) * block) : end;
}

static inline enum sd_op sd_removal_of(const struct sd_entry *entry)
{
    return entry->attributes.type == SUNDEW_DIRECTORY ? SD_RMDIR : SD_UNLINK;
}

/* ---- Going on from the port's tree: follow_up.c ---- */

enum sd_extent {
    SD_NO_ROUND,
    SD_FIRST_CALLS, /* Just those that a log receives, so the device is as after its last event. */
    SD_FIRST_ROUND,
    SD_ALL_ROUNDS /* No byte may be undecided. */
};

/* The port is as the outcome's walk has left it. Sets `late`, and with a `log` also `later`. */
void sd_oracle_follow_up(const struct sd_oracle *oracle, const struct sd_reference *reference,
                         enum sd_extent extent, struct sd_log *log, struct sd_arena *arena,
                         struct sd_outcome *outcome);

/* The probe has just deleted this whole tree. Uses what that has freed, in one round. */
struct sd_problem sd_oracle_refill(const struct sd_oracle *oracle,
                                   const struct sd_reference *reference,
                                   const struct sd_view *deleted, struct sd_arena *arena);

/* ---- Running out of space: room.c ---- */

/* What a workload asked for when it was refused. */
struct sd_demand {
    size_t calls;
    uint64_t bytes;
};

/* ROOM1, of the mounted port, which holds `view` and perhaps what the probe has added. */
bool sd_oracle_is_cramped(const struct sd_oracle *oracle, const struct sd_reference *reference,
                          const struct sd_view *view, struct sd_demand demand);

/* Whether the port, from which all of `view` has been deleted, may still lack space. */
bool sd_oracle_retains_its_room(const struct sd_oracle *oracle,
                                const struct sd_reference *reference, const struct sd_view *view);

/* ROOM2, of the running port, which is left as it is. */
bool sd_oracle_is_full(const struct sd_oracle *oracle, const struct sd_reference *reference,
                       struct sd_demand demand, struct sd_arena *arena);

/* ---- Recovery: recover.c ---- */

/* Reboots, mounts and walks the tree. `log`, which may be NULL, receives the events. */
void sd_oracle_mount(const struct sd_oracle *oracle, const struct sd_reference *reference,
                     struct sd_log *log, struct sd_arena *arena, struct sd_outcome *outcome);

struct sd_probing {
    enum sd_extent extent;
    bool is_logged; /* The log receives the follow-up's first calls too. */
};

/* Also runs the port's check, the probe, and if those pass the follow-up. */
void sd_oracle_recover(const struct sd_oracle *oracle, const struct sd_reference *reference,
                       struct sd_probing probing, struct sd_log *log, struct sd_arena *arena,
                       struct sd_outcome *outcome);

/* A tree that is not allowed gives a problem of this `kind`, and narrows `space` to states that
 * show it. `space` is NULL if nothing is undecided. `paths` are the reference's, which only an
 * unordered contract needs. */
struct sd_problem sd_oracle_judge(const struct sd_oracle *oracle, const struct sd_outcome *outcome,
                                  struct sd_allowed allowed, const struct sd_words *paths,
                                  enum sd_kind kind, struct sd_space *space,
                                  struct sd_arena *arena);

#endif
