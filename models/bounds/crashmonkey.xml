<?xml version="1.0" encoding="UTF-8"?>
<bounds version="1" name="crashmonkey">
  <summary>CrashMonkey's operations for block file systems, each with each persistence point.</summary>
  <sizes append="32768" overwrite="5000" overlap="2000" direct="8192"/>
  <persist points="none sync file sibling parent" siblings="foo bar"/>
  <ace call="creat" paths="/foo /A/foo"/>
  <ace call="mkdir" paths="/A"/>
  <ace call="falloc" paths="/foo /A/foo" with="append start extend"/>
  <ace call="falloc-grow" paths="/foo /A/foo" with="append start extend"/>
  <ace call="write" paths="/foo /A/foo" with="append start extend"/>
  <ace call="dwrite" paths="/foo /A/foo" with="append start"/>
  <ace call="link" paths="/foo /A/foo /bar /A/bar /A/C/bar" with="/bar /A/bar /A/C/bar"/>
  <ace call="unlink" paths="/foo /A/foo /bar /A/bar /A/C/bar"/>
  <ace call="rename" paths="/foo /A/foo /bar /A/bar /A/C/bar" with="/bar /A/bar /A/C/bar"/>
  <ace call="rename-directory" paths="/A /B /A/C" with="/B /A/C"/>
  <ace call="truncate" paths="/foo /A/foo" with="0 2500"/>
  <ace call="rmdir" paths="/A"/>
  <ace call="punch-hole" paths="/foo /A/foo" with="append start extend" optional="yes"/>
  <ace call="zero-range" paths="/foo /A/foo" with="append start extend" optional="yes"/>
  <ace call="zero-range keep-size" paths="/foo /A/foo" with="append start extend" optional="yes"/>
  <ace call="direct-write" paths="/foo /A/foo" with="append start" optional="yes"/>
  <ace call="setxattr" paths="/foo /A/foo" optional="yes"/>
  <ace call="removexattr" paths="/foo /A/foo" optional="yes"/>
</bounds>
