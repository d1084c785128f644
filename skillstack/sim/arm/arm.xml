<mujoco model="arm">
  <compiler angle="radian"/>
  <default>
    <joint armature="0.05" damping="0.5"/>
    <geom type="capsule" size="0.028" conaffinity="0" rgba="0.85 0.87 0.9 1"/>
    <position kp="400" kv="20" forcerange="-40 40" inheritrange="1"/>
    <default class="motor"><geom type="cylinder" zaxis="0 1 0" size="0.036 0.036" rgba="0.2 0.35 0.55 1"/></default>
    <default class="wrist">
      <joint armature="0.03"/>
      <position kp="60" kv="3" forcerange="-10 10"/>
    </default>
    <default class="finger">
      <joint type="slide" range="0 0.04" armature="0.2" damping="2"/>
      <geom type="box" size="0.01 0.004 0.03" mass="0.03" rgba="0.15 0.15 0.17 1"/>
    </default>
  </default>
  <worldbody>
    <body name="base" gravcomp="1">
      <geom type="cylinder" size="0.06 0.04" pos="0 0 0.04" rgba="0.2 0.35 0.55 1"/>
      <body name="shoulder" pos="0 0 0.08" gravcomp="1">
        <joint name="shoulder_pan" range="-2.8 2.8" actuatorgravcomp="true"/>
        <geom type="cylinder" size="0.04" fromto="0 0 0 0 0 0.14" mass="0.8"/>
        <body name="upper_arm" pos="0 0 0.16" gravcomp="1">
          <joint name="shoulder_lift" axis="0 1 0" range="-1.4 1.7" actuatorgravcomp="true"/>
          <geom class="motor" size="0.044 0.046" mass="0.5"/>
          <geom fromto="0 0 0 0 0 0.33" mass="0.7"/>
          <body name="forearm" pos="0 0 0.33" gravcomp="1">
            <joint name="elbow" axis="0 1 0" range="0 2.7" actuatorgravcomp="true"/>
            <geom class="motor" mass="0.4"/>
            <geom fromto="0 0 0 0 0 0.3" size="0.024" mass="0.5"/>
            <body name="wrist" pos="0 0 0.3" gravcomp="1" childclass="wrist">
              <joint name="wrist_pitch" axis="0 1 0" range="-1 2.3" actuatorgravcomp="true"/>
              <geom class="motor" size="0.03 0.03" mass="0.25"/>
              <body name="cuff" pos="0 0 0.05" gravcomp="1">
                <joint name="wrist_tilt" axis="1 0 0" range="-1.5 1.5" actuatorgravcomp="true"/>
                <geom type="sphere" mass="0.2"/>
                <body name="hand" pos="0 0 0.05" gravcomp="1">
                  <joint name="wrist_roll" range="-2.8 2.8" actuatorgravcomp="true"/>
                  <geom type="box" size="0.018 0.048 0.016" mass="0.25" rgba="0.2 0.35 0.55 1"/>
                  <geom type="cylinder" size="0.018 0.012" pos="0 0 -0.02" mass="0.05"/>
                  <body name="left_finger" pos="0 0.004 0.046" childclass="finger">
                    <joint name="left_finger" axis="0 1 0"/>
                    <geom/>
                  </body>
                  <body name="right_finger" pos="0 -0.004 0.046" childclass="finger">
                    <joint name="right_finger" axis="0 -1 0"/>
                    <geom/>
                  </body>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
  <equality><joint joint1="right_finger" joint2="left_finger" solref="0.01 1" solimp="0.98 0.999 0.001"/></equality>
  <actuator>
    <position name="shoulder_pan" joint="shoulder_pan"/>
    <position name="shoulder_lift" joint="shoulder_lift"/>
    <position name="elbow" joint="elbow" kp="240" kv="12"/>
    <position name="wrist_pitch" joint="wrist_pitch" class="wrist"/>
    <position name="wrist_tilt" joint="wrist_tilt" class="wrist"/>
    <position name="wrist_roll" joint="wrist_roll" class="wrist"/>
    <position name="gripper" joint="left_finger" kp="800" kv="30" forcerange="-20 20"/>
  </actuator>
</mujoco>
