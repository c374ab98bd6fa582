"""What an agent gets from a tree, by its reader model, and how that differs between two trees."""
