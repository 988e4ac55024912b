<?xml version="1.0" encoding="UTF-8"?>
<baseline version="1">
  <accept kind="durability" calls="fsync" signs="too-many-names" runs="d0b2befe2c1a1c5c">
    <summary>after a crash once fsync has returned, /A/bar has 2 names, but never had more than 1 at once</summary>
    <reason>An fsync of the new directory does not log the removal of the old name.</reason>
    <source file="disk-io.c" function="write_dev_supers" code="submit_bio(bio);" occurrence="1" line="4110"/>
  </accept>
  <accept kind="atomicity" calls="fsync" signs="too-many-names" runs="d0b2befe2c1a1c5c">
    <summary>after a crash in fsync, /A/bar has 2 names, but never had more than 1 at once</summary>
    <reason>An fsync of the new directory does not log the removal of the old name.</reason>
    <source file="disk-io.c" function="write_dev_supers" code="submit_bio(bio);" occurrence="1" line="4110"/>
    <early>
      <source file="disk-io.c" function="write_dev_supers" code="submit_bio(bio);" occurrence="1" line="4110"/>
      <source file="disk-io.c" function="write_all_supers" code="ret = write_dev_supers(dev, sb, max_mirrors);" line="4413"/>
      <source file="tree-log.c" function="btrfs_sync_log" code="ret = write_all_supers(fs_info, 1);" line="3182"/>
      <source file="file.c" function="btrfs_sync_file" code="ret = btrfs_sync_log(trans, root, &amp;ctx);" line="1958"/>
    </early>
  </accept>
  <accept kind="durability" calls="fsync" signs="synced-file-has-old-name" runs="d0b2befe2c1a1c5c">
    <summary>after a crash once fsync has returned, /A/foo exists, but its file has not had that name since it was synced</summary>
    <reason>An fsync of a file does not log the removal of its other name.</reason>
    <source file="disk-io.c" function="write_dev_supers" code="submit_bio(bio);" occurrence="1" line="4110"/>
  </accept>
</baseline>
