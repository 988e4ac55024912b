<?xml version="1.0" encoding="UTF-8"?>
<trace version="1" kind="unusable" call="write" key="7055674447629504215" count="1">
  <summary>after a crash in write, extending /a exposes a stale byte, 0x7d at 100</summary>
  <problem>extending /a exposes a stale byte, 0x7d at 100</problem>
  <note>store 201 must not take effect without store 207</note>
  <suggestion>it is a logic bug: the workload fails even with a flush and a fence after every store</suggestion>
  <setup port="pmfs" model="x86" description="x86 PM, 64-byte lines" strategy="lazy" cap="0" budget="1000" crashes="1" preemptions="2" tear="word" atomic-cas16="yes">
    <target>pmfs</target>
    <option>table-slots=6</option>
    <option>directory-bytes=288</option>
    <option>journal-room=12</option>
    <option>generation=1</option>
    <bug>stale-bytes-past-end</bug>
    <contract name="torn-data" tears="write" modes="no" times="no"/>
  </setup>
  <workload setup-calls="0">
    <call>creat /a</call>
    <call>write /a 0 100</call>
    <call>write /a 100 100</call>
  </workload>
  <source name="file.c:54" path="/src/sundew/fsimpl/pmfs/file.c" line="54" code="copy_around_cache(to, data, piece);"/>
  <source name="file.c:171" path="/src/sundew/fsimpl/pmfs/file.c" line="171" code="store_size_and_times(inode, end, sundew_now());"/>
  <section title="mkfs, mount" first="1" stores="81" flushes="16" fences="12" lost="0"/>
  <section title="creat /a" status="returned 0" first="110" stores="46" flushes="11" fences="6" lost="0"/>
  <section title="write /a 0 100" status="returned 100" first="173" stores="18" flushes="5" fences="5" lost="0"/>
  <section title="write /a 100 100" status="in progress" first="201" stores="3" flushes="2" fences="3" lost="1" crash="before the fence at file.c:177">
    <event number="201" kind="store" offset="20580" size="4" label="file data" change="0 → 0xfd28537d" durable-at="205" fate="persisted" culprit="yes" caller="file.c:168, file.c:190" note="with it, extending /a exposes a stale byte, 0x7d at 100">
      <source name="file.c:54" path="/src/sundew/fsimpl/pmfs/file.c" line="54" code="copy_around_cache(to, data, piece);"/>
    </event>
    <event number="202" kind="nt-store" offset="20584" size="96" label="file data" change="96 bytes" durable-at="203" fate="persisted">
      <source name="file.c:54" path="/src/sundew/fsimpl/pmfs/file.c" line="54" code="copy_around_cache(to, data, piece);"/>
    </event>
    <event number="203" kind="fence">
      <source name="file.c:54" path="/src/sundew/fsimpl/pmfs/file.c" line="54" code="copy_around_cache(to, data, piece);"/>
    </event>
    <event number="204" kind="flush" offset="20544" size="64">
      <source name="file.c:40" path="/src/sundew/fsimpl/pmfs/file.c" line="40" code="sundew_flush(start, 1);"/>
    </event>
    <event number="205" kind="fence">
      <source name="file.c:170" path="/src/sundew/fsimpl/pmfs/file.c" line="170" code="sundew_fence(); /* The edges, before the size reveals them. */"/>
    </event>
    <event number="206" kind="fence">
      <source name="file.c:171" path="/src/sundew/fsimpl/pmfs/file.c" line="171" code="store_size_and_times(inode, end, sundew_now());"/>
    </event>
    <event number="207" kind="store" offset="12688" size="16" label="inode table" change="16 bytes" fate="lost" culprit="yes" caller="file.c:190" note="without it, /a has size 100, not 200">
      <source name="file.c:171" path="/src/sundew/fsimpl/pmfs/file.c" line="171" code="store_size_and_times(inode, end, sundew_now());"/>
    </event>
    <event number="208" kind="flush" offset="12672" size="64">
      <source name="file.c:175" path="/src/sundew/fsimpl/pmfs/file.c" line="175" code="flush_core(inode);"/>
    </event>
  </section>
  <allowed title="before write">
    <entry path="/"/>
    <entry path="/a" detail="100 bytes"/>
  </allowed>
  <allowed title="after write, or torn">
    <entry path="/"/>
    <entry path="/a" detail="200 bytes"/>
  </allowed>
  <recovered title="recovered">
    <entry path="/"/>
    <entry path="/a" detail="100 bytes"/>
  </recovered>
</trace>
