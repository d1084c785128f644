<mujoco>
  <worldbody>
    <geom type="plane" size="0 0 1" rgba=".8 .82 .86 1"/>
    <body name="crate" pos="1.2 0.3 0.2">
      <freejoint/>
      <geom type="box" size=".25 .25 .2" mass="2" friction=".4" priority="1" rgba=".7 .5 .25 1"/>
    </body>
    <site name="mark" pos="2.8 -0.6 0" type="cylinder" size=".3 .002" rgba=".9 .1 .1 1"/>
  </worldbody>
</mujoco>
