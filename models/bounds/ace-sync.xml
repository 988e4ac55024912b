<?xml version="1.0" encoding="UTF-8"?>
<bounds version="1" name="ace-sync">
  <summary>ACE's operations, and one for each way to sync.</summary>
  <include bounds="ace"/>
  <calls>sync</calls>
  <calls>fsync {/,/A,/foo,/A/bar}</calls>
  <calls>fdatasync /A/foo</calls>
</bounds>
