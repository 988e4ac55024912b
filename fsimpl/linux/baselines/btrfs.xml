<?xml version="1.0" encoding="UTF-8"?>
<baseline version="1">
  <accept kind="durability" needs="fsync unlink" calls="fsync" signs="synced-file-has-old-name" earlier-crash="no" runs="902aae6a2179d30b">
    <summary>after a crash once fsync has returned, /foo exists, but its file has not had that name since it was synced</summary>
    <reason>An fsync of a file that has lost its last name does nothing.</reason>
  </accept>
  <accept kind="durability" needs="fsync rename rename-over" calls="fsync" signs="synced-file-has-old-name" earlier-crash="no" runs="902aae6a2179d30b">
    <summary>after a crash once fsync has returned, /foo exists, but its file has not had that name since it was synced</summary>
    <reason>An fsync of a file that has lost its last name does nothing.</reason>
  </accept>
  <accept kind="durability" needs="fsync-directory rename rename-across" calls="fsync" signs="too-many-names" earlier-crash="no" runs="902aae6a2179d30b">
    <summary>after a crash once fsync has returned, /A/bar has 2 names, but never had more than 1 at once</summary>
    <reason>An fsync of the new directory does not log the removal of the old name.</reason>
    <source file="disk-io.c" function="write_dev_supers" code="submit_bio(bio);" occurrence="1" line="3805"/>
  </accept>
  <accept kind="durability" needs="fdatasync-directory rename rename-across" calls="fdatasync" signs="too-many-names" earlier-crash="no" runs="902aae6a2179d30b">
    <summary>after a crash once fdatasync has returned, /A/bar has 2 names, but never had more than 1 at once</summary>
    <reason>An fsync of the new directory does not log the removal of the old name.</reason>
    <source file="disk-io.c" function="write_dev_supers" code="submit_bio(bio);" occurrence="1" line="3805"/>
  </accept>
  <accept kind="atomicity" needs="fdatasync-directory rename rename-across" calls="fdatasync" signs="too-many-names" earlier-crash="no" runs="902aae6a2179d30b">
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
  <accept kind="atomicity" needs="fsync-directory rename rename-across" calls="fsync" signs="too-many-names" earlier-crash="no" runs="902aae6a2179d30b">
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
  <accept kind="durability" needs="fsync rename rename-across rename-over" calls="fsync" signs="synced-file-has-old-name" earlier-crash="no" runs="902aae6a2179d30b">
    <summary>after a crash once fsync has returned, /A/foo exists, but its file has not had that name since it was synced</summary>
    <reason>An fsync of a file does not log the removal of its other name.</reason>
    <source file="disk-io.c" function="write_dev_supers" code="submit_bio(bio);" occurrence="1" line="3805"/>
  </accept>
  <accept kind="durability" needs="creat fsync fsync-directory unlink" calls="fsync" signs="synced-file-has-old-name" earlier-crash="no" runs="902aae6a2179d30b">
    <summary>after a crash once fsync has returned, /A/foo exists, but its file has not had that name since it was synced</summary>
    <reason>An fsync of a file does not log the removal of its other name.</reason>
    <source file="disk-io.c" function="write_dev_supers" code="submit_bio(bio);" occurrence="1" line="3805"/>
  </accept>
</baseline>
