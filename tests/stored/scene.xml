<!-- A robot among things that formats 2 and 3 leave out: a step under its front feet, a crate, a range
     finder and its servos' own gains. The stored runs must go on without them. -->
<mujoco>
  <compiler angle="radian"/>
  <default>
    <joint armature="0.006" damping="0.1"/>
    <geom conaffinity="0" friction="0.7"/>
  </default>
  <worldbody>
    <geom name="ground" type="plane" size="0 0 0.1" conaffinity="1" friction="0.6"/>
    <geom name="step" type="box" size="0.2 1 0.02" pos="0.25 0 0.02" conaffinity="1"/>
    <body name="crate" pos="0 0.4 0.1">
      <freejoint/>
      <geom type="box" size="0.1 0.1 0.1" mass="1" conaffinity="1"/>
    </body>
    <body name="trunk" pos="0 0 0.35">
      <freejoint/>
      <site name="eye" pos="0.2 0 0" zaxis="1 0 -1"/>
      <geom type="box" size="0.18 0.07 0.04" mass="3"/>
      <body name="fl_hip" pos="0.16 0.1 0">
        <joint name="fl_roll" axis="1 0 0" range="-0.7 0.7"/>
        <geom size="0.03" mass="0.3"/>
        <body name="fl_thigh">
          <joint name="fl_pitch" axis="0 1 0" range="-1 2"/>
          <geom type="capsule" fromto="0 0 0 0 0 -0.15" size="0.015" mass="0.3"/>
          <body name="fl_shin" pos="0 0 -0.15">
            <joint name="fl_knee" axis="0 1 0" range="-2.5 -0.2"/>
            <geom type="capsule" fromto="0 0 0 0 0 -0.15" size="0.015" mass="0.1"/>
          </body>
        </body>
      </body>
      <body name="fr_hip" pos="0.16 -0.1 0">
        <joint name="fr_roll" axis="1 0 0" range="-0.7 0.7"/>
        <geom size="0.03" mass="0.3"/>
        <body name="fr_thigh">
          <joint name="fr_pitch" axis="0 1 0" range="-1 2"/>
          <geom type="capsule" fromto="0 0 0 0 0 -0.15" size="0.015" mass="0.3"/>
          <body name="fr_shin" pos="0 0 -0.15">
            <joint name="fr_knee" axis="0 1 0" range="-2.5 -0.2"/>
            <geom type="capsule" fromto="0 0 0 0 0 -0.15" size="0.015" mass="0.1"/>
          </body>
        </body>
      </body>
      <body name="hl_hip" pos="-0.16 0.1 0">
        <joint name="hl_roll" axis="1 0 0" range="-0.7 0.7"/>
        <geom size="0.03" mass="0.3"/>
        <body name="hl_thigh">
          <joint name="hl_pitch" axis="0 1 0" range="-1 2"/>
          <geom type="capsule" fromto="0 0 0 0 0 -0.15" size="0.015" mass="0.3"/>
          <body name="hl_shin" pos="0 0 -0.15">
            <joint name="hl_knee" axis="0 1 0" range="-2.5 -0.2"/>
            <geom type="capsule" fromto="0 0 0 0 0 -0.15" size="0.015" mass="0.1"/>
          </body>
        </body>
      </body>
      <body name="hr_hip" pos="-0.16 -0.1 0">
        <joint name="hr_roll" axis="1 0 0" range="-0.7 0.7"/>
        <geom size="0.03" mass="0.3"/>
        <body name="hr_thigh">
          <joint name="hr_pitch" axis="0 1 0" range="-1 2"/>
          <geom type="capsule" fromto="0 0 0 0 0 -0.15" size="0.015" mass="0.3"/>
          <body name="hr_shin" pos="0 0 -0.15">
            <joint name="hr_knee" axis="0 1 0" range="-2.5 -0.2"/>
            <geom type="capsule" fromto="0 0 0 0 0 -0.15" size="0.015" mass="0.1"/>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
  <actuator>
    <position joint="fl_roll" kp="33" kv="0.4" forcerange="-9 9"/>
    <position joint="fl_pitch" kp="33" kv="0.4" forcerange="-9 9"/>
    <position joint="fl_knee" kp="33" kv="0.4" forcerange="-9 9"/>
    <position joint="fr_roll" kp="33" kv="0.4" forcerange="-9 9"/>
    <position joint="fr_pitch" kp="33" kv="0.4" forcerange="-9 9"/>
    <position joint="fr_knee" kp="33" kv="0.4" forcerange="-9 9"/>
    <position joint="hl_roll" kp="33" kv="0.4" forcerange="-9 9"/>
    <position joint="hl_pitch" kp="33" kv="0.4" forcerange="-9 9"/>
    <position joint="hl_knee" kp="33" kv="0.4" forcerange="-9 9"/>
    <position joint="hr_roll" kp="33" kv="0.4" forcerange="-9 9"/>
    <position joint="hr_pitch" kp="33" kv="0.4" forcerange="-9 9"/>
    <position joint="hr_knee" kp="33" kv="0.4" forcerange="-9 9"/>
  </actuator>
  <sensor>
    <rangefinder name="range" site="eye"/>
  </sensor>
</mujoco>
