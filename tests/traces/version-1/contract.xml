<?xml version="1.0" encoding="UTF-8"?>
<contract version="1" name="torn-data-attributes">
  <summary>As torn-data, and modes and times are compared.</summary>
  <rule calls="all" atomic="yes" visible="return" durable="return"/>
  <rule calls="write" atomic="no"/>
  <compare modes="yes" times="yes"/>
</contract>
