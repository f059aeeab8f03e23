<algo name="pair" proto="Simple" ngpus="2" coll="allreduce" nchunksperloop="2" inplace="1">
  <gpu id="0">
    <tb id="0" send="1" recv="1" chan="0">
      <step s="0" type="s" srcbuf="i" srcoff="0" cnt="1" depid="-1"/>
      <step s="1" type="rrcs" srcbuf="i" srcoff="1" dstbuf="i" dstoff="1" cnt="1" depid="-1"/>
      <step s="2" type="r" dstbuf="i" dstoff="0" cnt="1" depid="-1"/>
    </tb>
  </gpu>
  <gpu id="1">
    <tb id="0" send="0" recv="0" chan="0">
      <step s="0" type="s" srcbuf="i" srcoff="1" cnt="1" depid="-1"/>
      <step s="1" type="rrcs" srcbuf="i" srcoff="0" dstbuf="i" dstoff="0" cnt="1" depid="-1"/>
      <step s="2" type="r" dstbuf="s" dstoff="0" cnt="1" depid="-1"/>
    </tb>
    <tb id="1" send="-1" recv="-1" chan="0">
      <step s="0" type="cpy" srcbuf="s" srcoff="0" dstbuf="o" dstoff="1" cnt="1" depid="0" deps="2"/>
    </tb>
  </gpu>
</algo>
