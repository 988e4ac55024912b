<?xml version="1.0" encoding="UTF-8"?>
<baseline version="1">
  <accept kind="atomicity" calls="rename">
    <summary>after a crash in rename, neither /a nor /b exists</summary>
    <source file="tiny.c" code="device-&gt;names.word = names.word; /* at publish */" line="121"/>
  </accept>
</baseline>
