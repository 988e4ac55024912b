<?xml version="1.0" encoding="UTF-8"?>
<bounds version="1" name="flash-short">
  <summary>The default on flash: each call, and a few that are repeated until blocks fill and move.</summary>
  <include bounds="flash" only="flash-calls flash-wear"/>
</bounds>
