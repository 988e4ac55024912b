<?xml version="1.0" encoding="UTF-8"?>
<baseline version="1">
  <accept kind="unmountable" calls="sync">
    <summary>after a crash once sync has returned, mount fails with EUCLEAN</summary>
    <source file="commit.c" code="sundew_write(BYTES(journal.next_copy++), buffer-&gt;bytes, BLOCK_SIZE);" line="55"/>
    <source file="commit.c" code="sundew_write_fua(offset, &amp;commit, SECTOR_SIZE);" line="68"/>
  </accept>
  <accept kind="unmountable" calls="background-commit">
    <summary>after a crash once background-commit has returned, mount fails with EUCLEAN</summary>
    <source file="commit.c" code="sundew_write(BYTES(journal.next_copy++), buffer-&gt;bytes, BLOCK_SIZE);" line="55"/>
    <source file="commit.c" code="sundew_write_fua(offset, &amp;commit, SECTOR_SIZE);" line="68"/>
  </accept>
  <accept kind="port-error" calls="background-commit">
    <summary>after a crash once background-commit has returned, the port reports: block 95 is no directory block, while the tree is read</summary>
    <source file="commit.c" code="sundew_write(BYTES(journal.next_copy++), buffer-&gt;bytes, BLOCK_SIZE);" line="55"/>
    <source file="commit.c" code="sundew_write_fua(offset, &amp;commit, SECTOR_SIZE);" line="68"/>
    <source file="directory.c" code="sundew_error(&quot;block %u is no directory block&quot;, pointer);" line="23"/>
  </accept>
  <accept kind="port-error" calls="sync">
    <summary>after a crash once sync has returned, the port reports: block 95 is no directory block, while the tree is read</summary>
    <source file="commit.c" code="sundew_write(BYTES(journal.next_copy++), buffer-&gt;bytes, BLOCK_SIZE);" line="55"/>
    <source file="commit.c" code="sundew_write_fua(offset, &amp;commit, SECTOR_SIZE);" line="68"/>
    <source file="directory.c" code="sundew_error(&quot;block %u is no directory block&quot;, pointer);" line="23"/>
  </accept>
  <accept kind="port-error" calls="background-flush">
    <summary>after a crash in background-flush, the port reports: inode 2 was never created, while the tree is read</summary>
    <source file="commit.c" code="sundew_write(offset, descriptor, size);" line="46"/>
    <source file="replay.c" code="sundew_write(BYTES(block), bytes, BLOCK_SIZE);" line="66"/>
    <source file="inode.c" code="sundew_error(&quot;inode %u was never created&quot;, (uint32_t)number);" line="10"/>
  </accept>
  <accept kind="unreadable" calls="background-flush">
    <summary>after a crash in background-flush, /foo is listed, but stat fails with EUCLEAN</summary>
    <source file="commit.c" code="sundew_write(offset, descriptor, size);" line="46"/>
    <source file="replay.c" code="sundew_write(BYTES(block), bytes, BLOCK_SIZE);" line="66"/>
  </accept>
  <accept kind="durability" calls="sync">
    <summary>after a crash once sync has returned, /foo is missing</summary>
    <source file="commit.c" code="sundew_write(offset, descriptor, size);" line="46"/>
  </accept>
  <accept kind="leak" calls="background-flush">
    <summary>after a crash in background-flush, 128 bytes stay in use once everything is deleted</summary>
    <source file="commit.c" code="sundew_write(offset, descriptor, size);" line="46"/>
    <source file="replay.c" code="sundew_write(BYTES(block), bytes, BLOCK_SIZE);" line="66"/>
  </accept>
</baseline>
