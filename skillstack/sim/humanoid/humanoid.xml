<!-- A person of 1.7 m and 58 kg, with 23 hinges. Flexion and abduction are positive on both sides. -->
<mujoco model="skillstack humanoid">
  <default>
    <joint armature="0.05" actuatorfrcrange="-150 150"/>
    <!-- Contacts are soft enough for a time step of 1/90 s, so a finer one does not stiffen them. -->
    <geom type="capsule" condim="1" solref="0.025 1" rgba="0.85 0.8 0.72 1"/>
    <default class="leg"><joint actuatorfrcrange="-200 200"/></default>
    <default class="ankle"><joint actuatorfrcrange="-150 150"/></default>
    <default class="arm"><joint armature="0.03" actuatorfrcrange="-50 50"/></default>
    <default class="left"><geom rgba="0.25 0.5 0.8 1"/></default>
    <default class="right"><geom rgba="0.95 0.55 0.2 1"/></default>
  </default>
  <worldbody>
    <body name="pelvis" pos="0 0 0.905">
      <freejoint name="root"/>
      <geom name="pelvis" fromto="0 -0.07 0.03 0 0.07 0.03" size="0.09" mass="9"/>
      <body name="left_thigh" pos="0 0.115 0">
        <joint name="left_hip_pitch" class="leg" axis="0 -1 0" range="-45 125"/>
        <joint name="left_hip_roll" class="leg" axis="1 0 0" range="-30 60"/>
        <joint name="left_hip_yaw" class="leg" axis="0 0 1" range="-50 60"/>
        <geom name="left_thigh" class="left" fromto="0 0 -0.06 0 0 -0.37" size="0.058" mass="6"/>
        <body name="left_shin" pos="0 0 -0.42">
          <joint name="left_knee" class="leg" axis="0 1 0" range="0 150"/>
          <geom name="left_shin" class="left" fromto="0 0 -0.02 0 0 -0.37" size="0.043" mass="2.8"/>
          <body name="left_foot" pos="0 0 -0.42">
            <joint name="left_ankle_pitch" class="ankle" axis="0 -1 0" range="-55 45"/>
            <joint name="left_ankle_roll" class="ankle" axis="1 0 0" range="-30 30"/>
            <geom name="left_foot" class="left" type="box" pos="0.045 0 -0.04" size="0.11 0.055 0.025" mass="1"/>
          </body>
        </body>
      </body>
      <body name="right_thigh" pos="0 -0.115 0">
        <joint name="right_hip_pitch" class="leg" axis="0 -1 0" range="-45 125"/>
        <joint name="right_hip_roll" class="leg" axis="-1 0 0" range="-30 60"/>
        <joint name="right_hip_yaw" class="leg" axis="0 0 -1" range="-50 60"/>
        <geom name="right_thigh" class="right" fromto="0 0 -0.06 0 0 -0.37" size="0.058" mass="6"/>
        <body name="right_shin" pos="0 0 -0.42">
          <joint name="right_knee" class="leg" axis="0 1 0" range="0 150"/>
          <geom name="right_shin" class="right" fromto="0 0 -0.02 0 0 -0.37" size="0.043" mass="2.8"/>
          <body name="right_foot" pos="0 0 -0.42">
            <joint name="right_ankle_pitch" class="ankle" axis="0 -1 0" range="-55 45"/>
            <joint name="right_ankle_roll" class="ankle" axis="-1 0 0" range="-30 30"/>
            <geom name="right_foot" class="right" type="box" pos="0.045 0 -0.04" size="0.11 0.055 0.025" mass="1"/>
          </body>
        </body>
      </body>
      <body name="torso" pos="0 0 0.12">
        <joint name="waist_yaw" axis="0 0 1" range="-50 50"/>
        <joint name="waist_pitch" axis="0 1 0" range="-30 70"/>
        <joint name="waist_roll" axis="1 0 0" range="-35 35"/>
        <geom name="belly" fromto="0 -0.03 0.11 0 0.03 0.11" size="0.085" mass="6"/>
        <geom name="chest" fromto="0 -0.065 0.28 0 0.065 0.28" size="0.1" mass="13"/>
        <geom name="head" type="sphere" pos="0.01 0 0.55" size="0.095" mass="4.4"/>
        <geom name="neck" fromto="0 0 0.38 0 0 0.47" size="0.04" mass="0" contype="0" conaffinity="0"/>
        <geom name="eyes" fromto="0.08 -0.03 0.57 0.08 0.03 0.57" size="0.025" mass="0" contype="0" conaffinity="0" rgba="0.2 0.2 0.25 1"/>
        <body name="left_upper_arm" pos="0 0.205 0.35">
          <joint name="left_shoulder_pitch" class="arm" axis="0 -1 0" range="-90 180"/>
          <joint name="left_shoulder_roll" class="arm" axis="1 0 0" range="-30 150"/>
          <joint name="left_shoulder_yaw" class="arm" axis="0 0 1" range="-90 90"/>
          <geom name="left_upper_arm" class="left" fromto="0 0 0 0 0 -0.26" size="0.037" mass="1.7"/>
          <body name="left_forearm" pos="0 0 -0.28">
            <joint name="left_elbow" class="arm" axis="0 -1 0" range="0 150"/>
            <geom name="left_forearm" class="left" fromto="0 0 0 0 0 -0.24" size="0.03" mass="1"/>
            <geom name="left_hand" class="left" type="sphere" pos="0 0 -0.29" size="0.038" mass="0.3"/>
          </body>
        </body>
        <body name="right_upper_arm" pos="0 -0.205 0.35">
          <joint name="right_shoulder_pitch" class="arm" axis="0 -1 0" range="-90 180"/>
          <joint name="right_shoulder_roll" class="arm" axis="-1 0 0" range="-30 150"/>
          <joint name="right_shoulder_yaw" class="arm" axis="0 0 -1" range="-90 90"/>
          <geom name="right_upper_arm" class="right" fromto="0 0 0 0 0 -0.26" size="0.037" mass="1.7"/>
          <body name="right_forearm" pos="0 0 -0.28">
            <joint name="right_elbow" class="arm" axis="0 -1 0" range="0 150"/>
            <geom name="right_forearm" class="right" fromto="0 0 0 0 0 -0.24" size="0.03" mass="1"/>
            <geom name="right_hand" class="right" type="sphere" pos="0 0 -0.29" size="0.038" mass="0.3"/>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
</mujoco>
