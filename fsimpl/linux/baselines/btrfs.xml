<?xml version="1.0" encoding="UTF-8"?>
<baseline version="1">
  <accept kind="durability" needs="fsync unlink" calls="fsync" signs="synced-file-has-old-name" earlier-crash="no" runs="902aae6a2179d30b 5d1d61703365b5a6 2df6b5514e1f9973">
    <summary>after a crash once fsync has returned, /foo exists, but its file has not had that name since it was synced</summary>
    <reason>An fsync of a file that has lost its last name does nothing.</reason>
  </accept>
  <accept kind="durability" needs="fsync rename rename-over" calls="fsync" signs="synced-file-has-old-name" earlier-crash="no" runs="902aae6a2179d30b 5d1d61703365b5a6 2df6b5514e1f9973">
    <summary>after a crash once fsync has returned, /foo exists, but its file has not had that name since it was synced</summary>
    <reason>An fsync of a file that has lost its last name does nothing.</reason>
  </accept>
  <accept kind="durability" needs="fsync-directory rename rename-across" calls="fsync" signs="too-many-names" earlier-crash="no" runs="902aae6a2179d30b 5d1d61703365b5a6 2df6b5514e1f9973">
    <summary>after a crash once fsync has returned, /A/bar has 2 names, but never had more than 1 at once</summary>
    <reason>An fsync of the new directory does not log the removal of the old name.</reason>
    <source file="disk-io.c" function="write_dev_supers" code="submit_bio(bio);" occurrence="1" line="3805"/>
  </accept>
  <accept kind="durability" needs="fdatasync-directory rename rename-across" calls="fdatasync" signs="too-many-names" earlier-crash="no" runs="902aae6a2179d30b 5d1d61703365b5a6 2df6b5514e1f9973">
    <summary>after a crash once fdatasync has returned, /A/bar has 2 names, but never had more than 1 at once</summary>
    <reason>An fsync of the new directory does not log the removal of the old name.</reason>
    <source file="disk-io.c" function="write_dev_supers" code="submit_bio(bio);" occurrence="1" line="3805"/>
  </accept>
  <accept kind="atomicity" needs="fdatasync-directory rename rename-across" calls="fdatasync" signs="too-many-names" earlier-crash="no" runs="902aae6a2179d30b 5d1d61703365b5a6 2df6b5514e1f9973">
    <summary>after a crash in fdatasync, /A/bar has 2 names, but never had more than 1 at once</summary>
    <reason>An fsync of the new directory does not log the removal of the old name.</reason>
    <source file="disk-io.c" function="write_dev_supers" code="submit_bio(bio);" occurrence="1" line="3805"/>
    <early>
      <source file="disk-io.c" function="write_dev_supers" code="submit_bio(bio);" occurrence="1" line="3805"/>
      <source file="disk-io.c" function="write_all_supers" code="ret = write_dev_supers(dev, sb, max_mirrors);" line="4075"/>
      <source file="tree-log.c" function="btrfs_sync_log" code="ret = write_all_supers(fs_info, 1);" line="3238"/>
      <source file="file.c" function="btrfs_sync_file" code="ret = btrfs_sync_log(trans, root, &amp;ctx);" line="1793"/>
    </early>
  </accept>
  <accept kind="atomicity" needs="fsync-directory rename rename-across" calls="fsync" signs="too-many-names" earlier-crash="no" runs="902aae6a2179d30b 5d1d61703365b5a6 2df6b5514e1f9973">
    <summary>after a crash in fsync, /A/bar has 2 names, but never had more than 1 at once</summary>
    <reason>An fsync of the new directory does not log the removal of the old name.</reason>
    <source file="disk-io.c" function="write_dev_supers" code="submit_bio(bio);" occurrence="1" line="3805"/>
    <early>
      <source file="disk-io.c" function="write_dev_supers" code="submit_bio(bio);" occurrence="1" line="3805"/>
      <source file="disk-io.c" function="write_all_supers" code="ret = write_dev_supers(dev, sb, max_mirrors);" line="4075"/>
      <source file="tree-log.c" function="btrfs_sync_log" code="ret = write_all_supers(fs_info, 1);" line="3238"/>
      <source file="file.c" function="btrfs_sync_file" code="ret = btrfs_sync_log(trans, root, &amp;ctx);" line="1793"/>
    </early>
  </accept>
  <accept kind="durability" needs="fsync rename rename-across rename-over" calls="fsync" signs="synced-file-has-old-name" earlier-crash="no" runs="902aae6a2179d30b 5d1d61703365b5a6 2df6b5514e1f9973">
    <summary>after a crash once fsync has returned, /A/foo exists, but its file has not had that name since it was synced</summary>
    <reason>An fsync of a file does not log the removal of its other name.</reason>
    <source file="disk-io.c" function="write_dev_supers" code="submit_bio(bio);" occurrence="1" line="3805"/>
  </accept>
  <accept kind="durability" needs="creat fsync fsync-directory unlink" calls="fsync" signs="synced-file-has-old-name" earlier-crash="no" runs="902aae6a2179d30b 5d1d61703365b5a6 2df6b5514e1f9973">
    <summary>after a crash once fsync has returned, /A/foo exists, but its file has not had that name since it was synced</summary>
    <reason>An fsync of a file does not log the removal of its other name.</reason>
    <source file="disk-io.c" function="write_dev_supers" code="submit_bio(bio);" occurrence="1" line="3805"/>
  </accept>
  <accept kind="durability" needs="fsync-directory link link-across unlink" calls="fsync" signs="too-many-names" earlier-crash="no" runs="5d1d61703365b5a6 2df6b5514e1f9973">
    <summary>after a crash once fsync has returned, /A/foo has 3 names, but never had more than 2 at once</summary>
    <reason>An fsync of the new directory does not log the removal of the old name.</reason>
    <source file="disk-io.c" function="write_dev_supers" code="submit_bio(bio);" occurrence="1" line="3805"/>
  </accept>
  <accept kind="atomicity" needs="fsync-directory link link-across unlink" calls="fsync" signs="too-many-names" earlier-crash="no" runs="5d1d61703365b5a6 2df6b5514e1f9973">
    <summary>after a crash in fsync, /A/foo has 3 names, but never had more than 2 at once</summary>
    <reason>An fsync of the new directory does not log the removal of the old name.</reason>
    <source file="disk-io.c" function="write_dev_supers" code="submit_bio(bio);" occurrence="1" line="3805"/>
    <early>
      <source file="disk-io.c" function="write_dev_supers" code="submit_bio(bio);" occurrence="1" line="3805"/>
      <source file="disk-io.c" function="write_all_supers" code="ret = write_dev_supers(dev, sb, max_mirrors);" line="4075"/>
      <source file="tree-log.c" function="btrfs_sync_log" code="ret = write_all_supers(fs_info, 1);" line="3238"/>
      <source file="file.c" function="btrfs_sync_file" code="ret = btrfs_sync_log(trans, root, &amp;ctx);" line="1793"/>
    </early>
  </accept>
  <accept kind="durability" needs="fdatasync unlink write" calls="fdatasync" signs="byte-never-had size-never-had" earlier-crash="no" runs="5d1d61703365b5a6 2df6b5514e1f9973">
    <summary>after a crash once fdatasync has returned, /foo has size 0, but has had at least 200 bytes since it was made or synced</summary>
    <reason>An fsync of a file that has lost its last name does nothing.</reason>
  </accept>
  <accept kind="durability" needs="creat fsync mkdir rename rename-across" calls="fsync" signs="synced-file-lost" earlier-crash="no" runs="5d1d61703365b5a6 2df6b5514e1f9973">
    <summary>after a crash once fsync has returned, /A/bar was synced, but is lost</summary>
    <reason>The log has the removal of the old name, but not the new directory that the file moved to.</reason>
    <source file="disk-io.c" function="write_dev_supers" code="submit_bio(bio);" occurrence="1" line="3805"/>
  </accept>
  <accept kind="durability" needs="creat fdatasync mkdir rename rename-across" calls="fdatasync" signs="synced-file-lost" earlier-crash="no" runs="5d1d61703365b5a6 2df6b5514e1f9973">
    <summary>after a crash once fdatasync has returned, /A/bar was synced, but is lost</summary>
    <reason>The log has the removal of the old name, but not the new directory that the file moved to.</reason>
    <source file="disk-io.c" function="write_dev_supers" code="submit_bio(bio);" occurrence="1" line="3805"/>
  </accept>
  <accept kind="durability" needs="fdatasync-directory link link-across unlink" calls="fdatasync" signs="synced-file-lost" earlier-crash="no" runs="5d1d61703365b5a6 2df6b5514e1f9973">
    <summary>after a crash once fdatasync has returned, /A/bar was synced, but is lost</summary>
    <reason>The log has the removal of the old name, but not the link in another directory.</reason>
    <source file="disk-io.c" function="write_dev_supers" code="submit_bio(bio);" occurrence="1" line="3805"/>
  </accept>
  <accept kind="durability" needs="fsync-directory link link-across unlink" calls="fsync" signs="synced-file-lost" earlier-crash="no" runs="5d1d61703365b5a6 2df6b5514e1f9973">
    <summary>after a crash once fsync has returned, /A/bar was synced, but is lost</summary>
    <reason>The log has the removal of the old name, but not the link in another directory.</reason>
    <source file="disk-io.c" function="write_dev_supers" code="submit_bio(bio);" occurrence="1" line="3805"/>
  </accept>
  <accept kind="atomicity" needs="fdatasync-directory link link-across unlink" calls="fdatasync" signs="synced-file-lost" earlier-crash="no" runs="5d1d61703365b5a6 2df6b5514e1f9973">
    <summary>after a crash in fdatasync, /A/bar was synced, but is lost</summary>
    <reason>The log has the removal of the old name, but not the link in another directory.</reason>
    <source file="disk-io.c" function="write_dev_supers" code="submit_bio(bio);" occurrence="1" line="3805"/>
    <early>
      <source file="disk-io.c" function="write_dev_supers" code="submit_bio(bio);" occurrence="1" line="3805"/>
      <source file="disk-io.c" function="write_all_supers" code="ret = write_dev_supers(dev, sb, max_mirrors);" line="4075"/>
      <source file="tree-log.c" function="btrfs_sync_log" code="ret = write_all_supers(fs_info, 1);" line="3238"/>
      <source file="file.c" function="btrfs_sync_file" code="ret = btrfs_sync_log(trans, root, &amp;ctx);" line="1793"/>
    </early>
  </accept>
  <accept kind="atomicity" needs="fsync-directory link link-across unlink" calls="fsync" signs="synced-file-lost" earlier-crash="no" runs="5d1d61703365b5a6 2df6b5514e1f9973">
    <summary>after a crash in fsync, /A/bar was synced, but is lost</summary>
    <reason>The log has the removal of the old name, but not the link in another directory.</reason>
    <source file="disk-io.c" function="write_dev_supers" code="submit_bio(bio);" occurrence="1" line="3805"/>
    <early>
      <source file="disk-io.c" function="write_dev_supers" code="submit_bio(bio);" occurrence="1" line="3805"/>
      <source file="disk-io.c" function="write_all_supers" code="ret = write_dev_supers(dev, sb, max_mirrors);" line="4075"/>
      <source file="tree-log.c" function="btrfs_sync_log" code="ret = write_all_supers(fs_info, 1);" line="3238"/>
      <source file="file.c" function="btrfs_sync_file" code="ret = btrfs_sync_log(trans, root, &amp;ctx);" line="1793"/>
    </early>
  </accept>
  <accept kind="durability" needs="creat fsync link link-across mkdir unlink" calls="fsync" signs="synced-file-lost" earlier-crash="no" runs="5d1d61703365b5a6 2df6b5514e1f9973">
    <summary>after a crash once fsync has returned, /B/foo was synced, but is lost</summary>
    <reason>An fsync through a name that is gone does not log the directory of the name that is left.</reason>
    <source file="disk-io.c" function="write_dev_supers" code="submit_bio(bio);" occurrence="1" line="3805"/>
  </accept>
  <accept ports="linux-btrfs-6.12" kind="durability" needs="fsync rename rename-across rename-over" calls="fsync" signs="synced-name-missing" earlier-crash="no" runs="5d1d61703365b5a6">
    <summary>after a crash once fsync has returned, /B/bar is missing, though its name was synced</summary>
    <reason>The log has the removal of a replaced name, but not the file that took it.</reason>
    <source file="disk-io.c" function="write_dev_supers" code="submit_bio(bio);" occurrence="1" line="3805"/>
  </accept>
  <accept ports="linux-btrfs-6.12" kind="atomicity" needs="fsync rename rename-across rename-over" calls="fsync" signs="synced-name-missing" earlier-crash="no" runs="5d1d61703365b5a6">
    <summary>after a crash in fsync, /B/bar is missing, though its name was synced</summary>
    <reason>The log has the removal of a replaced name, but not the file that took it.</reason>
    <source file="disk-io.c" function="write_dev_supers" code="submit_bio(bio);" occurrence="1" line="3805"/>
    <early>
      <source file="disk-io.c" function="write_dev_supers" code="submit_bio(bio);" occurrence="1" line="3805"/>
      <source file="disk-io.c" function="write_all_supers" code="ret = write_dev_supers(dev, sb, max_mirrors);" line="4075"/>
      <source file="tree-log.c" function="btrfs_sync_log" code="ret = write_all_supers(fs_info, 1);" line="3238"/>
      <source file="file.c" function="btrfs_sync_file" code="ret = btrfs_sync_log(trans, root, &amp;ctx);" line="1793"/>
    </early>
  </accept>
  <accept kind="durability" needs="fsync-directory mkdir rename-exchange-directory rename-exchange-directory-over" calls="fsync" signs="synced-name-missing" earlier-crash="no" runs="45dcf31486bd0f08">
    <summary>after a crash once fsync has returned, /B is missing, though its name was synced</summary>
    <reason>The log has only half of an exchange with a new directory.</reason>
    <source file="disk-io.c" function="write_dev_supers" code="submit_bio(bio);" occurrence="1" line="3805"/>
  </accept>
  <accept kind="atomicity" needs="fsync-directory mkdir rename-exchange-directory rename-exchange-directory-over" calls="fsync" signs="synced-name-missing" earlier-crash="no" runs="45dcf31486bd0f08">
    <summary>after a crash in fsync, /B is missing, though its name was synced</summary>
    <reason>The log has only half of an exchange with a new directory.</reason>
    <source file="disk-io.c" function="write_dev_supers" code="submit_bio(bio);" occurrence="1" line="3805"/>
    <early>
      <source file="disk-io.c" function="write_dev_supers" code="submit_bio(bio);" occurrence="1" line="3805"/>
      <source file="disk-io.c" function="write_all_supers" code="ret = write_dev_supers(dev, sb, max_mirrors);" line="4075"/>
      <source file="tree-log.c" function="btrfs_sync_log" code="ret = write_all_supers(fs_info, 1);" line="3238"/>
      <source file="file.c" function="btrfs_sync_file" code="ret = btrfs_sync_log(trans, root, &amp;ctx);" line="1793"/>
    </early>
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
  <races of="loads">
    <reason>The allocator polls whether a block group's free space has been read, and waits for that if it finds no room.</reason>
    <source file="extent-tree.c" function="find_free_extent" code="block_group-&gt;cached != BTRFS_CACHE_NO) {" line="4438"/>
    <source file="extent-tree.c" function="find_free_extent" code="ffe_ctl-&gt;cached = btrfs_block_group_done(block_group);" line="4516"/>
    <source file="extent-tree.c" function="find_free_extent" code="if (unlikely(block_group-&gt;cached == BTRFS_CACHE_ERROR)) {" line="4537"/>
  </races>
  <races of="loads">
    <reason>A new handle looks at the commit's state without trans_lock. It waits only if it need not, and the commit waits for it in any case.</reason>
    <source file="transaction.c" function="start_transaction" code="if (cur_trans-&gt;state &gt;= TRANS_STATE_COMMIT_START &amp;&amp;" line="744"/>
  </races>
  <races of="stores">
    <reason>fallocate sets one bit of the flags under the inode's lock, and then updates the inode. Readers without the lock test other bits.</reason>
    <source file="inode.c" function="__btrfs_prealloc_file_range" code="BTRFS_I(inode)-&gt;flags |= BTRFS_INODE_PREALLOC;" line="8890"/>
  </races>
  <races of="loads">
    <reason>A completion tests IOMAP_DIO_DIRTY, which is set before any submission, while the submitter clears other bits.</reason>
    <source file="direct-io.c" function="iomap_dio_bio_end_io" code="bool should_dirty = (dio-&gt;flags &amp; IOMAP_DIO_DIRTY);" line="236"/>
  </races>
  <races of="loads">
    <reason>An inode is copied to its item while another task changes it. That task then copies it again, within its transaction.</reason>
    <source file="delayed-inode.c" function="fill_stack_inode_item" code="btrfs_set_stack_inode_nlink(inode_item, inode-&gt;i_nlink);" line="1837"/>
    <source file="delayed-inode.c" function="fill_stack_inode_item" code="inode_get_mtime_sec(inode));" line="1856"/>
    <source file="delayed-inode.c" function="fill_stack_inode_item" code="inode_get_mtime_nsec(inode));" line="1858"/>
    <source file="delayed-inode.c" function="fill_stack_inode_item" code="inode_get_ctime_sec(inode));" line="1861"/>
    <source file="delayed-inode.c" function="fill_stack_inode_item" code="inode_get_ctime_nsec(inode));" line="1863"/>
  </races>
  <races of="loads">
    <reason>The checker allows a generation up to one above the superblock's, so the old and the new value both pass.</reason>
    <source file="tree-checker.c" function="check_inode_item" code="u64 super_gen = btrfs_super_generation(fs_info-&gt;super_copy);" line="1091"/>
  </races>
  <races of="loads">
    <reason>A block group is chosen by its size class, without its lock. The loser of a race is told to try again.</reason>
    <source file="extent-tree.c" function="find_free_extent_check_size_class" code="bg-&gt;size_class == BTRFS_BG_SZ_NONE)" line="3661"/>
    <source file="extent-tree.c" function="find_free_extent_check_size_class" code="return ffe_ctl-&gt;size_class == bg-&gt;size_class;" line="3663"/>
  </races>
  <races of="loads">
    <reason>The count only bounds how much work this pass takes on.</reason>
    <source file="extent-tree.c" function="__btrfs_run_delayed_refs" code="max_count = delayed_refs-&gt;num_heads_ready;" line="2073"/>
  </races>
  <races of="loads">
    <reason>A tree block is copied for a change while it is being written, which sets its checksum and clears its unused part. The copy gets both anew. This passes every copy out of a tree block.</reason>
    <source file="extent_io.c" function="__write_extent_buffer" code="memcpy(eb-&gt;addr + start, srcv, len);" line="3976"/>
    <source file="extent_io.c" function="__write_extent_buffer" code="memcpy(kaddr + offset, src, cur);" line="3991"/>
  </races>
  <races of="stores">
    <reason>Naming the device clears other bits of a bio's flags than BIO_CHAIN, which the completion of its mirror tests.</reason>
    <source file="bio.c" function="btrfs_submit_dev_bio" code="bio_set_dev(bio, dev-&gt;bdev);" line="437"/>
  </races>
</baseline>
