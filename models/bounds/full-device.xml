<?xml version="1.0" encoding="UTF-8"?>
<bounds version="1" name="full-device">
  <summary>The wide operations, on a device with zero to three blocks left.</summary>
  <start>
    creat /old
    write /old 0 5000
    fill /filler {0,4096,8192,12288}
  </start>
  <include bounds="wide"/>
  <calls>write /old {0,4000} 10000</calls>
  <calls>truncate /old {100,20000}</calls>
  <calls>fallocate /old 4096 20000</calls>
  <calls>rename /old /new</calls>
  <calls>link /old /new</calls>
  <calls>unlink /old</calls>
</bounds>
