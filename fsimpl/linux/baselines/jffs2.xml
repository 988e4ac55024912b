<?xml version="1.0" encoding="UTF-8"?>
<baseline version="1">
  <accept kind="device" rule="EC3" runs="3a8978931a6a0f52">
    <reason>After a crash, JFFS2 takes a page that reads as erased for an erased one.</reason>
  </accept>
  <accept kind="durability" needs="creat fdatasync mkdir write" calls="fdatasync" signs="synced-file-lost" earlier-crash="no" runs="3a8978931a6a0f52">
    <summary>after a crash once fdatasync has returned, /A/bar was synced, but is lost</summary>
    <reason>An fsync of a new file leaves its name in the write buffer.</reason>
  </accept>
  <accept kind="durability" needs="creat fsync mkdir write" calls="fsync" signs="synced-file-lost" earlier-crash="no" runs="3a8978931a6a0f52">
    <summary>after a crash once fsync has returned, /A/bar was synced, but is lost</summary>
    <reason>An fsync of a new file leaves its name in the write buffer.</reason>
  </accept>
  <accept kind="atomicity" calls="rename" signs="too-many-names" runs="3423a20f92d707d2">
    <summary>after a crash in rename, /bar has 2 names, but never had more than 1 at once</summary>
    <reason>A rename is a link and an unlink.</reason>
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
  <accept kind="device" calls="creat" runs="2cab417d84f4197a">
    <summary>after a crash in creat, a program of the unit at 0x78040, which is not erased, breaks rule EC1, in the usability probe</summary>
    <reason>The scan looks at only four bytes after a clean marker.</reason>
    <source file="write.c" function="jffs2_write_dnode" code="ret = jffs2_flash_writev(c, vecs, cnt, flash_ofs, &amp;retlen," line="109"/>
    <lost>
      <source file="write.c" function="jffs2_write_dnode" code="ret = jffs2_flash_writev(c, vecs, cnt, flash_ofs, &amp;retlen," line="109"/>
      <source file="write.c" function="jffs2_do_create" code="fn = jffs2_write_dnode(c, f, ri, NULL, 0, ALLOC_NORMAL);" line="465"/>
      <source file="dir.c" function="jffs2_create" code="ret = jffs2_do_create(c, dir_f, f, ri, &amp;dentry-&gt;d_name);" line="203"/>
    </lost>
  </accept>
  <accept kind="durability" needs="creat rename" calls="rename" signs="too-many-names" earlier-crash="no" runs="2cab417d84f4197a">
    <summary>after a crash once rename has returned, /bar has 2 names, but never had more than 1 at once</summary>
    <reason>A rename is a link and an unlink.</reason>
    <source file="write.c" function="jffs2_write_dirent" code="ret = jffs2_flash_writev(c, vecs, 2, flash_ofs, &amp;retlen," line="268"/>
    <early>
      <source file="write.c" function="jffs2_write_dirent" code="ret = jffs2_flash_writev(c, vecs, 2, flash_ofs, &amp;retlen," line="268"/>
      <source file="write.c" function="jffs2_do_unlink" code="fd = jffs2_write_dirent(c, dir_f, rd, name, namelen, ALLOC_DELETION);" line="587"/>
      <source file="dir.c" function="jffs2_rename" code="ret = jffs2_do_unlink(c, JFFS2_INODE_INFO(old_dir_i)," line="850"/>
    </early>
  </accept>
  <accept kind="atomicity" needs="creat rename" calls="rename" signs="too-many-names" earlier-crash="no" runs="2cab417d84f4197a">
    <summary>after a crash in rename, /bar has 2 names, but never had more than 1 at once</summary>
    <reason>A rename is a link and an unlink.</reason>
    <source file="write.c" function="jffs2_write_dirent" code="ret = jffs2_flash_writev(c, vecs, 2, flash_ofs, &amp;retlen," line="268"/>
    <early>
      <source file="write.c" function="jffs2_write_dirent" code="ret = jffs2_flash_writev(c, vecs, 2, flash_ofs, &amp;retlen," line="268"/>
      <source file="write.c" function="jffs2_do_unlink" code="fd = jffs2_write_dirent(c, dir_f, rd, name, namelen, ALLOC_DELETION);" line="587"/>
      <source file="dir.c" function="jffs2_rename" code="ret = jffs2_do_unlink(c, JFFS2_INODE_INFO(old_dir_i)," line="850"/>
    </early>
  </accept>
  <accept kind="durability" needs="creat fdatasync mkdir" calls="fdatasync" signs="synced-file-lost" earlier-crash="no" runs="2cab417d84f4197a">
    <summary>after a crash once fdatasync has returned, /A/bar was synced, but is lost</summary>
    <reason>An fsync of a new file leaves its name in the write buffer.</reason>
  </accept>
  <accept kind="durability" needs="creat fsync mkdir" calls="fsync" signs="synced-file-lost" earlier-crash="no" runs="2cab417d84f4197a">
    <summary>after a crash once fsync has returned, /A/bar was synced, but is lost</summary>
    <reason>An fsync of a new file leaves its name in the write buffer.</reason>
  </accept>
  <accept kind="unusable" calls="write" runs="2cab417d84f4197a">
    <summary>after a crash in write, /foo exists, after the probe's calls (deleting everything; sync; creat /~; write /~ 37 11) and remount</summary>
    <reason>A name whose inode is torn stays, and the next new file takes its number.</reason>
    <source file="write.c" function="jffs2_write_dnode" code="ret = jffs2_flash_writev(c, vecs, cnt, flash_ofs, &amp;retlen," line="109"/>
    <lost>
      <source file="write.c" function="jffs2_write_dnode" code="ret = jffs2_flash_writev(c, vecs, cnt, flash_ofs, &amp;retlen," line="109"/>
      <source file="write.c" function="jffs2_write_inode_range" code="fn = jffs2_write_dnode(c, f, ri, comprbuf, cdatalen, ALLOC_NORETRY);" line="391"/>
      <source file="file.c" function="jffs2_write_end" code="ret = jffs2_write_inode_range(c, f, ri, buf," line="293"/>
    </lost>
  </accept>
</baseline>
