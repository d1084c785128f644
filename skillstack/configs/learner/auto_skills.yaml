# SVG for a skill level, or TD-MPC2 where a command needs it: see runs/fallback.py.
defaults:
  - tdmpc2_skills
  - tdmpc2_skills@fallback
  - svg_skills
  - _self_
