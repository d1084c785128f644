_target_: skillstack.TaskEncoder
_partial_: true

size: 8
trained_by: [critic]  # any of critic, actor and auxiliary
