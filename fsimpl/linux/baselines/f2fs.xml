<?xml version="1.0" encoding="UTF-8"?>
<baseline version="1">
  <accept options="completion=flushes-first completion=newest-first" kind="durability" calls="fsync fdatasync write" runs="7fea5de2238bc7d9 84cdbf4f37e08092 9bfbc3074928d3fe 270fbe890c47a80e aa7d7303d53b6265 4e41ce793b94d6f7">
    <summary>after a crash once fsync has returned, /foo was synced, but is lost</summary>
    <reason>The first fsync after a checkpoint does not wait for its node.</reason>
    <source file="node.c" function="f2fs_fsync_node_pages" code="f2fs_submit_merged_write_cond(sbi, NULL, NULL, ino, NODE);" line="1943"/>
    <lost>
      <source file="node.c" function="f2fs_fsync_node_pages" code="f2fs_submit_merged_write_cond(sbi, NULL, NULL, ino, NODE);" line="1943"/>
      <source file="file.c" function="f2fs_do_sync_file" code="ret = f2fs_fsync_node_pages(sbi, inode, &amp;wbc, atomic, &amp;seq_id);" line="425"/>
      <source file="file.c" function="f2fs_sync_file" code="return f2fs_do_sync_file(file, start, end, datasync, false);" line="477"/>
    </lost>
  </accept>
  <accept kind="durability" needs="creat fsync punch-hole write" calls="fsync" signs="size-never-had" earlier-crash="no" runs="7fea5de2238bc7d9 9bfbc3074928d3fe 270fbe890c47a80e aa7d7303d53b6265 4e41ce793b94d6f7">
    <summary>after a crash once fsync has returned, /foo has size 36864, but has had at most 32768 bytes since it was made or synced</summary>
    <reason>A hole that is punched past the end makes recovery enlarge the file.</reason>
    <source file="node.c" function="f2fs_fsync_node_pages" code="f2fs_submit_merged_write_cond(sbi, NULL, NULL, ino, NODE);" line="1943"/>
  </accept>
  <accept kind="durability" needs="creat fdatasync punch-hole write" calls="fdatasync" signs="size-never-had" earlier-crash="no" runs="7fea5de2238bc7d9 9bfbc3074928d3fe 270fbe890c47a80e aa7d7303d53b6265 4e41ce793b94d6f7">
    <summary>after a crash once fdatasync has returned, /foo has size 36864, but has had at most 32768 bytes since it was made or synced</summary>
    <reason>A hole that is punched past the end makes recovery enlarge the file.</reason>
    <source file="node.c" function="f2fs_fsync_node_pages" code="f2fs_submit_merged_write_cond(sbi, NULL, NULL, ino, NODE);" line="1943"/>
  </accept>
  <accept kind="durability" needs="creat fdatasync punch-hole zero-range" calls="fdatasync" signs="size-never-had" earlier-crash="no" runs="7fea5de2238bc7d9 9bfbc3074928d3fe 270fbe890c47a80e aa7d7303d53b6265 4e41ce793b94d6f7">
    <summary>after a crash once fdatasync has returned, /foo has size 36864, but has had at most 32768 bytes since it was made or synced</summary>
    <reason>A hole that is punched past the end makes recovery enlarge the file.</reason>
    <source file="node.c" function="f2fs_fsync_node_pages" code="f2fs_submit_merged_write_cond(sbi, NULL, NULL, ino, NODE);" line="1943"/>
  </accept>
  <accept kind="durability" needs="creat fsync punch-hole zero-range" calls="fsync" signs="size-never-had" earlier-crash="no" runs="7fea5de2238bc7d9 9bfbc3074928d3fe 270fbe890c47a80e aa7d7303d53b6265 4e41ce793b94d6f7">
    <summary>after a crash once fsync has returned, /foo has size 36864, but has had at most 32768 bytes since it was made or synced</summary>
    <reason>A hole that is punched past the end makes recovery enlarge the file.</reason>
    <source file="node.c" function="f2fs_fsync_node_pages" code="f2fs_submit_merged_write_cond(sbi, NULL, NULL, ino, NODE);" line="1943"/>
  </accept>
  <accept kind="atomicity" needs="creat fsync punch-hole write" calls="fsync" signs="size-never-had" earlier-crash="no" runs="7fea5de2238bc7d9 9bfbc3074928d3fe 270fbe890c47a80e aa7d7303d53b6265 4e41ce793b94d6f7">
    <summary>after a crash in fsync, /foo has size 36864, but has had at most 32768 bytes since it was made or synced</summary>
    <reason>A hole that is punched past the end makes recovery enlarge the file.</reason>
    <source file="node.c" function="f2fs_fsync_node_pages" code="f2fs_submit_merged_write_cond(sbi, NULL, NULL, ino, NODE);" line="1943"/>
    <early>
      <source file="node.c" function="f2fs_fsync_node_pages" code="f2fs_submit_merged_write_cond(sbi, NULL, NULL, ino, NODE);" line="1943"/>
      <source file="file.c" function="f2fs_do_sync_file" code="ret = f2fs_fsync_node_pages(sbi, inode, &amp;wbc, atomic, &amp;seq_id);" line="425"/>
      <source file="file.c" function="f2fs_sync_file" code="return f2fs_do_sync_file(file, start, end, datasync, false);" line="477"/>
    </early>
  </accept>
  <accept kind="atomicity" needs="creat fsync punch-hole zero-range" calls="fsync" signs="size-never-had" earlier-crash="no" runs="7fea5de2238bc7d9 9bfbc3074928d3fe 270fbe890c47a80e aa7d7303d53b6265 4e41ce793b94d6f7">
    <summary>after a crash in fsync, /foo has size 36864, but has had at most 32768 bytes since it was made or synced</summary>
    <reason>A hole that is punched past the end makes recovery enlarge the file.</reason>
    <source file="node.c" function="f2fs_fsync_node_pages" code="f2fs_submit_merged_write_cond(sbi, NULL, NULL, ino, NODE);" line="1943"/>
    <early>
      <source file="node.c" function="f2fs_fsync_node_pages" code="f2fs_submit_merged_write_cond(sbi, NULL, NULL, ino, NODE);" line="1943"/>
      <source file="file.c" function="f2fs_do_sync_file" code="ret = f2fs_fsync_node_pages(sbi, inode, &amp;wbc, atomic, &amp;seq_id);" line="425"/>
      <source file="file.c" function="f2fs_sync_file" code="return f2fs_do_sync_file(file, start, end, datasync, false);" line="477"/>
    </early>
  </accept>
  <accept kind="atomicity" needs="creat fdatasync punch-hole write" calls="fdatasync" signs="size-never-had" earlier-crash="no" runs="7fea5de2238bc7d9 9bfbc3074928d3fe 270fbe890c47a80e aa7d7303d53b6265 4e41ce793b94d6f7">
    <summary>after a crash in fdatasync, /foo has size 36864, but has had at most 32768 bytes since it was made or synced</summary>
    <reason>A hole that is punched past the end makes recovery enlarge the file.</reason>
    <source file="node.c" function="f2fs_fsync_node_pages" code="f2fs_submit_merged_write_cond(sbi, NULL, NULL, ino, NODE);" line="1943"/>
    <early>
      <source file="node.c" function="f2fs_fsync_node_pages" code="f2fs_submit_merged_write_cond(sbi, NULL, NULL, ino, NODE);" line="1943"/>
      <source file="file.c" function="f2fs_do_sync_file" code="ret = f2fs_fsync_node_pages(sbi, inode, &amp;wbc, atomic, &amp;seq_id);" line="425"/>
      <source file="file.c" function="f2fs_sync_file" code="return f2fs_do_sync_file(file, start, end, datasync, false);" line="477"/>
    </early>
  </accept>
  <accept kind="atomicity" needs="creat fdatasync punch-hole zero-range" calls="fdatasync" signs="size-never-had" earlier-crash="no" runs="7fea5de2238bc7d9 9bfbc3074928d3fe 270fbe890c47a80e aa7d7303d53b6265 4e41ce793b94d6f7">
    <summary>after a crash in fdatasync, /foo has size 36864, but has had at most 32768 bytes since it was made or synced</summary>
    <reason>A hole that is punched past the end makes recovery enlarge the file.</reason>
    <source file="node.c" function="f2fs_fsync_node_pages" code="f2fs_submit_merged_write_cond(sbi, NULL, NULL, ino, NODE);" line="1943"/>
    <early>
      <source file="node.c" function="f2fs_fsync_node_pages" code="f2fs_submit_merged_write_cond(sbi, NULL, NULL, ino, NODE);" line="1943"/>
      <source file="file.c" function="f2fs_do_sync_file" code="ret = f2fs_fsync_node_pages(sbi, inode, &amp;wbc, atomic, &amp;seq_id);" line="425"/>
      <source file="file.c" function="f2fs_sync_file" code="return f2fs_do_sync_file(file, start, end, datasync, false);" line="477"/>
    </early>
  </accept>
  <accept kind="atomicity" needs="creat fsync rename-directory" calls="fsync" signs="synced-file-lost" earlier-crash="no" runs="7fea5de2238bc7d9 9bfbc3074928d3fe 270fbe890c47a80e aa7d7303d53b6265 4e41ce793b94d6f7">
    <summary>after a crash in fsync, /B was synced, but is lost</summary>
    <reason>Recovery of a new file deletes the renamed one whose name it took.</reason>
    <source file="node.c" function="f2fs_fsync_node_pages" code="f2fs_submit_merged_write_cond(sbi, NULL, NULL, ino, NODE);" line="1943"/>
    <early>
      <source file="node.c" function="f2fs_fsync_node_pages" code="f2fs_submit_merged_write_cond(sbi, NULL, NULL, ino, NODE);" line="1943"/>
      <source file="file.c" function="f2fs_do_sync_file" code="ret = f2fs_fsync_node_pages(sbi, inode, &amp;wbc, atomic, &amp;seq_id);" line="425"/>
      <source file="file.c" function="f2fs_sync_file" code="return f2fs_do_sync_file(file, start, end, datasync, false);" line="477"/>
    </early>
  </accept>
  <accept kind="atomicity" needs="creat fdatasync rename-directory" calls="fdatasync" signs="synced-file-lost" earlier-crash="no" runs="7fea5de2238bc7d9 9bfbc3074928d3fe 270fbe890c47a80e aa7d7303d53b6265 4e41ce793b94d6f7">
    <summary>after a crash in fdatasync, /B was synced, but is lost</summary>
    <reason>Recovery of a new file deletes the renamed one whose name it took.</reason>
    <source file="node.c" function="f2fs_fsync_node_pages" code="f2fs_submit_merged_write_cond(sbi, NULL, NULL, ino, NODE);" line="1943"/>
    <early>
      <source file="node.c" function="f2fs_fsync_node_pages" code="f2fs_submit_merged_write_cond(sbi, NULL, NULL, ino, NODE);" line="1943"/>
      <source file="file.c" function="f2fs_do_sync_file" code="ret = f2fs_fsync_node_pages(sbi, inode, &amp;wbc, atomic, &amp;seq_id);" line="425"/>
      <source file="file.c" function="f2fs_sync_file" code="return f2fs_do_sync_file(file, start, end, datasync, false);" line="477"/>
    </early>
  </accept>
  <accept kind="durability" calls="sync" runs="7fea5de2238bc7d9 9bfbc3074928d3fe 270fbe890c47a80e aa7d7303d53b6265 4e41ce793b94d6f7">
    <summary>after a crash once sync has returned, byte 10000 of /foo is 0x00, not 0x5d</summary>
    <reason>A sync that takes no checkpoint sends no flush.</reason>
    <source file="data.c" function="f2fs_write_cache_pages" code="f2fs_submit_merged_ipu_write(sbi, &amp;bio, NULL);" line="3321"/>
    <lost>
      <source file="data.c" function="f2fs_write_cache_pages" code="f2fs_submit_merged_ipu_write(sbi, &amp;bio, NULL);" line="3321"/>
      <source file="data.c" function="__f2fs_write_data_pages" code="ret = f2fs_write_cache_pages(mapping, wbc, io_type);" line="3417"/>
      <source file="data.c" function="f2fs_write_data_pages" code="return __f2fs_write_data_pages(mapping, wbc," line="3446"/>
    </lost>
    <early>
      <source file="checkpoint.c" function="commit_checkpoint" code="f2fs_submit_merged_write(sbi, META_FLUSH);" line="1454"/>
      <source file="checkpoint.c" function="do_checkpoint" code="commit_checkpoint(sbi, ckpt, start_blk);" line="1602"/>
      <source file="checkpoint.c" function="f2fs_write_checkpoint" code="err = do_checkpoint(sbi, cpc);" line="1716"/>
      <source file="super.c" function="parse_options" code="f2fs_write_checkpoint(sbi, &amp;cpc);" line="5141"/>
    </early>
  </accept>
  <accept kind="durability" needs="creat fdatasync rename-directory" calls="fdatasync" signs="synced-file-lost" earlier-crash="no" runs="7fea5de2238bc7d9 9bfbc3074928d3fe 270fbe890c47a80e aa7d7303d53b6265 4e41ce793b94d6f7">
    <summary>after a crash once fdatasync has returned, /B was synced, but is lost</summary>
    <reason>Recovery of a new file deletes the renamed one whose name it took.</reason>
    <source file="node.c" function="f2fs_fsync_node_pages" code="f2fs_submit_merged_write_cond(sbi, NULL, NULL, ino, NODE);" line="1943"/>
  </accept>
  <accept kind="durability" needs="creat fdatasync rename" calls="fdatasync" signs="synced-file-lost" earlier-crash="no" runs="7fea5de2238bc7d9 9bfbc3074928d3fe 270fbe890c47a80e aa7d7303d53b6265 4e41ce793b94d6f7">
    <summary>after a crash once fdatasync has returned, /B was synced, but is lost</summary>
    <reason>Recovery of a new file deletes the renamed one whose name it took.</reason>
    <source file="node.c" function="f2fs_fsync_node_pages" code="f2fs_submit_merged_write_cond(sbi, NULL, NULL, ino, NODE);" line="1943"/>
  </accept>
  <accept kind="durability" needs="creat fsync rename-directory" calls="fsync" signs="synced-file-lost" earlier-crash="no" runs="7fea5de2238bc7d9 9bfbc3074928d3fe 270fbe890c47a80e aa7d7303d53b6265 4e41ce793b94d6f7">
    <summary>after a crash once fsync has returned, /B was synced, but is lost</summary>
    <reason>Recovery of a new file deletes the renamed one whose name it took.</reason>
    <source file="node.c" function="f2fs_fsync_node_pages" code="f2fs_submit_merged_write_cond(sbi, NULL, NULL, ino, NODE);" line="1943"/>
  </accept>
  <accept kind="durability" needs="creat fsync rename" calls="fsync" signs="synced-file-lost" earlier-crash="no" runs="7fea5de2238bc7d9 84cdbf4f37e08092 9bfbc3074928d3fe 270fbe890c47a80e aa7d7303d53b6265 4e41ce793b94d6f7">
    <summary>after a crash once fsync has returned, /B was synced, but is lost</summary>
    <reason>Recovery of a new file deletes the renamed one whose name it took.</reason>
    <source file="node.c" function="f2fs_fsync_node_pages" code="f2fs_submit_merged_write_cond(sbi, NULL, NULL, ino, NODE);" line="1943"/>
  </accept>
  <accept ports="linux-f2fs-6.1" kind="stale-data" needs="direct-write" calls="direct-write" signs="stale-byte/last-block" earlier-crash="no" runs="9bfbc3074928d3fe 4e41ce793b94d6f7">
    <summary>after a crash once direct-write has returned, extending /foo exposes a stale byte, 0x5d at 10000</summary>
    <reason>Appended data can persist without the size.</reason>
    <source file="file.c" function="f2fs_dio_write_iter" code="dio = __iomap_dio_rw(iocb, from, &amp;f2fs_iomap_ops," line="4832"/>
    <early>
      <source file="file.c" function="f2fs_dio_write_iter" code="dio = __iomap_dio_rw(iocb, from, &amp;f2fs_iomap_ops," line="4832"/>
      <source file="file.c" function="f2fs_file_write_iter" code="f2fs_dio_write_iter(iocb, from, &amp;may_need_sync) :" line="4945"/>
    </early>
  </accept>
  <accept ports="linux-f2fs-6.1" kind="stale-data" needs="truncate" calls="background-commit" signs="stale-byte/last-block" earlier-crash="no" runs="9bfbc3074928d3fe 4e41ce793b94d6f7">
    <summary>after a crash once background-commit has returned, extending /foo exposes a stale byte, 0xd8 at 2500</summary>
    <reason>The new size can persist without the zeroed tail.</reason>
    <source file="checkpoint.c" function="commit_checkpoint" code="f2fs_submit_merged_write(sbi, META_FLUSH);" line="1452"/>
    <early>
      <source file="checkpoint.c" function="commit_checkpoint" code="f2fs_submit_merged_write(sbi, META_FLUSH);" line="1452"/>
      <source file="checkpoint.c" function="do_checkpoint" code="commit_checkpoint(sbi, ckpt, start_blk);" line="1603"/>
      <source file="checkpoint.c" function="f2fs_write_checkpoint" code="err = do_checkpoint(sbi, cpc);" line="1717"/>
      <source file="checkpoint.c" function="__write_checkpoint_sync" code="err = f2fs_write_checkpoint(sbi, &amp;cpc);" line="1788"/>
      <source file="checkpoint.c" function="__checkpoint_and_complete_reqs" code="ret = __write_checkpoint_sync(sbi);" line="1807"/>
      <source file="checkpoint.c" function="issue_checkpoint_thread" code="__checkpoint_and_complete_reqs(sbi);" occurrence="1" line="1838"/>
    </early>
  </accept>
  <accept ports="linux-f2fs-6.1" kind="stale-data" calls="sync" runs="9bfbc3074928d3fe 4e41ce793b94d6f7">
    <summary>after a crash in sync, extending /foo exposes a stale byte, 0x5d at 10000</summary>
    <reason>Appended data can persist without the size.</reason>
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
  <accept ports="linux-f2fs-6.1" kind="stale-data" needs="write" calls="background-writeback" signs="stale-byte/last-block" earlier-crash="no" runs="9bfbc3074928d3fe 4e41ce793b94d6f7">
    <summary>after a crash once background-writeback has returned, extending /foo exposes a stale byte, 0x5d at 10000</summary>
    <reason>Appended data can persist without the size.</reason>
    <source file="data.c" function="f2fs_write_cache_pages" code="f2fs_submit_merged_ipu_write(sbi, &amp;bio, NULL);" line="3303"/>
    <early>
      <source file="data.c" function="f2fs_write_cache_pages" code="f2fs_submit_merged_ipu_write(sbi, &amp;bio, NULL);" line="3303"/>
      <source file="data.c" function="__f2fs_write_data_pages" code="ret = f2fs_write_cache_pages(mapping, wbc, io_type);" line="3399"/>
      <source file="data.c" function="f2fs_write_data_pages" code="return __f2fs_write_data_pages(mapping, wbc," line="3428"/>
    </early>
  </accept>
  <accept ports="linux-f2fs-6.1" kind="stale-data" calls="fsync fdatasync" signs="stale-byte/last-block" runs="9bfbc3074928d3fe 4e41ce793b94d6f7">
    <summary>after a crash in fsync, extending /foo exposes a stale byte, 0xd8 at 2500</summary>
    <reason>The new size can persist without the zeroed tail.</reason>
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
  <accept kind="durability" needs="creat fsync rename-directory" calls="fsync" signs="wrong-link-count" earlier-crash="no" runs="270fbe890c47a80e aa7d7303d53b6265 4e41ce793b94d6f7">
    <summary>after a crash once fsync has returned, /foo has link count 2, not 1</summary>
    <reason>Recovery of a new file deletes the renamed one whose name it took.</reason>
    <source file="node.c" function="f2fs_fsync_node_pages" code="f2fs_submit_merged_write_cond(sbi, NULL, NULL, ino, NODE);" line="1943"/>
  </accept>
  <accept kind="atomicity" needs="creat fsync rename-directory" calls="fsync" signs="wrong-link-count" earlier-crash="no" runs="270fbe890c47a80e aa7d7303d53b6265 4e41ce793b94d6f7">
    <summary>after a crash in fsync, /foo has link count 2, not 1</summary>
    <reason>Recovery of a new file deletes the renamed one whose name it took.</reason>
    <source file="node.c" function="f2fs_fsync_node_pages" code="f2fs_submit_merged_write_cond(sbi, NULL, NULL, ino, NODE);" line="1943"/>
    <early>
      <source file="node.c" function="f2fs_fsync_node_pages" code="f2fs_submit_merged_write_cond(sbi, NULL, NULL, ino, NODE);" line="1943"/>
      <source file="file.c" function="f2fs_do_sync_file" code="ret = f2fs_fsync_node_pages(sbi, inode, &amp;wbc, atomic, &amp;seq_id);" line="425"/>
      <source file="file.c" function="f2fs_sync_file" code="return f2fs_do_sync_file(file, start, end, datasync, false);" line="477"/>
    </early>
  </accept>
  <accept options="mount=fastboot" kind="durability" logic-bug="no" calls="fdatasync" runs="68a0a65f033f9a3a">
    <summary>after a crash once fdatasync has returned, byte 0 of /foo is 0x03, which it has not been since the file was made or synced</summary>
    <reason>An fdatasync that asks for a checkpoint sends no flush if there is none to take.</reason>
    <source file="data.c" function="f2fs_write_cache_pages" code="f2fs_submit_merged_ipu_write(sbi, &amp;bio, NULL);" line="3321"/>
    <lost>
      <source file="data.c" function="f2fs_write_cache_pages" code="f2fs_submit_merged_ipu_write(sbi, &amp;bio, NULL);" line="3321"/>
      <source file="data.c" function="__f2fs_write_data_pages" code="ret = f2fs_write_cache_pages(mapping, wbc, io_type);" line="3417"/>
      <source file="data.c" function="f2fs_write_data_pages" code="return __f2fs_write_data_pages(mapping, wbc," line="3446"/>
      <source file="file.c" function="f2fs_do_sync_file" code="ret = file_write_and_wait_range(file, start, end);" line="360"/>
      <source file="file.c" function="f2fs_sync_file" code="return f2fs_do_sync_file(file, start, end, datasync, false);" line="477"/>
    </lost>
  </accept>
  <accept options="mount=fsync_mode=strict" kind="durability" logic-bug="no" calls="fdatasync" runs="3581c749fa6e0797">
    <summary>after a crash once fdatasync has returned, byte 0 of /foo is 0x03, which it has not been since the file was made or synced</summary>
    <reason>A strict fdatasync leaves the flush to its last node, and has no node to write.</reason>
    <source file="data.c" function="f2fs_write_cache_pages" code="f2fs_submit_merged_ipu_write(sbi, &amp;bio, NULL);" line="3321"/>
    <lost>
      <source file="data.c" function="f2fs_write_cache_pages" code="f2fs_submit_merged_ipu_write(sbi, &amp;bio, NULL);" line="3321"/>
      <source file="data.c" function="__f2fs_write_data_pages" code="ret = f2fs_write_cache_pages(mapping, wbc, io_type);" line="3417"/>
      <source file="data.c" function="f2fs_write_data_pages" code="return __f2fs_write_data_pages(mapping, wbc," line="3446"/>
      <source file="file.c" function="f2fs_do_sync_file" code="ret = file_write_and_wait_range(file, start, end);" line="360"/>
      <source file="file.c" function="f2fs_sync_file" code="return f2fs_do_sync_file(file, start, end, datasync, false);" line="477"/>
    </lost>
  </accept>
  <accept kind="atomicity" logic-bug="no" calls="fsync" runs="5a599d034711ba26">
    <summary>after a crash in fsync, byte 0 of /foo is 0x00, which it has not been since the file was made or synced</summary>
    <reason>No flush lies between new data blocks and the node that points to them.</reason>
    <source file="segment.c" function="f2fs_wait_on_page_writeback" code="f2fs_submit_merged_write_cond(sbi, NULL, page, 0, type);" line="4101"/>
    <source file="node.c" function="f2fs_fsync_node_pages" code="f2fs_submit_merged_write_cond(sbi, NULL, NULL, ino, NODE);" line="1943"/>
    <lost>
      <source file="segment.c" function="f2fs_wait_on_page_writeback" code="f2fs_submit_merged_write_cond(sbi, NULL, page, 0, type);" line="4101"/>
      <source file="inline.c" function="f2fs_convert_inline_page" code="f2fs_wait_on_page_writeback(page, DATA, true, true);" occurrence="1" line="198"/>
      <source file="inline.c" function="f2fs_convert_inline_inode" code="err = f2fs_convert_inline_page(&amp;dn, page);" line="249"/>
      <source file="file.c" function="f2fs_preallocate_blocks" code="ret = f2fs_convert_inline_inode(inode);" occurrence="1" line="4990"/>
      <source file="file.c" function="f2fs_file_write_iter" code="preallocated = f2fs_preallocate_blocks(iocb, from, dio);" line="5249"/>
    </lost>
    <early>
      <source file="node.c" function="f2fs_fsync_node_pages" code="f2fs_submit_merged_write_cond(sbi, NULL, NULL, ino, NODE);" line="1943"/>
      <source file="file.c" function="f2fs_do_sync_file" code="ret = f2fs_fsync_node_pages(sbi, inode, &amp;wbc, atomic, &amp;seq_id);" line="425"/>
      <source file="file.c" function="f2fs_sync_file" code="return f2fs_do_sync_file(file, start, end, datasync, false);" line="477"/>
    </early>
  </accept>
  <accept kind="atomicity" logic-bug="no" calls="fdatasync" runs="22c1e0d63262dea0">
    <summary>after a crash in fdatasync, byte 0 of /foo is 0x00, which it has not been since the file was made or synced</summary>
    <reason>No flush lies between new data blocks and the node that points to them.</reason>
    <source file="segment.c" function="f2fs_wait_on_page_writeback" code="f2fs_submit_merged_write_cond(sbi, NULL, page, 0, type);" line="4101"/>
    <source file="node.c" function="f2fs_fsync_node_pages" code="f2fs_submit_merged_write_cond(sbi, NULL, NULL, ino, NODE);" line="1943"/>
    <lost>
      <source file="segment.c" function="f2fs_wait_on_page_writeback" code="f2fs_submit_merged_write_cond(sbi, NULL, page, 0, type);" line="4101"/>
      <source file="inline.c" function="f2fs_convert_inline_page" code="f2fs_wait_on_page_writeback(page, DATA, true, true);" occurrence="1" line="198"/>
      <source file="inline.c" function="f2fs_convert_inline_inode" code="err = f2fs_convert_inline_page(&amp;dn, page);" line="249"/>
      <source file="file.c" function="f2fs_preallocate_blocks" code="ret = f2fs_convert_inline_inode(inode);" occurrence="1" line="4990"/>
      <source file="file.c" function="f2fs_file_write_iter" code="preallocated = f2fs_preallocate_blocks(iocb, from, dio);" line="5249"/>
    </lost>
    <early>
      <source file="node.c" function="f2fs_fsync_node_pages" code="f2fs_submit_merged_write_cond(sbi, NULL, NULL, ino, NODE);" line="1943"/>
      <source file="file.c" function="f2fs_do_sync_file" code="ret = f2fs_fsync_node_pages(sbi, inode, &amp;wbc, atomic, &amp;seq_id);" line="425"/>
      <source file="file.c" function="f2fs_sync_file" code="return f2fs_do_sync_file(file, start, end, datasync, false);" line="477"/>
    </early>
  </accept>
  <accept kind="durability" needs="creat fsync rmdir unlink" calls="fsync" signs="wrong-link-count" earlier-crash="no" runs="aa7d7303d53b6265 4e41ce793b94d6f7">
    <summary>after a crash once fsync has returned, /A/foo has link count 2, not 1</summary>
    <reason>Recovery of a new file deletes the directory whose name it took, without unlinking what that held.</reason>
    <source file="node.c" function="f2fs_fsync_node_pages" code="f2fs_submit_merged_write_cond(sbi, NULL, NULL, ino, NODE);" line="1943"/>
  </accept>
  <accept kind="atomicity" needs="creat fsync rmdir unlink" calls="fsync" signs="wrong-link-count" earlier-crash="no" runs="aa7d7303d53b6265 4e41ce793b94d6f7">
    <summary>after a crash in fsync, /A/foo has link count 2, not 1</summary>
    <reason>Recovery of a new file deletes the directory whose name it took, without unlinking what that held.</reason>
    <source file="node.c" function="f2fs_fsync_node_pages" code="f2fs_submit_merged_write_cond(sbi, NULL, NULL, ino, NODE);" line="1943"/>
    <early>
      <source file="node.c" function="f2fs_fsync_node_pages" code="f2fs_submit_merged_write_cond(sbi, NULL, NULL, ino, NODE);" line="1943"/>
      <source file="file.c" function="f2fs_do_sync_file" code="ret = f2fs_fsync_node_pages(sbi, inode, &amp;wbc, atomic, &amp;seq_id);" line="425"/>
      <source file="file.c" function="f2fs_sync_file" code="return f2fs_do_sync_file(file, start, end, datasync, false);" line="477"/>
    </early>
  </accept>
  <accept kind="unusable" needs="truncate" calls="background-commit" signs="later-tree-differs/byte" earlier-crash="no" runs="aa7d7303d53b6265">
    <summary>after a crash once background-commit has returned, byte 4095 of /foo is 0x40, not 0x00, after the probe's calls (write /foo 4132 11) and remount</summary>
    <reason>The new size can persist without the zeroed tail.</reason>
    <source file="checkpoint.c" function="commit_checkpoint" code="f2fs_submit_merged_write(sbi, META_FLUSH);" line="1454"/>
    <early>
      <source file="checkpoint.c" function="commit_checkpoint" code="f2fs_submit_merged_write(sbi, META_FLUSH);" line="1454"/>
      <source file="checkpoint.c" function="do_checkpoint" code="commit_checkpoint(sbi, ckpt, start_blk);" line="1602"/>
      <source file="checkpoint.c" function="f2fs_write_checkpoint" code="err = do_checkpoint(sbi, cpc);" line="1716"/>
      <source file="checkpoint.c" function="__write_checkpoint_sync" code="err = f2fs_write_checkpoint(sbi, &amp;cpc);" line="1788"/>
      <source file="checkpoint.c" function="__checkpoint_and_complete_reqs" code="ret = __write_checkpoint_sync(sbi);" line="1807"/>
      <source file="checkpoint.c" function="issue_checkpoint_thread" code="__checkpoint_and_complete_reqs(sbi);" occurrence="1" line="1838"/>
    </early>
  </accept>
  <accept ports="linux-f2fs-6.1" kind="stale-data" logic-bug="no" calls="fsync" signs="stale-byte/last-block" runs="4e41ce793b94d6f7">
    <summary>after a crash in fsync, extending /foo exposes a stale byte, 0xd8 at 2500</summary>
    <reason>The new size can persist without the zeroed tail.</reason>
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
    <early>
      <source file="checkpoint.c" function="commit_checkpoint" code="f2fs_submit_merged_write(sbi, META_FLUSH);" line="1452"/>
      <source file="checkpoint.c" function="do_checkpoint" code="commit_checkpoint(sbi, ckpt, start_blk);" line="1603"/>
      <source file="checkpoint.c" function="f2fs_write_checkpoint" code="err = do_checkpoint(sbi, cpc);" line="1717"/>
      <source file="super.c" function="parse_options" code="f2fs_write_checkpoint(sbi, &amp;cpc);" occurrence="3" line="4767"/>
    </early>
  </accept>
  <accept ports="linux-f2fs-6.1" kind="stale-data" calls="remount" signs="stale-byte/last-block" runs="4e41ce793b94d6f7">
    <summary>after a crash in remount, extending /foo exposes a stale byte, 0x40 at 4095</summary>
    <reason>The new size can persist without the zeroed tail.</reason>
    <source file="checkpoint.c" function="commit_checkpoint" code="f2fs_submit_merged_write(sbi, META_FLUSH);" line="1452"/>
    <source file="data.c" function="f2fs_write_cache_pages" code="f2fs_submit_merged_ipu_write(sbi, &amp;bio, NULL);" line="3303"/>
    <early>
      <source file="checkpoint.c" function="commit_checkpoint" code="f2fs_submit_merged_write(sbi, META_FLUSH);" line="1452"/>
      <source file="checkpoint.c" function="do_checkpoint" code="commit_checkpoint(sbi, ckpt, start_blk);" line="1603"/>
      <source file="checkpoint.c" function="f2fs_write_checkpoint" code="err = do_checkpoint(sbi, cpc);" line="1717"/>
      <source file="super.c" function="parse_options" code="f2fs_write_checkpoint(sbi, &amp;cpc);" occurrence="3" line="4767"/>
    </early>
    <lost>
      <source file="data.c" function="f2fs_write_cache_pages" code="f2fs_submit_merged_ipu_write(sbi, &amp;bio, NULL);" line="3303"/>
      <source file="data.c" function="__f2fs_write_data_pages" code="ret = f2fs_write_cache_pages(mapping, wbc, io_type);" line="3399"/>
      <source file="data.c" function="f2fs_write_data_pages" code="return __f2fs_write_data_pages(mapping, wbc," line="3428"/>
    </lost>
  </accept>
  <accept kind="port-error" calls="fdatasync" runs="0c8c10d158bbf443">
    <summary>after a crash in fdatasync, the port reports: F2FS-fs (disk): list inode (4) has corrupted xattr, while the tree is read</summary>
    <reason>An inode and its block of attributes can persist apart.</reason>
    <source file="node.c" function="f2fs_fsync_node_pages" code="f2fs_submit_merged_write_cond(sbi, NULL, NULL, ino, NODE);" line="1943"/>
    <source file="xattr.c" function="f2fs_listxattr" code="f2fs_err(F2FS_I_SB(inode), &quot;list inode (%lu) has corrupted xattr&quot;," line="586"/>
    <lost>
      <source file="node.c" function="f2fs_fsync_node_pages" code="f2fs_submit_merged_write_cond(sbi, NULL, NULL, ino, NODE);" line="1943"/>
      <source file="file.c" function="f2fs_do_sync_file" code="ret = f2fs_fsync_node_pages(sbi, inode, &amp;wbc, atomic, &amp;seq_id);" line="425"/>
      <source file="file.c" function="f2fs_sync_file" code="return f2fs_do_sync_file(file, start, end, datasync, false);" line="477"/>
    </lost>
  </accept>
</baseline>
