<?xml version="1.0" encoding="UTF-8"?>
<trace version="1" kind="data-loss" call="app" key="17" count="2">
  <summary>after a crash, 13 bytes are lost: /f is missing</summary>
  <problem>13 bytes are lost: /f is missing</problem>
  <suggestion>fsync /g after call 2, its last write; with that, every replay passes</suggestion>
  <setup port="ext4" model="block" description="block device, 512-byte sectors" unit-size="512" strategy="drops" cap="0" budget="128" crashes="1" preemptions="2" tear="word" atomic-cas16="yes">
    <target>ext4</target>
    <option>data=ordered</option>
    <option>auto_da_alloc=on</option>
    <option>dioread_nolock=off</option>
    <option>megabytes=1</option>
    <contract name="none" modes="no" times="no"/>
  </setup>
  <program command="sh -c 'cat f &gt;g &amp;&amp; rm f'" threshold="1" setup-calls="4" durable="no" amplify="yes">
    <recorded call="open new /f creat" continues="yes"/>
    <recorded call="write new 0 13" continues="yes">
      <data>aGVsbG8sIGNyYXNoCg==</data>
    </recorded>
    <recorded call="close new" continues="yes"/>
    <recorded call="remount" continues="yes"/>
    <recorded call="open f1 /g creat" source="openat, by sh"/>
    <recorded call="write f1 0 13" source="copy_file_range, by cat">
      <data>aGVsbG8sIGNyYXNoCg==</data>
    </recorded>
    <recorded call="close f1" source="dup2, by sh"/>
    <recorded call="unlink /f" source="unlinkat, by rm"/>
  </program>
  <workload setup-calls="4">
    <call recorded="1">open new /f creat</call>
    <call recorded="2">write new 0 13</call>
    <call recorded="3">close new</call>
    <call recorded="4">remount</call>
    <call recorded="5">open f1 /g creat</call>
    <call recorded="6">write f1 0 13</call>
    <call recorded="7">close f1</call>
    <call recorded="8">unlink /f</call>
    <call>background commit</call>
  </workload>
  <section title="sh -c 'cat f &gt;g &amp;&amp; rm f'" first="1" stores="4" flushes="0" fences="0" lost="1" crash="after a journal commit, once the program has exited">
    <event number="1" kind="store" offset="0" size="0" fate="persisted">
      <source name="openat, by sh" line="0" code="open /g creat"/>
    </event>
    <event number="2" kind="store" offset="0" size="0" fate="lost" culprit="yes">
      <source name="copy_file_range, by cat" line="0" code="write /g 0 13"/>
    </event>
    <event number="3" kind="store" offset="0" size="0">
      <source name="dup2, by sh" line="0" code="close /g"/>
    </event>
    <event number="4" kind="store" offset="0" size="0" fate="persisted" culprit="yes">
      <source name="unlinkat, by rm" line="0" code="unlink /f"/>
    </event>
  </section>
  <allowed title="before the program">
    <entry path="/"/>
    <entry path="/f" detail="13 bytes" differs="yes"/>
  </allowed>
  <recovered title="recovered">
    <entry path="/"/>
    <entry path="/g" detail="0 bytes"/>
  </recovered>
</trace>
