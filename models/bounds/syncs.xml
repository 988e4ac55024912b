<?xml version="1.0" encoding="UTF-8"?>
<bounds version="1" name="syncs">
  <summary>Each kind of change, followed by each call that must make it durable.</summary>

  <!-- Names have one letter, and no operation takes more room than one of ACE's, so these run on
       the smallest port. What a change starts from is synced first: a sync that merely had to
       commit the creation of the file would carry the change along. -->

  <!-- New files. -->
  <calls>creat /a; {fsync /a,fdatasync /a,fsync /,fdatasync /,sync}</calls>
  <calls>open f /a creat; write f 0 {8,4500}; {fsync f,fdatasync f,sync,close f}</calls>
  <calls>open f /a creat {sync,sync append}; write f 0 {8,4500}; write f 0 8</calls>
  <calls>creat /a; creat /b; write /a 0 8; write /b 0 8; {sync,fsync /a; fsync /b,fsync /b; fsync /a}</calls>
  <calls>mkdir /d; {fsync /d,fsync /,sync}</calls>
  <calls>mkdir /d; creat /d/a; write /d/a 0 8; {fsync /d/a,fdatasync /d/a,fsync /d,sync}</calls>

  <!-- Contents, within one block and across blocks. -->
  <calls>
    open f /a creat; write f 0 16; fsync f
    {write f 4 8,write f 16 8,write f 24 4,truncate f 0,truncate f 8,truncate f 24,fallocate f 16 8}
    {fsync f,fdatasync f,sync,close f; fsync /a}
  </calls>
  <calls>
    open f /a creat; write f 0 4500; fsync f
    {write f 100 1000,write f 4000 3000,truncate f 100,truncate f 7000,fallocate f 4500 3000}
    {fsync f,fdatasync f,sync,close f; fsync /a}
  </calls>
  <calls>
    open f /a creat; {truncate f 7000,fallocate f 0 7000,fallocate f 0 7000 keep-size}; fsync f
    write f 4500 100
    {fsync f,fdatasync f,sync}
  </calls>
  <calls>
    open f /a creat; write f 0 16; fsync f; close f
    open f /a trunc; write f 0 8
    {fsync f,fdatasync f,sync,close f}
  </calls>
  <calls>
    open f /a creat; write f 0 16; fsync f; close f
    open f /a sync; write f {4,16} 8
  </calls>

  <!-- A port may have sync and no fsync. -->
  <calls>
    creat /a; write /a 0 16; sync
    {write /a 4 8,write /a 16 8,truncate /a 8,unlink /a,rename /a /b}
    sync
  </calls>

  <!-- Names, in the root and below it. -->
  <calls>
    creat /a; creat /b; fsync /
    {creat /c,mkdir /c,unlink /a,rename /a /c,rename /a /b,link /a /c,symlink a /c}
    {fsync /,fdatasync /,sync}
  </calls>
  <calls>
    mkdir /d; creat /d/a; creat /d/b; fsync /; fsync /d
    {creat /d/c,mkdir /d/c,unlink /d/a,rename /d/a /d/c,rename /d/a /d/b,link /d/a /d/c,symlink a /d/c}
    {fsync /d,fdatasync /d,sync}
  </calls>
  <calls>
    mkdir /d; creat /d/a; creat /b; fsync /; fsync /d
    {rename /d/a /a,rename /d/a /b,rename /b /d/b,link /b /d/b}
    {fsync /,fsync /d,sync}
  </calls>
  <calls>
    mkdir /d; mkdir /e; fsync /
    {rmdir /d,rename /d /c,rename /d /e,rename /d /e/d}
    {fsync /,fsync /e,sync}
  </calls>

  <!-- A file that is synced under a new name, and one that replaces another. -->
  <calls>creat /a; fsync /a; {rename,link} /a /b; write /b 0 8; {fsync,fdatasync} /b</calls>
  <calls>
    creat /a; write /a 0 16; fsync /a
    creat /b; write /b 0 8; {fsync,fdatasync} /b
    rename /b /a; fsync /
  </calls>
</bounds>
