/* models/reference/calls/table.h: every call, as its constant and its row (row.h). A new one goes
 * at the end, since the order feeds the fuzzer's draws. */
#ifndef SD_MODELS_REFERENCE_CALLS_TABLE_H
#define SD_MODELS_REFERENCE_CALLS_TABLE_H

/* clang-format off */
#define SD_CALL_TABLE(ROW) \
    ROW(SD_MKDIR, sd_mkdir_row) \
    ROW(SD_RMDIR, sd_rmdir_row) \
    ROW(SD_CREAT, sd_creat_row) \
    ROW(SD_UNLINK, sd_unlink_row) \
    ROW(SD_LINK, sd_link_row) \
    ROW(SD_RENAME, sd_rename_row) \
    ROW(SD_SYMLINK, sd_symlink_row) \
    ROW(SD_OPEN, sd_open_row) \
    ROW(SD_CLOSE, sd_close_row) \
    ROW(SD_WRITE, sd_write_row) \
    ROW(SD_READ, sd_read_row) \
    ROW(SD_TRUNCATE, sd_truncate_row) \
    ROW(SD_FALLOCATE, sd_fallocate_row) \
    ROW(SD_FSYNC, sd_fsync_row) \
    ROW(SD_FDATASYNC, sd_fdatasync_row) \
    ROW(SD_SYNC, sd_sync_row) \
    ROW(SD_CHMOD, sd_chmod_row) \
    ROW(SD_REMOUNT, sd_remount_row) \
    ROW(SD_CRASH, sd_crash_row) \
    ROW(SD_FILL, sd_fill_row) \
    ROW(SD_BACKGROUND, sd_background_row) \
    ROW(SD_RUN, sd_run_row) \
    ROW(SD_THREAD, sd_thread_row) \
    ROW(SD_DELAYS, sd_delays_row) \
    ROW(SD_WRITEBACK, sd_writeback_row) \
    ROW(SD_PUNCH_HOLE, sd_punch_hole_row) \
    ROW(SD_ZERO_RANGE, sd_zero_range_row) \
    ROW(SD_RENAME_EXCHANGE, sd_rename_exchange_row) \
    ROW(SD_RENAME_NOREPLACE, sd_rename_noreplace_row) \
    ROW(SD_SETXATTR, sd_setxattr_row) \
    ROW(SD_REMOVEXATTR, sd_removexattr_row) \
    ROW(SD_DIRECT_WRITE, sd_direct_write_row) \
    ROW(SD_PUT, sd_put_row) \
    ROW(SD_GET, sd_get_row) \
    ROW(SD_DELETE, sd_delete_row) \
    ROW(SD_COMMIT, sd_commit_row) \
    ROW(SD_COLLECT, sd_collect_row) \
    ROW(SD_FIRST_OPEN, sd_first_open_row) \
    ROW(SD_FAIL, sd_fail_row) \
    ROW(SD_MMAP_WRITE, sd_mmap_write_row) \
    ROW(SD_MSYNC, sd_msync_row) \
    /* The end of the table. */
/* clang-format on */

#endif
