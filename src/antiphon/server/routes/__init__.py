"""The routes besides `/graphql`. Each module here has a list named `routes`."""
