<!-- A plain quadruped of 11 kg, with torque motors. Like many files, it has no floor and no keyframe. -->
<mujoco model="quadruped">
  <compiler angle="radian"/>
  <default>
    <joint axis="0 1 0" armature="0.015" damping="0.2"/>
    <geom type="capsule" contype="1" conaffinity="0" rgba="0.2 0.25 0.3 1"/>
    <motor ctrlrange="-24 24"/>
    <default class="roll"><joint axis="1 0 0" range="-0.8 0.8"/></default>
    <default class="pitch"><joint range="-1 2.6"/></default>
    <default class="knee"><joint range="-2.7 -0.5"/></default>
    <default class="hip"><geom size="0.042" fromto="0 -0.03 0 0 0.03 0" mass="0.6"/></default>
    <default class="thigh"><geom size="0.02" fromto="0 0 0 0 0 -0.2" mass="0.6" rgba="0.9 0.5 0.1 1"/></default>
    <default class="shank"><geom size="0.011" fromto="0 0 0 0 0 -0.17" mass="0.2"/></default>
    <default class="foot"><geom type="sphere" size="0.022" pos="0 0 -0.2" mass="0.05"/></default>
  </default>
  <worldbody>
    <body name="trunk" pos="0 0 0.45">
      <freejoint/>
      <geom type="box" size="0.17 0.07 0.05" mass="4.9" rgba="0.9 0.5 0.1 1"/>
      <geom name="head" type="box" size="0.045 0.04 0.028" pos="0.22 0 0.065" mass="0.3" rgba="0.9 0.5 0.1 1"/>
      <body name="front_left_hip" pos="0.2 0.06 0">
        <joint name="front_left_roll" class="roll"/>
        <geom class="hip"/>
        <body name="front_left_thigh" pos="0 0.07 0">
          <joint name="front_left_pitch" class="pitch"/>
          <geom class="thigh"/>
          <body name="front_left_shank" pos="0 0 -0.2">
            <joint name="front_left_knee" class="knee"/>
            <geom class="shank"/>
            <geom class="foot"/>
          </body>
        </body>
      </body>
      <body name="front_right_hip" pos="0.2 -0.06 0">
        <joint name="front_right_roll" class="roll"/>
        <geom class="hip"/>
        <body name="front_right_thigh" pos="0 -0.07 0">
          <joint name="front_right_pitch" class="pitch"/>
          <geom class="thigh"/>
          <body name="front_right_shank" pos="0 0 -0.2">
            <joint name="front_right_knee" class="knee"/>
            <geom class="shank"/>
            <geom class="foot"/>
          </body>
        </body>
      </body>
      <body name="rear_left_hip" pos="-0.2 0.06 0">
        <joint name="rear_left_roll" class="roll"/>
        <geom class="hip"/>
        <body name="rear_left_thigh" pos="0 0.07 0">
          <joint name="rear_left_pitch" class="pitch"/>
          <geom class="thigh"/>
          <body name="rear_left_shank" pos="0 0 -0.2">
            <joint name="rear_left_knee" class="knee"/>
            <geom class="shank"/>
            <geom class="foot"/>
          </body>
        </body>
      </body>
      <body name="rear_right_hip" pos="-0.2 -0.06 0">
        <joint name="rear_right_roll" class="roll"/>
        <geom class="hip"/>
        <body name="rear_right_thigh" pos="0 -0.07 0">
          <joint name="rear_right_pitch" class="pitch"/>
          <geom class="thigh"/>
          <body name="rear_right_shank" pos="0 0 -0.2">
            <joint name="rear_right_knee" class="knee"/>
            <geom class="shank"/>
            <geom class="foot"/>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
  <actuator>
    <motor joint="front_left_roll"/>
    <motor joint="front_left_pitch"/>
    <motor joint="front_left_knee"/>
    <motor joint="front_right_roll"/>
    <motor joint="front_right_pitch"/>
    <motor joint="front_right_knee"/>
    <motor joint="rear_left_roll"/>
    <motor joint="rear_left_pitch"/>
    <motor joint="rear_left_knee"/>
    <motor joint="rear_right_roll"/>
    <motor joint="rear_right_pitch"/>
    <motor joint="rear_right_knee"/>
  </actuator>
</mujoco>
