<?xml version="1.0" encoding="UTF-8"?>
<bounds version="1" name="ace">
  <summary>The 56 operations of ACE's generator for PM file systems.</summary>
  <ace call="creat" paths="/foo /A/foo"/>
  <ace call="mkdir" paths="/A"/>
  <ace call="falloc" paths="/foo /A/foo" with="append start extend"/>
  <ace call="dwrite" paths="/foo /A/foo" with="append start"/>
  <ace call="link" paths="/foo /A/foo /bar /A/bar /A/C/bar" with="/bar /A/bar /A/C/bar"/>
  <ace call="unlink" paths="/foo /A/foo /bar /A/bar /A/C/bar"/>
  <ace call="remove" paths="/foo /A/foo /bar /A/bar /A/C/bar"/>
  <ace call="rename" paths="/foo /A/foo /bar /A/bar /A/C/bar" with="/bar /A/bar /A/C/bar"/>
  <ace call="rename-directory" paths="/A /B /A/C" with="/B /A/C"/>
  <ace call="truncate" paths="/foo /A/foo" with="0 256"/>
  <ace call="rmdir" paths="/A"/>
</bounds>
