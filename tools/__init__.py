"""Generators and fitting scripts. Run each with `python -m tools.NAME`."""
