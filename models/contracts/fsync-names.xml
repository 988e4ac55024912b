<?xml version="1.0" encoding="UTF-8"?>
<contract version="1" name="fsync-names" order="none" keeps-names="yes">
  <summary>As fsync, and a file that has had an fsync keeps the names that it had then.</summary>
</contract>
