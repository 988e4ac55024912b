<?xml version="1.0" encoding="UTF-8"?>
<contract version="1" name="torn-data">
  <summary>Every call is durable when it returns, and all but write are atomic.</summary>
  <rule calls="all" atomic="yes" visible="return" durable="return"/>
  <rule calls="write" atomic="no"/>
</contract>
