<?xml version="1.0" encoding="UTF-8"?>
<contract version="1" name="usable" keeps="nothing">
  <summary>After a crash the device mounts and can be used, whatever it holds.</summary>
</contract>
