_target_: skillstack.Vision
channels: 16  # of each convolution; they halve an image until it is 4 by 4
size: 32      # features for each image
shift: 0.05   # learners train on images moved by up to this share of a side; PPO's actor does not
