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
  <part name="orphan-data">
    <search>
      <setup><calls>open f /foo creat; write f 0 100; sync; write f {0,100} 100; unlink /foo</calls></setup>
      <stage><calls>{fsync,fdatasync} f</calls></stage>
    </search>
  </part>
  <part name="relink">
    <search>
      <setup><calls>mkdir /A; mkdir /B; creat /A/foo; link /A/foo /B/foo; sync; unlink /B/foo; link /A/foo /bar</calls></setup>
      <stage><calls>fsync /</calls></stage>
    </search>
  </part>
  <part name="moved">
    <search>
      <setup><calls>creat /foo; sync; mkdir /A; rename /foo /A/bar; creat /foo</calls></setup>
      <stage><calls>{fsync,fdatasync} /foo</calls></stage>
    </search>
  </part>
  <part name="linked">
    <search>
      <setup><calls>mkdir /A; creat /foo; sync; link /foo /A/bar; unlink /foo</calls></setup>
      <stage><calls>{fsync,fdatasync} /</calls></stage>
    </search>
  </part>
  <part name="descriptor">
    <search>
      <setup><calls>mkdir /A; mkdir /A/C; mkdir /B; creat /A/C/foo; open f /A/C/foo; link /A/C/foo /B/foo; unlink /A/C/foo</calls></setup>
      <stage><calls>fsync f</calls></stage>
    </search>
  </part>
  <part name="replaced">
    <search>
      <setup><calls>mkdir /A; mkdir /B; creat /foo; creat /A/foo; link /foo /B/foo; link /foo /B/bar; remount; rename /A/foo /B/bar</calls></setup>
      <stage><calls>fsync /foo</calls></stage>
    </search>
  </part>
  <part name="exchange">
    <search>
      <setup><calls>mkdir /B; sync; mkdir /A; rename-exchange /A /B</calls></setup>
      <stage><calls>fsync /A</calls></stage>
    </search>
  </part>
</bounds>
