<?xml version="1.0" encoding="UTF-8"?>
<baseline version="1">
  <accept kind="device" rule="EC3">
    <reason>After a crash, UBIFS takes a page that reads as erased for an erased one.</reason>
  </accept>
  <accept kind="device" calls="remount" runs="500b79363aa8b1ad">
    <summary>after a crash in remount, a program of the page at 0x68200, though a later page of its block, at 0x68600, is not erased, breaks rule ND1, in mount</summary>
    <reason>On NAND, UBI takes a half-erased block for a free one by its two headers.</reason>
    <source file="io.c" function="do_sync_erase" code="err = mtd_erase(ubi-&gt;mtd, &amp;ei);" line="338"/>
    <source file="recovery.c" function="fix_unclean_leb" code="err = ubifs_leb_change(c, lnum, sleb-&gt;buf, len);" line="546"/>
    <lost>
      <source file="io.c" function="do_sync_erase" code="err = mtd_erase(ubi-&gt;mtd, &amp;ei);" line="338"/>
      <source file="io.c" function="ubi_io_sync_erase" code="err = do_sync_erase(ubi, pnum);" occurrence="1" line="572"/>
      <source file="wl.c" function="ubi_sync_erase" code="err = ubi_io_sync_erase(ubi, e-&gt;pnum, torture);" line="469"/>
      <source file="wl.c" code="err = ubi_sync_erase(ubi, e, &amp;wl_wrk-&gt;torture);" line="1118"/>
      <source file="wl.c" code="ret = __erase_worker(ubi, wl_wrk);" line="1252"/>
      <source file="wl.c" function="do_work" code="err = wrk-&gt;func(ubi, wrk, 0);" occurrence="1" line="226"/>
      <source file="wl.c" code="err = do_work(ubi, NULL);" occurrence="1" line="1711"/>
      <source file="kthread.c" function="kthread" code="ret = threadfn(data);" line="389"/>
      <source file="switch.c" function="begin_task" code="function(current-&gt;thread.argument);" line="32"/>
      <source file="switch.c" function="run_task" code="begin_task();" occurrence="1" line="37"/>
    </lost>
  </accept>
  <accept kind="device" calls="sync" runs="500b79363aa8b1ad">
    <summary>after a crash in sync, a program of the page at 0x68200, though a later page of its block, at 0x68600, is not erased, breaks rule ND1, in mount</summary>
    <reason>On NAND, UBI takes a half-erased block for a free one by its two headers.</reason>
    <source file="io.c" function="do_sync_erase" code="err = mtd_erase(ubi-&gt;mtd, &amp;ei);" line="338"/>
    <source file="recovery.c" function="fix_unclean_leb" code="err = ubifs_leb_change(c, lnum, sleb-&gt;buf, len);" line="546"/>
    <lost>
      <source file="io.c" function="do_sync_erase" code="err = mtd_erase(ubi-&gt;mtd, &amp;ei);" line="338"/>
      <source file="io.c" function="ubi_io_sync_erase" code="err = do_sync_erase(ubi, pnum);" occurrence="1" line="572"/>
      <source file="wl.c" function="ubi_sync_erase" code="err = ubi_io_sync_erase(ubi, e-&gt;pnum, torture);" line="469"/>
      <source file="wl.c" code="err = ubi_sync_erase(ubi, e, &amp;wl_wrk-&gt;torture);" line="1118"/>
      <source file="wl.c" code="ret = __erase_worker(ubi, wl_wrk);" line="1252"/>
      <source file="wl.c" function="do_work" code="err = wrk-&gt;func(ubi, wrk, 0);" occurrence="1" line="226"/>
      <source file="wl.c" code="err = do_work(ubi, NULL);" occurrence="1" line="1711"/>
      <source file="kthread.c" function="kthread" code="ret = threadfn(data);" line="389"/>
      <source file="switch.c" function="begin_task" code="function(current-&gt;thread.argument);" line="32"/>
      <source file="switch.c" function="run_task" code="begin_task();" occurrence="1" line="37"/>
    </lost>
  </accept>
</baseline>
