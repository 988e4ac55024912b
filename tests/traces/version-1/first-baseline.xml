<?xml version="1.0" encoding="UTF-8"?>
<baseline version="1">
  <accept kind="port-error" calls="write">
    <summary>after a crash in write, the port reports: pointer 0xa5a5a5a5a5a5a5a5 names no block, in mount</summary>
    <source file="tree.c" code="sundew_set_nt(node, 0, NODE_SLOTS * sizeof *node);" line="81"/>
    <source file="tree.c" code="node[slot] = pointer_to(child);" line="147"/>
    <source file="scan.c" code="sundew_error(&quot;pointer %#llx names no block&quot;, (unsigned long long)pointer);" line="18"/>
  </accept>
</baseline>
