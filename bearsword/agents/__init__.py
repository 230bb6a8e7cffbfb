"""Who plays the maze: the scripted agent, a user's class, or a language model."""
