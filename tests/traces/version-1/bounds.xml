<?xml version="1.0" encoding="UTF-8"?>
<bounds version="1" name="wide-data">
  <summary>Sparse, unaligned and keep-size operations on one file that starts empty.</summary>
  <start>open f /foo creat</start>
  <calls>write f {0,4096,4106} 10</calls>
  <calls>write f 1 64</calls>
  <calls>write f 0 4096</calls>
  <calls>write f 4000 200</calls>
  <calls>write f 12300 3</calls>
  <calls>truncate f {0,1,256,4100,9000}</calls>
  <calls>fallocate f {0,6000} 4096 keep-size</calls>
  <calls>fallocate f 2000 3000</calls>
  <calls>
    remount
    open f /foo
  </calls>
</bounds>
