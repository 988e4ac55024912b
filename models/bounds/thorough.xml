<?xml version="1.0" encoding="UTF-8"?>
<bounds version="1" name="thorough">
  <summary>A suite for before a release: aged states, every boundary, and every kind of sync.</summary>

  <!-- Each part follows one principle, and none aims at a known bug. A search of set-ups alone is
       cheap: its results are compared, and its last tree is checked as it runs and after a remount.
       So most parts have a wide search of that kind, and a narrower one with crashes. -->

  <!-- How many small files leave room for the probe and for the calls that follow. -->
  <let name="files" value="min(max(room / (4 * block), 4), max((file_max = 0) * 1000 + file_max - 4, 3))"/>
  <let name="long" value="min(name_max, 255)"/>
  <let name="half" value="(long + 1) / 2"/>

  <!-- Volatile state is rebuilt: from a clean device, or by recovery. -->
  <define name="restarts">
    <calls>remount</calls>
    <calls>sync; crash 100000</calls>
  </define>
  <define name="restart"><setup><use name="restarts"/></setup></define>
  <define name="any-restart">
    <setup if="defers"><calls>sync</calls><use name="restarts"/></setup>
    <setup if="defers = 0" optional="yes"><use name="restarts"/></setup>
  </define>

  <!-- A port that defers its work has nothing to crash in until it syncs, or works unasked. -->
  <define name="unasked">
    <each name="action" of="actions"><calls>background $(action)</calls></each>
  </define>
  <define name="settle">
    <stage if="defers" sample="1" optional="yes"><use name="unasked"/></stage>
    <stage if="defers"><calls>sync</calls></stage>
  </define>

  <!-- A real kernel has most of its bugs in what an fsync logs, and is seldom given time to finish. -->
  <each name="i" of="1" if="boots and defers"><include bounds="fsyncs"/></each>

  <part name="calls" share="3" background="yes">
    <summary>Each operation of the other bounds, on a new file system.</summary>
    <search><stage><include bounds="wide"/><include bounds="modes"/><include bounds="linux"/></stage></search>
    <search if="defers"><stage><include bounds="syncs"/></stage></search>
  </part>

  <part name="pairs" budget="50">
    <summary>Each operation after each other one.</summary>
    <search><stage seq="2"><include bounds="ace"/></stage></search>
    <search>
      <setup><include bounds="wide"/></setup>
      <use name="any-restart"/>
      <stage sample="1"><include bounds="wide"/><include bounds="linux"/><calls>creat /a; link /foo /b</calls></stage>
      <use name="settle"/>
    </search>
  </part>

  <!-- A file of `size` bytes, made in each way. -->
  <define name="contents">
    <calls>creat /f; write /f 0 $(size)</calls>
    <calls>creat /f; truncate /f $(size)</calls>
    <calls>creat /f; fallocate /f 0 $(size + block) keep-size; write /f $(size / 2) $(size - size / 2)</calls>
    <calls>creat /f; write /f 0 $(size + block + 7); truncate /f $(size)</calls>
  </define>
  <define name="changes">
    <each name="from" of="0, 1, sector, block - 1, block, block + 1, 2 * block + 100, size, size + 9">
      <calls>truncate /f $(from)</calls>
      <each name="to" of="from + 1, from + 64, sector + 1, block - 1, block, block + 1, 2 * block, 3 * block + 5">
        <calls if="to > from">write /f $(from) $(to - from)</calls>
        <calls if="to > from">fallocate /f $(from) $(to - from) {,keep-size}</calls>
        <calls if="to > from">{punch-hole,zero-range} /f $(from) $(to - from)</calls>
      </each>
    </each>
  </define>

  <part name="sizes" share="2" budget="50">
    <summary>Each change to a file's data, from and to each boundary of a sector and a block.</summary>
    <each name="size" of="0, 100, sector, block - 1, block, block + 1, 2 * block + 300">
      <search>
        <setup><use name="contents"/></setup>
        <setup if="defers"><calls>sync</calls></setup>
        <setup><use name="changes"/></setup>
      </search>
      <search>
        <setup><use name="contents"/></setup>
        <use name="any-restart"/>
        <stage sample="14"><use name="changes"/></stage>
        <use name="settle"/>
      </search>
    </each>
    <search>
      <let name="size" value="block + 200"/>
      <setup><calls>creat /f</calls></setup>
      <setup seq="6" sample="500">
        <use name="changes"/>
        <each name="i" of="1..12"><use name="restarts"/></each>
      </setup>
    </search>
  </part>

  <part name="reads">
    <summary>Reads from and to each boundary, of data that is cached, written back or recovered.</summary>
    <search>
      <setup><each name="size" of="100, block, 2 * block + 300"><use name="contents"/></each></setup>
      <setup optional="yes"><calls>write /f {3,$(block + sector + 1),$(4 * block - 9)} 20</calls></setup>
      <setup optional="yes"><calls>sync</calls><use name="restarts"/></setup>
      <setup>
        <calls>
          open r /f
          <each name="from" of="101, 0, sector - 1, sector, block - 1, block, block + sector + 3, 2 * block + 299, 5 * block">
            <each name="length" of="1, 50, sector, block + 1, 4 * block">read r $(from) $(length)</each>
          </each>
          read r 0 0; close r
        </calls>
      </setup>
    </search>
  </part>

  <part name="syncs" share="2" budget="50">
    <summary>Each change to a synced file, followed by each kind of sync.</summary>
    <each name="size" of="0, 100, block, block + 100" if="defers">
      <search>
        <setup><calls>mkdir /d; open f /f creat; write f 0 $(size); {fsync f; fsync /,sync}</calls></setup>
        <stage>
          <each name="from" of="0, size / 2, size, size + 50, size + block">
            <calls>write f $(from) {100,$(block)}</calls>
          </each>
          <calls>truncate f {0,$(size / 2),$(size + 50),$(size + block)}</calls>
          <calls>fallocate f $(size) {50,$(block)} {,keep-size}</calls>
          <calls>fallocate f $(size) $(block) {,keep-size}; sync; write f $(size + 10) 100</calls>
          <calls>truncate f $(size + block); sync; write f $(size + 10) 100</calls>
          <calls>{punch-hole,zero-range} f 50 $(block)</calls>
          <calls>write f $(size) 100 remap</calls>
          <calls>open g /f {sync,sync append,trunc}; write g 10 100; close g</calls>
        </stage>
        <stage>
          <calls>{fsync,fdatasync} f</calls>
          <calls>fdatasync f $(size) 100</calls>
          <calls>writeback f 0 $(3 * block) {start,start wait}; fdatasync f</calls>
        </stage>
      </search>
    </each>
    <search>
      <setup><calls>mkdir /d; creat /d/g; open f /f creat; write f 0 100; sync</calls></setup>
      <stage>
        <calls>chmod {/f,/d} 600</calls>
        <calls>{link,rename} /f {/h,/d/h,/d/g}</calls>
        <calls>rename /d /e</calls>
        <calls>unlink {/f,/d/g}</calls>
        <calls>{creat,mkdir,symlink f} {/h,/d/h}</calls>
        <calls>write f 100 100; {rename /f /d/g,link /f /d/h,unlink /f}</calls>
        <calls>setxattr f user.a 8</calls>
      </stage>
      <stage><calls>{fsync f,fdatasync f,fsync /,fsync /d,fdatasync /d,fsync /d/h,sync,remount}</calls></stage>
    </search>
    <search if="defers">
      <setup><calls>creat /g; creat /f; write /f 0 $(block + 100); {sync,remount}; open f /f</calls></setup>
      <stage seq="5" sample="200">
        <calls>write f {50,$(block + 100),$(block + 400),$(3 * block)} {100,$(block)} {,,remap}</calls>
        <calls>{truncate f,fallocate f 0} {20,$(block),$(block + 300),$(4 * block)}</calls>
        <calls>{write /g 0 $(block + 9),truncate f 0,rename /f /g,unlink /f,mkdir /d,rmdir /d}</calls>
        <calls>{fsync f,fdatasync f,fdatasync f $(block) 1,fsync /g,fsync /}</calls>
        <calls>writeback f {0,$(block)} {1,$(4 * block)} {start,start wait}</calls>
        <use name="unasked"/>
      </stage>
      <stage sample="1"><calls>{fsync,fdatasync} f</calls></stage>
    </search>
  </part>

  <part name="names" share="2" budget="50">
    <summary>Names and symlink targets of each length, and each pair of names that are alike.</summary>
    <each name="n" of="1, 7, half, max(long - 1, 1)">
      <search>
        <setup><calls>{creat,mkdir} /{$('ab':n),$('ab':n)a,$('ab':n)b,b$('ab':n),$('AB':n)}</calls></setup>
        <setup optional="yes"><calls>remount</calls></setup>
        <setup><calls>{creat,mkdir,unlink,rmdir,creat /z; rename /z} /{$('ab':n),$('ab':n)a,a$('ab':n)}</calls></setup>
      </search>
    </each>
    <search>
      <setup>
        <each name="n" of="1..long + 1">
          <calls>creat /$('abcdefg':n); mkdir /z; rename /z /$('hijklmn':n); creat /y</calls>
        </each>
      </setup>
    </search>
    <search>
      <setup><calls>creat /f; sync</calls></setup>
      <stage>
        <each name="n" of="1..5, 8, 9, 12, 16, 20, 21, 27, 28, 32, 36, 52, 53, 60, 64, 100, 128, max(long - 1, 1), long">
          <calls if="long >= n">{mkdir,rename /f} /$('abcdefg':n)</calls>
        </each>
      </stage>
      <use name="settle"/>
    </search>
    <search>
      <stage>
        <each name="n" of="1, 8, 40, 60, 64, 128, 256, sector, 1024, 2048, symlink_max - 1">
          <each name="length" of="max(n - 1, 1)..n + 1">
            <calls if="symlink_max >= length">symlink $('abc/defg/hi':length) /s</calls>
          </each>
        </each>
      </stage>
      <use name="settle"/>
    </search>
  </part>

  <define name="moves">
    <calls>rename {/a,/b,/a/b,/b/a,/a/c} {/a,/b,/c,/a/b,/b/a,/a/c,/a/b/c,/b/a/c,/a/c/b}</calls>
    <calls>{rename,link} {/f,/a/f,/b/g} {/f,/g,/a/f,/a/g,/b/g,/b}</calls>
    <calls>rename-{exchange,noreplace} {/a,/f,/a/c} {/b,/a/f,/b/g}</calls>
    <calls>{rmdir,unlink,mkdir} {/a,/b,/f,/a/c,/a/f,/a/b}</calls>
  </define>
  <define name="trees">
    <calls>mkdir /a; mkdir /b; creat /f; write /f 0 10</calls>
    <calls>mkdir /a; mkdir /b; mkdir /a/c; creat /f; link /f /a/f; creat /b/g; write /b/g 0 10</calls>
  </define>

  <part name="moves" share="2" budget="50">
    <summary>Each rename, link and removal among a few directories, and each one after it.</summary>
    <search>
      <setup><use name="trees"/></setup>
      <use name="any-restart"/>
      <stage><use name="moves"/></stage>
      <use name="settle"/>
    </search>
    <search>
      <setup><calls>mkdir /a; mkdir /b; mkdir /a/c</calls></setup>
      <setup><calls>rename {/a,/b,/a/c} {/c,/b,/a/b,/b/a,/a/c,/a/c/b}</calls></setup>
      <setup optional="yes"><calls>remount</calls></setup>
      <setup><calls>rename {/a,/b,/c,/a/b,/b/a} {/c,/a/b/c,/b/a/c,/a/c/b,/b/a/c/a,/c/c/a}</calls></setup>
    </search>
    <search>
      <setup><use name="trees"/></setup>
      <setup seq="8" sample="300"><use name="moves"/></setup>
    </search>
  </part>

  <part name="paths">
    <summary>Each call on each kind of path, right or wrong: dots, slashes, symlinks and loops. Empty ranges.</summary>
    <search>
      <setup>
        <calls>
          mkdir /d; mkdir /d/e; creat /f; write /f 0 10; rename /d/e /e; mkdir /d/e
          symlink f /s; symlink /d /t; symlink none /u; symlink v /v; symlink ../f /d/w
        </calls>
      </setup>
      <setup>
        <each name="p" words="/ /d /d/ /d/. /d/.. /e/../n /d/e/../../f /d//n /f /f/ /f/n /n /n/ /n/n
                              /s /s/ /t /t/ /t/n /t/../n /u /v /v/n /d/w /$('n':long + 1)">
          <calls>{creat,mkdir,rmdir,unlink,symlink f,link /f,rename /f,rename /e} $(p)</calls>
          <calls>{link,rename} $(p) /m</calls>
          <calls>open o $(p) {,creat excl,trunc}; close o</calls>
          <calls>{chmod $(p) 700,truncate $(p) 5,write $(p) 5 10,read $(p) 0 20}</calls>
        </each>
      </setup>
    </search>
    <search>
      <setup><calls>mkdir /d; open f /f creat; write f 0 10; open d /d; open c /f; close c</calls></setup>
      <setup>
        <calls>{write,read,fallocate,punch-hole,zero-range} {f,d,c} {0,10,11} {0,1}</calls>
        <calls>truncate {f,d,c} 10</calls>
        <calls>{fsync d,fsync c,chmod /f 0,chmod /f 777}</calls>
      </setup>
    </search>
    <search>
      <setup>
        <each name="count" of="1, 2, 8, 9, 39, 40, 41">
          <calls>
            mkdir /0 <each name="i" of="1..count" if="files > count">symlink $(i - 1) /$(i)</each>
            creat /$(count)/f
          </calls>
        </each>
      </setup>
    </search>
    <search>
      <setup><calls>mkdir /d; mkdir /d/e; creat /f; creat /d/f; write /d/f 0 10</calls></setup>
      <setup>
        <each name="s" words="/s /d/s /d/e/s">
          <each name="target" words="f /f /d/f ./f ../f e/../f n /n . .. / /d e/">
            <calls>symlink $(target) $(s); {write $(s) 20 5,creat $(s),creat $(s)/m,chmod $(s) 700}</calls>
          </each>
        </each>
      </setup>
    </search>
    <search>
      <setup>
        <each name="n" words='.a ..a a.b a..b .a.b -a _ A "a b" é aé'>
          <calls if="long >= 4">{creat,mkdir,creat /z; rename /z} "/$(n)"</calls>
        </each>
      </setup>
    </search>
  </part>

  <!-- Of `count` names of `length` bytes, which differ only at their ends. -->
  <define name="thinning">
    <calls><each name="i" of="1..count / 2">unlink /d/$(2 * i:length)</each></calls>
    <calls><each name="i" of="1..count - 1">unlink /d/$(i:length)</each></calls>
    <calls><each name="i" of="1..count">unlink /d/$(count + 1 - i:length)</each></calls>
  </define>

  <part name="directories" share="2" budget="50">
    <summary>Directories that grow past a block, are thinned or emptied, and are used again.</summary>
    <each name="length" of="min(long, 3), min(long, 40), long">
      <let name="count" value="min(5 * block / (2 * max(length + 12, 64)), (file_max = 0) * 1000 + file_max - 4)"/>
      <let name="count" value="max(min(count, 140), 2)"/>
      <search>
        <setup>
          <calls>
            mkdir /d; creat /f
            <each name="i" of="1..count">link /f /d/$(i:length)</each>
          </calls>
          <calls if="files >= count">
            mkdir /d; creat /f
            <each name="i" of="1..count">creat /d/$(i:length)</each>
          </calls>
        </setup>
        <setup optional="yes"><use name="thinning"/></setup>
        <use name="any-restart"/>
        <stage sample="2">
          <calls>{creat,mkdir} /d/{n,$('n':long)}</calls>
          <calls>unlink /d/{$(1:length),$(count:length)}</calls>
          <calls>rename /d/$(count:length) {/n,/d/$('n':long),/d/$(1:length)}</calls>
          <calls>{rmdir /d,mkdir /e; rename /e /d}</calls>
        </stage>
        <use name="settle"/>
      </search>
    </each>
    <each name="length" of="min(long, 90), long">
      <each name="count" of="0..min(files, 2 * block / (max(length, 90) + 12), 36)">
        <search>
          <setup><calls>creat /f <each name="i" of="1..count">creat /$(i:length)</each> sync</calls></setup>
          <stage><calls>{creat,rename /f} /$(0:length)</calls></stage>
          <use name="settle"/>
        </search>
      </each>
    </each>
    <each name="length" of="min(long, 40), min(long, 140), long">
      <search>
        <setup>
          <each name="count" of="0..min(files, 4)">
            <calls>mkdir /e; creat /f <each name="i" of="1..count">creat /$(i:length)</each> sync</calls>
          </each>
        </setup>
        <setup><calls>{rmdir /e,unlink /f,rename /e /g,unlink /$(1:length)}</calls></setup>
        <stage><calls>creat /$(0:length)</calls></stage>
        <use name="settle"/>
      </search>
    </each>
    <search>
      <setup><calls>mkdir /d; creat /f</calls></setup>
      <setup seq="40" sample="40"><use name="mixed-names"/></setup>
      <stage sample="2"><use name="mixed-names"/></stage>
      <use name="settle"/>
    </search>
    <!-- Whatever is left after thinning, in whichever block, keeps a directory from being removed. -->
    <each name="length" of="min(long, 40), long">
      <let name="count" value="max(min(files, 5 * block / (2 * max(length + 12, 64)), 140), 2)"/>
      <search>
        <setup><calls>mkdir /d <each name="i" of="1..count">creat /d/$(i:length)</each></calls></setup>
        <setup><use name="thinning"/></setup>
        <setup optional="yes"><calls>remount</calls></setup>
        <setup><calls>{rmdir /d,mkdir /e; rename /e /d}</calls></setup>
      </search>
    </each>
  </part>
  <define name="mixed-names">
    <each name="n" of="1, min(long, 4), min(long, 21), min(long, 100), long">
      <calls>{creat,link /f,unlink} /d/{$('a':n),$('b':n)}</calls>
      <calls>rename /d/$('a':n) /d/{b,$('b':half),$('b':long)}</calls>
    </each>
    <calls>{mkdir /d/e,rmdir /d/e,sync,remount}</calls>
  </define>

  <part name="inodes" share="2" budget="50">
    <summary>Tables of inodes that grow, are freed in part, are rebuilt, and are used again.</summary>
    <each name="count" of="min(files, 3), min(files, 8), min(files, 17), min(files, 36)">
      <search>
        <setup>
          <calls><each name="i" of="1..count">creat /$(i)</each></calls>
          <calls><each name="i" of="1..count">creat /$(i); write /$(i) 0 $(i); sync</each></calls>
          <calls><each name="i" of="1..count">mkdir /$(i)</each></calls>
        </setup>
        <setup optional="yes">
          <calls><each name="i" of="1..count / 2">unlink /$(i); rmdir /$(i)</each></calls>
          <calls><each name="i" of="1..count / 3">unlink /$(3 * i); rmdir /$(3 * i)</each></calls>
          <calls><each name="i" of="1..count">unlink /$(i); rmdir /$(i)</each></calls>
        </setup>
        <use name="any-restart"/>
        <setup><calls><each name="i" of="1..min(count, 9)">creat /n$(i)</each></calls></setup>
      </search>
    </each>
    <each name="count" of="1..min(files, 36)">
      <search>
        <setup><calls><each name="i" of="1..count">creat /$(i)</each> sync</calls></setup>
        <stage><calls>{creat /n,mkdir /n,unlink /$(count)}</calls></stage>
        <use name="settle"/>
      </search>
    </each>
    <search>
      <let name="count" value="min(2 * files, 140, (file_max = 0) * 1000 + file_max - 4)"/>
      <setup><calls><each name="i" of="1..count">creat /$(i)</each></calls></setup>
      <setup><calls>unlink /{1,$(count)}; {sync,remount,sync; crash 100000}; creat /n; creat /m</calls></setup>
    </search>
    <search if="file_max > 0 and 300 > file_max" needs="a declared file_max below 300">
      <setup><calls><each name="i" of="1..file_max">creat /$(i)</each></calls></setup>
      <use name="any-restart"/>
      <setup>
        <calls>{creat,mkdir,symlink f} /n</calls>
        <calls>unlink /{1,$(file_max)}; {sync,remount}; creat /n; creat /m</calls>
      </setup>
    </search>
  </part>

  <part name="links">
    <summary>More names for one file than a byte can count.</summary>
    <search if="room > 64 * block and (file_max = 0) + (file_max > 260)" needs="room for 258 names">
      <setup><calls>creat /f <each name="i" of="1..257">link /f /$(i)</each></calls></setup>
      <setup><calls>{sync,unlink /1; unlink /2; unlink /3}</calls></setup>
    </search>
  </part>

  <!-- One call, made `count` times. Each adds to a log or a journal, and outdates what came before. -->
  <define name="history">
    <calls><each name="i" of="1..count">chmod /f $(6 + i % 2)00</each></calls>
    <calls><each name="i" of="1..count">write f $(i % 3 * block) 20</each></calls>
    <calls><each name="i" of="1..count">write f $(100 + 10 * i) 10; fdatasync f</each></calls>
    <calls><each name="i" of="1..count">truncate f $(100 + i % 2 * block); write f $(i % 2 * block) 5</each></calls>
    <calls><each name="i" of="1..count">link /f /g; unlink /g</each></calls>
    <calls><each name="i" of="1..count">creat /g; fsync /g; rename /g /d/h</each></calls>
    <calls><each name="i" of="1..count">mkdir /g; sync; rmdir /g</each></calls>
  </define>
  <!-- A record that is outdated only in part, or that outdates an earlier one. -->
  <define name="pasts">
    <calls>truncate f {0,$(block),$(block + 10)}</calls>
    <calls>{write,punch-hole} f {0,$(block),$(2 * block)} $(block)</calls>
    <calls>fallocate f $(4 * block) $(2 * block) {,keep-size}</calls>
    <calls>{chmod /f 500,link /f /d/l,setxattr f user.a 8,mkdir /d/e; rename /d/e /e}</calls>
  </define>
  <!-- Histories that leave the file's first blocks and the earlier names alone. -->
  <define name="sequels">
    <calls><each name="i" of="1..count">chmod /f $(6 + i % 2)00</each></calls>
    <calls><each name="i" of="1..count">truncate /f $(6 * block + i)</each></calls>
    <calls><each name="i" of="1..count">write /f $(6 * block) 9; truncate /f $(6 * block)</each></calls>
    <calls><each name="i" of="1..count">link /f /g; unlink /g</each></calls>
    <calls><each name="i" of="1..count">creat /d/g; sync; rename /d/g /h</each></calls>
  </define>
  <define name="uses">
    <calls>open f /f append; write f 0 100; close f</calls>
    <calls>write /f {50,$(block + 50),$(4 * block)} 20</calls>
    <calls>{truncate /f 50,chmod /f 500,fallocate /f 0 $(2 * block)}</calls>
    <calls>{link /f /n,rename /f /d/n,unlink /f}</calls>
    <calls>{creat /n,mkdir /d/n,unlink /d/h}</calls>
  </define>

  <part name="logs" share="3" budget="50">
    <summary>Logs and journals of each length up to full, collected and wrapped, and then used.</summary>
    <each name="count" of="1..24, 31, 45, 64, 90, 140">
      <search>
        <setup><calls>mkdir /d; open f /f creat; write f 0 100</calls></setup>
        <setup><use name="history"/></setup>
        <setup sample="2"><calls>fsync f</calls><use name="restarts"/></setup>
        <stage sample="2"><use name="uses"/></stage>
        <use name="settle"/>
      </search>
    </each>
    <each name="count" of="3, 7, 12, 20, 33, 70">
      <search>
        <setup><calls>mkdir /d; open f /f creat; write f 0 100</calls></setup>
        <setup><use name="history"/></setup>
        <setup optional="yes"><use name="restarts"/></setup>
        <setup><use name="uses"/></setup>
      </search>
    </each>
    <each name="count" of="5, 11, 24, 50">
      <search>
        <setup><calls>mkdir /d; open f /f creat; write f 0 $(3 * block)</calls></setup>
        <setup><use name="pasts"/></setup>
        <setup><use name="sequels"/></setup>
      </search>
    </each>
    <!-- What was cached about the early records is used once their old place has a new owner. -->
    <each name="count" of="5, 11, 24, 50">
      <search>
        <setup><calls>mkdir /d; open f /f creat; write f 0 100; {chmod /f 500,link /f /l,truncate f 50}</calls></setup>
        <setup><use name="history"/></setup>
        <setup>
          <calls>
            <each name="i" of="1..4">creat /n; write /n $(2 * i * block) $(2 * block)</each>
            chmod /f 400; link /f /m; write f 20 20; truncate f 30
          </calls>
        </setup>
      </search>
    </each>
    <search>
      <let name="count" value="40"/>
      <setup><calls>mkdir /d; open f /f creat; write f 0 100</calls></setup>
      <stage><use name="history"/></stage>
    </search>
  </part>

  <!-- Indexes commonly deepen at a power of two, or past 12 direct blocks and a block of pointers. -->
  <part name="indexes" share="2" budget="50">
    <summary>Files that grow and shrink across each size at which an index may gain a level.</summary>
    <each name="blocks" of="2, 4, 8, 12, 16, 32, 64, 256, 512, 12 + block / 4, 12 + block / 2">
      <let name="edge" value="blocks * block"/>
      <let name="is_near" value="64 >= blocks"/>
      <each name="i" of="1" if="reach >= edge + 4 * block and 9000000 > edge">
        <search>
          <setup>
            <calls>creat /f; write /f $(edge - block - 10) $(3 * block)</calls>
            <calls>creat /f; write /f 0 10; write /f $(edge + 100) $(2 * block)</calls>
            <calls if="is_near">creat /f; write /f 0 10; fallocate /f $(edge - block) $(3 * block) keep-size</calls>
            <calls if="is_near and room > 4 * edge">creat /f; write /f 0 $(edge + 10)</calls>
          </setup>
          <setup optional="yes" if="is_near"><use name="restarts"/></setup>
          <setup>
            <calls>truncate /f {0,5,$(edge - 1),$(edge),$(edge + 1),$(edge + block + 1)}; truncate /f $(edge + 3 * block)</calls>
            <calls>{write,punch-hole} /f $(edge - 5) 10</calls>
          </setup>
        </search>
        <search>
          <setup><calls>creat /f; write /f 0 10; write /f {$(edge - 10),$(edge + block)} 10; sync</calls></setup>
          <stage if="is_near"><calls>{write /f $(edge - 4) 8,truncate /f 5,truncate /f $(edge),unlink /f}</calls></stage>
          <stage if="is_near = 0" sample="1"><calls>{write /f $(edge - 4) 8,truncate /f 5}</calls></stage>
          <use name="settle"/>
        </search>
      </each>
    </each>
    <search if="room > 64 * block and reach > 20 * block">
      <setup><calls>open f /f creat; open g /g creat</calls></setup>
      <setup seq="25" sample="40"><use name="fragments"/><calls>sync</calls></setup>
      <setup sample="1" optional="yes"><calls>{remount,sync; crash 100000}; open f /f; open g /g</calls></setup>
      <stage sample="2"><use name="fragments"/></stage>
      <use name="settle"/>
    </search>
    <search if="size_max > 0 and size_max = reach and 17000000 > reach" needs="a declared size_max of at most 16 MiB">
      <setup><calls>creat /f</calls></setup>
      <setup>
        <calls>write /f {$(size_max - 10),$(size_max - 5),$(size_max)} 10</calls>
        <calls>truncate /f {$(size_max),$(size_max + 1)}</calls>
        <calls>fallocate /f $(size_max - 10) {10,11}</calls>
      </setup>
    </search>
    <!-- Free space in many pieces, which an allocator must save, rebuild and use. -->
    <each name="count" of="8, 30, 60">
      <search if="room > 3 * count * block and reach > 2 * count * block">
        <setup>
          <calls>
            creat /f; creat /g
            <each name="i" of="1..count">write /f $(i * block) 9; write /g $(i * block) 9; sync</each>
          </calls>
          <calls if="files > count">
            creat /f; creat /g
            <each name="i" of="1..count">creat /$(i); write /$(i) 0 9; sync</each>
            <each name="i" of="1..count / 3">unlink /$(3 * i)</each>
          </calls>
        </setup>
        <setup><calls>unlink {/f,/g}</calls></setup>
        <use name="restart"/>
        <setup><calls>creat /h; write /h 0 $(count / 2 * block)</calls></setup>
      </search>
    </each>
  </part>

  <define name="fragments">
    <each name="at" of="0, 1, 2, 3, 5, 8, 11, 15">
      <calls>{write,write,fallocate,punch-hole} {f,g} $(at * block) {$(block),$(2 * block),$(4 * block + 1)}</calls>
    </each>
    <calls>truncate {f,g} {$(block),$(6 * block + 1),$(12 * block)}</calls>
  </define>

  <part name="orphans" share="2" budget="50">
    <summary>One to three open files without a name, while others are made and the device crashes.</summary>
    <each name="count" of="1..3">
      <search>
        <setup>
          <calls><each name="i" of="1..count">open o$(i) /$(i) creat; write o$(i) 0 $(100 + (i - 1) * block)</each> sync</calls>
        </setup>
        <setup>
          <calls><each name="i" of="1..count">unlink /$(i)</each></calls>
          <calls><each name="i" of="1..count">creat /n; rename /n /$(count + 1 - i)</each></calls>
          <calls>mkdir /d; open d /d; rmdir /d <each name="i" of="2..count">unlink /$(i)</each></calls>
        </setup>
        <setup optional="yes">
          <calls>sync</calls>
          <calls><each name="i" of="1..min(files, 9)">creat /n$(i); write /n$(i) 0 10</each></calls>
        </setup>
        <stage>
          <each name="i" of="1..count"><calls>read o$(i) 0 $(3 * block); close o$(i)</calls></each>
          <calls>{write o1 $(block) 10,truncate o$(count) 10,creat /m,sync,remount}</calls>
        </stage>
        <use name="settle"/>
      </search>
    </each>
    <!-- Their inodes lie in different blocks of the table. -->
    <search if="files > 8">
      <setup>
        <calls>
          open a /a creat; write a 0 100 <each name="i" of="1..min(files - 3, 40)">creat /$(i)</each>
          open b /b creat; write b 0 100
        </calls>
      </setup>
      <setup><calls>{unlink /a; unlink /b,unlink /b; unlink /a}; sync</calls></setup>
      <setup><calls>close {a,b}; sync; crash 100000</calls></setup>
    </search>
  </part>

  <part name="full" budget="20">
    <summary>Each call on a device with a few blocks left, and space that is freed and used again.</summary>
    <each name="left" of="0, 1, 2, 3, 5" if="8500000 > room" needs="a device of at most 8 MB">
      <search>
        <setup>
          <calls>mkdir /d; creat /f; write /f 0 $(block + 100); creat /g; fill /filler $(left * block)</calls>
        </setup>
        <setup optional="yes"><calls>remount</calls></setup>
        <setup><use name="demands"/></setup>
      </search>
      <search>
        <setup>
          <calls>mkdir /d; creat /f; write /f 0 $(block + 100); creat /g; fill /filler $(left * block)</calls>
        </setup>
        <stage sample="10"><use name="demands"/></stage>
        <use name="settle"/>
      </search>
    </each>
    <search if="8500000 > room">
      <let name="count" value="24"/>
      <setup><calls>mkdir /d; creat /f; write /f 0 $(3 * block); fill /filler {0,$(2 * block)}</calls></setup>
      <setup><use name="sequels"/></setup>
      <setup><calls>{unlink /f,truncate /filler $(9 * block)}; {remount,sync; crash 100000}; fill /more 0</calls></setup>
    </search>
    <!-- All that is counted as free can be taken, however it came to be free. -->
    <search if="8500000 > room and room > 64 * block and reach > 20 * block">
      <setup><calls>open f /f creat; open g /g creat</calls></setup>
      <setup seq="20" sample="12"><use name="fragments"/><calls>{sync,write f 0 $(13 * block)}</calls></setup>
      <setup><calls>close f; unlink /f; {sync,remount}; fill /filler 0</calls></setup>
    </search>
  </part>
  <define name="demands">
    <calls>write /{f,g} {0,$(block),$(20 * block)} {10,$(3 * block)}</calls>
    <calls>fallocate /{f,g} $(block) {10,$(4 * block)} {,keep-size}</calls>
    <calls>truncate /f {10,$(20 * block)}</calls>
    <calls if="defers">write /f 10 $(3 * block) remap</calls>
    <calls>{creat,mkdir,symlink f,link /f,rename /f} {/n,/d/$('n':long)}</calls>
    <calls><each name="i" of="1..min(files, 12)">creat /d/$(i:long)</each></calls>
    <calls>{unlink /f,truncate /f 0,rename /g /f}; {sync,chmod /d 700}; write /g 0 $(3 * block)</calls>
    <calls>{unlink /f,truncate /f 0}; {write,fallocate} /g 0 {10,$(2 * block),$(4 * block)}</calls>
  </define>

  <!-- More rounds than a small device has blocks, so that what each leaks adds up. -->
  <part name="cycles" budget="20">
    <summary>One thing made and removed a thousand times, with no remount.</summary>
    <search>
      <let name="count" value="min(max(4 * room / block, 40), 1000)"/>
      <setup><calls>mkdir /d; creat /f</calls></setup>
      <setup>
        <each name="round" words='"creat /g; unlink /g" "mkdir /g; rmdir /g" "link /f /d/g; unlink /d/g"
                                  "creat /g; write /g 0 9; rename /g /f" "symlink f /g; unlink /g"'>
          <calls><each name="i" of="1..count">$(round)</each></calls>
        </each>
      </setup>
    </search>
  </part>

  <define name="steps">
    <calls>{creat,mkdir} /a</calls>
    <calls>{unlink,rmdir} /a</calls>
    <calls>rename {/a /b,/f /a}</calls>
    <calls>link /f /a</calls>
    <calls>write /f {0,100,$(block + 10)} 100</calls>
    <calls>truncate /f {10,$(block + 50)}</calls>
  </define>

  <part name="mounts" share="2" budget="50">
    <summary>Calls with a remount or a recovery between each two, and crashes in the last mount.</summary>
    <search>
      <setup><calls>{remount,creat /f; write /f 0 100; write /f 100 100; remount}</calls></setup>
      <setup><use name="steps"/></setup>
      <use name="restart"/>
      <stage><use name="steps"/></stage>
      <use name="settle"/>
    </search>
    <search>
      <setup><calls>creat /f; write /f 0 100</calls></setup>
      <setup optional="yes"><use name="restarts"/></setup>
      <setup><use name="steps"/></setup>
      <stage><calls>remount</calls></stage>
    </search>
  </part>

  <!-- A call that one crash ends after so many events, which loses all that is pending or nothing. -->
  <define name="cut-short">
    <each name="events" of="3, 6, 10, 15, 21, 28, 36, 45, 60">
      <each name="call" words='"creat /d/g" "unlink /d/g" "rename /d/g /h" "link /f /g" "unlink /g" "chmod /f 500"
                               "write /f $(block + 50) 300" "write /f 50 $(3 * block)" "truncate /f $(block + 10)"'>
        <calls if="defers = 0">$(call); crash $(events) {,0-99999}</calls>
        <calls if="defers">$(call); sync; crash $(events / 3) {,0-99999}</calls>
      </each>
    </each>
  </define>

  <part name="crashes" budget="20">
    <summary>Calls on what each crash of an earlier call has left.</summary>
    <search>
      <setup><calls>creat /f; write /f 0 100; sync</calls></setup>
      <stage>
        <each name="call" words='"creat /a" "mkdir /a" "rename /f /a" "unlink /f" "write /f 100 200" "write /f 50 $(block)" "truncate /f 10"'>
          <calls if="defers = 0">$(call); crash</calls>
          <calls if="defers">$(call); sync; crash</calls>
        </each>
      </stage>
      <stage><calls>{write /f 1000 10,truncate /f 1000,fallocate /f 0 1000,mkdir /b}</calls></stage>
      <use name="settle"/>
    </search>
    <search>
      <let name="count" value="14"/>
      <setup><calls>mkdir /d; creat /d/g; creat /f; write /f 0 $(block + 100); sync</calls></setup>
      <setup seq="3" sample="150"><use name="cut-short"/></setup>
      <setup sample="2">
        <use name="sequels"/>
        <calls>{write /f $(block + 900) 10,fallocate /f 0 $(5 * block),zero-range /f $(2 * block) 9}</calls>
      </setup>
    </search>
    <!-- A repair may wait for any later call, or for the unmount. -->
    <search>
      <setup><calls>creat /f; creat /g; write /f 0 100; sync</calls></setup>
      <stage>
        <each name="call" words='"creat /a" "unlink /g" "write /f 100 200"'>
          <calls if="defers = 0">$(call); crash</calls>
          <calls if="defers">$(call); sync; crash</calls>
        </each>
      </stage>
      <stage><calls>{unlink /f,rename /f /b,remount}</calls></stage>
    </search>
  </part>

  <part name="recovery" crashes="2" budget="20">
    <summary>A second crash, in the recovery from the first.</summary>
    <search>
      <setup><calls>mkdir /d; creat /f; write /f 0 $(block + 100); {sync,remount}</calls></setup>
      <stage>
        <use name="steps"/>
        <calls>{unlink /f,rename /f /d/f,rename /d /e,rmdir /d,symlink f /s,chmod /f 600}</calls>
        <calls>fallocate /f $(block) $(2 * block) {,keep-size}</calls>
      </stage>
      <use name="settle"/>
    </search>
    <search>
      <setup><calls>open a /a creat; write a 0 100; open b /b creat; write b 0 100; unlink /a; sync</calls></setup>
      <stage><calls>{unlink /b,close a,truncate b 10}</calls></stage>
      <use name="settle"/>
    </search>
  </part>

  <define name="anything">
    <calls>open {f /a,g /b,g /d/a} {creat,creat,creat trunc,creat append}</calls>
    <calls>close {f,g}</calls>
    <calls>creat {/a,/b,/d/a,/d/ab,/e/a,/$('l':long),/d/$('l':half)}</calls>
    <calls>creat {/a,/b,/d/a}</calls>
    <calls>mkdir {/d,/d,/e,/d/e}</calls>
    <calls>unlink {/a,/b,/d/a,/d/ab,/e/a,/s,/$('l':long),/d/$('l':half)}</calls>
    <calls>{rmdir /d,rmdir /e,rmdir /d/e,rename /d /e,rename /e /d/e,rename /d/e /e}</calls>
    <calls>rename {/a,/b,/d/a,/$('l':long)} {/a,/b,/d/a,/d/ab,/$('l':long)}</calls>
    <calls>{link /a /b,link /b /d/a,link /a /d/ab,symlink a /s}</calls>
    <calls>write {f,/a,/b} {0,60,$(block - 10),$(block),$(2 * block + 1)} {1,64,300}</calls>
    <calls>write {f,g,/a,/d/a} {0,100,$(block),$(3 * block),$(16 * block - 9)} {20,$(block),$(2 * block + 9)}</calls>
    <calls>truncate {f,g,/a,/b} {0,30,$(block),$(block + 70),$(5 * block)}</calls>
    <calls>fallocate {f,/a,/b} {0,100,$(2 * block)} {50,$(2 * block)} {,keep-size}</calls>
    <calls>read {f,g,/a} {0,33,$(block - 1)} {70,$(2 * block)}</calls>
    <calls>chmod {/a,/b,/d} {600,755}</calls>
    <calls>{fsync,fdatasync} {f,g,/a,/d,/}</calls>
    <calls>{punch-hole,zero-range} {f,/a} {0,50} {100,$(2 * block)}</calls>
    <calls>{rename-exchange /a /d/a,rename-noreplace /b /a,setxattr /a user.a 9,setxattr /a user.bb 90,removexattr /a user.a}</calls>
    <use name="unasked"/>
  </define>
  <define name="accidents">
    <calls>{remount,sync,crash 100000}</calls>
    <calls>
      {write /a 40 300,rename /a /b,creat /b,unlink /a,truncate /a 20,sync}
      crash {2,5,9,14,20,30,45} {,0,0-99999}
    </calls>
  </define>

  <part name="walks" share="3" budget="50">
    <summary>Long drawn sequences of all calls, with remounts and crashes among them.</summary>
    <search>
      <setup seq="15" sample="300"><use name="anything"/><use name="accidents"/></setup>
      <stage seq="2" sample="2"><use name="anything"/></stage>
      <use name="settle"/>
    </search>
    <search>
      <setup seq="80" sample="150"><use name="anything"/><use name="accidents"/></setup>
      <stage seq="2" sample="2"><use name="anything"/></stage>
      <use name="settle"/>
    </search>
    <search>
      <setup seq="300" sample="60"><use name="anything"/></setup>
      <stage seq="2" sample="2"><use name="anything"/></stage>
      <use name="settle"/>
    </search>
  </part>

  <include bounds="flash" if="erase"/>
</bounds>
