<?xml version="1.0" encoding="UTF-8"?>
<trace version="1" kind="port-error" call="store" key="2051445557733346401" count="1">
  <summary>after a crash once store has returned, the port reports: 2000200 2000001 2000102 20001e3</summary>
  <problem>the port reports: 2000200 2000001 2000102 20001e3</problem>
  <note>nothing is lost: the failure begins with store 7</note>
  <suggestion>it is a logic bug: no store is lost, so no flush or fence can help</suggestion>
  <setup port="pointers" model="x86" description="x86 PM, 64-byte lines" strategy="lazy" cap="0" budget="1000" crashes="1" preemptions="2" tear="word" atomic-cas16="yes">
    <target>./pointers.so</target>
    <path>/data/pointers.so</path>
    <unit>pointers</unit>
    <contract name="none" modes="no" times="no"/>
  </setup>
  <workload setup-calls="0">
    <call>run store</call>
  </workload>
  <source name="pointers.c:24" path="/data/pointers.c" line="24" code="record-&gt;self = record;"/>
  <source name="pointers.c:34" path="/data/pointers.c" line="34" code="sundew_error(&quot;%lx %lx %lx %lx&quot;, places[0] &gt;&gt; 20, places[1] &gt;&gt; 20, places[2] &gt;&gt; 20,"/>
  <frame name="pointers.c:34" path="/data/pointers.c" line="34" code="sundew_error(&quot;%lx %lx %lx %lx&quot;, places[0] &gt;&gt; 20, places[1] &gt;&gt; 20, places[2] &gt;&gt; 20,"/>
  <section title="set-up" first="1" stores="0" flushes="0" fences="0" lost="0"/>
  <section title="run store" status="returned" first="1" stores="5" flushes="2" fences="2" lost="0" crash="after the call has returned">
    <event number="1" kind="store" offset="0" size="8" change="0 → 0x200020000000" durable-at="6" fate="persisted">
      <source name="pointers.c:18" path="/data/pointers.c" line="18" code="record-&gt;places[0] = (uintptr_t)device;"/>
    </event>
    <event number="2" kind="store" offset="8" size="8" change="0 → 0x200000100020" durable-at="6" fate="persisted">
      <source name="pointers.c:19" path="/data/pointers.c" line="19" code="record-&gt;places[1] = (uintptr_t)block;"/>
    </event>
    <event number="3" kind="store" offset="16" size="8" change="0 → 0x200010204000" durable-at="6" fate="persisted">
      <source name="pointers.c:20" path="/data/pointers.c" line="20" code="record-&gt;places[2] = (uintptr_t)&amp;global;"/>
    </event>
    <event number="4" kind="store" offset="24" size="8" change="0 → 0x20001e3fffb0" durable-at="6" fate="persisted">
      <source name="pointers.c:21" path="/data/pointers.c" line="21" code="record-&gt;places[3] = (uintptr_t)&amp;size;"/>
    </event>
    <event number="5" kind="flush" offset="0" size="64">
      <source name="pointers.c:22" path="/data/pointers.c" line="22" code="sundew_persist(record-&gt;places, sizeof record-&gt;places);"/>
    </event>
    <event number="6" kind="fence">
      <source name="pointers.c:22" path="/data/pointers.c" line="22" code="sundew_persist(record-&gt;places, sizeof record-&gt;places);"/>
    </event>
    <event number="7" kind="store" offset="64" size="8" change="0 → 0x200020000000" durable-at="9" fate="persisted" culprit="yes" note="with it, the port reports: 2000200 2000001 2000102 20001e3">
      <source name="pointers.c:24" path="/data/pointers.c" line="24" code="record-&gt;self = record;"/>
    </event>
    <event number="8" kind="flush" offset="64" size="64">
      <source name="pointers.c:25" path="/data/pointers.c" line="25" code="sundew_persist(&amp;record-&gt;self, sizeof record-&gt;self);"/>
    </event>
    <event number="9" kind="fence">
      <source name="pointers.c:25" path="/data/pointers.c" line="25" code="sundew_persist(&amp;record-&gt;self, sizeof record-&gt;self);"/>
    </event>
  </section>
</trace>
