<?xml version="1.0" encoding="UTF-8"?>
<trace version="1" kind="port-error" call="run" key="181603293622627256" count="1">
  <summary>after a crash once run has returned, the port reports: aaaa--!</summary>
  <problem>the port reports: aaaa--!</problem>
  <suggestion>it is a logic bug: no write is lost, so no barrier can help</suggestion>
  <setup port="torn" model="block" description="block device, 128-byte sectors" unit-size="128" strategy="lazy" cap="0" budget="1000" crashes="1" preemptions="2" tear="word" atomic-cas16="yes">
    <target>./devices.so</target>
    <path>/data/devices.so</path>
    <unit>torn</unit>
    <contract name="none" modes="no" times="no"/>
  </setup>
  <workload setup-calls="0">
    <call>run run</call>
  </workload>
  <source name="devices.c:106" path="/src/sundew/tests/ports/devices.c" line="106" code="sundew_error(&quot;%s%s&quot;, text, returned ? &quot;!&quot; : &quot;&quot;);"/>
  <frame name="devices.c:106" path="/src/sundew/tests/ports/devices.c" line="106" code="sundew_error(&quot;%s%s&quot;, text, returned ? &quot;!&quot; : &quot;&quot;);"/>
  <section title="set-up" first="1" stores="0" flushes="0" fences="0" lost="0"/>
  <section title="run run" status="returned" first="1" stores="1" flushes="0" fences="0" lost="0" crash="after the call has returned">
    <event number="1" kind="store" offset="0" size="256" change="256 bytes" fate="persisted">
      <source name="devices.c:113" path="/src/sundew/tests/ports/devices.c" line="113" code="write(sector * 2 * UNIT, memset(data, letter, sizeof data), count * 2 * UNIT);"/>
    </event>
  </section>
</trace>
