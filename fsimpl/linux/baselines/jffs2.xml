<?xml version="1.0" encoding="UTF-8"?>
<baseline version="1">
  <accept kind="device" rule="EC3" runs="3a8978931a6a0f52">
    <reason>After a crash, JFFS2 takes a page that reads as erased for an erased one.</reason>
  </accept>
  <accept kind="durability" needs="creat fdatasync mkdir write" calls="fdatasync" signs="synced-file-lost" earlier-crash="no" runs="3a8978931a6a0f52">
    <summary>after a crash once fdatasync has returned, /A/bar was synced, but is lost</summary>
  </accept>
  <accept kind="durability" needs="creat fsync mkdir write" calls="fsync" signs="synced-file-lost" earlier-crash="no" runs="3a8978931a6a0f52">
    <summary>after a crash once fsync has returned, /A/bar was synced, but is lost</summary>
  </accept>
  <accept kind="atomicity" calls="rename" signs="too-many-names" runs="3423a20f92d707d2">
    <summary>after a crash in rename, /bar has 2 names, but never had more than 1 at once</summary>
    <source file="write.c" function="jffs2_write_dirent" code="ret = jffs2_flash_writev(c, vecs, 2, flash_ofs, &amp;retlen," line="268"/>
    <source file="nodemgmt.c" function="jffs2_mark_node_obsolete" code="ret = jffs2_flash_write(c, ref_offset(ref), sizeof(n), &amp;retlen, (char *)&amp;n);" line="787"/>
    <early>
      <source file="write.c" function="jffs2_write_dirent" code="ret = jffs2_flash_writev(c, vecs, 2, flash_ofs, &amp;retlen," line="268"/>
      <source file="write.c" function="jffs2_do_link" code="fd = jffs2_write_dirent(c, dir_f, rd, name, namelen, ALLOC_NORMAL);" line="706"/>
      <source file="dir.c" function="jffs2_rename" code="ret = jffs2_do_link(c, JFFS2_INODE_INFO(new_dir_i)," line="819"/>
    </early>
    <lost>
      <source file="nodemgmt.c" function="jffs2_mark_node_obsolete" code="ret = jffs2_flash_write(c, ref_offset(ref), sizeof(n), &amp;retlen, (char *)&amp;n);" line="787"/>
      <source file="write.c" function="jffs2_do_unlink" code="jffs2_mark_node_obsolete(c, fd-&gt;raw);" occurrence="1" line="616"/>
      <source file="dir.c" function="jffs2_rename" code="ret = jffs2_do_unlink(c, JFFS2_INODE_INFO(old_dir_i)," line="850"/>
    </lost>
  </accept>
</baseline>
