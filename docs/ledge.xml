<!-- The goal is on a terrace that is too high to climb. The stairs to it lie behind a wall. -->
<mujoco>
  <default><geom type="box" rgba=".55 .58 .65 1"/></default>
  <worldbody>
    <geom type="plane" size="0 0 1" rgba=".8 .82 .86 1"/>
    <site name="start" pos="0 0 0"/>
    <site name="goal" pos="4.2 0 .4"/>
    <geom name="terrace" pos="4.25 1.75 .2" size="1.25 3.25 .2" rgba=".7 .62 .5 1"/>
    <geom name="wall" pos="1.7 2 .5" size="1.3 .35 .5"/>
    <geom pos="2.36 3.675 .04" size=".64 1.325 .04" rgba=".75 .68 .55 1"/>
    <geom pos="2.52 3.675 .08" size=".48 1.325 .08" rgba=".65 .58 .45 1"/>
    <geom pos="2.68 3.675 .12" size=".32 1.325 .12" rgba=".75 .68 .55 1"/>
    <geom pos="2.84 3.675 .16" size=".16 1.325 .16" rgba=".65 .58 .45 1"/>
    <!-- A fence round it all. -->
    <geom pos="2 -1.7 .5" size="3.9 .2 .5"/>
    <geom pos="2 5.2 .5" size="3.9 .2 .5"/>
    <geom pos="-1.7 1.75 .5" size=".2 3.65 .5"/>
    <geom pos="5.7 1.75 .5" size=".2 3.65 .5"/>
  </worldbody>
</mujoco>
