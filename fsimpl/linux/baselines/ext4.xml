<?xml version="1.0" encoding="UTF-8"?>
<baseline version="1">
  <accept options="mount=journal_async_commit" kind="port-error" calls="sync background-commit remount fdatasync fsync" runs="edeb78d5704f28c7 4f54cf6319c82966 cf8d021aac99807b 993bfd2707a4afbb">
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
  <accept kind="durability" needs="creat fsync mkdir" calls="fsync" signs="wrong-link-count" earlier-crash="no" runs="edeb78d5704f28c7 4f54cf6319c82966 cf8d021aac99807b 993bfd2707a4afbb">
    <summary>after a crash once fsync has returned, /A has link count 2, not 3</summary>
    <reason>Fast commits: replay does not count the links of a directory.</reason>
    <source file="fast_commit.c" function="ext4_fc_submit_bh" code="submit_bh(REQ_OP_WRITE | write_flags, bh);" line="688"/>
  </accept>
  <accept kind="atomicity" needs="creat fsync mkdir" calls="fsync" signs="wrong-link-count" earlier-crash="no" runs="edeb78d5704f28c7 4f54cf6319c82966 cf8d021aac99807b 993bfd2707a4afbb">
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
  <accept kind="durability" needs="creat fsync rmdir" calls="fsync" signs="wrong-link-count" earlier-crash="no" runs="edeb78d5704f28c7 4f54cf6319c82966 cf8d021aac99807b 993bfd2707a4afbb">
    <summary>after a crash once fsync has returned, /A has link count 3, not 2</summary>
    <reason>Fast commits: replay does not count the links of a directory.</reason>
    <source file="fast_commit.c" function="ext4_fc_submit_bh" code="submit_bh(REQ_OP_WRITE | write_flags, bh);" line="688"/>
  </accept>
  <accept kind="atomicity" needs="creat fsync rmdir" calls="fsync" signs="wrong-link-count" earlier-crash="no" runs="edeb78d5704f28c7 4f54cf6319c82966 cf8d021aac99807b 993bfd2707a4afbb">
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
  <accept kind="port-error" calls="fsync" earlier-crash="no" runs="edeb78d5704f28c7 4f54cf6319c82966 cf8d021aac99807b 993bfd2707a4afbb">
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
  <accept kind="durability port-error" calls="fsync" runs="edeb78d5704f28c7 4f54cf6319c82966 cf8d021aac99807b 993bfd2707a4afbb">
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
  <accept ports="linux-ext4-6.1" kind="stale-data" needs="direct-write" calls="direct-write" signs="stale-byte/last-block" earlier-crash="no" runs="4f54cf6319c82966 993bfd2707a4afbb">
    <summary>after a crash once direct-write has returned, extending /foo exposes a stale byte, 0x5d at 10000</summary>
    <reason>Appended data can persist without the size.</reason>
    <source file="file.c" function="ext4_dio_write_iter" code="ret = iomap_dio_rw(iocb, from, iomap_ops, &amp;ext4_dio_write_ops," line="563"/>
    <early>
      <source file="file.c" function="ext4_dio_write_iter" code="ret = iomap_dio_rw(iocb, from, iomap_ops, &amp;ext4_dio_write_ops," line="563"/>
      <source file="file.c" function="ext4_file_write_iter" code="return ext4_dio_write_iter(iocb, from);" line="683"/>
    </early>
  </accept>
  <accept ports="linux-ext4-6.1" kind="stale-data" calls="fsync" signs="stale-byte/last-block" runs="4f54cf6319c82966 993bfd2707a4afbb">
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
  <accept ports="linux-ext4-6.1" kind="stale-data" calls="sync" runs="4f54cf6319c82966 993bfd2707a4afbb">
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
  <accept ports="linux-ext4-6.1" kind="stale-data" calls="fdatasync" runs="4f54cf6319c82966 993bfd2707a4afbb">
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
  <accept ports="linux-ext4-6.1" kind="stale-data" needs="write" calls="background-writeback" signs="stale-byte/last-block" earlier-crash="no" runs="4f54cf6319c82966 993bfd2707a4afbb">
    <summary>after a crash once background-writeback has returned, extending /foo exposes a stale byte, 0x5d at 10000</summary>
    <reason>Appended data can persist without the size.</reason>
    <source file="inode.c" function="ext4_writepages" code="ext4_io_submit(&amp;mpd.io_submit);" occurrence="1" line="2818"/>
    <early>
      <source file="inode.c" function="ext4_writepages" code="ext4_io_submit(&amp;mpd.io_submit);" occurrence="1" line="2818"/>
    </early>
  </accept>
  <accept kind="port-error" calls="fsync" runs="4f54cf6319c82966 993bfd2707a4afbb">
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
  <accept options="mount=journal_async_commit" kind="port-error" logic-bug="no" calls="zero-range" runs="cf8d021aac99807b 993bfd2707a4afbb">
    <summary>after a crash in zero-range, the port reports: JBD2: Invalid checksum recovering data block 1169 in journal block 12, in mount</summary>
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
  <accept kind="durability" needs="fallocate fdatasync rmdir" calls="fdatasync" signs="wrong-link-count" earlier-crash="no" runs="cf8d021aac99807b 993bfd2707a4afbb">
    <summary>after a crash once fdatasync has returned, /A has link count 3, not 2</summary>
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
  <accept kind="atomicity" needs="fallocate fdatasync rmdir" calls="fdatasync" signs="wrong-link-count" earlier-crash="no" runs="cf8d021aac99807b 993bfd2707a4afbb">
    <summary>after a crash in fdatasync, /A has link count 3, not 2</summary>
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
  <accept ports="linux-ext4-6.1" kind="stale-data" calls="write" signs="stale-byte/last-block" runs="993bfd2707a4afbb">
    <summary>after a crash in write, extending /foo exposes a stale byte, 0x70 at 64</summary>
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
  <!-- Races in Linux 6.12. The reasons are model-labelled, from reading the source. -->
  <races of="stores">
    <reason>These bits of d_flags are set under d_lock. A walk reads other bits of the word without it.</reason>
    <source file="dcache.c" function="d_lru_add" code="dentry-&gt;d_flags |= DCACHE_LRU_LIST;" line="451"/>
    <source file="dcache.c" function="dentry_unlist" code="dentry-&gt;d_flags |= DCACHE_DENTRY_KILLED;" line="573"/>
    <source file="dcache.c" function="retain_dentry" code="dentry-&gt;d_flags |= DCACHE_REFERENCED;" line="741"/>
    <source file="dcache.c" function="d_delete" code="dentry-&gt;d_flags &amp;= ~DCACHE_CANT_MOUNT;" line="2419"/>
    <source file="dcache.c" function="__d_lookup_unhash" code="dentry-&gt;d_flags &amp;= ~DCACHE_PAR_LOOKUP;" line="2616"/>
    <source file="dcache.h" function="dont_mount" code="dentry-&gt;d_flags |= DCACHE_CANT_MOUNT;" line="370"/>
  </races>
  <races of="loads">
    <reason>A walk that holds a reference reads d_inode once the dentry's type says that it is positive, which a release store publishes.</reason>
    <source file="namei.c" function="step_into" code="inode = path.dentry-&gt;d_inode;" line="1908"/>
  </races>
  <races of="stores">
    <reason>i_state changes under i_lock. Its readers without the lock test other bits, or test again under the lock.</reason>
    <source file="fs-writeback.c" function="inode_cgwb_move_to_attached" code="inode-&gt;i_state &amp;= ~I_SYNC_QUEUED;" occurrence="1" line="1264"/>
    <source file="fs-writeback.c" function="inode_io_list_del" code="inode-&gt;i_state &amp;= ~I_SYNC_QUEUED;" occurrence="1" line="1370"/>
    <source file="fs-writeback.c" function="redirty_tail_locked" code="inode-&gt;i_state &amp;= ~I_SYNC_QUEUED;" occurrence="1" line="1428"/>
    <source file="fs-writeback.c" function="inode_sync_complete" code="inode-&gt;i_state &amp;= ~I_SYNC;" line="1468"/>
    <source file="fs-writeback.c" function="__writeback_single_inode" code="inode-&gt;i_state |= I_DIRTY_PAGES;" line="1787"/>
    <source file="fs-writeback.c" function="move_expired_inodes" code="inode-&gt;i_state |= I_SYNC_QUEUED;" line="1512"/>
    <source file="fs-writeback.c" function="__writeback_single_inode" code="inode-&gt;i_state &amp;= ~dirty;" line="1771"/>
    <source file="fs-writeback.c" function="writeback_sb_inodes" code="inode-&gt;i_state |= I_SYNC;" occurrence="1" line="2020"/>
    <source file="fs-writeback.c" function="__mark_inode_dirty" code="inode-&gt;i_state |= flags;" line="2607"/>
  </races>
  <races of="stores">
    <reason>Each sets one bit that caches an answer. Readers without the lock test other bits, or only miss the cache.</reason>
    <source file="dcache.c" function="d_flags_for_inode" code="inode-&gt;i_opflags |= IOP_LOOKUP;" line="1845"/>
    <source file="inode.c" function="file_remove_privs_flags" code="inode_has_no_xattr(inode);" line="2202"/>
    <source file="namei.c" function="do_inode_permission" code="inode-&gt;i_opflags |= IOP_FASTPERM;" line="477"/>
  </races>
  <races of="stores">
    <reason>chmod replaces i_mode with one store. A reader gets the old or the new permissions, and the type is the same in both.</reason>
    <source file="attr.c" function="setattr_copy" code="inode-&gt;i_mode = mode;" line="327"/>
  </races>
  <races of="loads">
    <reason>Whether any page is dirty or being written is only a hint here. Whoever dirties one later also dirties the inode.</reason>
    <source file="fs-writeback.c" function="requeue_inode" code="if (mapping_tagged(inode-&gt;i_mapping, PAGECACHE_TAG_DIRTY)) {" line="1676"/>
    <source file="fs-writeback.c" function="__writeback_single_inode" code="if (mapping_tagged(mapping, PAGECACHE_TAG_DIRTY))" line="1786"/>
    <source file="fs-writeback.c" function="wait_sb_inodes" code="if (!mapping_tagged(mapping, PAGECACHE_TAG_WRITEBACK))" line="2743"/>
  </races>
  <races of="stores">
    <reason>j_flags changes under j_state_lock. Its readers without the lock test JBD2_ABORT, which is another bit.</reason>
    <source file="commit.c" function="jbd2_journal_commit_transaction" code="journal-&gt;j_flags |= JBD2_FULL_COMMIT_ONGOING;" line="409"/>
    <source file="commit.c" function="jbd2_journal_commit_transaction" code="journal-&gt;j_flags &amp;= ~JBD2_FAST_COMMIT_ONGOING;" line="1137"/>
    <source file="journal.c" function="jbd2_journal_update_sb_log_tail" code="journal-&gt;j_flags &amp;= ~JBD2_FLUSHED;" line="1889"/>
  </races>
  <races of="stores">
    <reason>The first revoke sets a feature bit, and works out the journal's limits again. They come out as they were.</reason>
    <source file="journal.c" function="jbd2_journal_init_transaction_limits" code="journal-&gt;j_revoke_records_per_block =" line="1453"/>
    <source file="journal.c" function="jbd2_journal_init_transaction_limits" code="journal-&gt;j_transaction_overhead_buffers =" line="1455"/>
    <source file="journal.c" function="jbd2_journal_init_transaction_limits" code="journal-&gt;j_max_transaction_buffers =" line="1457"/>
    <source file="journal.c" function="jbd2_journal_set_features" code="sb-&gt;s_feature_incompat  |= cpu_to_be32(incompat);" line="2391"/>
  </races>
  <races of="loads">
    <reason>These only skip work if the file has no delayed blocks or dirty pages. A write that is still in progress is owed nothing.</reason>
    <source file="file.c" function="ext4_release_file" code="!EXT4_I(inode)-&gt;i_reserved_data_blocks) {" line="177"/>
    <source file="inode.c" function="ext4_alloc_da_blocks" code="if (!EXT4_I(inode)-&gt;i_reserved_data_blocks)" line="3113"/>
    <source file="inode.c" function="ext4_do_writepages" code="if (!mapping-&gt;nrpages || !mapping_tagged(mapping, PAGECACHE_TAG_DIRTY))" line="2606"/>
  </races>
  <races of="loads">
    <reason>An inode is copied to its buffer while another task changes it. That task then copies it again, before its handle lets the transaction commit.</reason>
    <source file="inode.c" function="ext4_fill_raw_inode" code="if (ei-&gt;i_dtime &amp;&amp; !ext4_inode_orphan_tracked(inode)) {" line="4362"/>
    <source file="inode.c" function="ext4_fill_raw_inode" code="raw_inode-&gt;i_links_count = cpu_to_le16(inode-&gt;i_nlink);" line="4377"/>
    <source file="inode.c" function="ext4_fill_raw_inode" code="EXT4_INODE_SET_CTIME(inode, raw_inode);" occurrence="1" line="4379"/>
    <source file="inode.c" function="ext4_fill_raw_inode" code="EXT4_INODE_SET_MTIME(inode, raw_inode);" occurrence="1" line="4380"/>
    <source file="inode.c" function="ext4_fill_raw_inode" code="raw_inode-&gt;i_dtime = cpu_to_le32(ei-&gt;i_dtime);" line="4384"/>
    <source file="inode.c" function="ext4_fill_raw_inode" code="raw_inode-&gt;i_file_acl_lo = cpu_to_le32(ei-&gt;i_file_acl);" line="4389"/>
    <source file="inode.c" function="ext4_fill_raw_inode" code="ext4_isize_set(raw_inode, ei-&gt;i_disksize);" line="4390"/>
    <source file="inode.c" function="ext4_fill_raw_inode" code="raw_inode-&gt;i_block[block] = ei-&gt;i_data[block];" line="4406"/>
    <source file="inode.c" function="ext4_do_update_inode" code="if (ei-&gt;i_disksize &gt; 0x7fffffffULL) {" line="5251"/>
  </races>
  <races of="loads">
    <reason>A group is chosen by its counts, without its lock. The choice is checked under the lock.</reason>
    <source file="mballoc.c" function="ext4_mb_good_group" code="free = grp-&gt;bb_free;" occurrence="1" line="2717"/>
    <source file="mballoc.c" function="ext4_mb_good_group" code="fragments = grp-&gt;bb_fragments;" line="2721"/>
    <source file="mballoc.c" function="ext4_mb_good_group_nolock" code="free = grp-&gt;bb_free;" occurrence="1" line="2792"/>
    <source file="super.c" function="ext4_free_group_clusters" code="return le16_to_cpu(bg-&gt;bg_free_blocks_count_lo) |" line="357"/>
    <source file="super.c" function="ext4_free_group_clusters" code="(__u32)le16_to_cpu(bg-&gt;bg_free_blocks_count_hi) &lt;&lt; 16 : 0);" line="359"/>
  </races>
  <races of="stores">
    <reason>A free inode is looked for without the group's lock, and then taken by a test-and-set under it.</reason>
    <source file="ialloc.c" function="ext4_free_inode" code="cleared = ext4_test_and_clear_bit(bit, bitmap_bh-&gt;b_data);" line="316"/>
    <source file="ialloc.c" function="__ext4_new_inode" code="ret2 = ext4_test_and_set_bit(ino, inode_bitmap_bh-&gt;b_data);" line="1104"/>
  </races>
  <races of="pairs">
    <reason>Tasks that hold handles store the number of the one running transaction. An fsync or a direct write beside them owes their change nothing.</reason>
    <source file="inode.c" function="ext4_do_update_inode" code="ext4_update_inode_fsync_trans(handle, inode, need_datasync);" line="5288"/>
    <source file="extents.c" function="ext4_ext_handle_unwritten_extents" code="ext4_update_inode_fsync_trans(handle, inode, 1);" occurrence="1" line="3994"/>
    <source file="extents.c" function="ext4_ext_map_blocks" code="ext4_update_inode_fsync_trans(handle, inode, 0);" line="4490"/>
    <source file="extents.c" function="ext4_alloc_file_blocks" code="ext4_update_inode_fsync_trans(handle, inode, 1);" occurrence="1" line="4613"/>
    <source file="ext4_jbd2.h" function="ext4_update_inode_fsync_trans" code="ei-&gt;i_sync_tid = handle-&gt;h_transaction-&gt;t_tid;" line="445"/>
    <source file="ext4_jbd2.h" function="ext4_update_inode_fsync_trans" code="ei-&gt;i_datasync_tid = handle-&gt;h_transaction-&gt;t_tid;" line="447"/>
    <source file="inode.c" function="ext4_inode_datasync_dirty" code="EXT4_I(inode)-&gt;i_datasync_tid))" line="3278"/>
    <source file="fsync.c" function="ext4_fsync_journal" code="tid_t commit_tid = datasync ? ei-&gt;i_datasync_tid : ei-&gt;i_sync_tid;" line="114"/>
  </races>
  <races of="pairs">
    <reason>Each walk through a symlink ends its text with a zero, which is there already.</reason>
    <source file="symlink.c" function="ext4_get_link" code="nd_terminate_link(bh-&gt;b_data, inode-&gt;i_size," line="112"/>
    <source file="namei.c" function="hash_name" code="c = (unsigned char)name[len];" occurrence="1" line="2329"/>
    <source file="namei.c" function="link_path_walk" code="if (!*name)" line="2408"/>
    <source file="namei.c" function="trailing_slashes" code="return (bool)nd-&gt;last.name[nd-&gt;last.len];" line="3676"/>
  </races>
  <races of="loads">
    <reason>A completion tests IOMAP_DIO_DIRTY, which is set before any submission, while the submitter clears other bits.</reason>
    <source file="direct-io.c" function="iomap_dio_bio_end_io" code="bool should_dirty = (dio-&gt;flags &amp; IOMAP_DIO_DIRTY);" line="236"/>
  </races>
  <races of="stores">
    <reason>Under a shared lock, a lookup sets the bit that spares an extent from the shrinker. Other lookups use the rest of the word.</reason>
    <source file="extents_status.c" function="ext4_es_lookup_extent" code="ext4_es_set_referenced(es1);" occurrence="1" line="1048"/>
  </races>
  <races of="pairs">
    <reason>Where the next cyclic writeback starts is only a hint.</reason>
    <source file="inode.c" function="ext4_do_writepages" code="mapping-&gt;writeback_index = mpd-&gt;first_page;" line="2817"/>
  </races>
  <races of="loads">
    <reason>Writeback only raises i_disksize, so a stale value makes a direct write take the exclusive lock needlessly.</reason>
    <source file="file.c" function="ext4_extending_io" code="offset + len &gt; EXT4_I(inode)-&gt;i_disksize)" line="213"/>
  </races>
</baseline>
