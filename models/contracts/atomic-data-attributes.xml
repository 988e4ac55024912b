<?xml version="1.0" encoding="UTF-8"?>
<contract version="1" name="atomic-data-attributes">
  <summary>As atomic-data, and modes and times are compared.</summary>
  <rule calls="all" atomic="yes" visible="return" durable="return"/>
  <compare modes="yes" times="yes"/>
</contract>
