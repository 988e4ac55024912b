<?xml version="1.0" encoding="UTF-8"?>
<baseline version="1">
  <accept kind="fault" calls="open">
    <summary>after a crash once open has returned, the assertion `!account-&gt;valid || (account-&gt;balance == 100 &amp;&amp; account-&gt;name == 7)` failed</summary>
    <source file="account.c" code="account-&gt;name = 7;" line="17"/>
    <source file="account.c" code="account-&gt;valid = 1;" line="26"/>
    <source file="account.c" code="assert(!account-&gt;valid || (account-&gt;balance == 100 &amp;&amp; account-&gt;name == 7));" line="34"/>
  </accept>
</baseline>
