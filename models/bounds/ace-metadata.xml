<?xml version="1.0" encoding="UTF-8"?>
<bounds version="1" name="ace-metadata">
  <summary>The 37 operations of ACE's seq-3 metadata set.</summary>
  <ace call="dwrite" paths="/foo /A/foo" with="append start"/>
  <ace call="link" paths="/foo /A/foo /bar /A/bar /A/C/bar" with="/bar /A/bar /A/C/bar"/>
  <ace call="unlink" paths="/foo /A/foo /bar /A/bar /A/C/bar"/>
  <ace call="rename" paths="/foo /A/foo /bar /A/bar /A/C/bar" with="/bar /A/bar /A/C/bar"/>
  <ace call="rename-directory" paths="/A /B /A/C" with="/B /A/C"/>
</bounds>
