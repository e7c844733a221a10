"""Voting rules (Jimenez et al. 2018), by the paper's searches and by a memetic one."""
