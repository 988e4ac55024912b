<?xml version="1.0" encoding="UTF-8"?>
<trace version="1" kind="port-error" call="creat" key="6492420108234015862" count="1">
  <summary>after a crash once creat has returned, the port reports: block 95 is no directory block, while the tree is read</summary>
  <problem>the port reports: block 95 is no directory block, while the tree is read</problem>
  <note>write 6 must be durable before creat returns</note>
  <setup port="ext4" model="block" description="block device, 512-byte sectors" unit-size="512" strategy="lazy" cap="0" budget="1000" crashes="1" preemptions="2" tear="word" atomic-cas16="yes">
    <target>ext4</target>
    <option>data=ordered</option>
    <option>auto_da_alloc=on</option>
    <option>dioread_nolock=off</option>
    <option>megabytes=1</option>
    <contract name="fsync" unordered="yes" modes="no" times="no"/>
  </setup>
  <mutant dropped="barrier">
    <source name="super.c:124" path="/src/sundew/fsimpl/ext4/super.c" line="124" code="sundew_barrier();"/>
  </mutant>
  <workload setup-calls="0">
    <call>creat /a</call>
  </workload>
  <source name="super.c:88" path="/src/sundew/fsimpl/ext4/super.c" line="88" code="sundew_write(BYTES(block), bytes, BLOCK_SIZE);"/>
  <source name="directory.c:23" path="/src/sundew/fsimpl/ext4/directory.c" line="23" code="sundew_error(&quot;block %u is no directory block&quot;, pointer);"/>
  <frame name="directory.c:23" path="/src/sundew/fsimpl/ext4/directory.c" line="23" code="sundew_error(&quot;block %u is no directory block&quot;, pointer);"/>
  <frame name="directory.c:79" path="/src/sundew/fsimpl/ext4/directory.c" line="79" code="struct directory_block *block = block_in(read_block(directory, index));"/>
  <frame name="inspect.c:49" path="/src/sundew/fsimpl/vfs/inspect.c" line="49" code="? vfs_mounted.operations-&gt;readdir(entry.inode, emit, context)"/>
  <section title="mkfs, mount" first="1" stores="6" flushes="0" fences="0" lost="1">
    <event number="1" kind="store" offset="0" size="4096" label="superblock" change="4096 bytes" fate="persisted">
      <source name="super.c:88" path="/src/sundew/fsimpl/ext4/super.c" line="88" code="sundew_write(BYTES(block), bytes, BLOCK_SIZE);"/>
    </event>
    <event number="2" kind="store" offset="4096" size="4096" label="journal header" change="4096 bytes" fate="persisted">
      <source name="super.c:88" path="/src/sundew/fsimpl/ext4/super.c" line="88" code="sundew_write(BYTES(block), bytes, BLOCK_SIZE);"/>
    </event>
    <event number="3" kind="store" offset="8192" size="4096" label="journal records" change="4096 bytes" fate="persisted">
      <source name="super.c:88" path="/src/sundew/fsimpl/ext4/super.c" line="88" code="sundew_write(BYTES(block), bytes, BLOCK_SIZE);"/>
    </event>
    <event number="4" kind="store" offset="368640" size="4096" label="block bitmap" change="4096 bytes" fate="persisted">
      <source name="super.c:88" path="/src/sundew/fsimpl/ext4/super.c" line="88" code="sundew_write(BYTES(block), bytes, BLOCK_SIZE);"/>
    </event>
    <event number="5" kind="store" offset="372736" size="4096" label="inode table" change="4096 bytes" fate="persisted">
      <source name="super.c:88" path="/src/sundew/fsimpl/ext4/super.c" line="88" code="sundew_write(BYTES(block), bytes, BLOCK_SIZE);"/>
    </event>
    <event number="6" kind="store" offset="389120" size="4096" label="directory" change="4096 bytes" fate="torn" culprit="yes" caller="super.c:123" note="without it, the port reports: block 95 is no directory block, while the tree is read">
      <source name="super.c:88" path="/src/sundew/fsimpl/ext4/super.c" line="88" code="sundew_write(BYTES(block), bytes, BLOCK_SIZE);"/>
    </event>
  </section>
  <section title="creat /a" status="returned 0" first="7" stores="0" flushes="0" fences="0" lost="0" crash="after the call has returned"/>
  <allowed title="from the last sync">
    <entry path="/"/>
  </allowed>
  <allowed title="up to now">
    <entry path="/"/>
    <entry path="/a" detail="0 bytes"/>
  </allowed>
</trace>
