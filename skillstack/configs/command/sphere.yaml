_target_: skillstack.Sphere
size: 2
