<?xml version="1.0" encoding="UTF-8"?>
<bounds version="1" name="linux-features">
  <summary>A suite that goes through the port's variants, from a new file system and from one that has committed.</summary>

  <!-- Features change where small and large things are kept, so each grows across such a limit. -->
  <define name="changes">
    <calls>{creat,mkdir,symlink foo} /A/new</calls>
    <calls if="symlink_max > 0">symlink $('abc/':min(symlink_max, 200)) /A/new</calls>
    <calls>{link,rename} /A/foo {/bar,/A/bar}</calls>
    <calls>{rename /A/foo /foo,rename /A /B,rename /A/C /B,rename-exchange /foo /A/C}</calls>
    <calls>{unlink /foo,unlink /A/foo,rmdir /A/C}</calls>
    <calls>open f /foo; unlink /foo</calls>
    <calls><each name="i" of="1..18">creat /A/$('n':min(name_max - 2, 250))$(i)</each></calls>
    <calls>write /A/foo {0 10,30 20,30 300,30 9000}</calls>
    <calls>write /foo {100 5000,20000 1,20000 9000,70000 100}</calls>
    <calls>direct-write /foo {0,20480} 8192</calls>
    <calls>truncate {/foo 0,/foo 2500,/A/foo 10,/A/foo 9000}</calls>
    <calls>fallocate {/foo 20000,/A/foo 0} 9000 {,keep-size}</calls>
    <calls>{punch-hole,zero-range} /foo 1000 12000</calls>
    <calls>setxattr {/A,/A/foo} user.a {8,100}</calls>
  </define>
  <define name="tree">
    <calls>mkdir /A; mkdir /A/C; creat /A/foo; write /A/foo 0 30; creat /foo; write /foo 0 20000</calls>
  </define>
  <define name="syncs">
    <calls>{fsync /A,fsync /A/foo,fsync /foo,fdatasync /foo,sync}</calls>
    <calls>creat /new; fsync /new</calls>
  </define>

  <each name="variant" of="variants">
    <part name="$(variant)" variant="$(variant)" budget="20">
      <summary>Changes to names and data, and then each kind of sync, under one variant.</summary>
      <search>
        <setup><use name="tree"/></setup>
        <stage optional="yes"><use name="changes"/></stage>
        <stage><use name="syncs"/></stage>
      </search>
      <search>
        <setup><use name="tree"/></setup>
        <setup><calls>sync</calls></setup>
        <stage><use name="changes"/></stage>
        <stage><use name="syncs"/></stage>
      </search>
      <search>
        <setup><use name="tree"/></setup>
        <setup><calls>{sync,remount}</calls></setup>
        <stage seq="3" sample="30"><use name="changes"/><use name="syncs"/></stage>
        <stage sample="3">
          <use name="syncs"/>
          <each name="action" of="actions"><calls>background $(action)</calls></each>
        </stage>
      </search>
    </part>
  </each>
</bounds>
