<?xml version="1.0" encoding="UTF-8"?>
<baseline version="1">
  <accept options="mount=journal_async_commit" kind="port-error" calls="sync background-commit remount fdatasync fsync" runs="edeb78d5704f28c7 4f54cf6319c82966">
    <summary>after a crash in sync, the port reports: JBD2: Invalid checksum recovering data block 6 in journal block 7, in mount</summary>
    <reason>An asynchronous commit block can persist without a block before it.</reason>
    <source file="commit.c" function="jbd2_journal_commit_transaction" code="submit_bh(REQ_OP_WRITE | JBD2_JOURNAL_REQ_FLAGS," line="730"/>
    <source file="recovery.c" function="do_one_pass" code="printk(KERN_ERR &quot;JBD2: Invalid &quot;" line="687"/>
    <lost>
      <source file="commit.c" function="jbd2_journal_commit_transaction" code="submit_bh(REQ_OP_WRITE | JBD2_JOURNAL_REQ_FLAGS," line="730"/>
    </lost>
    <early>
      <source file="commit.c" function="jbd2_journal_commit_transaction" code="submit_bh(REQ_OP_WRITE | JBD2_JOURNAL_REQ_FLAGS," line="730"/>
    </early>
  </accept>
  <accept kind="durability" needs="creat fsync mkdir" calls="fsync" signs="wrong-link-count" earlier-crash="no" runs="edeb78d5704f28c7 4f54cf6319c82966">
    <summary>after a crash once fsync has returned, /A has link count 2, not 3</summary>
    <reason>Fast commits: replay does not count the links of a directory.</reason>
    <source file="fast_commit.c" function="ext4_fc_submit_bh" code="submit_bh(REQ_OP_WRITE | write_flags, bh);" line="688"/>
  </accept>
  <accept kind="atomicity" needs="creat fsync mkdir" calls="fsync" signs="wrong-link-count" earlier-crash="no" runs="edeb78d5704f28c7 4f54cf6319c82966">
    <summary>after a crash in fsync, /A has link count 2, not 3</summary>
    <reason>Fast commits: replay does not count the links of a directory.</reason>
    <source file="fast_commit.c" function="ext4_fc_submit_bh" code="submit_bh(REQ_OP_WRITE | write_flags, bh);" line="688"/>
    <early>
      <source file="fast_commit.c" function="ext4_fc_submit_bh" code="submit_bh(REQ_OP_WRITE | write_flags, bh);" line="688"/>
      <source file="fast_commit.c" function="ext4_fc_write_tail" code="ext4_fc_submit_bh(sb, true);" line="803"/>
      <source file="fast_commit.c" function="ext4_fc_perform_commit" code="ret = ext4_fc_write_tail(sb, crc);" line="1165"/>
      <source file="fast_commit.c" function="ext4_fc_commit" code="ret = ext4_fc_perform_commit(journal);" line="1251"/>
      <source file="fsync.c" function="ext4_fsync_journal" code="return ext4_fc_commit(journal, commit_tid);" line="127"/>
      <source file="fsync.c" function="ext4_sync_file" code="ret = ext4_fsync_journal(inode, datasync, &amp;needs_barrier);" line="179"/>
    </early>
  </accept>
  <accept kind="durability" needs="creat fsync rmdir" calls="fsync" signs="wrong-link-count" earlier-crash="no" runs="edeb78d5704f28c7 4f54cf6319c82966">
    <summary>after a crash once fsync has returned, /A has link count 3, not 2</summary>
    <reason>Fast commits: replay does not count the links of a directory.</reason>
    <source file="fast_commit.c" function="ext4_fc_submit_bh" code="submit_bh(REQ_OP_WRITE | write_flags, bh);" line="688"/>
  </accept>
  <accept kind="atomicity" needs="creat fsync rmdir" calls="fsync" signs="wrong-link-count" earlier-crash="no" runs="edeb78d5704f28c7 4f54cf6319c82966">
    <summary>after a crash in fsync, /A has link count 3, not 2</summary>
    <reason>Fast commits: replay does not count the links of a directory.</reason>
    <source file="fast_commit.c" function="ext4_fc_submit_bh" code="submit_bh(REQ_OP_WRITE | write_flags, bh);" line="688"/>
    <early>
      <source file="fast_commit.c" function="ext4_fc_submit_bh" code="submit_bh(REQ_OP_WRITE | write_flags, bh);" line="688"/>
      <source file="fast_commit.c" function="ext4_fc_write_tail" code="ext4_fc_submit_bh(sb, true);" line="803"/>
      <source file="fast_commit.c" function="ext4_fc_perform_commit" code="ret = ext4_fc_write_tail(sb, crc);" line="1165"/>
      <source file="fast_commit.c" function="ext4_fc_commit" code="ret = ext4_fc_perform_commit(journal);" line="1251"/>
      <source file="fsync.c" function="ext4_fsync_journal" code="return ext4_fc_commit(journal, commit_tid);" line="127"/>
      <source file="fsync.c" function="ext4_sync_file" code="ret = ext4_fsync_journal(inode, datasync, &amp;needs_barrier);" line="179"/>
    </early>
  </accept>
  <accept kind="port-error" calls="fsync" earlier-crash="no" runs="edeb78d5704f28c7 4f54cf6319c82966">
    <summary>after a crash once fsync has returned, the port reports: EXT4-fs (disk): error loading journal, in mount</summary>
    <reason>Fast commits: replay fails after an open file was unlinked.</reason>
    <source file="fast_commit.c" function="ext4_fc_submit_bh" code="submit_bh(REQ_OP_WRITE | write_flags, bh);" line="688"/>
    <source file="super.c" function="ext4_load_journal" code="if (err) {" occurrence="1" line="6100"/>
    <early>
      <source file="fast_commit.c" function="ext4_fc_submit_bh" code="submit_bh(REQ_OP_WRITE | write_flags, bh);" line="688"/>
      <source file="fast_commit.c" function="ext4_fc_write_tail" code="ext4_fc_submit_bh(sb, true);" line="803"/>
      <source file="fast_commit.c" function="ext4_fc_perform_commit" code="ret = ext4_fc_write_tail(sb, crc);" line="1165"/>
      <source file="fast_commit.c" function="ext4_fc_commit" code="ret = ext4_fc_perform_commit(journal);" line="1251"/>
      <source file="fsync.c" function="ext4_fsync_journal" code="return ext4_fc_commit(journal, commit_tid);" line="127"/>
      <source file="fsync.c" function="ext4_sync_file" code="ret = ext4_fsync_journal(inode, datasync, &amp;needs_barrier);" line="179"/>
    </early>
    <source file="super.c" function="ext4_load_journal" code="if (really_read_only) {" line="5988"/>
  </accept>
  <accept kind="durability port-error" calls="fsync" runs="edeb78d5704f28c7 4f54cf6319c82966">
    <summary>after a crash once fsync has returned, /new was synced, but is lost</summary>
    <reason>Fast commits: the tail does not wait for the blocks before it.</reason>
    <source file="fast_commit.c" function="ext4_fc_submit_bh" code="submit_bh(REQ_OP_WRITE | write_flags, bh);" line="688"/>
    <lost>
      <source file="fast_commit.c" function="ext4_fc_submit_bh" code="submit_bh(REQ_OP_WRITE | write_flags, bh);" line="688"/>
      <source file="fast_commit.c" function="ext4_fc_reserve_space" code="ext4_fc_submit_bh(sb, false);" line="751"/>
      <source file="fast_commit.c" function="ext4_fc_write_inode" code="dst = ext4_fc_reserve_space(inode-&gt;i_sb," line="885"/>
      <source file="fast_commit.c" function="ext4_fc_perform_commit" code="ret = ext4_fc_write_inode(inode, &amp;crc);" line="1158"/>
      <source file="fast_commit.c" function="ext4_fc_commit" code="ret = ext4_fc_perform_commit(journal);" line="1251"/>
      <source file="fsync.c" function="ext4_fsync_journal" code="return ext4_fc_commit(journal, commit_tid);" line="127"/>
      <source file="fsync.c" function="ext4_sync_file" code="ret = ext4_fsync_journal(inode, datasync, &amp;needs_barrier);" line="179"/>
    </lost>
    <lost>
      <source file="fast_commit.c" function="ext4_fc_submit_bh" code="submit_bh(REQ_OP_WRITE | write_flags, bh);" line="688"/>
      <source file="fast_commit.c" function="ext4_fc_reserve_space" code="ext4_fc_submit_bh(sb, false);" line="751"/>
      <source file="fast_commit.c" function="ext4_fc_add_dentry_tlv" code="u8 *dst = ext4_fc_reserve_space(sb," line="838"/>
      <source file="fast_commit.c" function="__releases" code="if (!ext4_fc_add_dentry_tlv(sb, crc, fc_dentry)) {" occurrence="2" line="1087"/>
      <source file="fast_commit.c" function="ext4_fc_perform_commit" code="ret = ext4_fc_commit_dentry_updates(journal, &amp;crc);" line="1143"/>
      <source file="fast_commit.c" function="ext4_fc_commit" code="ret = ext4_fc_perform_commit(journal);" line="1251"/>
      <source file="fsync.c" function="ext4_fsync_journal" code="return ext4_fc_commit(journal, commit_tid);" line="127"/>
      <source file="fsync.c" function="ext4_sync_file" code="ret = ext4_fsync_journal(inode, datasync, &amp;needs_barrier);" line="179"/>
    </lost>
    <early>
      <source file="fast_commit.c" function="ext4_fc_submit_bh" code="submit_bh(REQ_OP_WRITE | write_flags, bh);" line="688"/>
      <source file="fast_commit.c" function="ext4_fc_reserve_space" code="ext4_fc_submit_bh(sb, false);" line="751"/>
      <source file="fast_commit.c" function="ext4_fc_add_dentry_tlv" code="u8 *dst = ext4_fc_reserve_space(sb," line="838"/>
      <source file="fast_commit.c" function="__releases" code="if (!ext4_fc_add_dentry_tlv(sb, crc, fc_dentry)) {" occurrence="2" line="1087"/>
      <source file="fast_commit.c" function="ext4_fc_perform_commit" code="ret = ext4_fc_commit_dentry_updates(journal, &amp;crc);" line="1143"/>
    </early>
    <source file="super.c" function="ext4_load_journal" code="if (err) {" occurrence="1" line="6100"/>
  </accept>
  <accept ports="linux-ext4-6.1" kind="stale-data" needs="direct-write" calls="direct-write" signs="stale-byte/last-block" earlier-crash="no" runs="4f54cf6319c82966">
    <summary>after a crash once direct-write has returned, extending /foo exposes a stale byte, 0x5d at 10000</summary>
    <reason>Appended data can persist without the size.</reason>
    <source file="file.c" function="ext4_dio_write_iter" code="ret = iomap_dio_rw(iocb, from, iomap_ops, &amp;ext4_dio_write_ops," line="563"/>
    <early>
      <source file="file.c" function="ext4_dio_write_iter" code="ret = iomap_dio_rw(iocb, from, iomap_ops, &amp;ext4_dio_write_ops," line="563"/>
      <source file="file.c" function="ext4_file_write_iter" code="return ext4_dio_write_iter(iocb, from);" line="683"/>
    </early>
  </accept>
  <accept ports="linux-ext4-6.1" kind="stale-data" calls="fsync" signs="stale-byte/last-block" runs="4f54cf6319c82966">
    <summary>after a crash in fsync, extending /foo exposes a stale byte, 0x5d at 10000</summary>
    <reason>Appended data can persist without the size.</reason>
    <source file="inode.c" function="ext4_writepages" code="ext4_io_submit(&amp;mpd.io_submit);" occurrence="1" line="2818"/>
    <source file="commit.c" function="journal_submit_commit_record" code="submit_bh(write_flags, bh);" line="160"/>
    <early>
      <source file="inode.c" function="ext4_writepages" code="ext4_io_submit(&amp;mpd.io_submit);" occurrence="1" line="2818"/>
      <source file="fsync.c" function="ext4_sync_file" code="ret = file_write_and_wait_range(file, start, end);" line="151"/>
    </early>
    <lost>
      <source file="commit.c" function="journal_submit_commit_record" code="submit_bh(write_flags, bh);" line="160"/>
      <source file="commit.c" function="jbd2_journal_commit_transaction" code="err = journal_submit_commit_record(journal, commit_transaction," occurrence="2" line="916"/>
      <source file="journal.c" function="kjournald2" code="jbd2_journal_commit_transaction(journal);" occurrence="1" line="210"/>
    </lost>
  </accept>
  <accept ports="linux-ext4-6.1" kind="stale-data" calls="sync" runs="4f54cf6319c82966">
    <summary>after a crash in sync, extending /foo exposes a stale byte, 0x5d at 10000</summary>
    <reason>Appended data can persist without the size.</reason>
    <source file="inode.c" function="ext4_writepages" code="ext4_io_submit(&amp;mpd.io_submit);" occurrence="1" line="2818"/>
    <source file="commit.c" function="journal_submit_commit_record" code="submit_bh(write_flags, bh);" line="160"/>
    <early>
      <source file="inode.c" function="ext4_writepages" code="ext4_io_submit(&amp;mpd.io_submit);" occurrence="1" line="2818"/>
    </early>
    <lost>
      <source file="commit.c" function="journal_submit_commit_record" code="submit_bh(write_flags, bh);" line="160"/>
      <source file="commit.c" function="jbd2_journal_commit_transaction" code="err = journal_submit_commit_record(journal, commit_transaction," occurrence="2" line="916"/>
      <source file="journal.c" function="kjournald2" code="jbd2_journal_commit_transaction(journal);" occurrence="1" line="210"/>
    </lost>
  </accept>
  <accept ports="linux-ext4-6.1" kind="stale-data" calls="fdatasync" runs="4f54cf6319c82966">
    <summary>after a crash in fdatasync, extending /foo exposes a stale byte, 0x5d at 10000</summary>
    <reason>Appended data can persist without the size.</reason>
    <source file="inode.c" function="ext4_writepages" code="ext4_io_submit(&amp;mpd.io_submit);" occurrence="1" line="2818"/>
    <source file="commit.c" function="journal_submit_commit_record" code="submit_bh(write_flags, bh);" line="160"/>
    <early>
      <source file="inode.c" function="ext4_writepages" code="ext4_io_submit(&amp;mpd.io_submit);" occurrence="1" line="2818"/>
      <source file="fsync.c" function="ext4_sync_file" code="ret = file_write_and_wait_range(file, start, end);" line="151"/>
    </early>
    <lost>
      <source file="commit.c" function="journal_submit_commit_record" code="submit_bh(write_flags, bh);" line="160"/>
      <source file="commit.c" function="jbd2_journal_commit_transaction" code="err = journal_submit_commit_record(journal, commit_transaction," occurrence="2" line="916"/>
      <source file="journal.c" function="kjournald2" code="jbd2_journal_commit_transaction(journal);" occurrence="1" line="210"/>
    </lost>
  </accept>
  <accept ports="linux-ext4-6.1" kind="stale-data" needs="write" calls="background-writeback" signs="stale-byte/last-block" earlier-crash="no" runs="4f54cf6319c82966">
    <summary>after a crash once background-writeback has returned, extending /foo exposes a stale byte, 0x5d at 10000</summary>
    <reason>Appended data can persist without the size.</reason>
    <source file="inode.c" function="ext4_writepages" code="ext4_io_submit(&amp;mpd.io_submit);" occurrence="1" line="2818"/>
    <early>
      <source file="inode.c" function="ext4_writepages" code="ext4_io_submit(&amp;mpd.io_submit);" occurrence="1" line="2818"/>
    </early>
  </accept>
  <accept kind="port-error" calls="fsync" runs="4f54cf6319c82966">
    <summary>after a crash once fsync has returned, the port reports: EXT4-fs (disk): error loading journal, in mount</summary>
    <reason>Fast commits: the tail does not wait for the blocks before it.</reason>
    <source file="fast_commit.c" function="ext4_fc_submit_bh" code="submit_bh(REQ_OP_WRITE | write_flags, bh);" line="688"/>
    <source file="super.c" function="ext4_load_journal" code="if (really_read_only) {" line="5988"/>
    <lost>
      <source file="fast_commit.c" function="ext4_fc_submit_bh" code="submit_bh(REQ_OP_WRITE | write_flags, bh);" line="688"/>
      <source file="fast_commit.c" function="ext4_fc_reserve_space" code="ext4_fc_submit_bh(sb, false);" line="771"/>
      <source file="fast_commit.c" function="ext4_fc_write_inode" code="dst = ext4_fc_reserve_space(inode-&gt;i_sb," line="903"/>
      <source file="fast_commit.c" function="ext4_fc_perform_commit" code="ret = ext4_fc_write_inode(inode, &amp;crc);" line="1180"/>
    </lost>
    <early>
      <source file="fast_commit.c" function="ext4_fc_submit_bh" code="submit_bh(REQ_OP_WRITE | write_flags, bh);" line="688"/>
      <source file="fast_commit.c" function="ext4_fc_reserve_space" code="ext4_fc_submit_bh(sb, false);" line="771"/>
      <source file="fast_commit.c" function="ext4_fc_add_dentry_tlv" code="u8 *dst = ext4_fc_reserve_space(sb," line="856"/>
      <source file="fast_commit.c" function="__releases" code="if (!ext4_fc_add_dentry_tlv(sb, crc, fc_dentry)) {" occurrence="2" line="1109"/>
      <source file="fast_commit.c" function="ext4_fc_perform_commit" code="ret = ext4_fc_commit_dentry_updates(journal, &amp;crc);" line="1165"/>
    </early>
  </accept>
</baseline>
