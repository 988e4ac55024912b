<?xml version="1.0" encoding="UTF-8"?>
<bounds version="1" name="jffs2-faults">
  <summary>Workloads that show the known faults of Linux's JFFS2, one part for each.</summary>
  <part name="fsync">
    <search>
      <setup><calls>mkdir /A; creat /A/foo; write /A/foo 0 32768</calls></setup>
      <stage><calls>creat /A/bar; {fsync,fdatasync} /A/bar</calls></stage>
    </search>
  </part>
  <part name="rename">
    <search>
      <setup><calls>creat /foo; sync</calls></setup>
      <stage><calls>rename /foo /bar; sync</calls></stage>
    </search>
  </part>
  <part name="half-programmed">
    <search>
      <stage><calls>creat /foo; write /foo 0 600; {fsync /foo,sync}</calls></stage>
    </search>
  </part>
</bounds>
