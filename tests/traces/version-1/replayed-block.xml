<?xml version="1.0" encoding="UTF-8"?>
<trace version="1" kind="durability" call="fsync" key="5318606133977809946" count="1">
  <summary>after a crash once fsync has returned, byte 0 of /foo is 0x00, which it has not been since the file was made or synced</summary>
  <problem>byte 0 of /foo is 0x00, which it has not been since the file was made or synced</problem>
  <suggestion>it is a logic bug: no write is lost, so no barrier can help</suggestion>
  <setup port="ext4" model="block" description="block device, 512-byte sectors" unit-size="512" strategy="lazy" cap="0" budget="1000" crashes="1" preemptions="2" tear="word" atomic-cas16="yes">
    <target>ext4</target>
    <option>data=ordered</option>
    <option>auto_da_alloc=on</option>
    <option>dioread_nolock=off</option>
    <option>megabytes=1</option>
    <bug>freed-block-not-revoked</bug>
    <contract name="fsync" unordered="yes" modes="no" times="no"/>
  </setup>
  <workload setup-calls="0">
    <call>mkdir /A</call>
    <call>rmdir /A</call>
    <call>sync</call>
    <call>creat /foo</call>
    <call>write /foo 0 4096</call>
    <call>fsync /foo</call>
  </workload>
  <source name="commit.c:68" path="/src/sundew/fsimpl/ext4/commit.c" line="68" code="sundew_write_fua(offset, &amp;commit, SECTOR_SIZE);"/>
  <section title="mkfs, mount" first="1" stores="6" flushes="0" fences="1" lost="0"/>
  <section title="mkdir /A" status="returned 0" first="8" stores="0" flushes="0" fences="0" lost="0"/>
  <section title="rmdir /A" status="returned 0" first="8" stores="0" flushes="0" fences="0" lost="0"/>
  <section title="sync" status="returned 0" first="8" stores="7" flushes="1" fences="1" lost="0"/>
  <section title="creat /foo" status="returned 0" first="17" stores="0" flushes="0" fences="0" lost="0"/>
  <section title="write /foo 0 4096" status="returned 4096" first="17" stores="0" flushes="0" fences="0" lost="0"/>
  <section title="fsync /foo" status="returned 0" first="17" stores="7" flushes="1" fences="1" lost="0" crash="after the call has returned">
    <event number="17" kind="store" offset="393216" size="4096" label="file data" change="4096 bytes" durable-at="23" fate="persisted">
      <source name="writeback.c:16" path="/src/sundew/fsimpl/ext4/writeback.c" line="16" code="sundew_write(BYTES(block), page-&gt;bytes, BLOCK_SIZE);"/>
    </event>
    <event number="18" kind="store" offset="9728" size="512" label="journal records" change="512 bytes" durable-at="23" fate="persisted">
      <source name="commit.c:46" path="/src/sundew/fsimpl/ext4/commit.c" line="46" code="sundew_write(offset, descriptor, size);"/>
    </event>
    <event number="19" kind="store" offset="126976" size="4096" label="journal copies" change="4096 bytes" durable-at="23" fate="persisted">
      <source name="commit.c:55" path="/src/sundew/fsimpl/ext4/commit.c" line="55" code="sundew_write(BYTES(journal.next_copy++), buffer-&gt;bytes, BLOCK_SIZE);"/>
    </event>
    <event number="20" kind="store" offset="131072" size="4096" label="journal copies" change="4096 bytes" durable-at="23" fate="persisted">
      <source name="commit.c:55" path="/src/sundew/fsimpl/ext4/commit.c" line="55" code="sundew_write(BYTES(journal.next_copy++), buffer-&gt;bytes, BLOCK_SIZE);"/>
    </event>
    <event number="21" kind="store" offset="135168" size="4096" label="journal copies" change="4096 bytes" durable-at="23" fate="persisted">
      <source name="commit.c:55" path="/src/sundew/fsimpl/ext4/commit.c" line="55" code="sundew_write(BYTES(journal.next_copy++), buffer-&gt;bytes, BLOCK_SIZE);"/>
    </event>
    <event number="22" kind="store" offset="139264" size="4096" label="journal copies" change="4096 bytes" durable-at="23" fate="persisted">
      <source name="commit.c:55" path="/src/sundew/fsimpl/ext4/commit.c" line="55" code="sundew_write(BYTES(journal.next_copy++), buffer-&gt;bytes, BLOCK_SIZE);"/>
    </event>
    <event number="23" kind="fence">
      <source name="commit.c:78" path="/src/sundew/fsimpl/ext4/commit.c" line="78" code="sundew_barrier(); /* E3 */"/>
    </event>
    <event number="24" kind="store" offset="9216" size="512" label="journal records" change="512 bytes" durable-at="25" fate="persisted">
      <source name="commit.c:68" path="/src/sundew/fsimpl/ext4/commit.c" line="68" code="sundew_write_fua(offset, &amp;commit, SECTOR_SIZE);"/>
    </event>
    <event number="25" kind="clflush" offset="9216" size="512">
      <source name="commit.c:68" path="/src/sundew/fsimpl/ext4/commit.c" line="68" code="sundew_write_fua(offset, &amp;commit, SECTOR_SIZE);"/>
    </event>
  </section>
  <allowed title="from the last sync">
    <entry path="/"/>
  </allowed>
  <allowed title="up to now">
    <entry path="/"/>
    <entry path="/foo" detail="4096 bytes"/>
  </allowed>
  <recovered title="recovered">
    <entry path="/"/>
    <entry path="/foo" detail="4096 bytes"/>
  </recovered>
</trace>
