<?xml version="1.0" encoding="UTF-8"?>
<bounds version="1" name="fsyncs">
  <summary>A suite for an fsync that logs: a few related changes to a synced tree, and then each fsync.</summary>

  <!-- A file system whose fsync logs one file must work out what else has to go with it. A slip in
       that logic shows when no write is lost, so a small budget serves.

       The searches of a part advance at equal rates, so the shortest situations have small searches
       of their own, and are soon done. Beside the parts of `thorough`, these shares take more than
       half of the time: a call that does not sync costs far less than is estimated. -->

  <!-- The paths are few, so that most sequences touch one file, name or directory twice. -->
  <define name="names">
    <calls>creat /bar; write /bar 0 100</calls>
    <calls>creat /A/bar; write /A/bar 0 100</calls>
    <calls>symlink foo /A/bar</calls>
    <calls>mkdir {/D,/B/D}</calls>
    <calls>link {/foo,/A/foo} {/bar,/A/bar}</calls>
    <calls>unlink {/foo,/A/foo,/B/foo}</calls>
    <calls>rename /foo {/bar,/A/bar,/A/foo}</calls>
    <calls>rename /A/foo {/bar,/A/bar,/B/bar,/foo}</calls>
    <calls>rename {/A,/A/C} {/D,/B/D}</calls>
    <calls>rmdir /A/C</calls>
    <calls>write {/foo,/A/foo} 100 5000</calls>
  </define>
  <define name="data">
    <calls>write /foo {0 100,4000 200,10000 1,8192 5000,20000 100}</calls>
    <calls>direct-write /foo {0 4096,8192 8192}</calls>
    <calls>truncate /foo {0,2500,4096,20000}</calls>
    <calls>fallocate /foo 8192 16384 {,keep-size}</calls>
    <calls>punch-hole /foo {0 4096,100 8000,8192 8192}</calls>
    <calls>zero-range /foo {100 8000,8192 16384,8192 16384 keep-size}</calls>
    <calls>{setxattr /foo user.a 100,setxattr /foo user.bb 8,removexattr /foo user.a}</calls>
  </define>
  <define name="fsync-any">
    <stage><calls>fsync {/,/A,/B,/D,/B/D,/A/C,/foo,/bar,/A/foo,/A/bar,/B/foo,/B/bar}</calls></stage>
  </define>

  <!-- Something else takes a name that has just been given up. -->
  <define name="reuse">
    <each name="f" words="/foo /A/foo">
      <calls>
        {unlink $(f),rename $(f) /bar,rename $(f) /A/bar}
        {creat $(f); write $(f) 0 200,mkdir $(f),link /B/foo $(f),rename /B/foo $(f)}
      </calls>
    </each>
    <calls>rename /A {/D,/B/D}; {mkdir /A,creat /A,mkdir /A; creat /A/foo}</calls>
    <calls>{rmdir /A/C,rename /A/C /D}; {mkdir /A/C,creat /A/C,rename /foo /A/C,rename /B /A/C}</calls>
    <calls>rename /A /D; rename /B /A; {,rename /D /B}</calls>
    <calls>rename /A/C /D; rename /A /D/A</calls>
    <calls>rename-exchange {/foo /A/foo,/A /B,/foo /A/C}</calls>
  </define>

  <!-- A directory goes, after what it held. -->
  <define name="empty">
    <calls>{unlink /B/foo,rename /B/foo /bar,rename /B/foo /A/bar}; rmdir /B; {,mkdir /B,creat /B}</calls>
    <calls>rename /A/C /D; {unlink /A/foo,rename /A/foo /bar}; rmdir /A; {,mkdir /A}</calls>
  </define>

  <!-- What is in the log already is updated by the calls that follow. -->
  <define name="log">
    <calls>write /foo 0 50; fsync /foo</calls>
    <calls>write /A/foo 0 50; fsync /A/foo</calls>
    <calls>creat /A/new; fsync {/A,/A/new}</calls>
    <calls>creat /new; fsync /</calls>
  </define>

  <define name="start">
    <setup>
      <calls>
        mkdir /A; mkdir /A/C; mkdir /B
        creat /foo; write /foo 0 100; creat /A/foo; write /A/foo 0 100; link /A/foo /B/foo
        sync
      </calls>
    </setup>
  </define>

  <!-- Two names lie in one directory, and nothing is cached. -->
  <define name="cold-start">
    <setup>
      <calls>
        mkdir /A; mkdir /A/C; mkdir /B; creat /A/C/foo
        creat /foo; write /foo 0 5000; creat /A/foo; link /foo /B/foo; link /foo /B/bar
        remount
      </calls>
    </setup>
  </define>

  <part name="near" share="1000" budget="20">
    <summary>The shortest of each kind, and then an fsync of each name that it has touched.</summary>
    <search>
      <use name="start"/>
      <stage>
        <calls>{creat /A/bar; write /A/bar 0 100,mkdir /A/bar}; fsync {/A,/A/bar}</calls>
        <calls>symlink foo /A/bar; fsync /A</calls>
        <calls>{link,rename} /foo /bar; fsync {/,/bar}</calls>
        <calls>{link,rename} /foo /A/bar; fsync {/,/A,/A/bar}</calls>
        <calls>{rename /A/foo /A/bar,unlink /A/foo}; fsync {/A,/B/foo}</calls>
        <calls>rename /foo /A/foo; fsync {/,/A,/A/foo,/B/foo}</calls>
        <calls>unlink /foo; fsync /</calls>
        <calls>rmdir /A/C; fsync /A</calls>
        <calls>rename /A/C /B/D; fsync {/A,/B,/B/D}</calls>
        <calls>rename /A /D; fsync {/,/D,/D/foo}</calls>
        <calls>{unlink /A/foo,rename /A/foo /bar}; creat /A/foo; fsync {/A,/A/foo}</calls>
        <calls>{unlink /foo,rename /foo /bar}; {creat,mkdir} /foo; fsync /foo</calls>
        <calls>rename /A /D; {mkdir /A; fsync /A,mkdir /A; creat /A/foo; fsync /A/foo}</calls>
        <calls>mkdir /D; {creat,link /foo,rename /foo} /D/foo; fsync /D/foo</calls>
        <calls>creat /new; fsync /new; {link,rename} /new /A/new; fsync {/,/A,/A/new}</calls>
        <calls>open f /foo; unlink /foo; {sync,fsync /}</calls>
      </stage>
    </search>
    <search>
      <setup><calls>mkdir /A; creat /A/foo; link /A/foo /A/bar; sync</calls></setup>
      <stage><calls>{unlink /A/bar,rename /A/bar /A/baz}; {,creat /A/bar}</calls></stage>
      <stage><calls>fsync {/A,/A/foo,/A/bar}</calls></stage>
    </search>
    <search>
      <setup><calls>creat /foo; write /foo 0 10000; setxattr /foo user.a 8; sync</calls></setup>
      <stage><use name="data"/></stage>
      <stage><calls>{fsync,fdatasync} /foo</calls></stage>
    </search>
  </part>

  <part name="one" share="50" budget="20">
    <summary>One change to names, perhaps after an fsync, and then each fsync.</summary>
    <search>
      <use name="start"/>
      <stage><use name="names"/></stage>
      <use name="fsync-any"/>
    </search>
    <search>
      <use name="cold-start"/>
      <stage><use name="names"/></stage>
      <use name="fsync-any"/>
    </search>
    <search>
      <use name="start"/>
      <stage><use name="log"/></stage>
      <stage><use name="names"/></stage>
      <use name="fsync-any"/>
    </search>
  </part>

  <part name="reuse" share="40" budget="8">
    <summary>A name is given up and taken again, or a directory emptied and removed.</summary>
    <search>
      <use name="start"/>
      <stage><use name="reuse"/><use name="empty"/></stage>
      <use name="fsync-any"/>
    </search>
    <search>
      <use name="start"/>
      <setup><calls>link /foo /baz; link /A/foo /A/baz; sync</calls></setup>
      <stage><use name="reuse"/></stage>
      <use name="fsync-any"/>
    </search>
    <search>
      <use name="start"/>
      <stage><use name="log"/></stage>
      <stage><use name="reuse"/><use name="empty"/></stage>
      <use name="fsync-any"/>
    </search>
  </part>

  <part name="two" share="40" budget="8">
    <summary>Each pair of changes to names and then each fsync, and one change and then two fsyncs.</summary>
    <search>
      <use name="start"/>
      <stage seq="2"><use name="names"/></stage>
      <use name="fsync-any"/>
    </search>
    <search>
      <use name="start"/>
      <stage><use name="names"/></stage>
      <stage><calls>fsync {/,/A,/bar,/A/bar}</calls></stage>
      <stage><calls>fsync {/,/A,/B,/foo,/bar,/A/bar}</calls></stage>
    </search>
  </part>

  <part name="three" share="10" budget="8">
    <summary>A sample of longer sequences, with an fsync among them.</summary>
    <search>
      <use name="start"/>
      <stage seq="3" sample="400"><use name="names"/></stage>
      <use name="fsync-any"/>
    </search>
    <search>
      <use name="start"/>
      <stage seq="4" sample="400">
        <use name="names"/>
        <use name="reuse"/>
        <calls>fsync {/,/A,/B,/foo,/bar,/A/foo,/A/bar}</calls>
      </stage>
      <use name="fsync-any"/>
    </search>
  </part>

  <part name="new" share="12" budget="8">
    <summary>Files and directories that are younger than the last sync, moved about and synced.</summary>
    <search>
      <setup><calls>sync; mkdir /A; {,sync}; mkdir /A/C; creat /A/C/foo; write /A/C/foo 0 {100,5000}</calls></setup>
      <stage><calls>{fsync,fdatasync} {/,/A,/A/C,/A/C/foo}</calls></stage>
    </search>
    <search>
      <setup><calls>mkdir /A; {,sync}; mkdir /A/C; mkdir /B; creat /A/C/foo; write /A/C/foo 0 100; open f /A/C/foo</calls></setup>
      <stage optional="yes"><calls>fsync {f,/A/C}</calls></stage>
      <stage>
        <calls>{rename,link} /A/C/foo {/foo,/B/foo,/A/C/bar}; {,creat /A/C/foo,unlink /A/C/foo}</calls>
        <calls>rename {/A,/A/C} {/D,/B/D}</calls>
        <calls>unlink /A/C/foo; {,rmdir /A/C}</calls>
      </stage>
      <stage><calls>fsync {f,/,/A,/B,/A/C,/A/C/foo}</calls></stage>
    </search>
  </part>

  <part name="data" share="10" budget="20">
    <summary>One or two changes to a synced file, and then each way for them to reach the device.</summary>
    <search>
      <setup><calls>creat /foo; setxattr /foo user.a 8; write /foo 0 {100; sync,100; fsync /foo,10000; fsync /foo}</calls></setup>
      <stage><use name="data"/></stage>
      <stage><calls>{fsync,fdatasync} /foo</calls></stage>
    </search>
    <search>
      <setup><calls>creat /foo; write /foo 0 {8192,10000}; setxattr /foo user.a 8; {sync,remount}</calls></setup>
      <stage><use name="data"/></stage>
      <stage>
        <calls>{fsync,fdatasync} /foo</calls>
        <calls>creat /new; fsync /new</calls>
        <each name="action" of="actions"><calls>background $(action)</calls></each>
      </stage>
    </search>
    <search>
      <setup><calls>creat /foo; write /foo 0 10000; setxattr /foo user.a 8; sync</calls></setup>
      <stage><use name="data"/></stage>
      <stage optional="yes"><calls>{fsync /foo,sync,link /foo /bar}</calls></stage>
      <stage><use name="data"/></stage>
      <stage><calls>{fsync,fdatasync} /foo</calls></stage>
    </search>
  </part>

  <part name="space" share="60" budget="8">
    <summary>Blocks of one kind are freed, and are taken for another while the log still has them.</summary>
    <search>
      <setup>
        <calls>mkdir /A; mkdir /A/C; fsync /A; rmdir /A/C; rmdir /A</calls>
        <calls>creat /foo; setxattr /foo user.a 1000; fsync /foo; unlink /foo</calls>
        <calls if="symlink_max >= 300">symlink $('abc/':300) /foo; fsync /; unlink /foo</calls>
        <calls>creat /foo; write /foo 0 20000; fsync /foo; {unlink /foo,truncate /foo 0}</calls>
        <calls>creat /foo <each name="i" of="1..6">write /foo $(8192 * i) 10</each> fsync /foo; unlink /foo</calls>
      </setup>
      <setup optional="yes"><calls>{fsync /,sync}</calls></setup>
      <stage><calls>{creat /bar; write /bar 0 40000,mkdir /bar}; fsync /bar</calls></stage>
    </search>
  </part>

  <part name="nameless" share="15" budget="20">
    <summary>A file that is open loses its last name, and something is synced.</summary>
    <search>
      <stage><calls>creat /bar; open f /foo creat; write f 0 10000; {,fsync f,sync}</calls></stage>
      <stage><calls>{unlink /foo,rename /bar /foo}; {,write f 10000 5000,truncate f 100,creat /foo}</calls></stage>
      <stage><calls>{fsync f,fsync /,fsync /foo,sync,sync; close f; fsync /}</calls></stage>
    </search>
  </part>
</bounds>
