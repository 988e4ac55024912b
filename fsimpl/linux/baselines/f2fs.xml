<?xml version="1.0" encoding="UTF-8"?>
<baseline version="1">
  <accept kind="durability" calls="fsync" signs="size-never-had" runs="2f3362dac309cf42">
    <summary>after a crash once fsync has returned, /foo has size 36864, but has had at most 32768 bytes since it was made or synced</summary>
    <reason>A hole that is punched past the end makes recovery enlarge the file.</reason>
    <source file="node.c" function="f2fs_fsync_node_pages" code="f2fs_submit_merged_write_cond(sbi, NULL, NULL, ino, NODE);" line="1918"/>
  </accept>
  <accept kind="atomicity" calls="fsync" signs="size-never-had" runs="2f3362dac309cf42">
    <summary>after a crash in fsync, /foo has size 36864, but has had at most 32768 bytes since it was made or synced</summary>
    <reason>A hole that is punched past the end makes recovery enlarge the file.</reason>
    <source file="node.c" function="f2fs_fsync_node_pages" code="f2fs_submit_merged_write_cond(sbi, NULL, NULL, ino, NODE);" line="1918"/>
    <early>
      <source file="node.c" function="f2fs_fsync_node_pages" code="f2fs_submit_merged_write_cond(sbi, NULL, NULL, ino, NODE);" line="1918"/>
      <source file="file.c" function="f2fs_do_sync_file" code="ret = f2fs_fsync_node_pages(sbi, inode, &amp;wbc, atomic, &amp;seq_id);" line="353"/>
      <source file="file.c" function="f2fs_sync_file" code="return f2fs_do_sync_file(file, start, end, datasync, false);" line="406"/>
    </early>
  </accept>
  <accept kind="durability" calls="fsync write" runs="333047f7c3fa05f8 cc6abcef8d6fefa5 59949e819f9b79fb">
    <summary>after a crash once fsync has returned, /foo was synced, but is lost</summary>
    <reason>The first fsync after a checkpoint does not wait for its node.</reason>
    <source file="node.c" function="f2fs_fsync_node_pages" code="f2fs_submit_merged_write_cond(sbi, NULL, NULL, ino, NODE);" line="1918"/>
    <lost>
      <source file="node.c" function="f2fs_fsync_node_pages" code="f2fs_submit_merged_write_cond(sbi, NULL, NULL, ino, NODE);" line="1918"/>
      <source file="file.c" function="f2fs_do_sync_file" code="ret = f2fs_fsync_node_pages(sbi, inode, &amp;wbc, atomic, &amp;seq_id);" line="353"/>
      <source file="file.c" function="f2fs_sync_file" code="return f2fs_do_sync_file(file, start, end, datasync, false);" line="406"/>
    </lost>
  </accept>
  <accept kind="stale-data" calls="fsync fdatasync" runs="fe79f074e319430d">
    <summary>after a crash in fsync, extending /foo exposes a stale byte, 0xd8 at 2500</summary>
    <reason>The new size can persist without the zeroed tail. Not seen in 6.12.</reason>
    <source file="data.c" function="f2fs_write_cache_pages" code="f2fs_submit_merged_ipu_write(sbi, &amp;bio, NULL);" line="3303"/>
    <source file="node.c" function="f2fs_fsync_node_pages" code="f2fs_submit_merged_write_cond(sbi, NULL, NULL, ino, NODE);" line="1918"/>
    <lost>
      <source file="data.c" function="f2fs_write_cache_pages" code="f2fs_submit_merged_ipu_write(sbi, &amp;bio, NULL);" line="3303"/>
      <source file="data.c" function="__f2fs_write_data_pages" code="ret = f2fs_write_cache_pages(mapping, wbc, io_type);" line="3399"/>
      <source file="data.c" function="f2fs_write_data_pages" code="return __f2fs_write_data_pages(mapping, wbc," line="3428"/>
      <source file="file.c" function="f2fs_do_sync_file" code="ret = file_write_and_wait_range(file, start, end);" line="288"/>
    </lost>
    <early>
      <source file="node.c" function="f2fs_fsync_node_pages" code="f2fs_submit_merged_write_cond(sbi, NULL, NULL, ino, NODE);" line="1918"/>
      <source file="file.c" function="f2fs_do_sync_file" code="ret = f2fs_fsync_node_pages(sbi, inode, &amp;wbc, atomic, &amp;seq_id);" line="353"/>
    </early>
  </accept>
  <accept kind="durability" calls="fdatasync" runs="cc6abcef8d6fefa5">
    <summary>after a crash once fdatasync has returned, /foo has size 0, but has had at least 2500 bytes since it was made or synced</summary>
    <reason>The first fsync after a checkpoint does not wait for its node.</reason>
    <source file="node.c" function="f2fs_fsync_node_pages" code="f2fs_submit_merged_write_cond(sbi, NULL, NULL, ino, NODE);" line="1918"/>
    <lost>
      <source file="node.c" function="f2fs_fsync_node_pages" code="f2fs_submit_merged_write_cond(sbi, NULL, NULL, ino, NODE);" line="1918"/>
      <source file="file.c" function="f2fs_do_sync_file" code="ret = f2fs_fsync_node_pages(sbi, inode, &amp;wbc, atomic, &amp;seq_id);" line="353"/>
      <source file="file.c" function="f2fs_sync_file" code="return f2fs_do_sync_file(file, start, end, datasync, false);" line="406"/>
    </lost>
  </accept>
  <accept kind="stale-data" calls="direct-write" signs="stale-byte/last-block" earlier-crash="no" runs="4d33a8f4079df9f1">
    <summary>after a crash once direct-write has returned, extending /foo exposes a stale byte, 0x5d at 10000</summary>
    <reason>Appended data can persist without the size. Not seen in 6.12.</reason>
    <source file="file.c" function="f2fs_dio_write_iter" code="dio = __iomap_dio_rw(iocb, from, &amp;f2fs_iomap_ops," line="4832"/>
    <early>
      <source file="file.c" function="f2fs_dio_write_iter" code="dio = __iomap_dio_rw(iocb, from, &amp;f2fs_iomap_ops," line="4832"/>
      <source file="file.c" function="f2fs_file_write_iter" code="f2fs_dio_write_iter(iocb, from, &amp;may_need_sync) :" line="4945"/>
    </early>
  </accept>
  <accept kind="stale-data" calls="fdatasync" runs="4d33a8f4079df9f1">
    <summary>after a crash in fdatasync, extending /foo exposes a stale byte, 0x5d at 10000</summary>
    <reason>Appended data can persist without the size. Not seen in 6.12.</reason>
    <source file="data.c" function="f2fs_write_cache_pages" code="f2fs_submit_merged_ipu_write(sbi, &amp;bio, NULL);" line="3303"/>
    <source file="node.c" function="f2fs_fsync_node_pages" code="f2fs_submit_merged_write_cond(sbi, NULL, NULL, ino, NODE);" line="1918"/>
    <early>
      <source file="data.c" function="f2fs_write_cache_pages" code="f2fs_submit_merged_ipu_write(sbi, &amp;bio, NULL);" line="3303"/>
      <source file="data.c" function="__f2fs_write_data_pages" code="ret = f2fs_write_cache_pages(mapping, wbc, io_type);" line="3399"/>
      <source file="data.c" function="f2fs_write_data_pages" code="return __f2fs_write_data_pages(mapping, wbc," line="3428"/>
      <source file="file.c" function="f2fs_do_sync_file" code="ret = file_write_and_wait_range(file, start, end);" line="288"/>
    </early>
    <lost>
      <source file="node.c" function="f2fs_fsync_node_pages" code="f2fs_submit_merged_write_cond(sbi, NULL, NULL, ino, NODE);" line="1918"/>
      <source file="file.c" function="f2fs_do_sync_file" code="ret = f2fs_fsync_node_pages(sbi, inode, &amp;wbc, atomic, &amp;seq_id);" line="353"/>
    </lost>
  </accept>
  <accept kind="stale-data" calls="sync" runs="4d33a8f4079df9f1">
    <summary>after a crash in sync, extending /foo exposes a stale byte, 0x5d at 10000</summary>
    <reason>Appended data can persist without the size. Not seen in 6.12.</reason>
    <source file="data.c" function="f2fs_write_cache_pages" code="f2fs_submit_merged_ipu_write(sbi, &amp;bio, NULL);" line="3303"/>
    <source file="checkpoint.c" function="commit_checkpoint" code="f2fs_submit_merged_write(sbi, META_FLUSH);" line="1452"/>
    <early>
      <source file="data.c" function="f2fs_write_cache_pages" code="f2fs_submit_merged_ipu_write(sbi, &amp;bio, NULL);" line="3303"/>
      <source file="data.c" function="__f2fs_write_data_pages" code="ret = f2fs_write_cache_pages(mapping, wbc, io_type);" line="3399"/>
      <source file="data.c" function="f2fs_write_data_pages" code="return __f2fs_write_data_pages(mapping, wbc," line="3428"/>
    </early>
    <lost>
      <source file="checkpoint.c" function="commit_checkpoint" code="f2fs_submit_merged_write(sbi, META_FLUSH);" line="1452"/>
      <source file="checkpoint.c" function="do_checkpoint" code="commit_checkpoint(sbi, ckpt, start_blk);" line="1603"/>
      <source file="checkpoint.c" function="f2fs_write_checkpoint" code="err = do_checkpoint(sbi, cpc);" line="1717"/>
      <source file="checkpoint.c" function="__write_checkpoint_sync" code="err = f2fs_write_checkpoint(sbi, &amp;cpc);" line="1788"/>
      <source file="checkpoint.c" function="__checkpoint_and_complete_reqs" code="ret = __write_checkpoint_sync(sbi);" line="1807"/>
      <source file="checkpoint.c" function="issue_checkpoint_thread" code="__checkpoint_and_complete_reqs(sbi);" occurrence="1" line="1838"/>
    </lost>
  </accept>
  <accept kind="stale-data" calls="fsync" signs="stale-byte/last-block" runs="4d33a8f4079df9f1">
    <summary>after a crash in fsync, extending /foo exposes a stale byte, 0x5d at 10000</summary>
    <reason>Appended data can persist without the size. Not seen in 6.12.</reason>
    <source file="data.c" function="f2fs_write_cache_pages" code="f2fs_submit_merged_ipu_write(sbi, &amp;bio, NULL);" line="3303"/>
    <source file="node.c" function="f2fs_fsync_node_pages" code="f2fs_submit_merged_write_cond(sbi, NULL, NULL, ino, NODE);" line="1918"/>
    <early>
      <source file="data.c" function="f2fs_write_cache_pages" code="f2fs_submit_merged_ipu_write(sbi, &amp;bio, NULL);" line="3303"/>
      <source file="data.c" function="__f2fs_write_data_pages" code="ret = f2fs_write_cache_pages(mapping, wbc, io_type);" line="3399"/>
      <source file="data.c" function="f2fs_write_data_pages" code="return __f2fs_write_data_pages(mapping, wbc," line="3428"/>
      <source file="file.c" function="f2fs_do_sync_file" code="ret = file_write_and_wait_range(file, start, end);" line="288"/>
    </early>
    <lost>
      <source file="node.c" function="f2fs_fsync_node_pages" code="f2fs_submit_merged_write_cond(sbi, NULL, NULL, ino, NODE);" line="1918"/>
      <source file="file.c" function="f2fs_do_sync_file" code="ret = f2fs_fsync_node_pages(sbi, inode, &amp;wbc, atomic, &amp;seq_id);" line="353"/>
    </lost>
    <lost>
      <source file="checkpoint.c" function="commit_checkpoint" code="f2fs_submit_merged_write(sbi, META_FLUSH);" line="1452"/>
      <source file="checkpoint.c" function="do_checkpoint" code="commit_checkpoint(sbi, ckpt, start_blk);" line="1603"/>
      <source file="checkpoint.c" function="f2fs_write_checkpoint" code="err = do_checkpoint(sbi, cpc);" line="1717"/>
      <source file="checkpoint.c" function="__write_checkpoint_sync" code="err = f2fs_write_checkpoint(sbi, &amp;cpc);" line="1788"/>
      <source file="checkpoint.c" function="__checkpoint_and_complete_reqs" code="ret = __write_checkpoint_sync(sbi);" line="1807"/>
      <source file="checkpoint.c" function="issue_checkpoint_thread" code="__checkpoint_and_complete_reqs(sbi);" occurrence="1" line="1838"/>
    </lost>
  </accept>
  <accept kind="stale-data" calls="background-writeback" signs="stale-byte/last-block" earlier-crash="no" runs="4d33a8f4079df9f1">
    <summary>after a crash once background-writeback has returned, extending /foo exposes a stale byte, 0x5d at 10000</summary>
    <reason>Appended data can persist without the size. Not seen in 6.12.</reason>
    <source file="data.c" function="f2fs_write_cache_pages" code="f2fs_submit_merged_ipu_write(sbi, &amp;bio, NULL);" line="3303"/>
    <early>
      <source file="data.c" function="f2fs_write_cache_pages" code="f2fs_submit_merged_ipu_write(sbi, &amp;bio, NULL);" line="3303"/>
      <source file="data.c" function="__f2fs_write_data_pages" code="ret = f2fs_write_cache_pages(mapping, wbc, io_type);" line="3399"/>
      <source file="data.c" function="f2fs_write_data_pages" code="return __f2fs_write_data_pages(mapping, wbc," line="3428"/>
    </early>
  </accept>
</baseline>
