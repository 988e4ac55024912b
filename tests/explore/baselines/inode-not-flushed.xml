<?xml version="1.0" encoding="UTF-8"?>
<baseline version="1">
  <accept kind="unreadable" calls="creat mkdir">
    <summary>after a crash once creat has returned, /foo is listed, but stat fails with EIO</summary>
    <source file="create.c" code="child-&gt;inode-&gt;valid = 1;" line="55"/>
    <source file="journal.c" code="journal-&gt;head = journal-&gt;tail; /* The commit point. */" line="96"/>
  </accept>
</baseline>
