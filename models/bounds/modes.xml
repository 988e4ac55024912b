<?xml version="1.0" encoding="UTF-8"?>
<bounds version="1" name="modes">
  <summary>Changes of mode, alone and followed by each call that must make them durable.</summary>
  <calls>{creat,mkdir} /a; chmod /a 700</calls>
  <calls>{creat,mkdir} /a; fsync /a; chmod /a 700; {fsync /a,sync}</calls>
</bounds>
