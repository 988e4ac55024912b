<?xml version="1.0" encoding="UTF-8"?>
<bounds version="1" name="ext4-faults">
  <summary>Workloads that show the known faults of Linux's ext4, one part for each.</summary>
  <part name="stale" variant="default">
    <search>
      <setup><calls>creat /foo; write /foo 0 10000; sync</calls></setup>
      <stage><calls>{write /foo 10000 1,direct-write /foo 8192 8192}</calls></stage>
      <stage>
        <calls>{fsync /foo,fdatasync /foo,sync,background commit,background writeback}</calls>
      </stage>
    </search>
  </part>
  <part name="links" variant="fast-commit">
    <search>
      <setup><calls>mkdir /A; mkdir /A/C; sync; {mkdir /A/new,rmdir /A/C}; creat /new</calls></setup>
      <stage><calls>fsync /new</calls></stage>
    </search>
    <search>
      <setup><calls>mkdir /A; mkdir /A/C; creat /foo; sync; rmdir /A/C; fallocate /foo 20000 9000 keep-size</calls></setup>
      <stage><calls>fdatasync /foo</calls></stage>
    </search>
  </part>
  <part name="orphan" variant="fast-commit">
    <search>
      <setup><calls>creat /foo; sync; open f /foo; unlink /foo; creat /new</calls></setup>
      <stage><calls>fsync /new</calls></stage>
    </search>
  </part>
  <part name="tail" variant="fast-commit">
    <search>
      <setup><calls>mkdir /A; sync <each name="i" of="1..18">creat /A/$('n':250)$(i)</each></calls></setup>
      <stage><calls>creat /new; fsync /new</calls></stage>
    </search>
  </part>
  <part name="async" variant="async-commit">
    <search>
      <stage><calls>mkdir /A; {sync,fsync /A,fdatasync /A,background commit,remount}</calls></stage>
    </search>
    <search>
      <setup><calls>creat /foo; write /foo 0 20000</calls></setup>
      <stage><calls>zero-range /foo 1000 12000</calls></stage>
    </search>
  </part>
</bounds>
