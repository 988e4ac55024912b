<?xml version="1.0" encoding="UTF-8"?>
<contract version="1" name="atomic-data">
  <summary>Every call is atomic, and durable when it returns.</summary>
  <rule calls="all" atomic="yes" visible="return" durable="return"/>
</contract>
