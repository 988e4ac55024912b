<?xml version="1.0" encoding="UTF-8"?>
<trace version="1" kind="unreadable" call="creat" key="3305248239737591071" count="6">
  <summary>after a crash in creat, "/\x11" claims a size of 1229782938247303441</summary>
  <problem>"/\x11" claims a size of 1229782938247303441</problem>
  <note>the failure takes the loss of stores 1 and 6, in whole or in part</note>
  <suggestion>flush what is stored at tiny.c:143; with that, this workload passes</suggestion>
  <setup port="tiny" model="x86" description="x86 PM, 64-byte lines" strategy="lazy" cap="0" budget="1000" crashes="1" preemptions="2" tear="word" atomic-cas16="yes">
    <target>./tiny.so</target>
    <path>/data/tiny.so</path>
    <option>fault=none</option>
    <option>when=unlink</option>
    <bug>name_unflushed</bug>
    <contract name="torn-data" tears="write" modes="no" times="no"/>
  </setup>
  <workload setup-calls="0">
    <call>creat /a</call>
  </workload>
  <source name="tiny.c:143" path="/src/sundew/tests/ports/tiny.c" line="143" code="device-&gt;names.word = names.word; /* at publish */"/>
  <source name="tiny.c:158" path="/src/sundew/tests/ports/tiny.c" line="158" code="device-&gt;files[file].size = size; /* at size */"/>
  <section title="mkfs, mount" first="1" stores="2" flushes="1" fences="2" lost="1">
    <event number="1" kind="store" offset="0" size="8" label="&lt;names&gt;" change="0x1111111111111111 → 0" fate="lost" culprit="yes" caller="tiny.c:181" note="without it, &quot;/\x11&quot; claims a size of 1229782938247303441">
      <source name="tiny.c:143" path="/src/sundew/tests/ports/tiny.c" line="143" code="device-&gt;names.word = names.word; /* at publish */"/>
    </event>
    <event number="2" kind="fence">
      <source name="tiny.c:153" path="/src/sundew/tests/ports/tiny.c" line="153" code="sundew_fence(); /* at fence of names */"/>
    </event>
    <event number="3" kind="store" offset="1088" size="8" change="0x1111111111111111 → 0" durable-at="5" fate="persisted">
      <source name="tiny.c:164" path="/src/sundew/tests/ports/tiny.c" line="164" code="device-&gt;trouble = value;"/>
    </event>
    <event number="4" kind="flush" offset="1088" size="64">
      <source name="tiny.c:165" path="/src/sundew/tests/ports/tiny.c" line="165" code="sundew_persist(&amp;device-&gt;trouble, sizeof value);"/>
    </event>
    <event number="5" kind="fence">
      <source name="tiny.c:165" path="/src/sundew/tests/ports/tiny.c" line="165" code="sundew_persist(&amp;device-&gt;trouble, sizeof value);"/>
    </event>
  </section>
  <section title="creat /a" status="in progress" first="6" stores="1" flushes="1" fences="0" lost="1" crash="before the fence at tiny.c:159">
    <event number="6" kind="store" offset="64" size="8" change="0x1111111111111111 → 0" fate="lost" culprit="yes" caller="tiny.c:241, tiny.c:257">
      <source name="tiny.c:158" path="/src/sundew/tests/ports/tiny.c" line="158" code="device-&gt;files[file].size = size; /* at size */"/>
    </event>
    <event number="7" kind="flush" offset="64" size="64">
      <source name="tiny.c:159" path="/src/sundew/tests/ports/tiny.c" line="159" code="sundew_persist(&amp;device-&gt;files[file].size, sizeof size);"/>
    </event>
  </section>
  <allowed title="before creat">
    <entry path="/"/>
  </allowed>
  <allowed title="after creat">
    <entry path="/"/>
    <entry path="/a" detail="0 bytes"/>
  </allowed>
</trace>
