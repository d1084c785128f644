<mujoco model="push">
  <option timestep="0.01" integrator="implicitfast"/>
  <visual><quality offsamples="0"/></visual>
  <worldbody>
    <light pos="0 -0.5 3" diffuse="0.5 0.5 0.5"/>
    <geom name="table" type="plane" size="0.8 0.8 0.1" rgba="0.75 0.7 0.6 1" contype="0" conaffinity="0"/>
    <body name="hand" pos="0 0 0.03">
      <joint name="hand_x" type="slide" axis="1 0 0" range="-0.6 0.6"/>
      <joint name="hand_y" type="slide" axis="0 1 0" range="-0.6 0.6"/>
      <geom type="capsule" fromto="0 0 0 0 0 0.15" size="0.03" mass="1" rgba="0.2 0.45 0.8 1"/>
    </body>
    <body name="block" pos="0 0 0.04">
      <!-- Dry friction in its joints stands for the table's. -->
      <joint name="block_x" type="slide" axis="1 0 0" frictionloss="1" damping="2"/>
      <joint name="block_y" type="slide" axis="0 1 0" frictionloss="1" damping="2"/>
      <joint name="block_yaw" axis="0 0 1" frictionloss="0.03" damping="0.02"/>
      <geom type="box" size="0.05 0.05 0.04" mass="0.3" rgba="0.9 0.5 0.15 1"/>
    </body>
  </worldbody>
  <actuator>
    <!-- An action of 1 asks for 0.5 m/s. -->
    <general joint="hand_x" gainprm="20" biastype="affine" biasprm="0 0 -40" ctrlrange="-1 1"/>
    <general joint="hand_y" gainprm="20" biastype="affine" biasprm="0 0 -40" ctrlrange="-1 1"/>
  </actuator>
</mujoco>
