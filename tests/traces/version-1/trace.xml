<?xml version="1.0" encoding="UTF-8"?>
<trace version="1" kind="atomicity" call="rename" key="12050189929556787126" count="1">
  <summary>after a crash in rename, neither /foo nor /bar exists</summary>
  <problem>neither /foo nor /bar exists</problem>
  <note>store 243 and store 273 must take effect together</note>
  <suggestion>no flush or fence at these stores cures this workload; it is a logic bug</suggestion>
  <setup port="nova" model="x86" strategy="lazy" cap="0" budget="1000" crashes="1" tear="word" atomic-cas16="yes">
    <target>nova</target>
    <option>cpus=2</option>
    <option>data=in-place</option>
    <option>log-page-size=384</option>
    <option>save-allocators=on</option>
    <bug>rename-removes-in-place</bug>
    <contract name="torn-data" tears="write" modes="no" times="no"/>
  </setup>
  <workload setup-calls="0">
    <call>creat /foo</call>
    <call>rename /foo /bar</call>
  </workload>
  <source name="journal.c:93" path="fsimpl/nova/journal.c" line="93" code="journal-&gt;head = journal-&gt;tail; /* The commit point. */"/>
  <section title="mkfs, mount" first="1" stores="66" flushes="31" fences="29" lost="0"/>
  <section title="creat /foo" status="returned 0" first="127" stores="24" flushes="11" fences="11" lost="0"/>
  <section title="rename /foo /bar" status="in progress" first="173" stores="55" flushes="27" fences="20" lost="1" crash="before the fence at journal.c:94">
    <event number="173" kind="store" offset="29024" size="32" label="log" change="32 bytes" durable-at="175" fate="persisted">
      <source name="log.c:28" path="fsimpl/nova/log.c" line="28" code="*trailer = (struct nova_trailer){.next = next};"/>
    </event>
    <event number="174" kind="flush" offset="28992" size="64">
      <source name="log.c:29" path="fsimpl/nova/log.c" line="29" code="sundew_flush(trailer, sizeof *trailer);"/>
    </event>
    <event number="175" kind="fence">
      <source name="log.c:32" path="fsimpl/nova/log.c" line="32" code="sundew_fence();"/>
    </event>
    <event number="176" kind="store" offset="20552" size="8" label="inode table" change="0 → 0x7000" durable-at="180" fate="persisted">
      <source name="log.c:73" path="fsimpl/nova/log.c" line="73" code="inode-&gt;log_tail = page;"/>
    </event>
    <event number="177" kind="flush" offset="20544" size="64">
      <source name="log.c:74" path="fsimpl/nova/log.c" line="74" code="sundew_flush(&amp;inode-&gt;log_tail, sizeof inode-&gt;log_tail);"/>
    </event>
    <event number="178" kind="store" offset="20544" size="8" label="inode table" change="0 → 0x7000" durable-at="180" fate="persisted">
      <source name="log.c:75" path="fsimpl/nova/log.c" line="75" code="inode-&gt;log_head = page;"/>
    </event>
    <event number="179" kind="flush" offset="20544" size="64">
      <source name="log.c:76" path="fsimpl/nova/log.c" line="76" code="sundew_persist(&amp;inode-&gt;log_head, sizeof inode-&gt;log_head);"/>
    </event>
    <event number="180" kind="fence">
      <source name="log.c:76" path="fsimpl/nova/log.c" line="76" code="sundew_persist(&amp;inode-&gt;log_head, sizeof inode-&gt;log_head);"/>
    </event>
    <event number="181" kind="flush" offset="20480" size="128">
      <source name="inode.c:13" path="fsimpl/nova/inode.c" line="13" code="sundew_persist(inode, sizeof *inode);"/>
    </event>
    <event number="182" kind="fence">
      <source name="inode.c:13" path="fsimpl/nova/inode.c" line="13" code="sundew_persist(inode, sizeof *inode);"/>
    </event>
    <event number="183" kind="store" offset="28672" size="40" label="log" change="40 bytes" durable-at="186" fate="persisted">
      <source name="entry.c:48" path="fsimpl/nova/entry.c" line="48" code="memset(slot, 0, size);"/>
    </event>
    <event number="184" kind="store" offset="28672" size="40" label="log" change="40 bytes" durable-at="186" fate="persisted">
      <source name="entry.c:58" path="fsimpl/nova/entry.c" line="58" code="memcpy(slot, entry, size);"/>
    </event>
    <event number="185" kind="flush" offset="28672" size="64">
      <source name="entry.c:38" path="fsimpl/nova/entry.c" line="38" code="sundew_flush(entry, fortis_enabled ? nova_entry_size(entry) : SUNDEW_CACHE_LINE);"/>
    </event>
    <event number="186" kind="fence">
      <source name="entry.c:42" path="fsimpl/nova/entry.c" line="42" code="sundew_fence();"/>
    </event>
    <event number="187" kind="store" offset="29028" size="4" label="log" change="0 → 1" durable-at="193" fate="persisted">
      <source name="log.c:61" path="fsimpl/nova/log.c" line="61" code="trailer-&gt;entries++;"/>
    </event>
    <event number="188" kind="flush" offset="28992" size="64">
      <source name="log.c:62" path="fsimpl/nova/log.c" line="62" code="sundew_flush(trailer, sizeof *trailer);"/>
    </event>
    <event number="189" kind="store" offset="24744" size="56" label="log" change="56 bytes" durable-at="196" fate="persisted">
      <source name="entry.c:48" path="fsimpl/nova/entry.c" line="48" code="memset(slot, 0, size);"/>
    </event>
    <event number="190" kind="store" offset="24744" size="48" label="log" change="48 bytes" durable-at="196" fate="persisted">
      <source name="entry.c:53" path="fsimpl/nova/entry.c" line="53" code="memcpy(slot, entry, offsetof(struct nova_dentry, name));"/>
    </event>
    <event number="191" kind="store" offset="24792" size="3" label="log" change="0 → 0x726162" durable-at="193" fate="persisted">
      <source name="entry.c:54" path="fsimpl/nova/entry.c" line="54" code="nova_copy(slot-&gt;dentry.name, entry-&gt;dentry.name, entry-&gt;dentry.name_length);"/>
    </event>
    <event number="192" kind="flush" offset="24768" size="64">
      <source name="entry.c:54" path="fsimpl/nova/entry.c" line="54" code="nova_copy(slot-&gt;dentry.name, entry-&gt;dentry.name, entry-&gt;dentry.name_length);"/>
    </event>
    <event number="193" kind="fence">
      <source name="entry.c:54" path="fsimpl/nova/entry.c" line="54" code="nova_copy(slot-&gt;dentry.name, entry-&gt;dentry.name, entry-&gt;dentry.name_length);"/>
    </event>
    <event number="194" kind="store" offset="24795" size="1" label="log" change="0 → 0" durable-at="196" fate="persisted">
      <source name="entry.c:55" path="fsimpl/nova/entry.c" line="55" code="slot-&gt;dentry.name[entry-&gt;dentry.name_length] = '\0';"/>
    </event>
    <event number="195" kind="flush" offset="24704" size="128">
      <source name="entry.c:38" path="fsimpl/nova/entry.c" line="38" code="sundew_flush(entry, fortis_enabled ? nova_entry_size(entry) : SUNDEW_CACHE_LINE);"/>
    </event>
    <event number="196" kind="fence">
      <source name="entry.c:42" path="fsimpl/nova/entry.c" line="42" code="sundew_fence();"/>
    </event>
    <event number="197" kind="store" offset="24932" size="4" label="log" change="3 → 4" durable-at="229" fate="persisted">
      <source name="log.c:61" path="fsimpl/nova/log.c" line="61" code="trailer-&gt;entries++;"/>
    </event>
    <event number="198" kind="flush" offset="24896" size="64">
      <source name="log.c:62" path="fsimpl/nova/log.c" line="62" code="sundew_flush(trailer, sizeof *trailer);"/>
    </event>
    <event number="199" kind="store" offset="16384" size="8" label="journal" change="0 → 1" durable-at="229" fate="persisted">
      <source name="journal.c:47" path="fsimpl/nova/journal.c" line="47" code="record-&gt;type = type;"/>
    </event>
    <event number="200" kind="store" offset="16392" size="8" label="journal" change="0 → 0x6070" durable-at="229" fate="persisted">
      <source name="journal.c:48" path="fsimpl/nova/journal.c" line="48" code="record-&gt;address = nova_offset(address);"/>
    </event>
    <event number="201" kind="store" offset="16400" size="8" label="journal" change="0 → 0x2003800000302" durable-at="229" fate="persisted">
      <source name="journal.c:49" path="fsimpl/nova/journal.c" line="49" code="record-&gt;value = value;"/>
    </event>
    <event number="202" kind="store" offset="16412" size="4" label="journal" change="0 → 0xa7dcbc95" durable-at="229" fate="persisted">
      <source name="journal.c:50" path="fsimpl/nova/journal.c" line="50" code="record-&gt;checksum = record_checksum(record);"/>
    </event>
    <event number="203" kind="flush" offset="16384" size="64">
      <source name="journal.c:51" path="fsimpl/nova/journal.c" line="51" code="sundew_flush(record, sizeof *record);"/>
    </event>
    <event number="204" kind="store" offset="16416" size="8" label="journal" change="0 → 1" durable-at="229" fate="persisted">
      <source name="journal.c:47" path="fsimpl/nova/journal.c" line="47" code="record-&gt;type = type;"/>
    </event>
    <event number="205" kind="store" offset="16424" size="8" label="journal" change="0 → 0x6078" durable-at="229" fate="persisted">
      <source name="journal.c:48" path="fsimpl/nova/journal.c" line="48" code="record-&gt;address = nova_offset(address);"/>
    </event>
    <event number="206" kind="store" offset="16432" size="8" label="journal" change="0 → 0x3b9aca0a" durable-at="229" fate="persisted">
      <source name="journal.c:49" path="fsimpl/nova/journal.c" line="49" code="record-&gt;value = value;"/>
    </event>
    <event number="207" kind="store" offset="16444" size="4" label="journal" change="0 → 0x35c0e269" durable-at="229" fate="persisted">
      <source name="journal.c:50" path="fsimpl/nova/journal.c" line="50" code="record-&gt;checksum = record_checksum(record);"/>
    </event>
    <event number="208" kind="flush" offset="16384" size="64">
      <source name="journal.c:51" path="fsimpl/nova/journal.c" line="51" code="sundew_flush(record, sizeof *record);"/>
    </event>
    <event number="209" kind="store" offset="16448" size="8" label="journal" change="0 → 1" durable-at="229" fate="persisted">
      <source name="journal.c:47" path="fsimpl/nova/journal.c" line="47" code="record-&gt;type = type;"/>
    </event>
    <event number="210" kind="store" offset="16456" size="8" label="journal" change="0 → 0x6080" durable-at="229" fate="persisted">
      <source name="journal.c:48" path="fsimpl/nova/journal.c" line="48" code="record-&gt;address = nova_offset(address);"/>
    </event>
    <event number="211" kind="store" offset="16464" size="8" label="journal" change="0 → 0x21" durable-at="229" fate="persisted">
      <source name="journal.c:49" path="fsimpl/nova/journal.c" line="49" code="record-&gt;value = value;"/>
    </event>
    <event number="212" kind="store" offset="16476" size="4" label="journal" change="0 → 0xd7169fd6" durable-at="229" fate="persisted">
      <source name="journal.c:50" path="fsimpl/nova/journal.c" line="50" code="record-&gt;checksum = record_checksum(record);"/>
    </event>
    <event number="213" kind="flush" offset="16448" size="64">
      <source name="journal.c:51" path="fsimpl/nova/journal.c" line="51" code="sundew_flush(record, sizeof *record);"/>
    </event>
    <event number="214" kind="store" offset="16480" size="8" label="journal" change="0 → 1" durable-at="229" fate="persisted">
      <source name="journal.c:47" path="fsimpl/nova/journal.c" line="47" code="record-&gt;type = type;"/>
    </event>
    <event number="215" kind="store" offset="16488" size="8" label="journal" change="0 → 0x6088" durable-at="229" fate="persisted">
      <source name="journal.c:48" path="fsimpl/nova/journal.c" line="48" code="record-&gt;address = nova_offset(address);"/>
    </event>
    <event number="216" kind="store" offset="16496" size="8" label="journal" change="0 → 0" durable-at="229" fate="persisted">
      <source name="journal.c:49" path="fsimpl/nova/journal.c" line="49" code="record-&gt;value = value;"/>
    </event>
    <event number="217" kind="store" offset="16508" size="4" label="journal" change="0 → 0x6bc730d9" durable-at="229" fate="persisted">
      <source name="journal.c:50" path="fsimpl/nova/journal.c" line="50" code="record-&gt;checksum = record_checksum(record);"/>
    </event>
    <event number="218" kind="flush" offset="16448" size="64">
      <source name="journal.c:51" path="fsimpl/nova/journal.c" line="51" code="sundew_flush(record, sizeof *record);"/>
    </event>
    <event number="219" kind="store" offset="16512" size="8" label="journal" change="0 → 1" durable-at="229" fate="persisted">
      <source name="journal.c:47" path="fsimpl/nova/journal.c" line="47" code="record-&gt;type = type;"/>
    </event>
    <event number="220" kind="store" offset="16520" size="8" label="journal" change="0 → 0x6090" durable-at="229" fate="persisted">
      <source name="journal.c:48" path="fsimpl/nova/journal.c" line="48" code="record-&gt;address = nova_offset(address);"/>
    </event>
    <event number="221" kind="store" offset="16528" size="8" label="journal" change="0 → 0" durable-at="229" fate="persisted">
      <source name="journal.c:49" path="fsimpl/nova/journal.c" line="49" code="record-&gt;value = value;"/>
    </event>
    <event number="222" kind="store" offset="16540" size="4" label="journal" change="0 → 0xae3f1b03" durable-at="229" fate="persisted">
      <source name="journal.c:50" path="fsimpl/nova/journal.c" line="50" code="record-&gt;checksum = record_checksum(record);"/>
    </event>
    <event number="223" kind="flush" offset="16512" size="64">
      <source name="journal.c:51" path="fsimpl/nova/journal.c" line="51" code="sundew_flush(record, sizeof *record);"/>
    </event>
    <event number="224" kind="store" offset="16544" size="8" label="journal" change="0 → 1" durable-at="229" fate="persisted">
      <source name="journal.c:47" path="fsimpl/nova/journal.c" line="47" code="record-&gt;type = type;"/>
    </event>
    <event number="225" kind="store" offset="16552" size="8" label="journal" change="0 → 0x6098" durable-at="229" fate="persisted">
      <source name="journal.c:48" path="fsimpl/nova/journal.c" line="48" code="record-&gt;address = nova_offset(address);"/>
    </event>
    <event number="226" kind="store" offset="16560" size="8" label="journal" change="0 → 1" durable-at="229" fate="persisted">
      <source name="journal.c:49" path="fsimpl/nova/journal.c" line="49" code="record-&gt;value = value;"/>
    </event>
    <event number="227" kind="store" offset="16572" size="4" label="journal" change="0 → 0x20bd042a" durable-at="229" fate="persisted">
      <source name="journal.c:50" path="fsimpl/nova/journal.c" line="50" code="record-&gt;checksum = record_checksum(record);"/>
    </event>
    <event number="228" kind="flush" offset="16512" size="64">
      <source name="journal.c:51" path="fsimpl/nova/journal.c" line="51" code="sundew_flush(record, sizeof *record);"/>
    </event>
    <event number="229" kind="fence">
      <source name="journal.c:84" path="fsimpl/nova/journal.c" line="84" code="sundew_fence();"/>
    </event>
    <event number="230" kind="store" offset="12296" size="8" label="journal pointers" change="0x4000 → 0x40c0" durable-at="232" fate="persisted">
      <source name="journal.c:85" path="fsimpl/nova/journal.c" line="85" code="journal-&gt;tail = transaction-&gt;tail;"/>
    </event>
    <event number="231" kind="flush" offset="12288" size="64">
      <source name="journal.c:86" path="fsimpl/nova/journal.c" line="86" code="sundew_persist(journal, sizeof *journal);"/>
    </event>
    <event number="232" kind="fence">
      <source name="journal.c:86" path="fsimpl/nova/journal.c" line="86" code="sundew_persist(journal, sizeof *journal);"/>
    </event>
    <event number="233" kind="store" offset="24728" size="8" label="log" change="1 → 2" durable-at="241" fate="persisted">
      <source name="directory.c:112" path="fsimpl/nova/directory.c" line="112" code="dentry-&gt;trans_id = directory-&gt;trans_id;"/>
    </event>
    <event number="234" kind="store" offset="24704" size="8" label="log" change="0x21 → 0" durable-at="241" fate="persisted">
      <source name="directory.c:113" path="fsimpl/nova/directory.c" line="113" code="dentry-&gt;inode = 0;"/>
    </event>
    <event number="235" kind="store" offset="24691" size="1" label="log" change="0 → 1" durable-at="241" fate="persisted">
      <source name="directory.c:114" path="fsimpl/nova/directory.c" line="114" code="dentry-&gt;invalid = 1;"/>
    </event>
    <event number="236" kind="store" offset="24696" size="4" label="log" change="0x3b9aca0a → 0x3b9aca14" durable-at="241" fate="persisted">
      <source name="directory.c:115" path="fsimpl/nova/directory.c" line="115" code="dentry-&gt;mtime = sundew_now();"/>
    </event>
    <event number="237" kind="store" offset="24694" size="2" label="log" change="2 → 2" durable-at="241" fate="persisted">
      <source name="directory.c:116" path="fsimpl/nova/directory.c" line="116" code="dentry-&gt;links = (uint16_t)links;"/>
    </event>
    <event number="238" kind="store" offset="24928" size="4" label="log" change="0 → 1" durable-at="241" fate="persisted">
      <source name="entry.c:72" path="fsimpl/nova/entry.c" line="72" code="trailer-&gt;dead_entries++;"/>
    </event>
    <event number="239" kind="flush" offset="24896" size="64">
      <source name="entry.c:73" path="fsimpl/nova/entry.c" line="73" code="sundew_flush(trailer, sizeof *trailer);"/>
    </event>
    <event number="240" kind="flush" offset="24640" size="128">
      <source name="entry.c:38" path="fsimpl/nova/entry.c" line="38" code="sundew_flush(entry, fortis_enabled ? nova_entry_size(entry) : SUNDEW_CACHE_LINE);"/>
    </event>
    <event number="241" kind="fence">
      <source name="entry.c:42" path="fsimpl/nova/entry.c" line="42" code="sundew_fence();"/>
    </event>
    <event number="242" kind="fence">
      <source name="journal.c:92" path="fsimpl/nova/journal.c" line="92" code="sundew_fence();"/>
    </event>
    <event number="243" kind="store" offset="12288" size="8" label="journal pointers" change="0x4000 → 0x40c0" durable-at="245" fate="persisted" culprit="yes" caller="entry.c:98, directory.c:134, rename.c:43" note="with it, /foo is missing">
      <source name="journal.c:93" path="fsimpl/nova/journal.c" line="93" code="journal-&gt;head = journal-&gt;tail; /* The commit point. */"/>
    </event>
    <event number="244" kind="flush" offset="12288" size="64">
      <source name="journal.c:94" path="fsimpl/nova/journal.c" line="94" code="sundew_persist(journal, sizeof *journal);"/>
    </event>
    <event number="245" kind="fence">
      <source name="journal.c:94" path="fsimpl/nova/journal.c" line="94" code="sundew_persist(journal, sizeof *journal);"/>
    </event>
    <event number="246" kind="store" offset="16576" size="8" label="journal" change="0 → 1" durable-at="256" fate="persisted">
      <source name="journal.c:47" path="fsimpl/nova/journal.c" line="47" code="record-&gt;type = type;"/>
    </event>
    <event number="247" kind="store" offset="16584" size="8" label="journal" change="0 → 0x5048" durable-at="256" fate="persisted">
      <source name="journal.c:48" path="fsimpl/nova/journal.c" line="48" code="record-&gt;address = nova_offset(address);"/>
    </event>
    <event number="248" kind="store" offset="16592" size="8" label="journal" change="0 → 0x7000" durable-at="256" fate="persisted">
      <source name="journal.c:49" path="fsimpl/nova/journal.c" line="49" code="record-&gt;value = value;"/>
    </event>
    <event number="249" kind="store" offset="16604" size="4" label="journal" change="0 → 0x1fb84d0d" durable-at="256" fate="persisted">
      <source name="journal.c:50" path="fsimpl/nova/journal.c" line="50" code="record-&gt;checksum = record_checksum(record);"/>
    </event>
    <event number="250" kind="flush" offset="16576" size="64">
      <source name="journal.c:51" path="fsimpl/nova/journal.c" line="51" code="sundew_flush(record, sizeof *record);"/>
    </event>
    <event number="251" kind="store" offset="16608" size="8" label="journal" change="0 → 1" durable-at="256" fate="persisted">
      <source name="journal.c:47" path="fsimpl/nova/journal.c" line="47" code="record-&gt;type = type;"/>
    </event>
    <event number="252" kind="store" offset="16616" size="8" label="journal" change="0 → 0x10c8" durable-at="256" fate="persisted">
      <source name="journal.c:48" path="fsimpl/nova/journal.c" line="48" code="record-&gt;address = nova_offset(address);"/>
    </event>
    <event number="253" kind="store" offset="16624" size="8" label="journal" change="0 → 0x60a8" durable-at="256" fate="persisted">
      <source name="journal.c:49" path="fsimpl/nova/journal.c" line="49" code="record-&gt;value = value;"/>
    </event>
    <event number="254" kind="store" offset="16636" size="4" label="journal" change="0 → 0x296bacee" durable-at="256" fate="persisted">
      <source name="journal.c:50" path="fsimpl/nova/journal.c" line="50" code="record-&gt;checksum = record_checksum(record);"/>
    </event>
    <event number="255" kind="flush" offset="16576" size="64">
      <source name="journal.c:51" path="fsimpl/nova/journal.c" line="51" code="sundew_flush(record, sizeof *record);"/>
    </event>
    <event number="256" kind="fence">
      <source name="journal.c:84" path="fsimpl/nova/journal.c" line="84" code="sundew_fence();"/>
    </event>
    <event number="257" kind="store" offset="12296" size="8" label="journal pointers" change="0x40c0 → 0x4100" durable-at="259" fate="persisted">
      <source name="journal.c:85" path="fsimpl/nova/journal.c" line="85" code="journal-&gt;tail = transaction-&gt;tail;"/>
    </event>
    <event number="258" kind="flush" offset="12288" size="64">
      <source name="journal.c:86" path="fsimpl/nova/journal.c" line="86" code="sundew_persist(journal, sizeof *journal);"/>
    </event>
    <event number="259" kind="fence">
      <source name="journal.c:86" path="fsimpl/nova/journal.c" line="86" code="sundew_persist(journal, sizeof *journal);"/>
    </event>
    <event number="260" kind="fence">
      <source name="inode.c:18" path="fsimpl/nova/inode.c" line="18" code="sundew_fence();"/>
    </event>
    <event number="261" kind="store" offset="20552" size="8" label="inode table" change="0x7000 → 0x7028" durable-at="263" fate="persisted">
      <source name="inode.c:19" path="fsimpl/nova/inode.c" line="19" code="inode-&gt;log_tail = tail; /* Outside a transaction, plain NOVA's commit point (N1). */"/>
    </event>
    <event number="262" kind="flush" offset="20544" size="128">
      <source name="inode.c:20" path="fsimpl/nova/inode.c" line="20" code="sundew_persist(&amp;inode-&gt;log_tail, SUNDEW_CACHE_LINE);"/>
    </event>
    <event number="263" kind="fence">
      <source name="inode.c:20" path="fsimpl/nova/inode.c" line="20" code="sundew_persist(&amp;inode-&gt;log_tail, SUNDEW_CACHE_LINE);"/>
    </event>
    <event number="264" kind="flush" offset="20480" size="128">
      <source name="inode.c:13" path="fsimpl/nova/inode.c" line="13" code="sundew_persist(inode, sizeof *inode);"/>
    </event>
    <event number="265" kind="fence">
      <source name="inode.c:13" path="fsimpl/nova/inode.c" line="13" code="sundew_persist(inode, sizeof *inode);"/>
    </event>
    <event number="266" kind="fence">
      <source name="inode.c:18" path="fsimpl/nova/inode.c" line="18" code="sundew_fence();"/>
    </event>
    <event number="267" kind="store" offset="4296" size="8" label="root inode" change="0x60a8 → 0x60e0" durable-at="269" fate="persisted">
      <source name="inode.c:19" path="fsimpl/nova/inode.c" line="19" code="inode-&gt;log_tail = tail; /* Outside a transaction, plain NOVA's commit point (N1). */"/>
    </event>
    <event number="268" kind="flush" offset="4288" size="128">
      <source name="inode.c:20" path="fsimpl/nova/inode.c" line="20" code="sundew_persist(&amp;inode-&gt;log_tail, SUNDEW_CACHE_LINE);"/>
    </event>
    <event number="269" kind="fence">
      <source name="inode.c:20" path="fsimpl/nova/inode.c" line="20" code="sundew_persist(&amp;inode-&gt;log_tail, SUNDEW_CACHE_LINE);"/>
    </event>
    <event number="270" kind="flush" offset="4224" size="128">
      <source name="inode.c:13" path="fsimpl/nova/inode.c" line="13" code="sundew_persist(inode, sizeof *inode);"/>
    </event>
    <event number="271" kind="fence">
      <source name="inode.c:13" path="fsimpl/nova/inode.c" line="13" code="sundew_persist(inode, sizeof *inode);"/>
    </event>
    <event number="272" kind="fence">
      <source name="journal.c:92" path="fsimpl/nova/journal.c" line="92" code="sundew_fence();"/>
    </event>
    <event number="273" kind="store" offset="12288" size="8" label="journal pointers" change="0x40c0 → 0x4100" fate="lost" culprit="yes" caller="rename.c:186" note="without it, /bar is missing">
      <source name="journal.c:93" path="fsimpl/nova/journal.c" line="93" code="journal-&gt;head = journal-&gt;tail; /* The commit point. */"/>
    </event>
    <event number="274" kind="flush" offset="12288" size="64">
      <source name="journal.c:94" path="fsimpl/nova/journal.c" line="94" code="sundew_persist(journal, sizeof *journal);"/>
    </event>
  </section>
  <allowed title="before rename" difference="/foo is missing">
    <entry path="/"/>
    <entry path="/foo" detail="0 bytes" differs="yes"/>
  </allowed>
  <allowed title="after rename" difference="/bar is missing">
    <entry path="/"/>
    <entry path="/bar" detail="0 bytes" differs="yes"/>
  </allowed>
  <recovered title="recovered">
    <entry path="/"/>
  </recovered>
</trace>
