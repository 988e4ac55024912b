<?xml version="1.0" encoding="UTF-8"?>
<contract version="1" name="commit-on-close">
  <summary>A file's changes become visible and durable together, at close or fsync.</summary>
  <rule calls="write truncate fallocate" visible="close"/>
</contract>
