# What `skillstack list` prints. Each experiment has rough minutes on one core, and a line.
experiments:
  Skills:
    point_skills: [0.3, "DADS on TD-MPC2, for a point mass"]
    ant_skills: [2, "DADS on SVG, for the Ant; the default"]
    skills: [4, "DADS on SVG, for any env.id= with env.position="]
    skills_sac: [2, "DADS on SAC, for the Ant or any env.id="]
    skills_ppo: [4, "DADS on PPO, for the Ant or any env.id="]
    ant_latent_skills: [5, "METRA on PPO, for the Ant, with no position named"]
    pixel_skills: [1, "METRA on SAC, from a point mass's picture"]
  Goals:
    ant_goals: [0, "a planner over frozen skills, by default the packaged Ant's"]
    ant_joint: [6, "a planner and the Ant's skills, learned together"]
    ant_latent_joint: [5, "the same, in the space of the planner's encoder"]
    point_latent_joint: [1, "the same, for a point mass"]
    ant_latent_goals: [0, "a compass over the skills of ant_latent_skills"]
    ant_latent_planner: [1, "a planner with a learned model, over the same skills"]
    three_levels: [1, "places, goals and skills, learned together by a point mass"]
  Robots:
    robot_walk: [20, "follow a joystick, for robot=FILE, also on terrain=rough or in scene=FILE.xml"]
    robot_task: [1, "SAC over that walk, for your reward=MODULE.FUNCTION"]
    robot_skills: [2, "DADS and a gait reward on SVG, for robot=FILE"]
    robot_postures: [2, "the same, with skills that also set the yaw rate, the height and the pitch"]
    robot_goals: [0, "a planner over the skills of robot_skills"]
    robot_maze: [3, "a route planner over the skills or the walk, in maze=FILE.txt or scene=FILE.xml"]
  Arms:
    arm_skills: [2, "bring an object to a place and let go, for robot=FILE"]
    arm_stack: [0, "a planner builds a tower of objects=N over that skill"]
    arm_discovery: [2, "skills that move the object, with no reward"]
  Reusing a world model:
    pretrain: [4, "explore env.id= with no reward, or learn from data=PATH"]
    adapt: [2, "a new task from pretrained=RUN, by env.id= or reward=MODULE.FUNCTION"]
  Mazes:
    ogbench_skills: [7, "DADS on SAC, for OGBench's Ant on an open floor"]
    explore: [4, "a route planner over those skills, in OGBench's giant maze"]
    ogbench_latent_skills: [5, "METRA on SAC, for the same Ant, with no position named"]
    latent_explore: [3, "a route planner over those skills, in OGBench's large maze"]
    maze_skills: [8, "DADS on SAC, for the Ant of Gymnasium-Robotics' AntMaze"]
    ant_maze: [8, "SAC over those skills, from AntMaze's sparse reward"]
  Motion capture:
    walker_style: [4, "AMP: a planar walker takes a speed, in the style of motions="]
    walker_gaits: [3, "conditional AMP: command 0 walks, and 1 runs"]
    walker_skills: [3, "DADS and AMP on one level"]
    walker_pacer: [1, "SAC keeps up with a pacer, over a frozen walker_style"]
    humanoid_track: [3, "DeepMimic: a 3-D humanoid follows motions= frame by frame"]
    humanoid_style: [15, "AMP: it takes a velocity, in the style of motions="]
    humanoid_skills: [8, "ASE: it discovers skills that look like motions="]
    humanoid_goals: [1, "PPO reaches goals over the skills of humanoid_skills"]
    humanoid_maze: [3, "a route planner over a frozen humanoid_style, in maze=FILE.txt"]
  Comparing methods, with method=metra, dads, diayn, lsd, csd or csf:
    coverage: [3, "for any env.id= with env.position="]
    ant_coverage: [27, "METRA's Ant benchmark"]
    cheetah_coverage: [4, "HalfCheetah, with 16 discrete skills"]
    push_coverage: [2, "a fingertip pushes a block"]
  One level, on the reward of any env.id=:
    ppo: [1, "PPO"]
    sac: [3, "SAC"]
    svg: [3, "SVG"]
    tdmpc2: [4, "TD-MPC2"]
    dmc: [6, "SVG, for env.id=dm_control/..."]
    multitask: [32, "multi-task SAC; by default dm_control's walker stands, walks and runs"]

models:
  ant_skills: "the Ant's skills, from DADS on SVG; the default"
  robot_walk: "the bundled quadruped's walk, which follows a joystick and climbs stairs"
  arm_skills: "the bundled arm's skill, which places a cube"
  humanoid_style: "a humanoid that walks at a commanded velocity, from AMP"
