"""What acts on conversations from outside, or reports on them outward."""
