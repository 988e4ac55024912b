<?xml version="1.0" encoding="UTF-8"?>
<bounds version="1" name="btrfs-faults">
  <summary>Workloads that show the known faults of Linux's btrfs, one part for each.</summary>
  <part name="rename">
    <search>
      <setup><calls>mkdir /A; creat /foo; {sync,background commit}; rename /foo /A/bar</calls></setup>
      <stage><calls>{fsync,fdatasync} /A</calls></stage>
    </search>
  </part>
  <part name="unlink">
    <search>
      <setup>
        <calls>mkdir /A; mkdir /B; creat /A/foo; link /A/foo /B/foo; sync; creat /A/new; fsync /A</calls>
      </setup>
      <stage><calls>unlink /A/foo; fsync /B/foo</calls></stage>
    </search>
    <search>
      <setup><calls>mkdir /A; mkdir /B; creat /foo; creat /A/foo; link /A/foo /B/foo; sync</calls></setup>
      <stage><calls>rename /foo /A/foo; fsync /B/foo</calls></stage>
    </search>
  </part>
  <part name="orphan">
    <search>
      <setup><calls>creat /bar; open f /foo creat; sync; {unlink /foo,rename /bar /foo}</calls></setup>
      <stage><calls>fsync f</calls></stage>
    </search>
  </part>
</bounds>
