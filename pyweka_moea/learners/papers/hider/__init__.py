"""HIDER* (Aguilar-Ruiz et al. 2007): sequential covering with one evolutionary run a rule."""
