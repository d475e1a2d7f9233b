"""What an agent works with: projects, agents, memories and trackers."""
