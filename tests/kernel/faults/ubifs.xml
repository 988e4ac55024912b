<?xml version="1.0" encoding="UTF-8"?>
<bounds version="1" name="ubifs-faults">
  <summary>Workloads that show the known fault of Linux's UBIFS.</summary>
  <part name="half-programmed">
    <search>
      <stage><calls>creat /foo; write /foo 0 64; sync</calls></stage>
    </search>
  </part>
</bounds>
