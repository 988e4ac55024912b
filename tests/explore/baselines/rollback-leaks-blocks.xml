<?xml version="1.0" encoding="UTF-8"?>
<baseline version="1">
  <accept kind="leak" calls="write">
    <summary>after a crash in write, 12288 bytes stay in use once everything is deleted</summary>
    <source file="inode.c" code="inode-&gt;log_tail = tail; /* Outside a transaction, plain NOVA's commit point (N1). */" line="19"/>
    <source file="nova-fortis.c" code="inode-&gt;checksum = inode_checksum(inode);" line="41"/>
  </accept>
</baseline>
