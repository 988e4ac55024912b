<?xml version="1.0" encoding="UTF-8"?>
<baseline version="1">
  <accept kind="device" rule="EC3">
    <reason>After a crash, UBIFS takes a page that reads as erased for an erased one.</reason>
  </accept>
</baseline>
