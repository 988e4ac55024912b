/* fsimpl/nova/bugs.h: the switches that put bugs back. The tables under ports/ describe them. */
#ifndef FSIMPL_NOVA_BUGS_H
#define FSIMPL_NOVA_BUGS_H

#include <stdbool.h>

struct nova_bugs {
    /* Bugs 1 to 12 of the FlyTrap paper, in order. */
    bool root_in_second_bitmap;
    bool inode_not_flushed;
    bool half_made_log_trusted;
    bool rename_removes_in_place;
    bool rename_hides_name_late;
    bool link_count_in_place;
    bool replay_ignores_write_order;
    bool truncate_skips_empty_file;
    bool entry_not_fenced;
    bool checksum_between_logs;
    bool scan_trusts_primary;
    bool truncate_not_flagged;

    /* Other orderings of NOVA's that do not survive the checker. */
    bool rename_flags_not_journaled;
    bool unlink_removes_name_first;
    bool stale_bytes_past_end;
    bool truncate_keeps_far_pages;
    bool fallocate_keeps_trans_id;
    bool fallocate_flags_late;
    bool symlink_size_counts_nul;
    bool replay_takes_old_ctime;
    bool undo_not_fenced;
    bool gc_chain_not_fenced;
    bool gc_drops_newest_dentry;
    bool gc_trusts_page_counts;
    bool gc_adds_twins_late;
    bool twin_pointers_not_fenced;
    bool rollback_leaks_blocks;
    bool half_made_log_keeps_tail;
    bool copy_ends_not_flushed;

    /* Orderings that fail only when another thread runs. */
    bool table_link_not_fenced;
    bool gc_frees_before_head_moves;
};

extern struct nova_bugs nova_bugs;

#endif
