"""The search space, the loop that runs trials, pruning and workers. Only here is Optuna used."""
