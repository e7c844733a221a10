"""How parameters are declared, and those that several learners share."""
