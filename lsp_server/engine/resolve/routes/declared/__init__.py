"""What each file declares about routers: their routes, their hooks, and where they are mounted."""
