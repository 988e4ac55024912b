<?xml version="1.0" encoding="UTF-8"?>
<baseline version="1">
  <accept kind="durability" calls="fsync">
    <summary>after a crash once fsync has returned, byte 0 of /foo is 0x00, which it has not been since the file was made or synced</summary>
    <source file="commit.c" code="sundew_write_fua(offset, &amp;commit, SECTOR_SIZE);" line="68"/>
  </accept>
</baseline>
