<?xml version="1.0" encoding="UTF-8"?>
<trace version="1" kind="race" call="threads" key="7745697097438537990" count="1">
  <summary>the store at file.c:229 races with the load at inode.c:115</summary>
  <problem>the store at file.c:229 races with the load at inode.c:115</problem>
  <setup port="ext4" model="block" description="block device, 512-byte sectors" unit-size="512" strategy="lazy" cap="0" budget="1000" crashes="1" preemptions="2" tear="word" atomic-cas16="yes">
    <target>ext4</target>
    <option>data=ordered</option>
    <option>auto_da_alloc=on</option>
    <option>dioread_nolock=off</option>
    <option>megabytes=1</option>
    <bug>disksize-not-locked</bug>
    <contract name="fsync" unordered="yes" modes="no" times="no"/>
  </setup>
  <workload setup-calls="0">
    <call>creat /foo</call>
    <call>write /foo 0 4096</call>
    <call>thread</call>
    <call>truncate /foo 100</call>
    <call>thread</call>
    <call>sync</call>
  </workload>
  <source name="file.c:229" path="/src/sundew/fsimpl/ext4/file.c" line="229" code="inode-&gt;disk-&gt;disksize = size;"/>
  <source name="inode.c:115" path="/src/sundew/fsimpl/ext4/inode.c" line="115" code="if (size &lt;= inode-&gt;disk-&gt;disksize)"/>
  <lane>thread 1</lane>
  <lane>thread 2</lane>
  <step lane="0" text="truncate /foo 100" call="yes">
    <source line="0"/>
  </step>
  <step lane="0" text="lock">
    <source name="files.c:45" path="/src/sundew/fsimpl/vfs/files.c" line="45" code="sundew_lock(inode);"/>
  </step>
  <step lane="0" text="unlock">
    <source name="file.c:227" path="/src/sundew/fsimpl/ext4/file.c" line="227" code="up_write(&amp;inode-&gt;data_sem);"/>
  </step>
  <step lane="0" text="store" stack="file.c:229, files.c:46" locks="files.c:45" culprit="yes">
    <source name="file.c:229" path="/src/sundew/fsimpl/ext4/file.c" line="229" code="inode-&gt;disk-&gt;disksize = size;"/>
  </step>
  <step lane="0" text="preempted">
    <source name="journal.c:126" path="/src/sundew/fsimpl/ext4/journal.c" line="126" code="mutex_lock(&amp;lock);"/>
  </step>
  <step lane="1" text="sync" call="yes">
    <source line="0"/>
  </step>
  <step lane="1" text="lock" after="3">
    <source name="writeback.c:76" path="/src/sundew/fsimpl/ext4/writeback.c" line="76" code="down_write(&amp;inode-&gt;data_sem);"/>
  </step>
  <step lane="1" text="lock">
    <source name="writeback.c:46" path="/src/sundew/fsimpl/ext4/writeback.c" line="46" code="down_write(&amp;inode-&gt;data_sem);"/>
  </step>
  <step lane="1" text="load" stack="inode.c:115, writeback.c:71, writeback.c:49, writeback.c:81, pages.c:67, writeback.c:113" locks="writeback.c:46" culprit="yes">
    <source name="inode.c:115" path="/src/sundew/fsimpl/ext4/inode.c" line="115" code="if (size &lt;= inode-&gt;disk-&gt;disksize)"/>
  </step>
</trace>
