"""A self-hosted GraphQL server for conversations with AI agents."""
