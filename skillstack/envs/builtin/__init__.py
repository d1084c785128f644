"""The `skillstack/...` environments: Gymnasium's interfaces round the tasks of `envs/tasks`."""
