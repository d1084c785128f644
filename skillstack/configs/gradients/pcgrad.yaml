_target_: skillstack.PCGrad
_partial_: true
