<?xml version="1.0" encoding="UTF-8"?>
<bounds version="1" name="f2fs-faults">
  <summary>Workloads that show the known faults of Linux's f2fs, one part for each.</summary>
  <part name="fsync" variant="default">
    <search>
      <stage>
        <calls>creat /foo; {fsync,fdatasync} /foo</calls>
        <calls>creat /foo; sync; write /foo 0 8192; {fsync,fdatasync} /foo</calls>
        <calls>open f /foo creat sync; write f 0 8192</calls>
      </stage>
    </search>
  </part>
  <part name="sync" variant="default">
    <search>
      <setup><calls>creat /foo; write /foo 0 10000; sync; write /foo 10000 1; background commit</calls></setup>
      <stage><calls>sync</calls></stage>
    </search>
  </part>
  <each name="disk" words="default at-once">
    <part name="punch-$(disk)" variant="$(disk)">
      <search>
        <setup><calls>creat /foo; {write,zero-range} /foo 0 32768; punch-hole /foo 30768 5000</calls></setup>
        <stage><calls>{fsync,fdatasync} /foo</calls></stage>
      </search>
    </part>
    <part name="rename-$(disk)" variant="$(disk)">
      <search>
        <setup><calls>{mkdir,creat} /A; sync; rename /A /B; creat /A</calls></setup>
        <stage><calls>{fsync,fdatasync} /A</calls></stage>
      </search>
      <search>
        <setup><calls>mkdir /A; creat /A/foo; link /A/foo /foo; sync; rename /A /B; creat /A</calls></setup>
        <stage><calls>fsync /A</calls></stage>
      </search>
    </part>
  </each>
  <part name="stale" variant="at-once">
    <search>
      <setup><calls>creat /foo; write /foo 0 32768; sync; truncate /foo 2500</calls></setup>
      <stage><calls>{fsync /foo,fdatasync /foo,sync,background commit}</calls></stage>
    </search>
  </part>
  <part name="append" variant="at-once">
    <search>
      <setup><calls>creat /foo; write /foo 0 10000; sync</calls></setup>
      <stage><calls>direct-write /foo 8192 8192</calls></stage>
    </search>
    <search>
      <setup><calls>creat /foo; write /foo 0 10000; sync; write /foo 10000 1</calls></setup>
      <stage><calls>{fsync /foo,fdatasync /foo,sync,background writeback}</calls></stage>
    </search>
  </part>
  <part name="tail" variant="at-once">
    <search>
      <setup><calls>creat /foo; write /foo 0 8492; remount; truncate /foo 4095</calls></setup>
      <stage><calls>{background commit,remount}</calls></stage>
    </search>
  </part>
  <part name="data" variant="at-once">
    <search>
      <setup><calls>creat /foo; write /foo 0 100; sync; write /foo 4000 200</calls></setup>
      <stage><calls>{fsync,fdatasync} /foo</calls></stage>
    </search>
  </part>
  <part name="links" variant="at-once">
    <search>
      <setup><calls>mkdir /A; mkdir /B; creat /A/foo; link /A/foo /B/foo; sync; unlink /B/foo; rmdir /B; creat /B</calls></setup>
      <stage><calls>fsync /B</calls></stage>
    </search>
  </part>
</bounds>
