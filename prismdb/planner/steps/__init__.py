"""The steps that a plan is made of."""
