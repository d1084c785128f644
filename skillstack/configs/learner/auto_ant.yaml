# SVG for a legged body's skills, or TD-MPC2 where a command needs it: see runs/fallback.py.
defaults:
  - tdmpc2_ant
  - tdmpc2_ant@fallback
  - svg_skills
  - _self_
