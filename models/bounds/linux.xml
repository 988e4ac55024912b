<?xml version="1.0" encoding="UTF-8"?>
<bounds version="1" name="linux">
  <summary>The calls that Linux adds to POSIX's, alone and synced.</summary>

  <!-- As in syncs, names have one letter, and what a change starts from is synced first. -->

  <calls>open f /a creat; write f 0 16; punch-hole f {0 16,4 8,8 24}; close f</calls>
  <calls>open f /a creat; write f 0 8200; punch-hole f {0 4096,100 8000,4096 8192}; close f</calls>
  <calls>open f /a creat; write f 0 {16,4500}; fsync f; punch-hole f {4 8,0 4096}; {fsync f,fdatasync f,sync}</calls>

  <calls>open f /a creat; write f 0 16; zero-range f {4 8,8 24,8 24 keep-size,24 8}; close f</calls>
  <calls>open f /a creat; write f 0 4500; zero-range f {100 4096,4096 4096,4096 4096 keep-size}; close f</calls>
  <calls>open f /a creat; write f 0 {16,4500}; fsync f; zero-range f {8 24,8 4600 keep-size}; {fsync f,fdatasync f,sync}</calls>

  <calls>open f /a creat; direct-write f {0 4096,4096 4096}; {close f,fdatasync f}</calls>
  <calls>open f /a creat; write f 0 {16,4500}; fsync f; direct-write f 0 {4096,8192}; {fsync f,fdatasync f}</calls>

  <calls>creat /a; creat /b; write /a 0 8; write /b 0 16; rename-{exchange,noreplace} /a /b</calls>
  <calls>{creat,mkdir} /a; rename-{exchange,noreplace} /a /b</calls>
  <calls>mkdir /d; {creat,mkdir} /a; {creat,mkdir} /d/b; rename-exchange /a /d/b</calls>
  <calls>mkdir /d; {creat,mkdir} /a; rename-noreplace /a /d/b</calls>
  <calls>creat /a; creat /b; write /a 0 8; sync; rename-{exchange /a /b,noreplace /a /c}; {fsync /,sync}</calls>

  <calls>{creat,mkdir} /a; setxattr /a user.a {0,8,100}</calls>
  <calls>creat /a; setxattr /a user.a 8; {setxattr /a user.a 100 replace,setxattr /a user.a 4,setxattr /a user.a 4 create,setxattr /a user.bb 8 create,setxattr /a user.bb 8 replace}</calls>
  <calls>creat /a; setxattr /a user.a 8; setxattr /a user.bb 100; removexattr /a {user.a,user.bb}</calls>
  <calls>creat /a; setxattr /a user.a 8; removexattr /a user.a; {removexattr /a user.a,setxattr /a user.a 4 create}</calls>
  <calls>creat /a; creat /b; write /a 0 8; setxattr /a user.a 8; {rename /a /b,rename /b /a,rename-exchange /a /b,truncate /a 0,write /a 0 16}</calls>
  <calls>creat /a; setxattr /a user.a 100; unlink /a; creat /b</calls>
  <calls>
    {creat,mkdir} /a; setxattr /a user.a 8; fsync /a
    {setxattr /a user.a 20,setxattr /a user.bb 8,removexattr /a user.a}
    {fsync /a,fdatasync /a,sync}
  </calls>
</bounds>
