"""Part analysis: `roles.assign_roles` gives every part of a score its role."""
