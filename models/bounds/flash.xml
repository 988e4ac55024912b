<?xml version="1.0" encoding="UTF-8"?>
<bounds version="1" name="flash">
  <summary>A suite for small devices: sizes from the geometry, in each phase of wear.</summary>

  <!-- Bugs on flash lie where a block fills, is compacted or moves. So a few short names are used
       over and over. Files lie in the root unless the point is a directory, so that a flat name
       space loses little. Most tears of a unit fail the same checksum, so the budgets are small, and
       the time goes to more states of wear. -->

  <let name="unit" value="erase + (erase = 0) * block"/>
  <let name="tiny" value="min(program + 1, unit / 16)"/>
  <let name="small" value="min(unit / 4 + 1, reach)"/>
  <let name="large" value="min(unit + tiny, reach)"/>

  <!-- How many small changes fill a block, and how many large ones go round the device. -->
  <let name="fills" value="min(unit / max(program, 16), 128)"/>
  <let name="lap" value="min(device / large, 128)"/>

  <define name="settle">
    <stage if="defers"><calls>{sync,remount}</calls></stage>
  </define>

  <define name="furnished">
    <calls>mkdir /d; mkdir /e; creat /a; write /a 0 $(small); creat /b; write /b 0 $(tiny); sync</calls>
  </define>

  <define name="on-files">
    <calls>creat {/c,/d/c,/$('l':min(name_max, unit / 8))}</calls>
    <calls>open f {/a,/c} creat trunc; write f 0 {$(tiny),$(small),$(large)}; close f</calls>
    <calls>open f {/a,/b} creat append; write f 0 {$(tiny),$(small)}; close f</calls>
    <calls>{write /a 1 $(tiny),truncate /a $(tiny),truncate /b $(small)}</calls>
    <calls>unlink {/a,/b}</calls>
    <calls>rename /a {/b,/c,/d/a}</calls>
  </define>
  <define name="on-directories">
    <calls>{mkdir /c,mkdir /d/c,rmdir /d,rmdir /e}</calls>
    <calls>{rename /d /c,rename /d /e,rename /e /d,rename /e /d/e}</calls>
  </define>
  <define name="operations"><use name="on-files"/><use name="on-directories"/></define>

  <part name="flash-calls" budget="8">
    <summary>Each operation, with sizes around a program unit and an erase block.</summary>
    <search>
      <setup optional="yes"><use name="furnished"/></setup>
      <stage>
        <use name="operations"/>
        <calls>open f /a creat; write f {0,$(small - 1)} {1,$(large)}; fsync f; write f 2 $(tiny); close f</calls>
        <calls>open f /a creat; open g /c creat; write f 0 $(large); write g 0 $(small); close {f,g}</calls>
        <calls>{link /a /c,symlink a /c,fallocate /b 0 $(small),setxattr /a user.a 9,remount}</calls>
      </stage>
      <use name="settle"/>
    </search>
  </part>

  <!-- Each leaves the tree as large as it was, or nearly. `rounds` of them fill a block twice over,
       or go round the device. -->
  <part name="flash-wear" budget="2">
    <summary>One change, repeated until blocks have filled and moved, and crashed in each round.</summary>
    <each name="change" words='"creat /c; unlink /c" "rename /a /c; rename /c /a" "mkdir /c; rmdir /c"'>
      <let name="rounds" value="fills"/>
      <use name="worn"/>
    </each>
    <each name="change" words='"open f /b append; write f 0 1; close f" "open f /b trunc; write f 0 $(tiny); close f"'>
      <let name="rounds" value="2 * fills"/>
      <use name="worn"/>
    </each>
    <each name="change" words='"open f /c creat trunc; write f 0 $(large); close f"'>
      <let name="rounds" value="lap + 4"/>
      <use name="worn"/>
    </each>
  </part>
  <define name="worn">
    <each name="done" of="0..(rounds - 1) / 4">
      <search>
        <setup><use name="furnished"/></setup>
        <setup if="done"><calls>repeat $(4 * done); $(change); sync; end</calls></setup>
        <stage><calls>repeat 4; $(change); sync; end</calls></stage>
      </search>
    </each>
  </define>

  <part name="flash-pairs" budget="2">
    <summary>Each pair of operations.</summary>
    <search>
      <setup><use name="furnished"/></setup>
      <setup><use name="operations"/></setup>
      <stage><use name="operations"/></stage>
      <use name="settle"/>
    </search>
  </part>

  <part name="flash-phases" share="2" budget="2">
    <summary>Each operation, in each phase of the filling of a block and of a lap of the device.</summary>
    <each name="rounds" of="1..2 * fills">
      <search>
        <setup><use name="furnished"/></setup>
        <setup><calls>repeat $(rounds); open f {/b,/d/b} creat trunc; write f 0 1; close f; sync; end</calls></setup>
        <stage sample="8"><use name="on-files"/></stage>
        <use name="settle"/>
      </search>
    </each>
    <each name="rounds" of="1..lap + 4">
      <search>
        <setup><use name="furnished"/></setup>
        <setup><calls>repeat $(rounds); open f /z creat trunc; write f 0 $(large); close f; sync; end</calls></setup>
        <stage sample="8"><use name="operations"/></stage>
        <use name="settle"/>
      </search>
    </each>
    <each name="rounds" of="1..min(fills + 4, room / (4 * block), (file_max = 0) * 40 + file_max - 8)">
      <search>
        <setup><use name="furnished"/></setup>
        <setup><calls>repeat $(rounds); creat {/,/d/}n$i; end; sync</calls></setup>
        <stage sample="8">
          <use name="operations"/>
          <calls>{unlink /n1,unlink /n$(rounds),unlink /d/n$(rounds),rename /n1 /o,rename /d/n$(rounds) /o}</calls>
        </stage>
        <use name="settle"/>
      </search>
    </each>
  </part>

  <define name="worn-directory">
    <each name="rounds" of="1..3 * fills">
      <search>
        <setup><use name="furnished"/></setup>
        <setup><calls>repeat $(rounds); open f {/b,/d/b} creat trunc; write f 0 1; close f; sync; end</calls></setup>
        <stage><use name="on-directories"/></stage>
        <use name="settle"/>
      </search>
    </each>
  </define>
  <part name="flash-directories" share="2" budget="2">
    <summary>Each operation on directories, in each phase of the filling of a directory's block.</summary>
    <use name="worn-directory"/>
  </part>

  <part name="flash-full" budget="2">
    <summary>Each operation on a device with a few blocks left.</summary>
    <search if="room &lt;= 1048576" needs="a device of at most 1 MiB">
      <setup><use name="furnished"/></setup>
      <setup><calls>fill /z {0,$(unit),$(2 * unit),$(4 * unit)}</calls></setup>
      <stage><use name="operations"/></stage>
      <use name="settle"/>
    </search>
  </part>

  <define name="any-directory">
    <calls>mkdir /{d,e,f,g,h}</calls>
    <calls>mkdir /{d,e,f,g,h}{,,/d,/e}</calls>
    <calls>rename /{d,e,f,g,h} /{d,e,f,g,h}</calls>
    <calls>rename /{d,e,f,g,h}{,,/d} /{d,e,f,g,h}{,,/e}</calls>
    <calls>rmdir /{d,e,f,g,h}{,,/d,/e}</calls>
  </define>
  <define name="any-file">
    <calls>open f /{a,b,c,d/a} creat trunc; write f 0 {1,$(tiny),$(small),$(large)}; close f</calls>
    <calls>open f /{a,b,c,d/a} creat append; write f 0 {1,$(tiny),$(small)}; close f</calls>
    <calls>{write,write,read} /{a,b} {0,$(tiny),$(small)} {$(tiny),$(small)}</calls>
    <calls>truncate /{a,b,c} {0,$(tiny),$(small)}</calls>
    <calls>unlink /{a,b,c,d/a}</calls>
    <calls>rename /{a,b,c,d/a} /{a,b,c,d/a}</calls>
  </define>
  <define name="accidents">
    <calls>{remount,sync,crash 1,crash 2,crash 3,crash 4,crash 6,crash 9}</calls>
  </define>

  <define name="walks">
    <search>
      <setup seq="30" sample="400"><use name="any-directory"/></setup>
      <stage seq="4" sample="1"><use name="any-directory"/></stage>
      <use name="settle"/>
    </search>
    <search>
      <setup seq="60" sample="400"><use name="any-directory"/><use name="accidents"/></setup>
      <stage seq="4" sample="1"><use name="any-directory"/></stage>
      <use name="settle"/>
    </search>
    <search>
      <setup seq="40" sample="200"><use name="any-file"/><use name="accidents"/></setup>
      <stage seq="2" sample="1"><use name="any-file"/></stage>
      <use name="settle"/>
    </search>
    <search>
      <setup seq="200" sample="100"><use name="any-file"/><use name="any-directory"/><use name="accidents"/></setup>
      <stage seq="2" sample="1"><use name="any-file"/><use name="any-directory"/></stage>
      <use name="settle"/>
    </search>
  </define>

  <part name="flash-walks" share="4" budget="1">
    <summary>Long drawn sequences on a few names, with remounts and crashes among them.</summary>
    <use name="walks"/>
  </part>

  <part name="flash-recovery" share="2" crashes="2" budget="1">
    <summary>A second crash, in the recovery from the first or in the calls after it.</summary>
    <use name="worn-directory"/>
    <search>
      <setup><use name="furnished"/></setup>
      <stage><use name="operations"/></stage>
      <use name="settle"/>
    </search>
    <search>
      <setup seq="30" sample="100"><use name="any-directory"/></setup>
      <stage sample="2"><use name="any-directory"/></stage>
      <use name="settle"/>
    </search>
    <search>
      <setup seq="40" sample="50"><use name="any-file"/></setup>
      <stage sample="1"><use name="any-file"/></stage>
      <use name="settle"/>
    </search>
  </part>
</bounds>
