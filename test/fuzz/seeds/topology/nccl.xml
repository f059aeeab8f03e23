<system version="1">
<cpu numaid="0">
 <pci busid="0000:01:00.0" class="0x060400" link_speed="16.0 GT/s PCIe" link_width="16">
  <pci busid="0000:0A:00.0" class="0x030200" link_speed="16.0 GT/s PCIe" link_width="8">
   <gpu dev="1" sm="80"><nvlink target="0000:0b:00.0" count="4" tclass="0x030200"/></gpu>
  </pci>
  <pci busid="0000:03:00.0" class="0x020700" link_speed="16 GT/s" link_width="16"><nic>
   <net speed="200000" guid="0x1"/><net speed="200000" guid="0x1"/><net speed="25000" guid="0x2"/>
  </nic></pci>
 </pci>
 <pci busid="0000:0b:00.0" class="0x030200" link_speed="5 GT/s" link_width="16">
  <gpu dev="0" sm="80"><nvlink target="0000:0a:00.0" count="4" tclass="0x030200"/></gpu>
 </pci>
</cpu>
</system>
