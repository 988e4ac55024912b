<?xml version="1.0" encoding="UTF-8"?>
<contract version="1" name="fsync" order="none">
  <summary>Nothing is durable or ordered until it is synced, but no file shows another's data.</summary>
</contract>
