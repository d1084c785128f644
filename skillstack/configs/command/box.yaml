_target_: skillstack.Box
size: 2
