<?xml version="1.0" encoding="UTF-8"?>
<contract version="1" name="fsck" order="none" repaired="yes">
  <summary>After fsck has repaired the device, what was synced and left alone is intact.</summary>
</contract>
