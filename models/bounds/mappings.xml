<?xml version="1.0" encoding="UTF-8"?>
<bounds version="1" name="mappings">
  <summary>Stores through a shared mapping, into each kind of block, and each way to sync them.</summary>

  <!-- The stores are short, since each word of one can be lost by itself on persistent memory. -->

  <!-- Into written blocks, a hole, preallocated blocks, and the last page. -->
  <calls>
    open f /a creat; {write f 0 8200,truncate f 8200,fallocate f 0 8200}; fsync f
    mmap-write f {100 24,4088 16,8190 24}; {msync f 0 8200,fdatasync f,fsync /a,sync,close f}
  </calls>

  <!-- A sync must protect the page again, or it does not notice the next store. -->
  <calls>
    open f /a creat; {write f 0 100,truncate f 100}; fsync f; mmap-write f 0 16
    {msync f 0 16,fsync f,sync}; mmap-write f 8 16; {msync f 8 16,fdatasync f}
  </calls>

  <!-- Another call changes a page that is mapped and dirty. -->
  <calls>
    open f /a creat; truncate f 8192; fsync f; mmap-write f 4100 16
    {write f 4108 16,truncate f 4108,punch-hole f 4096 4096,zero-range f 4104 8,direct-write f 4096 4096}
    mmap-write f 4096 8; {msync f 4096 4096,fsync f}
  </calls>

  <!-- Two mappings of one page, a range that leaves a store out, and a file without a name. -->
  <calls>open f /a creat; truncate f 100; fsync f; open g /a; mmap-write f 0 8; mmap-write g 64 8; msync {f,g} 0 100</calls>
  <calls>open f /a creat; truncate f 8192; fsync f; mmap-write f 0 8; mmap-write f 4096 8; msync f {0,4096} 8</calls>
  <calls>open f /a creat; truncate f 100; mmap-write f 0 8; {unlink /a,rename /a /b}; mmap-write f 8 8; msync f 0 16; close f</calls>
</bounds>
