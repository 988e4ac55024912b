<?xml version="1.0" encoding="UTF-8"?>
<contract version="1" name="closed-files" keeps="closed-files">
  <summary>A file that is open for writing, and a name that is being changed, may hold anything; all others are intact.</summary>
</contract>
