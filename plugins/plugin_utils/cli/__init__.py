"""The command `tfrig`: the second adapter over the workflow."""
