<mujoco>
  <!-- A bar across the way, 0.28 m above the floor. A Go2 trots with its back at 0.35 m. -->
  <worldbody>
    <geom type="plane" size="0 0 1"/>
    <geom type="box" pos="1.5 0 0.38" size="0.1 6 0.1" rgba="0.8 0.3 0.2 1"/>
    <site name="start"/>
    <site name="goal" pos="3 0 0"/>
  </worldbody>
</mujoco>
