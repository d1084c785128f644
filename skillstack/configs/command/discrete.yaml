_target_: skillstack.Discrete
size: 8
