<?xml version="1.0" encoding="UTF-8"?>
<baseline version="1">
  <accept kind="unusable" calls="write">
    <summary>after a crash in write, extending /a exposes a stale byte, 0x7d at 100</summary>
    <source file="file.c" code="copy_around_cache(to, data, piece);" line="54"/>
    <source file="file.c" code="store_size_and_times(inode, end, sundew_now());" line="171"/>
  </accept>
</baseline>
