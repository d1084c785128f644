# skillstack/Walker-v0. A body of your own needs a file like this one.
leg_length: 0.95                       # metres from hip to ankle: clips are scaled to it
hips: {body: torso, at: [0, 0, -0.2]}  # the point between the hips, in that body's frame
segments:                              # each body's vector `along` points from one landmark to another
  - {body: torso, along: [0, 0, 1], from: hips, to: head}
  - {body: thigh, along: [0, 0, -1], from: right_hip, to: right_knee}
  - {body: leg, along: [0, 0, -1], from: right_knee, to: right_ankle}
  - {body: foot, along: [1, 0, 0], from: right_ankle, to: right_toe, sole: true}
  - {body: thigh_left, along: [0, 0, -1], from: left_hip, to: left_knee}
  - {body: leg_left, along: [0, 0, -1], from: left_knee, to: left_ankle}
  - {body: foot_left, along: [1, 0, 0], from: left_ankle, to: left_toe, sole: true}
names: {}                              # to correct a landmark: {left_knee: Genou_G}
