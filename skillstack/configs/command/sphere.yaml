_target_: skillstack.Sphere
size: 2
standing: 0.0
