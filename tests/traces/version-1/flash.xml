<?xml version="1.0" encoding="UTF-8"?>
<trace version="1" kind="port-error" call="run" key="11616431944832198834" count="1">
  <summary>after a crash once run has returned, the port reports: ----!</summary>
  <problem>the port reports: ----!</problem>
  <suggestion>it is a logic bug: flash keeps its operations in order</suggestion>
  <setup port="erased" model="flash" description="flash, read/program/erase by 1/1/128 bytes" unit-size="128" strategy="lazy" cap="0" budget="1000" crashes="1" preemptions="2" tear="word" atomic-cas16="yes">
    <target>./devices.so</target>
    <path>/data/devices.so</path>
    <unit>erased</unit>
    <contract name="none" modes="no" times="no"/>
  </setup>
  <workload setup-calls="0">
    <call>run run</call>
  </workload>
  <source name="devices.c:106" path="/src/sundew/tests/ports/devices.c" line="106" code="sundew_error(&quot;%s%s&quot;, text, returned ? &quot;!&quot; : &quot;&quot;);"/>
  <frame name="devices.c:106" path="/src/sundew/tests/ports/devices.c" line="106" code="sundew_error(&quot;%s%s&quot;, text, returned ? &quot;!&quot; : &quot;&quot;);"/>
  <section title="set-up" first="1" stores="0" flushes="0" fences="0" lost="0"/>
  <section title="run run" status="returned" first="1" stores="2" flushes="0" fences="2" lost="0" crash="after the call has returned">
    <event number="1" kind="store" offset="0" size="2" change="0xffff → 0x6261" durable-at="2" fate="persisted">
      <source name="devices.c:130" path="/src/sundew/tests/ports/devices.c" line="130" code="FIXED(erased, sundew_write(0, &quot;ab&quot;, 2); sundew_erase(0, 2 * UNIT))"/>
    </event>
    <event number="2" kind="fence">
      <source name="devices.c:130" path="/src/sundew/tests/ports/devices.c" line="130" code="FIXED(erased, sundew_write(0, &quot;ab&quot;, 2); sundew_erase(0, 2 * UNIT))"/>
    </event>
    <event number="3" kind="store" erases="yes" offset="0" size="128" change="128 bytes" durable-at="4" fate="persisted">
      <source name="devices.c:130" path="/src/sundew/tests/ports/devices.c" line="130" code="FIXED(erased, sundew_write(0, &quot;ab&quot;, 2); sundew_erase(0, 2 * UNIT))"/>
    </event>
    <event number="4" kind="fence">
      <source name="devices.c:130" path="/src/sundew/tests/ports/devices.c" line="130" code="FIXED(erased, sundew_write(0, &quot;ab&quot;, 2); sundew_erase(0, 2 * UNIT))"/>
    </event>
  </section>
</trace>
