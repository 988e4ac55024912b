<?xml version="1.0" encoding="UTF-8"?>
<baseline version="1">
  <accept kind="stale-data" calls="fsync" signs="stale-byte/last-block" runs="dd73ed80160dc2f6 f13d78ded98b382d">
    <summary>after a crash in fsync, extending /foo exposes a stale byte, 0x5d at 10000</summary>
    <reason>Appended data can persist without the size. Not seen in 6.12.</reason>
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
  <accept kind="stale-data" calls="background-writeback" signs="stale-byte/last-block" runs="dd73ed80160dc2f6 f13d78ded98b382d">
    <summary>after a crash once background-writeback has returned, extending /foo exposes a stale byte, 0x5d at 10000</summary>
    <reason>Appended data can persist without the size. Not seen in 6.12.</reason>
    <source file="inode.c" function="ext4_writepages" code="ext4_io_submit(&amp;mpd.io_submit);" occurrence="1" line="2818"/>
    <early>
      <source file="inode.c" function="ext4_writepages" code="ext4_io_submit(&amp;mpd.io_submit);" occurrence="1" line="2818"/>
    </early>
  </accept>
  <accept kind="durability" calls="fsync" signs="wrong-link-count" runs="fefa7a24c1d478e7">
    <summary>after a crash once fsync has returned, /A has link count 2, not 3</summary>
    <reason>Fast commits: replay does not count the link of a new directory.</reason>
    <source file="fast_commit.c" function="ext4_fc_submit_bh" code="submit_bh(REQ_OP_WRITE | write_flags, bh);" line="688"/>
    <lost>
      <source file="fast_commit.c" function="ext4_fc_submit_bh" code="submit_bh(REQ_OP_WRITE | write_flags, bh);" line="688"/>
      <source file="fast_commit.c" function="ext4_fc_reserve_space" code="ext4_fc_submit_bh(sb, false);" line="771"/>
      <source file="fast_commit.c" function="ext4_fc_write_inode" code="dst = ext4_fc_reserve_space(inode-&gt;i_sb," line="903"/>
      <source file="fast_commit.c" function="ext4_fc_perform_commit" code="ret = ext4_fc_write_inode(inode, &amp;crc);" line="1180"/>
      <source file="fast_commit.c" function="ext4_fc_commit" code="ret = ext4_fc_perform_commit(journal);" line="1273"/>
      <source file="fsync.c" function="ext4_fsync_journal" code="return ext4_fc_commit(journal, commit_tid);" line="115"/>
      <source file="fsync.c" function="ext4_sync_file" code="ret = ext4_fsync_journal(inode, datasync, &amp;needs_barrier);" line="174"/>
    </lost>
    <lost>
      <source file="fast_commit.c" function="ext4_fc_submit_bh" code="submit_bh(REQ_OP_WRITE | write_flags, bh);" line="688"/>
      <source file="fast_commit.c" function="ext4_fc_reserve_space" code="ext4_fc_submit_bh(sb, false);" line="771"/>
      <source file="fast_commit.c" function="ext4_fc_add_dentry_tlv" code="u8 *dst = ext4_fc_reserve_space(sb," line="856"/>
      <source file="fast_commit.c" function="__releases" code="if (!ext4_fc_add_dentry_tlv(sb, crc, fc_dentry)) {" occurrence="2" line="1109"/>
      <source file="fast_commit.c" function="ext4_fc_perform_commit" code="ret = ext4_fc_commit_dentry_updates(journal, &amp;crc);" line="1165"/>
      <source file="fast_commit.c" function="ext4_fc_commit" code="ret = ext4_fc_perform_commit(journal);" line="1273"/>
      <source file="fsync.c" function="ext4_fsync_journal" code="return ext4_fc_commit(journal, commit_tid);" line="115"/>
      <source file="fsync.c" function="ext4_sync_file" code="ret = ext4_fsync_journal(inode, datasync, &amp;needs_barrier);" line="174"/>
    </lost>
  </accept>
  <accept kind="atomicity" calls="fsync" signs="wrong-link-count" earlier-crash="no" runs="fefa7a24c1d478e7 bbf778683b3a002e b4469950a562b119 46a8e55e7714553f">
    <summary>after a crash in fsync, /A has link count 2, not 3</summary>
    <reason>Fast commits: replay does not count the link of a new directory.</reason>
    <source file="fast_commit.c" function="ext4_fc_submit_bh" code="submit_bh(REQ_OP_WRITE | write_flags, bh);" line="688"/>
    <early>
      <source file="fast_commit.c" function="ext4_fc_submit_bh" code="submit_bh(REQ_OP_WRITE | write_flags, bh);" line="688"/>
      <source file="fast_commit.c" function="ext4_fc_write_tail" code="ext4_fc_submit_bh(sb, true);" line="821"/>
      <source file="fast_commit.c" function="ext4_fc_perform_commit" code="ret = ext4_fc_write_tail(sb, crc);" line="1187"/>
      <source file="fast_commit.c" function="ext4_fc_commit" code="ret = ext4_fc_perform_commit(journal);" line="1273"/>
      <source file="fsync.c" function="ext4_fsync_journal" code="return ext4_fc_commit(journal, commit_tid);" line="115"/>
      <source file="fsync.c" function="ext4_sync_file" code="ret = ext4_fsync_journal(inode, datasync, &amp;needs_barrier);" line="174"/>
    </early>
  </accept>
  <accept kind="port-error" calls="fsync" runs="fefa7a24c1d478e7 bbf778683b3a002e">
    <summary>after a crash once fsync has returned, the port reports: EXT4-fs (disk): error loading journal, in mount</summary>
    <reason>Fast commits: replay fails after an open file was unlinked.</reason>
    <source file="fast_commit.c" function="ext4_fc_submit_bh" code="submit_bh(REQ_OP_WRITE | write_flags, bh);" line="688"/>
    <source file="super.c" function="ext4_load_journal" code="if (really_read_only) {" line="5988"/>
    <early>
      <source file="fast_commit.c" function="ext4_fc_submit_bh" code="submit_bh(REQ_OP_WRITE | write_flags, bh);" line="688"/>
      <source file="fast_commit.c" function="ext4_fc_write_tail" code="ext4_fc_submit_bh(sb, true);" line="821"/>
      <source file="fast_commit.c" function="ext4_fc_perform_commit" code="ret = ext4_fc_write_tail(sb, crc);" line="1187"/>
      <source file="fast_commit.c" function="ext4_fc_commit" code="ret = ext4_fc_perform_commit(journal);" line="1273"/>
      <source file="fsync.c" function="ext4_fsync_journal" code="return ext4_fc_commit(journal, commit_tid);" line="115"/>
      <source file="fsync.c" function="ext4_sync_file" code="ret = ext4_fsync_journal(inode, datasync, &amp;needs_barrier);" line="174"/>
    </early>
    <source file="super.c" function="ext4_load_journal" code="if (err) {" occurrence="1" line="6100"/>
  </accept>
  <accept kind="stale-data" calls="direct-write" signs="stale-byte/last-block" runs="f13d78ded98b382d">
    <summary>after a crash once direct-write has returned, extending /foo exposes a stale byte, 0x5d at 10000</summary>
    <reason>Appended data can persist without the size. Not seen in 6.12.</reason>
    <source file="file.c" function="ext4_dio_write_iter" code="ret = iomap_dio_rw(iocb, from, iomap_ops, &amp;ext4_dio_write_ops," line="563"/>
    <early>
      <source file="file.c" function="ext4_dio_write_iter" code="ret = iomap_dio_rw(iocb, from, iomap_ops, &amp;ext4_dio_write_ops," line="563"/>
      <source file="file.c" function="ext4_file_write_iter" code="return ext4_dio_write_iter(iocb, from);" line="683"/>
    </early>
  </accept>
  <accept kind="stale-data" calls="sync" runs="f13d78ded98b382d">
    <summary>after a crash in sync, extending /foo exposes a stale byte, 0x5d at 10000</summary>
    <reason>Appended data can persist without the size. Not seen in 6.12.</reason>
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
  <accept kind="stale-data" calls="fdatasync" runs="f13d78ded98b382d">
    <summary>after a crash in fdatasync, extending /foo exposes a stale byte, 0x5d at 10000</summary>
    <reason>Appended data can persist without the size. Not seen in 6.12.</reason>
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
  <accept kind="port-error" calls="fsync" runs="bbf778683b3a002e b4469950a562b119">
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
    <source file="super.c" function="ext4_load_journal" code="if (err) {" occurrence="1" line="6100"/>
  </accept>
  <accept kind="port-error" calls="sync fsync background-commit" runs="4102f4272673b2e2">
    <summary>after a crash in sync, the port reports: JBD2: Invalid checksum recovering data block 6 in log, in mount</summary>
    <reason>journal_async_commit: a commit block without its data fails the mount.</reason>
    <source file="commit.c" function="jbd2_journal_commit_transaction" code="submit_bh(REQ_OP_WRITE | JBD2_JOURNAL_REQ_FLAGS," line="765"/>
    <source file="recovery.c" function="do_one_pass" code="printk(KERN_ERR &quot;JBD2: Invalid &quot;" line="662"/>
    <lost>
      <source file="commit.c" function="jbd2_journal_commit_transaction" code="submit_bh(REQ_OP_WRITE | JBD2_JOURNAL_REQ_FLAGS," line="765"/>
    </lost>
    <early>
      <source file="commit.c" function="jbd2_journal_commit_transaction" code="submit_bh(REQ_OP_WRITE | JBD2_JOURNAL_REQ_FLAGS," line="765"/>
    </early>
  </accept>
  <accept kind="durability" calls="fsync" signs="wrong-link-count" runs="bbf778683b3a002e">
    <summary>after a crash once fsync has returned, /A has link count 2, not 3</summary>
    <reason>Fast commits: replay does not count the link of a new directory.</reason>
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
  </accept>
  <accept kind="durability" calls="fsync" signs="wrong-link-count" runs="b4469950a562b119">
    <summary>after a crash once fsync has returned, /A has link count 2, not 3</summary>
    <reason>Fast commits: replay does not count the link of a new directory.</reason>
    <source file="fast_commit.c" function="ext4_fc_submit_bh" code="submit_bh(REQ_OP_WRITE | write_flags, bh);" line="688"/>
    <lost>
      <source file="fast_commit.c" function="ext4_fc_submit_bh" code="submit_bh(REQ_OP_WRITE | write_flags, bh);" line="688"/>
      <source file="fast_commit.c" function="ext4_fc_reserve_space" code="ext4_fc_submit_bh(sb, false);" line="771"/>
      <source file="fast_commit.c" function="ext4_fc_write_inode" code="dst = ext4_fc_reserve_space(inode-&gt;i_sb," line="903"/>
      <source file="fast_commit.c" function="ext4_fc_perform_commit" code="ret = ext4_fc_write_inode(inode, &amp;crc);" line="1180"/>
      <source file="fast_commit.c" function="ext4_fc_commit" code="ret = ext4_fc_perform_commit(journal);" line="1273"/>
      <source file="fsync.c" function="ext4_fsync_journal" code="return ext4_fc_commit(journal, commit_tid);" line="115"/>
      <source file="fsync.c" function="ext4_sync_file" code="ret = ext4_fsync_journal(inode, datasync, &amp;needs_barrier);" line="174"/>
    </lost>
    <lost>
      <source file="fast_commit.c" function="ext4_fc_submit_bh" code="submit_bh(REQ_OP_WRITE | write_flags, bh);" line="688"/>
      <source file="fast_commit.c" function="ext4_fc_reserve_space" code="ext4_fc_submit_bh(sb, false);" line="771"/>
      <source file="fast_commit.c" function="ext4_fc_add_dentry_tlv" code="u8 *dst = ext4_fc_reserve_space(sb," line="856"/>
      <source file="fast_commit.c" function="__releases" code="if (!ext4_fc_add_dentry_tlv(sb, crc, fc_dentry)) {" occurrence="2" line="1109"/>
      <source file="fast_commit.c" function="ext4_fc_perform_commit" code="ret = ext4_fc_commit_dentry_updates(journal, &amp;crc);" line="1165"/>
      <source file="fast_commit.c" function="ext4_fc_commit" code="ret = ext4_fc_perform_commit(journal);" line="1273"/>
      <source file="fsync.c" function="ext4_fsync_journal" code="return ext4_fc_commit(journal, commit_tid);" line="115"/>
      <source file="fsync.c" function="ext4_sync_file" code="ret = ext4_fsync_journal(inode, datasync, &amp;needs_barrier);" line="174"/>
    </lost>
  </accept>
  <accept kind="durability" calls="fsync" signs="wrong-link-count" earlier-crash="no" runs="46a8e55e7714553f">
    <summary>after a crash once fsync has returned, /A has link count 2, not 3</summary>
    <reason>Fast commits: replay does not count the link of a new directory.</reason>
    <source file="fast_commit.c" function="ext4_fc_submit_bh" code="submit_bh(REQ_OP_WRITE | write_flags, bh);" line="688"/>
  </accept>
</baseline>
