<?xml version="1.0" encoding="UTF-8"?>
<bounds version="1" name="ubifs-faults">
  <summary>Workloads that show the known faults of Linux's UBIFS, one part for each.</summary>
  <part name="half-programmed">
    <search>
      <stage><calls>creat /foo; write /foo 0 64; sync</calls></stage>
    </search>
  </part>
  <part name="erase">
    <search>
      <stage>
        <calls>creat /foo; remount</calls>
        <calls>creat /foo; sync; unlink /foo; sync</calls>
      </stage>
    </search>
  </part>
</bounds>
