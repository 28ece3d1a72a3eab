"""Generates the parts of the three clients that derive from the control, command and reply tables.

Run `python -m tools.patch_generator` after changing a table. All other files in patches/ are edited by hand.
"""
