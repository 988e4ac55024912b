<?xml version="1.0" encoding="UTF-8"?>
<bounds version="1" name="errors">
  <summary>A change, and a sync that must report an error or keep its promise. For --faults.</summary>
  <calls>open f /a creat; write f 0 5000; fsync f; write f 100 100; fsync f</calls>
  <calls>open f /a creat; write f 0 5000; background writeback; fsync f</calls>
  <calls>open f /a creat; write f 0 9000; sync; write f 4000 200; {fdatasync f,background writeback; fsync f}</calls>
  <calls>open f /a creat; write f 0 9000; sync; {truncate f 100,punch-hole f 0 4096,fallocate f 9000 9000,direct-write f 8192 8192}; fsync f</calls>
  <calls>mkdir /A; creat /a; sync; {rename /a /A/b,link /a /A/b,unlink /a,symlink /a /A/b}; fsync /A</calls>
  <calls>creat /a; setxattr /a user.x 50; background commit; fsync /a</calls>
  <calls>creat /a; write /a 0 100; remount; write /a 100 100; fsync /a</calls>
</bounds>
