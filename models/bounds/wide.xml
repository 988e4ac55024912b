<?xml version="1.0" encoding="UTF-8"?>
<bounds version="1" name="wide">
  <summary>ACE's operations, and what they leave out.</summary>
  <include bounds="ace"/>

  <!-- Small and unaligned writes, and holes. -->
  <calls>
    open w /foo creat
    write w {0,1,4090} {1,64}
    close w
  </calls>
  <calls>
    open w /foo creat
    write w {100,9000} 5000
    close w
  </calls>
  <calls>
    open w /foo creat
    write w 2100000 10
    close w
  </calls>

  <!-- Appending and truncating on open. -->
  <calls>
    open w /foo creat append
    write w 0 {1,8,1024}
    close w
  </calls>
  <calls>
    open w /foo creat trunc
    close w
  </calls>
  <calls>
    open w /foo creat trunc
    write w 0 100
    close w
  </calls>
  <calls>
    open w /foo creat excl
    close w
  </calls>

  <!-- Two descriptors on one file, and a file that is unlinked while open. -->
  <calls>
    open w /foo creat
    open v /foo trunc
    write w 4096 10
    write v 0 10
    close w
    close v
  </calls>
  <calls>
    open w /foo creat
    write w 0 100
    unlink /foo
    write w 100 100
    read w 0 200
    close w
  </calls>
  <calls>
    open w /foo creat
    write w 0 5000
    unlink /foo
    truncate w 100
    close w
  </calls>
  <calls>
    open w /foo creat
    write w 0 100
    unlink /foo
    creat /bar
    unlink /bar
    close w
  </calls>

  <!-- Growing and shrinking, and preallocation. -->
  <calls>
    open w /foo creat
    truncate w {1,5000}
    close w
  </calls>
  <calls>
    open w /foo creat
    fallocate w {0,5000} 6000
    close w
  </calls>
  <calls>
    open w /foo creat
    fallocate w 0 4096 keep-size
    close w
  </calls>

  <!-- Symlinks. -->
  <calls>symlink {foo,/A} /link</calls>
  <calls>creat /link</calls>
  <calls>unlink /link</calls>
  <calls>rename /link /bar</calls>

  <!-- Long names. -->
  <calls>creat /mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm</calls>
  <calls>unlink /mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm</calls>
  <calls>mkdir /nnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnn</calls>
  <calls>rename /foo /mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm</calls>

  <!-- Replacing a directory, and attributes. -->
  <calls>
    mkdir /A
    mkdir /B
    rename /B /A
  </calls>
  <calls>
    mkdir /A
    mkdir /A/C
    mkdir /B
    rename /B /A/C
  </calls>
  <calls>chmod {/foo,/A} 700</calls>

  <!-- Syncing and remounting. -->
  <calls>
    open w /foo creat
    write w 0 10
    fsync w
    close w
    sync
  </calls>
  <calls>remount</calls>
</bounds>
