<?xml version="1.0" encoding="UTF-8"?>
<trace version="1" kind="check" call="pmem" key="6174487264387727378" count="1">
  <summary>after a crash in the program, the check exits 1</summary>
  <problem>the check exits 1</problem>
  <note>store 1 must be durable before store 2 is made</note>
  <setup port="flag" model="x86" description="x86 PM, 64-byte lines" strategy="lazy" cap="0" budget="100" crashes="1" preemptions="0" tear="word" atomic-cas16="yes">
    <target>flag</target>
    <contract modes="no" times="no"/>
  </setup>
  <pmem has-start="yes" fed="no">
    <folder>/data</folder>
    <pool>/data/pool</pool>
    <argument>./flag</argument>
    <argument>pool</argument>
    <argument>set</argument>
    <check>"./flag {} check"</check>
  </pmem>
  <workload setup-calls="0"/>
  <source name="flag.c:76" path="/src/sundew/tests/programs/flag.c" line="76" code="persist_range((const void *)data, sizeof *data);"/>
  <section title="the program" status="in progress" first="1" stores="2" flushes="1" fences="0" lost="1" crash="before the fence at flag.c:76">
    <event number="1" kind="store" offset="0" size="8" label="found changed here" change="0 → 0x2a" fate="lost" culprit="yes" caller="flag.c:115, flag.c:134" note="without it, the check exits 1">
      <source name="flag.c:76" path="/src/sundew/tests/programs/flag.c" line="76" code="persist_range((const void *)data, sizeof *data);"/>
    </event>
    <event number="2" kind="store" offset="64" size="8" label="found changed here" change="0 → 1" fate="persisted" culprit="yes" caller="flag.c:115, flag.c:134" note="with it, the check exits 1">
      <source name="flag.c:76" path="/src/sundew/tests/programs/flag.c" line="76" code="persist_range((const void *)data, sizeof *data);"/>
    </event>
    <event number="3" kind="flush" offset="0" size="64">
      <source name="flag.c:76" path="/src/sundew/tests/programs/flag.c" line="76" code="persist_range((const void *)data, sizeof *data);"/>
    </event>
  </section>
</trace>
