"""What runs inside an agent. It reads compiled files, imports little, and fails open."""
